"""Each stack's live bytes over time, so that the page can open a site at any moment.

The largest contexts have a history of their own. The others share one with the contexts of the same
site, which keeps the bytes of each source line exact.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.base.arrays.interning import number_rows
from memprof.model.processes import LiveChanges, RecordedProcess
from memprof.report.stacks import StackTable

MOST_OWN_HISTORIES = 3000
MOST_CHANGES = 120_000  # in all processes of the page


class Histories(NamedTuple):
    codes: Index  # for each context, the number of its history
    own_count: int  # the histories below this number belong to one context each


def page_histories(processes: Sequence[RecordedProcess], table: StackTable) -> Histories:
    """Decide which contexts have a history of their own, and number all histories."""
    largest = np.zeros(len(table), np.int64)
    contexts = np.arange(len(table))
    for process in processes:
        if process.changes is not None:
            changes = _by_history(process.changes, contexts)
            largest = np.maximum(largest, _maxima(changes, len(table)))
    own = np.argsort(-largest, kind="stable")[: min(MOST_OWN_HISTORIES, np.count_nonzero(largest))]
    codes = number_rows(table.inner_stacks)[1].astype(np.int64) + len(own)
    codes[own] = np.arange(len(own))
    return Histories(codes, len(own))


def history_columns(changes: LiveChanges, codes: Index, process_count: int) -> dict[str, Array]:
    """Return one process's changes by history, and the small histories that did not fit."""
    changes, count = _by_history(changes, codes), int(codes.max(initial=0)) + 1
    lengths = np.bincount(changes.contexts, minlength=count)
    ranking = np.argsort(-_maxima(changes, count), kind="stable")
    fits = np.zeros(count, bool)
    fits[ranking] = np.cumsum(lengths[ranking]) <= MOST_CHANGES // process_count
    histories, samples, deltas = (column[fits[changes.contexts]] for column in changes)
    return {
        "histories": histories,
        "samples": samples,
        "deltas": zigzag(deltas),
        "left_out": np.flatnonzero(~fits & (lengths > 0)),
    }


def zigzag(values: Array) -> Array:
    """Encode signed integers as unsigned ones: 0, -1, 1, -2 become 0, 1, 2, 3."""
    return np.where(values < 0, -2 * values - 1, 2 * values)


def _by_history(changes: LiveChanges, codes: Index) -> LiveChanges:
    """Sum the changes of the contexts that share a code, and sort them by code and sample."""
    width = int(changes.samples.max(initial=0)) + 1
    keys, which = np.unique(codes[changes.contexts] * width + changes.samples, return_inverse=True)
    sums = np.zeros(len(keys), np.int64)
    np.add.at(sums, which, changes.deltas)
    histories, samples = np.divmod(keys[sums != 0], width)
    return LiveChanges(histories, samples, sums[sums != 0])


def _maxima(changes: LiveChanges, count: int) -> Array:
    """Return the most live bytes that each history reaches. The changes must be sorted."""
    sums = np.cumsum(changes.deltas)
    firsts = np.searchsorted(changes.contexts, changes.contexts)
    maxima = np.zeros(count, np.int64)
    np.maximum.at(maxima, changes.contexts, sums - (sums - changes.deltas)[firsts])
    return maxima
