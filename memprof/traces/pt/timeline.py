"""One thread's decoded trace: its events and errors in order, and a count of instructions."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from memprof.traces.pt.bundle import TscConversion

# Kinds of event, in LLDB's words.
DISABLED_BY_HARDWARE = "hardware disabled tracing"
DISABLED_BY_SOFTWARE = "software disabled tracing"
SYNC_POINT = "trace synchronization point"
CLOCK_TICK = "HW clock tick"
CPU_CHANGED = "CPU core changed"
ERROR = "error"
FATAL_ERROR = "fatal error"

# LLDB's estimates of the memory that it needs for a trace.
_BYTES_PER_ITEM, _BYTES_PER_TIME, _BYTES_PER_CPU_CHANGE = 40, 16, 12


class Mark(NamedTuple):
    """An event or an error."""

    position: int  # instructions before it
    kind: str
    tsc: int | None = None
    cpu: int | None = None
    message: str = ""


# A sequence of instructions that the code alone determines: first address, mode, length.
Run = tuple[int, int, int]


@dataclass
class Stretch:
    """The result of one PSB block. Its clock ticks may repeat a time."""

    instructions: int = 0
    marks: list[Mark] = field(default_factory=list)
    runs: Counter[Run] = field(default_factory=Counter)
    has_inexact_end: bool = False

    def mark(self, kind: str, *, tsc: int | None = None, message: str = "") -> None:
        """Add an event or an error after the instructions counted so far."""
        self.marks.append(Mark(self.instructions, kind, tsc, None, message))


class Timeline:
    """The decoded PSB blocks of one thread, joined."""

    def __init__(self) -> None:
        self.instructions = 0
        self.marks: list[Mark] = []
        self.runs: Counter[Run] = Counter()
        self.inexact_ends = 0
        self._tsc: int | None = None
        self._cpu: int | None = None

    @property
    def items(self) -> int:
        return self.instructions + len(self.marks)

    def begin_execution(self, tsc: int, cpu: int) -> None:
        """Record that the thread was switched in on this CPU."""
        has_moved, self._cpu = cpu != self._cpu, cpu
        self._add(Mark(0, CLOCK_TICK, tsc))
        if has_moved:
            self._add(Mark(0, CPU_CHANGED))

    def error(self, message: str) -> None:
        self._add(Mark(0, ERROR, message=message))

    def extend(self, stretch: Stretch) -> None:
        for mark in stretch.marks:
            self._add(mark)
        self.instructions += stretch.instructions
        self.runs.update(stretch.runs)
        self.inexact_ends += stretch.has_inexact_end

    def kinds(self) -> Counter[str]:
        """How many marks there are of each kind, in order of first occurrence."""
        return Counter(mark.kind for mark in self.marks)

    def lldb_memory(self, conversion: TscConversion | None) -> int:
        """Return the bytes that LLDB estimates it needs for this trace."""
        ticks = [mark.tsc or 0 for mark in self.marks if mark.kind == CLOCK_TICK]
        times = len(ticks)
        if conversion:
            times += sum(1 for _ in groupby(ticks, conversion.nanoseconds))
        return (
            self.items * _BYTES_PER_ITEM
            + times * _BYTES_PER_TIME
            + self.kinds()[CPU_CHANGED] * _BYTES_PER_CPU_CHANGE
        )

    def _add(self, mark: Mark) -> None:
        """Append a mark whose position counts from the present end."""
        if mark.kind == CLOCK_TICK:
            if mark.tsc == self._tsc:
                return
            self._tsc = mark.tsc
        position = self.instructions + mark.position
        self.marks.append(Mark(position, mark.kind, self._tsc, self._cpu, mark.message))
