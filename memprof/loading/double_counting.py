"""Bounds on the bytes that a set of dumps counts more than once.

Two things repeat blocks. A process's later dump counts again all that was live at the earlier
one, and a forked child reports its parent's history as its own. Nothing marks the repeated
blocks, so they cannot be taken out. But a repeat needs the same context on both sides, which
bounds it by the smaller side. Contexts are summed into a few buckets: that can only raise the
bound, and it keeps the memory for each process small and constant.
"""

from dataclasses import dataclass, field

import numpy as np

from memprof.base.arrays import U64, Array, sum_by
from memprof.model.dump import Dump, Segment

_BUCKETS = 256
_USER_SPACE_END = 1 << 63
# Where x86-64 Linux puts the loader when ASLR is off, with a limited and an unlimited stack size.
_TOPS_WITHOUT_ASLR = (
    range(0x7FFF_F000_0000, 0x7FFF_F800_0000),
    range(0x1555_5500_0000, 0x1555_5600_0000),
)

Fingerprint = tuple[Segment, ...]


def fingerprint(dump: Dump) -> Fingerprint:
    """Return where the program and the topmost module (the loader or the vDSO) were mapped.

    With ASLR, only a process and its forked children share that, and dlopen does not change it.
    """
    segments = [segment for segment in dump.segments if segment.start < _USER_SPACE_END]
    return (segments[0], max(segments)) if segments else ()


def sketch(dump: Dump, context_hashes: U64, weight: int) -> Array:
    """Return the dump's bytes, summed into a few buckets of contexts."""
    buckets = (context_hashes % np.uint64(_BUCKETS)).astype(np.intp)
    sizes: Array = sum_by(buckets, dump.columns["total_size"], _BUCKETS).astype(object) * weight
    return sizes


def _clock(dump: Dump) -> tuple[int, int]:
    """The median and the latest time at which a context's last block was freed."""
    times = dump.columns["dealloc_timestamp"]
    if not len(times):
        return 0, 0
    return int(np.partition(times, len(times) // 2)[len(times) // 2]), int(times.max())


@dataclass
class ProcessDumps:
    """The dumps of one process within a file."""

    name: str
    total: Array
    latest: Array
    latest_clock: tuple[int, int]
    dumps: int = 1
    repeated: int = 0

    @classmethod
    def of(cls, name: str, dump: Dump, sizes: Array) -> "ProcessDumps":
        return cls(name, sizes, sizes, _clock(dump))

    def is_continued_by(self, dump: Dump, sizes: Array) -> bool:
        """Whether a dump with the same fingerprint is a later one of this process."""
        if _clock(dump) == self.latest_clock and np.array_equal(sizes, self.latest):
            return False  # a copy
        return not len(dump.stack_of_mib) or _clock(dump)[0] >= self.latest_clock[1]

    def add(self, dump: Dump, sizes: Array) -> None:
        self.dumps += 1
        self.repeated += int(np.minimum(self.latest, sizes).sum())
        self.total = self.total + sizes
        self.latest, self.latest_clock = sizes, _clock(dump)


@dataclass
class Family:
    """The processes that share a fingerprint."""

    names: list[str]  # the first two, in sorted order
    processes: int
    total: int
    largest: Array
    has_aslr: bool  # then they cannot be separate runs that share it by chance

    def joined(self, other: "Family") -> "Family":
        return Family(
            sorted(self.names + other.names)[:2],
            self.processes + other.processes,
            self.total + other.total,
            np.maximum(self.largest, other.largest),
            self.has_aslr,
        )

    @property
    def repeated(self) -> int:
        return self.total - int(self.largest.sum())


@dataclass
class DoubleCounting:
    """The repeated dumps and the forks that were found, with bounds on their bytes."""

    redumped: list[tuple[str, int, int]] = field(default_factory=list)  # name, dumps, bytes
    families: dict[Fingerprint, Family] = field(default_factory=dict)

    def add(self, layout: Fingerprint, process: ProcessDumps) -> None:
        if process.repeated:
            self.redumped.append((process.name, process.dumps, process.repeated))
        if layout:
            total = int(process.total.sum())
            has_aslr = not any(layout[1].start in span for span in _TOPS_WITHOUT_ASLR)
            self._join(layout, Family([process.name], 1, total, process.total, has_aslr))

    def update(self, other: "DoubleCounting") -> None:
        self.redumped += other.redumped
        for layout, family in other.families.items():
            self._join(layout, family)

    @property
    def forked(self) -> list[Family]:
        suspects = [f for f in self.families.values() if f.processes > 1 and f.repeated > 0]
        return sorted(suspects, key=lambda family: family.names)

    def _join(self, layout: Fingerprint, family: Family) -> None:
        known = self.families.get(layout)
        self.families[layout] = known.joined(family) if known else family
