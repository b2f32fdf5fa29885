"""Find the sites whose live bytes keep rising, from the recorder's timelines."""

import numpy as np

from memprof.analysis.findings.timeline import live_sizes
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.grouping import group_frames
from memprof.analysis.sites.wrappers import wrapper_frames
from memprof.base.arrays import Array, Index, Mask
from memprof.model.processes import RecordedProcess

FEWEST_SAMPLES = 6
_WINDOWS = 16
_FEWEST_RISES = 3
# How much a settled heap may still rise, as a share of its peak: in any run, and for each second.
_SETTLED_RISE, _RISE_PER_SECOND = 0.15, 0.07


def gained_sizes(attribution: Attribution, only_settled: bool = False) -> Array:
    """The bytes that each context gained, if it keeps growing alone or as part of its line.

    With `only_settled`, the processes that were still building up their heap are left out.
    """
    gained = np.zeros(len(attribution.heap), np.uint64)
    if not attribution.heap.processes:
        return gained
    count, lines = group_frames(attribution, "line")
    # Look through wrappers: the steady blocks of other callers would hide a growing one.
    lines = lines[attribution.without(wrapper_frames(attribution)).sites]
    for process in attribution.heap.processes:
        samples = busy_samples(process)
        if process.changes is None or len(samples) < FEWEST_SAMPLES:
            continue
        if only_settled and not has_settled(process):
            continue
        contexts, at, deltas = process.changes
        grows = _rising(process, samples, np.arange(len(lines)), len(lines))
        grows |= _rising(process, samples, lines, count)[lines]
        counted = grows[contexts] & (at > samples[0]) & (at <= samples[-1])
        gains = np.zeros(len(lines), np.int64)
        np.add.at(gains, contexts[counted], deltas[counted])
        gained += np.maximum(gains, 0).astype(np.uint64)
    return gained


def has_settled(process: RecordedProcess) -> bool:
    """Whether the heap as a whole had time to level off, so that a rising site stands out.

    A program that builds something and ends rises to the last, just as a leak does, and only time
    tells them apart. So the longer the run, the more its high-water mark may rise in its second
    half. A heap that rises evenly from nothing counts as settled after five seconds.
    """
    samples = busy_samples(process)
    if len(samples) < _WINDOWS:
        return False
    sizes, seconds = process.live_sizes[samples], int(process.times[samples[-1]]) / 1000
    early, peak = int(sizes[: len(sizes) // 2].max()), int(sizes.max())
    return peak - early <= (_SETTLED_RISE + _RISE_PER_SECOND * seconds) * peak


def busy_samples(process: RecordedProcess) -> Index:
    """Return the samples at which the heap changed, without the clean-up at the end.

    A list that grows for the whole run is worth finding even if `main` frees it at last.
    """
    if process.changes is None:
        return np.zeros(0, np.int64)
    samples = np.flatnonzero(np.bincount(process.changes.samples))
    sizes, end = process.live_sizes[samples], len(samples)
    while end > max(len(samples) * 3 // 4, 1) and sizes[end - 1] < sizes[end - 2]:
        end -= 1
    return samples[:end]


def _rising(process: RecordedProcess, samples: Index, groups: Index, count: int) -> Mask:
    """Which groups of contexts keep rising."""
    assert process.changes is not None
    contexts, _, deltas = process.changes
    rises = np.bincount(groups[contexts[deltas > 0]], minlength=count)
    rising = np.zeros(count, bool)
    for some, sizes in live_sizes(process, groups, np.flatnonzero(rises >= _FEWEST_RISES)):
        rising[some] = keeps_rising(sizes[:, samples])
    return rising


def keeps_rising(sizes: Array) -> Mask:
    """Return which rows of live bytes over time keep rising.

    The test uses a row's floor, the level that it never falls below again, so that a sawtooth or a
    passing peak does not count as growth.
    """
    windows = min(_WINDOWS, sizes.shape[1])
    starts = np.arange(windows) * sizes.shape[1] // windows
    lows = np.minimum.reduceat(sizes, starts, axis=1)
    floors = np.minimum.accumulate(lows[:, ::-1], axis=1)[:, ::-1]
    rise_times = np.sort((np.diff(floors, axis=1) > 0) * np.arange(1, windows), axis=1)
    last, before = rise_times[:, -1], rise_times[:, -2]
    # A buffer that doubles rises less and less often, but is still growing.
    goes_on = windows - 1 - last <= np.maximum(windows // 4, 2 * (last - before))
    tops_early_peaks = floors[:, -1] > sizes[:, : starts[windows * 3 // 8]].max(axis=1)
    rising: Mask = (rise_times[:, -_FEWEST_RISES] > 0) & goes_on & tops_early_peaks
    return rising
