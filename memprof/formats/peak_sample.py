"""Add a process's peak to its evenly spaced samples, which would miss a brief one."""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64, Array
from memprof.model.processes import LiveChanges


class Samples(NamedTuple):
    times: U64
    live_sizes: U64
    rss: U64


def with_peak(
    samples: Samples, changes: LiveChanges, at: int, time: int, size: int, by_context: Array
) -> tuple[Samples, LiveChanges]:
    """Insert the peak as sample `at`. `by_context` has each context's bytes at the peak."""
    table = np.array(samples)
    time = min(max(time, int(samples.times[at - 1]) + 1), int(samples.times[at]))
    peak = np.array([time, size, int(samples.rss[at - 1 : at + 1].max())], np.uint64)
    table = np.insert(table, at, peak, axis=1)
    numbers = changes.samples + (changes.samples >= at)
    if table[0, at + 1] == time:
        if at + 2 == table.shape[1]:
            table[0, -1] += 1
        else:  # no room for both in one millisecond
            table = np.delete(table, at + 1, axis=1)
            numbers -= numbers > at + 1

    rises = by_context.astype(np.int64)
    np.subtract.at(rises, changes.contexts[numbers < at], changes.deltas[numbers < at])
    falls = -rises
    is_next = numbers == at + 1
    np.add.at(falls, changes.contexts[is_next], changes.deltas[is_next])
    parts = [LiveChanges(changes.contexts[~is_next], numbers[~is_next], changes.deltas[~is_next])]
    for number, deltas in ((at, rises), (at + 1, falls)):
        contexts = np.flatnonzero(deltas)
        parts.append(LiveChanges(contexts, np.full(len(contexts), number), deltas[contexts]))
    return Samples(*table), LiveChanges(*map(np.concatenate, zip(*parts, strict=True)))
