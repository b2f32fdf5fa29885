"""The hot and the untouched offsets in objects, from access histograms."""

import numpy as np

from memprof.analysis.columns import place_columns
from memprof.analysis.grouping import group_frames
from memprof.analysis.sites import Attribution
from memprof.analysis.table import Lists, Numbers, Table
from memprof.base.arrays import Index, Mask, first_positions
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.model.mibs import Mibs, MibSums
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES

_HOT_CELLS = 4


def offset_table(attribution: Attribution, chosen: Mask) -> Table:
    """The hot and the untouched offsets of each line's objects, by their size in cells."""
    mibs = attribution.heap.mibs
    contexts = np.flatnonzero(chosen & (mibs.histograms.lengths > 0))
    if len(mibs) and not mibs.histograms.values.any():
        warn(
            "the profile has no access histograms, or only empty ones; build with "
            "`memprof flags --histogram` (clang 19 or later)"
        )
        contexts = contexts[:0]
    objects, sites = summed_objects(attribution, contexts, group_frames(attribution, "line")[1])
    cells = objects.histograms

    untouched, untouched_bytes = _untouched_ranges(cells, objects["max_size"].astype(np.int64))
    most = objects["alloc_count"].astype(object) * untouched_bytes
    table = Table(
        {
            "name": attribution.labels("function").take(sites),
            **place_columns(attribution, sites),
            **{name: Numbers(objects[name]) for name in ("alloc_count", "total_size", "max_size")},
            "untouched_size": Numbers(np.minimum(most, objects["total_size"]).astype(np.uint64)),
            "hot_offsets": Lists(_hot_offsets(cells)),
            "untouched_offsets": untouched,
        }
    )
    return table.take(table.order_by("untouched_size", "total_size", "name"))


def summed_objects(attribution: Attribution, contexts: Index, lines: Index) -> tuple[Mibs, Index]:
    """The contexts' MIBs summed by line and histogram length, and a site of each sum.

    `lines` is the line of each frame.
    """
    mibs, sites = attribution.heap.mibs, attribution.sites[contexts]
    keys, groups = factorize(
        lines[sites].astype(np.int64) << 32 | mibs.histograms.lengths[contexts]
    )
    sums = MibSums()
    sums.add(groups, mibs.take(contexts))
    return sums.result(np.arange(len(keys))), sites[first_positions(groups, len(keys))]


def _hot_offsets(cells: Ragged) -> Ragged:
    """The busiest few cells, of those that have at least half the count of the very busiest."""
    rows, counts = cells.row_of_values(), cells.values
    order = np.lexsort((~counts, rows))
    is_busy = (counts > 0) & (counts >= (cells.reduce(np.maximum, 0)[rows] + 1) // 2)
    positions = cells.position_of_values()
    ranked = Ragged(positions[order] * HISTOGRAM_CELL_BYTES, cells.offsets)
    return ranked.keep(is_busy[order] & (positions < _HOT_CELLS))


def _untouched_ranges(cells: Ragged, sizes: Index) -> tuple[Lists, Index]:
    """Each row's runs of empty cells as [start, end) in bytes, and their total length."""
    empty, positions, rows = cells.values == 0, cells.position_of_values(), cells.row_of_values()
    is_last = positions == cells.lengths[rows] - 1
    firsts = np.flatnonzero(empty & ((positions == 0) | ~np.roll(empty, 1)))
    lasts = np.flatnonzero(empty & (is_last | ~np.roll(empty, -1)))
    starts = positions[firsts] * HISTOGRAM_CELL_BYTES
    ends = np.clip(sizes[rows[lasts]], starts, (positions[lasts] + 1) * HISTOGRAM_CELL_BYTES)
    ranges = Ragged.from_groups(rows[firsts], np.arange(len(firsts)), len(cells))
    lengths = ranges.lookup(ends - starts).reduce(np.add, 0)
    return Lists(ranges, np.column_stack((starts, ends)).tolist()), lengths
