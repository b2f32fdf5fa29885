"""The figures of a baseline and a new profile side by side, with the noise of each."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from memprof.analysis.compare.matching import Pair, match_contexts
from memprof.analysis.sites.attribution import Attribution, NamedFrame
from memprof.analysis.sites.reserve import reserve_contexts
from memprof.analysis.sites.wrappers import stream_buffer_frames
from memprof.base.arrays import Array
from memprof.check.measures import GROWTH_RULES

_DEVIATIONS = 5  # thousands of figures are judged in one check, so chance must not reach this


class Figures(NamedTuple):
    """One measure for each group of contexts, as means per run."""

    base: Array
    new: Array
    noise: Array  # a difference up to this may be chance

    @property
    def delta(self) -> Array:
        delta: Array = self.new - self.base
        return delta


class Groups:
    """The contexts of both sides by function or by line, matched as in `diff`; or all as one."""

    def __init__(self, sides: Pair, by: str | None = None) -> None:
        self._sides = sides
        self.count, self.members = 1, [np.zeros(len(side.heap), np.int32) for side in sides]
        if by:
            self.count, *self.members = match_contexts(sides, by)
        self.figures = cache(self._figures)

    def site(self, side: int, group: int) -> NamedFrame | None:
        """The site of the group's largest context on one side, if it has any there."""
        profile, contexts = self._sides[side], np.flatnonzero(self.members[side] == group)
        if not len(contexts):
            return None
        largest = contexts[profile.heap.mibs["total_size"][contexts].argmax()]
        return profile.frames[int(profile.sites[largest])]

    def _figures(self, measure: str) -> Figures:
        """The means of both sides. The noise comes from how the baseline's runs differ, and from
        the sampling error of a side that was recorded with `run --sample`."""
        means = [self._mean(side, measure) for side in range(2)]
        variance = self._sampling_variance(measure, np.maximum(*means))
        runs = self._sides[0].heap.run_figures.get(measure, ())
        if len(runs) > 1:
            sums = [np.bincount(self.members[0], run.astype(float), self.count) for run in runs]
            variance = np.maximum(variance, np.var(sums, axis=0, ddof=1))
        return Figures(means[0], means[1], _DEVIATIONS * np.sqrt(variance))

    def _mean(self, side: int, measure: str) -> Array:
        heap = self._sides[side].heap
        sums = np.bincount(self.members[side], heap.mibs[measure].astype(float), self.count)
        return sums / float(heap.runs)

    def _sampling_variance(self, measure: str, values: Array) -> Array:
        """Each sampled block stands for about one interval of bytes, and they come at random."""
        interval = sum((side.heap.origin.sampled or 0) / side.heap.runs for side in self._sides)
        if not interval or measure == "mapped_size":
            return np.zeros(self.count)
        if measure.endswith("_size"):
            return values * interval
        sizes = np.maximum(*(self._mean(side, "total_size") for side in range(2)))
        variance: Array = values**2 * interval / np.maximum(sizes, 1)
        return variance


def programs_own(side: Attribution, through_wrappers: bool) -> Attribution:
    """A side without the blocks whose size the machine decides: libstdc++'s reserve, and stdio's
    buffers, which depend on where the output goes. The system libraries count as wrappers, so that
    a lost `fclose` is charged to the line that called `fopen`."""
    heap, makes_buffer = side.heap, stream_buffer_frames(side)
    counts = ~reserve_contexts(heap) & ~side.passing_through(makes_buffer)
    # Their contexts stay, with figures of 0: a copy of all the others would double the memory.
    columns = heap.mibs.columns
    judged = {name: columns[name] * counts for name in GROWTH_RULES if name in columns}
    heap = replace(
        heap,
        mibs=replace(heap.mibs, columns=columns | judged),
        run_figures={name: runs * counts for name, runs in heap.run_figures.items()},
    )
    is_hidden = side.flags("system") & ~makes_buffer & through_wrappers
    return replace(side, heap=heap).without(is_hidden)
