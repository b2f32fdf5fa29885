"""The entries and exits of a log, as columns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from memprof.errors import MemprofError
from memprof.schemas.xray import EventKind

Indices = NDArray[np.intp]


@dataclass(frozen=True)
class Records:
    """Function entries and exits, grouped by thread and then in order of time."""

    function: NDArray[np.int32]
    is_exit: NDArray[np.bool_]
    tsc: NDArray[np.uint64]
    cpu: NDArray[np.uint16]
    thread_ids: NDArray[np.uint32]
    thread_starts: Indices  # of each thread's first record

    def __len__(self) -> int:
        return len(self.function)

    def thread_of(self, indices: Indices) -> Indices:
        """The place in `thread_ids` of each record's thread."""
        return np.searchsorted(self.thread_starts, indices, side="right") - 1


class Columns:
    """Collects records a batch at a time, so that a parser's temporaries stay in the cache."""

    def __init__(self, capacity: int) -> None:
        self.count = 0
        self._function = np.empty(capacity, np.int32)
        self._is_exit = np.empty(capacity, np.bool_)
        self._tsc = np.empty(capacity, np.uint64)
        self._cpu = np.empty(capacity, np.uint16)

    def append(
        self, *, function: np.ndarray, kind: np.ndarray, tsc: np.ndarray, cpu: np.ndarray
    ) -> None:
        batch = slice(self.count, self.count + len(function))
        self._function[batch] = function
        self._is_exit[batch] = (kind == EventKind.EXIT.value) | (kind == EventKind.TAIL_EXIT.value)
        self._tsc[batch] = tsc
        self._cpu[batch] = cpu
        self.count = batch.stop

    def by_thread(self, run_threads: NDArray[np.uint32], run_starts: Indices) -> Records:
        """Return the records grouped by thread. A run is a sequence of records of one thread."""
        lengths = np.diff(run_starts, append=self.count)
        order = np.flatnonzero(lengths)
        order = order[np.argsort(run_threads[order], kind="stable")]
        threads, old_starts, lengths = run_threads[order], run_starts[order], lengths[order]
        new_starts = np.cumsum(lengths) - lengths
        take: slice | Indices = slice(self.count)
        if (new_starts != old_starts).any():
            take = np.ones(self.count, np.intp)  # steps from one index to the next
            take[new_starts] += np.diff(old_starts - new_starts, prepend=1)
            np.cumsum(take, out=take)
        firsts = starts_of_runs(threads)
        return Records(
            self._function[take],
            self._is_exit[take],
            self._tsc[take],
            self._cpu[take],
            threads[firsts],
            new_starts[firsts],
        )


def starts_of_runs(values: np.ndarray) -> Indices:
    """Where each run of equal values begins."""
    differs = np.ones(len(values), np.bool_)
    differs[1:] = values[1:] != values[:-1]
    return np.flatnonzero(differs)


def cut_short(name: str, size: int, what: str) -> MemprofError:
    """Return the error for a truncated log."""
    return MemprofError(
        f"the log is cut short at byte {size}: {what}",
        path=name,
        offset=size,
        remedy="copy it again, or let the program finish writing it",
    )


def damaged(name: str, offset: int, what: str) -> MemprofError:
    """Return the error for a corrupt log."""
    return MemprofError(
        f"the log is damaged at byte {offset}: {what}",
        path=name,
        offset=offset,
        remedy="record it again",
    )
