"""The hot and the untouched offsets in objects, from access histograms."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.fields.doubts import warn_counts
from memprof.analysis.fields.usage import folded
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.grouping import group_frames
from memprof.analysis.table import Lists, Numbers, Table
from memprof.analysis.tables.columns import place_columns
from memprof.base.arrays import Array, Index, Mask, first_positions, sum_by
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES

MAX_RANGES = 10_000

_HOT_CELLS = 4
_PIECE_CELLS = 1 << 16


class _Offsets(NamedTuple):
    hot: list[int]  # the busiest few, of those with at least half the count of the very busiest
    untouched: list[list[int]]  # as [start, end)
    untouched_size: int
    is_cut: bool


def offset_table(attribution: Attribution, chosen: Mask) -> Table:
    """The hot and the untouched offsets of each line's objects, by their size in cells."""
    mibs = attribution.heap.mibs
    contexts = np.flatnonzero(chosen & (mibs.histograms.lengths > 0))
    if len(mibs) and not mibs.histograms.values.any():
        warn(
            "the profile has no access histograms, or only empty ones; build with "
            "`memprof flags --histogram` (clang 20 or later)"
        )
        contexts = contexts[:0]
    elif len(contexts):
        warn_counts(attribution.heap)
    groups, sites = _object_groups(attribution, contexts, group_frames(attribution, "line")[1])
    members = Ragged.from_groups(groups, contexts, len(sites))
    objects = {
        "alloc_count": sum_by(groups, mibs["alloc_count"][contexts], len(sites)),
        "total_size": sum_by(groups, mibs["total_size"][contexts], len(sites)),
        "max_size": members.lookup(mibs["max_size"]).reduce(np.maximum, 0),
    }
    found = [
        _offsets(folded(mibs.histograms, members[group]), size)
        for group, size in enumerate(objects["max_size"].tolist())
    ]
    if any(each.is_cut for each in found):
        warn(f"only the first {MAX_RANGES:,} untouched ranges of a block are listed", is_minor=True)
    most = objects["alloc_count"].astype(object) * [each.untouched_size for each in found]
    ranges = [span for each in found for span in each.untouched]
    counts = np.array([len(each.untouched) for each in found], np.int64)
    table = Table(
        {
            "name": attribution.labels("function").take(sites),
            **place_columns(attribution, sites),
            **{name: Numbers(values) for name, values in objects.items()},
            "untouched_size": Numbers(np.minimum(most, objects["total_size"]).astype(np.uint64)),
            "hot_offsets": Lists(Ragged.from_lists([each.hot for each in found], np.int64)),
            "untouched_offsets": Lists(Ragged.from_lengths(np.arange(len(ranges)), counts), ranges),
        }
    )
    return table.take(table.order_by("untouched_size", "total_size", "name"))


def _object_groups(attribution: Attribution, contexts: Index, lines: Index) -> tuple[Index, Index]:
    sites, lengths = attribution.sites[contexts], attribution.heap.mibs.histograms.lengths[contexts]
    keys, groups = factorize(lines[sites].astype(np.int64) << 32 | lengths)
    return groups, sites[first_positions(groups, len(keys))]


def _offsets(cells: Array, size: int) -> _Offsets:
    """Return the hot and the untouched offsets in a histogram of blocks of at most `size` bytes.

    It may be huge, so it is read in pieces.
    """
    least_hot = max((int(cells.max()) + 1) // 2, 1)
    hot: list[tuple[int, int]] = []
    edges: list[int] = []  # where the runs of empty cells start and end, in turn
    was_empty = False
    for start in range(0, len(cells), _PIECE_CELLS):
        piece = cells[start : start + _PIECE_CELLS]
        # Once there are enough, only a busier cell can join them.
        busy = np.flatnonzero(piece > -hot[-1][0] if len(hot) == _HOT_CELLS else piece >= least_hot)
        busiest = busy[np.argsort(~piece[busy], kind="stable")[:_HOT_CELLS]].tolist()
        hot = sorted([*hot, *((-int(piece[at]), start + at) for at in busiest)])[:_HOT_CELLS]
        if len(edges) <= 2 * MAX_RANGES:
            is_empty = piece == 0
            edges += (np.flatnonzero(np.diff(is_empty, prepend=was_empty)) + start).tolist()
            was_empty = bool(is_empty[-1])
    edges = [*edges[: 2 * MAX_RANGES + 1], len(cells)]
    bounds = [edge * HISTOGRAM_CELL_BYTES for edge in edges]
    pairs = zip(bounds[::2], bounds[1::2], strict=False)
    untouched = [[start, max(min(end, size), start)] for start, end in pairs]
    empty_bytes = (len(cells) - int(np.count_nonzero(cells))) * HISTOGRAM_CELL_BYTES
    past_end = 0 if cells[-1] else max(len(cells) * HISTOGRAM_CELL_BYTES - size, 0)
    return _Offsets(
        [cell * HISTOGRAM_CELL_BYTES for _, cell in hot],
        untouched[:MAX_RANGES],
        max(empty_bytes - past_end, 0),
        len(untouched) > MAX_RANGES,
    )
