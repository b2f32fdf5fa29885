"""Match each exit with its entry, as a stack per thread would.

A well-nested stretch of records pairs up the same way whatever is on the stack, and leaves the
stack as it was. numpy finds those stretches; only the records around them go through a stack.
"""

from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memprof.traces.xray.records import Indices, Records

_BATCH = 1 << 15  # so that a batch's depths fit 16 bits, for which numpy has a radix sort


class Stray(NamedTuple):
    """An exit that does not match the top of its thread's stack."""

    record: int
    top: int | None  # the function on top, if any
    is_on_stack: bool


@dataclass(frozen=True)
class Calls:
    """The calls of a log, as indices into its records, in no particular order."""

    entries: Indices
    exits: Indices
    unfinished: Indices  # entries without an exit
    stray_count: int
    first_stray: Stray | None


def pair(records: Records, deduce_sibling_calls: bool) -> Calls:
    """Pair entries with exits. With `deduce_sibling_calls`, an exit also ends the calls in it."""
    capacity = len(records) - np.count_nonzero(records.is_exit)
    entries, exits = np.empty(capacity, np.intp), np.empty(capacity, np.intp)
    count = 0
    stack = _Stack(records, deduce_sibling_calls)
    for start in range(0, len(records), _BATCH):
        nested_entries, nested_exits, rest = _well_nested(records, start)
        for opened, closed in ((nested_entries, nested_exits), stack.feed(rest)):
            entries[count : count + len(opened)] = opened
            exits[count : count + len(opened)] = closed
            count += len(opened)
    stack.end_thread()
    unfinished = np.array(stack.unfinished, np.intp)
    return Calls(entries[:count], exits[:count], unfinished, stack.stray_count, stack.first_stray)


def _well_nested(records: Records, start: int) -> tuple[Indices, Indices, Indices]:
    """The entries and exits of the well-nested calls in one batch, and its other records."""
    function = records.function[start : start + _BATCH]
    is_exit = records.is_exit[start : start + _BATCH]
    entries, exits = _pair_by_depth(is_exit)

    # A pair is not a call if a mismatch or a change of thread lies inside it.
    first, last = np.searchsorted(records.thread_starts, (start + 1, start + len(function)))
    mismatches = exits[function[entries] != function[exits]]
    if len(mismatches) or first < last:
        is_flaw = np.zeros(len(function), np.bool_)
        is_flaw[mismatches] = is_flaw[records.thread_starts[first:last] - start] = True
        flaws = np.cumsum(is_flaw, dtype=np.int32)
        is_sound = flaws[entries] == flaws[exits]
        entries, exits = entries[is_sound], exits[is_sound]

    is_left = np.ones(len(function), np.bool_)
    is_left[entries] = is_left[exits] = False
    return entries + start, exits + start, np.flatnonzero(is_left) + start


def _pair_by_depth(is_exit: NDArray[np.bool_]) -> tuple[Indices, Indices]:
    """Match brackets: sorted by depth, each exit comes right after its entry."""
    depth = np.cumsum(1 - 2 * is_exit.view(np.int8), dtype=np.int32) + is_exit
    order = np.argsort((depth - depth.min()).astype(np.uint16), kind="stable")
    closes = is_exit[order]
    places = np.flatnonzero((closes[1:] > closes[:-1]) & (order[1:] > order[:-1]))
    return order[places], order[1:][places]


class _Stack:
    """A call stack, which is reused for each thread in turn."""

    def __init__(self, records: Records, deduce_sibling_calls: bool) -> None:
        self.unfinished: list[int] = []
        self.stray_count = 0
        self.first_stray: Stray | None = None
        self._records = records
        self._deduce = deduce_sibling_calls
        self._thread = 0
        self._frames: list[tuple[int, int]] = []  # function, entry
        self._open: Counter[int] = Counter()

    def feed(self, indices: Indices) -> tuple[Indices, Indices]:
        """Take the next records, and return the entries and exits of the calls that they end."""
        records, frames, open_frames = self._records, self._frames, self._open
        entries, exits = [], []
        columns = records.thread_of(indices), records.function[indices], records.is_exit[indices]
        for index, thread, function, is_exit in zip(
            indices.tolist(), *(column.tolist() for column in columns), strict=True
        ):
            if thread != self._thread:
                self.end_thread()
                self._thread = thread
            if not is_exit:
                frames.append((function, index))
                open_frames[function] += 1
            elif open_frames[function] and (self._deduce or frames[-1][0] == function):
                closed = None
                while closed != function:
                    closed, entry = frames.pop()
                    open_frames[closed] -= 1
                    entries.append(entry)
                    exits.append(index)
            else:
                self._skip(index, function)
        return np.array(entries, np.intp), np.array(exits, np.intp)

    def end_thread(self) -> None:
        self.unfinished.extend(entry for _, entry in self._frames)
        self._frames.clear()
        self._open.clear()

    def _skip(self, index: int, function: int) -> None:
        self.stray_count += 1
        if self.first_stray is None:
            top = self._frames[-1][0] if self._frames else None
            self.first_stray = Stray(index, top, self._open[function] > 0)


def latencies(records: Records, entries: Indices, exits: Indices) -> tuple[NDArray[np.uint64], int]:
    """The ticks between each entry and exit, and in how many calls the clock ran backwards."""
    ticks, backwards = np.empty(len(entries), np.uint64), 0
    for first in range(0, len(entries), _BATCH):
        batch = slice(first, first + _BATCH)
        start, end = records.tsc[entries[batch]], records.tsc[exits[batch]]
        ticks[batch] = np.maximum(start, end) - np.minimum(start, end)
        backwards += int(np.count_nonzero(end < start))
    return ticks, backwards


def depths(records: Records, calls: Calls) -> NDArray[np.int64]:
    """For each record that is an entry, how many of its thread's calls were open before it."""
    steps = (~records.is_exit) - np.bincount(calls.exits, minlength=len(records))
    before: NDArray[np.int64] = np.cumsum(steps) - steps
    lengths = np.diff(records.thread_starts, append=len(records))
    return before - np.repeat(before[records.thread_starts], lengths)


def is_recursive(records: Records, calls: Calls) -> NDArray[np.bool_]:
    """For each call, whether it is inside another call of its function, or has one inside."""
    thread_ends = np.append(records.thread_starts[1:], len(records))
    entries = np.concatenate((calls.entries, calls.unfinished))
    exits = np.concatenate((calls.exits, thread_ends[records.thread_of(calls.unfinished)]))
    # Shift each function's indices into a separate range, so that one sort handles them all.
    shift = np.unique(records.function[entries], return_inverse=True)[1] * (len(records) + 1)
    order = np.argsort(entries + shift)
    entries, exits = (entries + shift)[order], (exits + shift)[order]
    is_inside = entries[1:] < np.maximum.accumulate(exits)[:-1]
    has_inside = entries[1:] < exits[:-1]
    result = np.zeros(len(order), np.bool_)
    result[order[1:][is_inside]] = result[order[:-1][has_inside]] = True
    return result[: len(calls.entries)]
