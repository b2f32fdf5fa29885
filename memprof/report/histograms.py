"""Reduce the access histograms to a number and a length that the page can draw."""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Array, Index, first_positions, sum_by
from memprof.base.arrays.ragged import Ragged
from memprof.model.mibs import Mibs
from memprof.report.stacks import StackTable
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES

MOST_HISTOGRAMS = 5000
_MOST_BARS = 128
_LEFT_OUT, _FIRST = 1, 2  # a context's code is 0 if it has no histogram


class PageHistograms(NamedTuple):
    codes: Index  # for each context
    columns: dict[str, Array]  # a row for each code from _FIRST on; `counts` holds all their bars


def page_histograms(mibs: Mibs, table: StackTable) -> PageHistograms | None:
    """Return a histogram for each context, or None if the profile has none.

    If they are too many, contexts with the same site, findings and object size share one, and only
    those with the most bytes are kept.
    """
    cells = mibs.histograms
    if not cells.values.any():
        return None
    contexts = np.flatnonzero(cells.lengths)
    count, groups = len(mibs), contexts
    if len(contexts) > MOST_HISTOGRAMS:
        count, numbers = table.alike(table.inner_stacks, cells.lengths)
        groups = numbers[contexts]
    sizes = np.bincount(groups, mibs["total_size"][contexts].astype(float), count)
    present = np.unique(groups)
    kept = present[np.argsort(-sizes[present], kind="stable")[:MOST_HISTOGRAMS]]
    code_of_group = np.full(count, _LEFT_OUT)
    code_of_group[kept] = np.arange(len(kept)) + _FIRST
    codes = np.zeros(len(mibs), np.int64)
    codes[contexts] = code_of_group[groups]

    steps = np.maximum(-(-cells.lengths // _MOST_BARS), 1)
    members = np.flatnonzero(codes >= _FIRST)
    rows, bars = codes[members] - _FIRST, _bars(cells, steps).take(members)
    examples = first_positions(rows, len(kept))
    lengths = bars.lengths[examples]
    places = np.repeat((np.cumsum(lengths) - lengths)[rows], bars.lengths)
    largest = np.zeros(len(kept), np.uint64)
    np.maximum.at(largest, rows, mibs["max_size"][members])
    columns = {
        "max_size": largest,
        "cells": cells.lengths[members[examples]],
        "bar_size": steps[members[examples]] * HISTOGRAM_CELL_BYTES,
        "bars": lengths,
        "counts": sum_by(places + bars.position_of_values(), bars.values, int(lengths.sum())),
    }
    return PageHistograms(codes, columns)


def _bars(cells: Ragged, steps: Index) -> Ragged:
    """Return each row's cells, summed `steps[row]` at a time."""
    lengths = -(-cells.lengths // steps)
    bars = Ragged.from_lengths(np.zeros(lengths.sum(), np.uint64), lengths)
    rows = bars.row_of_values()
    starts = cells.starts[rows] + bars.position_of_values() * steps[rows]
    return Ragged(np.add.reduceat(cells.values, starts, dtype=np.uint64), bars.offsets)
