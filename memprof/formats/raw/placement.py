"""Give a heap's modules addresses in one made-up process, so that it can be a dump again.

The layout depends on the heap's content alone, never on where a real process had its modules.
"""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64
from memprof.errors import MemprofError
from memprof.model.dump import MergeNote, Segment
from memprof.model.heap import Heap
from memprof.model.modules import PAGE, Module, page_range
from memprof.schemas.raw import AT_FIXED_ADDRESS, OF_PROGRAM, RAW_FORMATS

_FIRST_BIAS = 0x5500_0000_0000
_ALIGNMENT = 1 << 21


class Placement(NamedTuple):
    segments: tuple[Segment, ...]
    note: MergeNote
    pcs: U64  # of each location
    moved: tuple[Module, ...]  # not position independent, but their place was taken


def lay_out(heap: Heap, version: int) -> Placement:
    """Choose load addresses for a heap's modules, and return its segments and PCs."""
    numbers = [number for number, module in enumerate(heap.modules) if module.is_real]
    lead = next((number for number in numbers if heap.modules[number].program), None)
    numbers.sort(key=lambda number: number != lead)  # the runtime lists the program first
    strays = heap.locations.addresses[~np.isin(heap.locations.modules, numbers)]
    space = _AddressSpace(strays)

    biases = np.zeros(len(heap.modules), np.uint64)
    segments: list[Segment] = []
    flags: list[int] = []
    moved = []
    for number in numbers:
        module = heap.modules[number]
        biases[number] = bias = space.place(module)
        if module.fixed and bias:
            moved.append(module)
        segments += _segments(module, bias, RAW_FORMATS[version].has_build_ids)
        flags += [OF_PROGRAM * module.program | AT_FIXED_ADDRESS * module.fixed] * len(
            module.ranges
        )
    pcs = heap.locations.addresses + biases[heap.locations.modules]
    return Placement(tuple(segments), MergeNote(heap.runs, tuple(flags)), pcs, tuple(moved))


class _AddressSpace:
    """Keeps modules clear of each other, and of the PCs that belong to no module."""

    def __init__(self, strays: U64) -> None:
        self._strays = np.sort(strays)
        self._fixed: list[tuple[int, int]] = []
        self._next = _FIRST_BIAS

    def place(self, module: Module) -> int:
        start, end = page_range(module.ranges[0][0], max(end for _, end in module.ranges))
        overlaps = any(start < taken[1] and taken[0] < end for taken in self._fixed)
        if module.fixed and end <= _FIRST_BIAS and not overlaps and self._is_clear(start, end):
            self._fixed.append((start, end))
            return 0
        while True:
            bias = self._next
            self._next += end + _ALIGNMENT - end % _ALIGNMENT
            if self._next >= 2**64:
                raise MemprofError(
                    f"module {module.label} is too large for one address space",
                    remedy="record the profile again if it is damaged, or write --format snapshot",
                )
            if self._is_clear(bias + start, bias + end):
                return bias

    def _is_clear(self, start: int, end: int) -> bool:
        before, after = np.searchsorted(self._strays, np.array([start, end], np.uint64))
        return bool(before == after)


def _segments(module: Module, bias: int, with_build_ids: bool) -> list[Segment]:
    if with_build_ids:
        return [
            Segment(bias + start, bias + end, bias, module.build_id) for start, end in module.ranges
        ]
    # Linkers nearly always give a library's code the same offset and address.
    offsets = module.file_offsets or [start for start, _ in module.ranges]
    return [
        Segment(*page_range(bias + start, bias + end), offset - offset % PAGE, b"")
        for (start, end), offset in zip(module.ranges, offsets, strict=True)
    ]
