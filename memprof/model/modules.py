"""Modules (a program or a shared library), and the conversion of PCs to addresses in them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64, U64_MAX, Index
from memprof.model.dump import Dump, Segment
from memprof.schemas.raw import AT_FIXED_ADDRESS, OF_PROGRAM, RAW_FORMATS

PAGE = 0x1000
_FIXED_BELOW = 1 << 32  # the kernel maps position-independent code far above this

Ranges = tuple[tuple[int, int], ...]
ModuleKey = tuple[bytes, bool, Ranges, int]


@dataclass(frozen=True)
class Module:
    """A program or library, identified by its build id, or else by the layout of its code."""

    build_id: bytes = b""
    ranges: Ranges = ()  # its executable segments, as [start, end) in its own addresses
    by_offset: bool = False  # v1, v2: its addresses are file offsets, not virtual addresses
    twin: int = 0  # tells apart modules of one process with no build id and the same layout
    program: bool = False
    fixed: bool = False  # not position independent
    file_offsets: tuple[int, ...] = ()  # of the ranges, where known
    name: str = ""  # of its binary, once one was seen

    @property
    def key(self) -> ModuleKey:
        """What identifies the module across processes."""
        if self.build_id:
            return (self.build_id, False, (), 0)
        return (b"", self.by_offset, self.ranges, self.twin)

    @property
    def is_real(self) -> bool:
        """False for the placeholder that holds the PCs outside all modules."""
        return self.key != NO_MODULE.key

    @property
    def needs_binary(self) -> bool:
        """Whether it comes from raw v1 or v2, and no binary has supplied its build id yet."""
        return not self.build_id and bool(self.file_offsets) and not self.name

    @property
    def identity(self) -> str:
        """The build id in hex, or what stands in for it."""
        if self.build_id or not self.is_real:
            return self.build_id.hex() or "[no module]"
        shape = ",".join(f"{start:x}-{end:x}" for start, end in self.ranges)
        return f"[{shape}#{self.twin + 1}]" if self.twin else f"[{shape}]"

    @property
    def label(self) -> str:
        """The name for tables."""
        return self.name or self.build_id[:4].hex() or self.identity

    def joined(self, other: "Module") -> "Module":
        """Combine two records of the same module. The order does not matter."""
        if other == self:
            return self
        ranges = tuple(sorted({*self.ranges, *other.ranges}))
        offsets = [module.file_offsets for module in (self, other) if module.ranges == ranges]
        return replace(
            self,
            ranges=ranges,
            program=self.program or other.program,
            fixed=self.fixed or other.fixed,
            file_offsets=max(offsets, default=()),
            name=min(filter(None, (self.name, other.name)), default=""),
        )


# Holds the PCs that lie in no segment: generated code, or a plug-in unloaded before the dump.
NO_MODULE = Module()
# Every stack starts with a frame in the allocator. In the recorder's stacks it is one of these
# addresses, in no module, which say what kind of function the program called.
_FUNCTIONS = "malloc calloc realloc memalign _Znwm _Znam mmap heaptrack_malloc"
ENTRY_POINTS = dict(enumerate(_FUNCTIONS.split(), 1))
POOL_PC = max(ENTRY_POINTS)  # the last one, through which a program's own pool reports an object


def page_range(start: int, end: int) -> tuple[int, int]:
    """Widen an address range to whole pages."""
    return start - start % PAGE, end + -end % PAGE


class Mapping(NamedTuple):
    """Where a process had a segment of a module: address = PC - bias."""

    start: int
    end: int
    bias: int
    module: Module


def mappings_of(dump: Dump) -> list[Mapping]:
    """One mapping for each segment. The runtime lists the program first."""
    has_build_ids = RAW_FORMATS[dump.version].has_build_ids
    groups: dict[object, list[int]] = {}
    for number, segment in enumerate(dump.segments):
        owner = (segment.build_id, segment.offset) if has_build_ids else number
        groups.setdefault(owner, []).append(number)

    mappings: dict[int, Mapping] = {}
    seen: Counter[ModuleKey] = Counter()
    for numbers in groups.values():
        segments = [dump.segments[number] for number in numbers]
        bias, module = _loaded(segments) if has_build_ids else _mapped(segments[0])
        shape = module.key
        flags = dump.note.flags[numbers[0]] if dump.note else OF_PROGRAM * (numbers[0] == 0)
        module = replace(
            module,
            twin=0 if module.build_id else seen[shape],
            program=bool(flags & OF_PROGRAM),
            fixed=bool(flags & AT_FIXED_ADDRESS) if dump.note else module.fixed,
        )
        seen[shape] += 1
        for number, segment in zip(numbers, segments, strict=True):
            mappings[number] = Mapping(segment.start, segment.end, bias, module)
    return [mappings[number] for number in sorted(mappings)]


def _loaded(segments: Sequence[Segment]) -> tuple[int, Module]:
    bias = segments[0].offset
    ranges = {_shifted(segment, bias) for segment in segments}
    return bias, Module(segments[0].build_id, tuple(sorted(ranges)), fixed=bias == 0)


def _mapped(segment: Segment) -> tuple[int, Module]:
    fixed = segment.start < _FIXED_BELOW
    bias = 0 if fixed else (segment.start - segment.offset) & U64_MAX
    ranges = (_shifted(segment, bias),)
    return bias, Module(b"", ranges, not fixed, fixed=fixed, file_offsets=(segment.offset,))


def _shifted(segment: Segment, bias: int) -> tuple[int, int]:
    start = (segment.start - bias) & U64_MAX
    return start, start + segment.end - segment.start


def locate(mappings: Sequence[Mapping], pcs: U64) -> tuple[Index, U64]:
    """For each PC, the number of its mapping and its address there; or -1 and the PC itself."""
    order = sorted(range(len(mappings)), key=lambda number: mappings[number][:2])
    table = np.array([(0, 0, 0), *(mappings[number][:3] for number in order)], np.uint64)
    starts, ends, biases = table.T
    rows = np.searchsorted(starts, pcs, side="right") - 1
    rows[pcs >= ends[rows]] = 0
    return np.array([-1, *order])[rows], pcs - biases[rows]
