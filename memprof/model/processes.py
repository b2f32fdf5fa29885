"""What the recorder knows about a process besides its contexts: its ending and its timeline."""

import signal
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from memprof.base.arrays import U64, Array, Index, Mask
from memprof.model.residency import Residency

EndingKind = Literal["exit", "exec", "duration", "running", "signal", "crash", "unknown"]


class Ending(NamedTuple):
    """How a process ended."""

    # "duration": `run --duration` ended it. "running": it went on after the recording was saved.
    # "exec": another program took its place. "crash" is SIGSEGV, SIGABRT and the like.
    kind: EndingKind = "unknown"
    number: int = 0  # the exit status, or the signal

    @property
    def description(self) -> str:
        """The ending in words, to follow "the process"."""
        names = {each.value: each.name for each in signal.Signals}
        by = names.get(self.number, f"signal {self.number}")
        return {
            "exit": f"exited with {self.number}",
            "exec": "went on as another program",
            "duration": "was ended by --duration",
            "running": "was still running",
            "signal": f"was cut short by {by}",
            "crash": f"crashed with {by}" if self.number else "crashed",
            "unknown": "ended in a way that was not recorded",
        }[self.kind]


class LiveChanges(NamedTuple):
    """By how much a context's live bytes differ from the sample before. A row for each change."""

    contexts: Index  # rows of the heap; in a dump, of its MIBs
    samples: Index
    deltas: Array  # int64


@dataclass(frozen=True, eq=False)
class RecordedProcess:
    pid: int
    name: str
    ending: Ending
    peak_time: int  # all times are in ms since the process started
    peak_size: int
    times: U64  # of the samples, rising. The last is the end
    live_sizes: U64
    rss: U64  # 0 where it could not be read
    changes: LiveChanges | None  # None if a merge had no room for them
    module_paths: tuple[str, ...] = ()
    residency: Residency | None = None  # None if its pages were never looked at

    def renumbered(self, rows: Index) -> "RecordedProcess":
        """Return a copy in which context `c` is `rows[c]`, sorted by context and sample."""
        if self.changes is None:
            return self
        contexts, samples, deltas = self.changes
        order = np.lexsort((deltas, samples, contexts := rows[contexts]))
        return replace(self, changes=LiveChanges(contexts[order], samples[order], deltas[order]))

    def only(self, chosen: Mask) -> "RecordedProcess":
        """Return a copy for a heap that keeps only the chosen contexts.

        The totals do not change.
        """
        if self.changes is None:
            return self
        contexts, samples, deltas = self.changes
        kept, rows = chosen[contexts], np.cumsum(chosen) - 1
        return replace(self, changes=LiveChanges(rows[contexts[kept]], samples[kept], deltas[kept]))

    def live_by_group(self, groups: Index, count: int) -> Array:
        """The live bytes of each group (a row) at each sample. Group -1 is left out."""
        assert self.changes is not None
        contexts, samples, deltas = self.changes
        sizes = np.zeros((count + 1, len(self.times)), np.int64)
        np.add.at(sizes, (groups[contexts], samples), deltas)
        return np.cumsum(sizes[:count], axis=1)
