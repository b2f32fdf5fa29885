"""Access histograms of a size that a page can draw."""

from collections import defaultdict
from typing import Any

import numpy as np

from memprof.analysis.offsets import summed_objects
from memprof.analysis.sites import Attribution
from memprof.base.arrays import Array, Index
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES

_MOST_BARS = 128
_MOST_PER_LINE = 4
_MOST_HISTOGRAMS = 2000


def line_histograms(attribution: Attribution, lines: Index) -> dict[int, list[dict[str, Any]]]:
    """For each line, its object sizes that take most bytes: the rows of `top --offsets`."""
    mibs = attribution.heap.mibs
    if not mibs.histograms.values.any():
        return {}
    objects, sites = summed_objects(attribution, np.flatnonzero(mibs.histograms.lengths), lines)

    chosen: dict[int, list[int]] = defaultdict(list)
    room = _MOST_HISTOGRAMS
    order = np.argsort(~objects["total_size"], kind="stable")
    for row, line in zip(order.tolist(), lines[sites[order]].tolist(), strict=True):
        if room and len(chosen[line]) < _MOST_PER_LINE:
            chosen[line].append(row)
            room -= 1
    figures = ("alloc_count", "total_size", "max_size")
    return {
        line: [
            {
                **{name: int(objects[name][row]) for name in figures},
                **_bars(objects.histograms[row]),
                "line": attribution.frames[sites[row]].line,
            }
            for row in rows
        ]
        for line, rows in chosen.items()
    }


def _bars(cells: Array) -> dict[str, Any]:
    step = -(-len(cells) // _MOST_BARS)
    counts = np.add.reduceat(cells.astype(float), np.arange(0, len(cells), step))
    return {"bar_size": step * HISTOGRAM_CELL_BYTES, "counts": counts.tolist()}
