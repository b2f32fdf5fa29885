"""What only MemProf knows: cold memory, memory never touched, churn, and offsets in an object."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.columns import place_columns
from memprof.analysis.grouping import group_frames
from memprof.analysis.hotness import CLANG_THRESHOLDS, COLD, UNKNOWN, Thresholds, classify
from memprof.analysis.sites import Attribution
from memprof.analysis.table import Lists, Numbers, Table, require_choice
from memprof.base.arrays import Index, Mask, first_positions, sum_by
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.model.mibs import Mibs, MibSums
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES

FINDINGS = ("cold", "untouched", "churn")
UNTOUCHED_CAVEAT = (
    "code that was not instrumented (system libraries, the kernel) counts no accesses, so memory "
    "that only it uses looks untouched too"
)
NO_ACCESSES = (
    "the profile counts no accesses at all, so it cannot tell what is untouched or cold; compile "
    "the code, not only link it, with -fmemory-profile (`memprof flags`)"
)
_HOT_CELLS = 4


class Criteria(NamedTuple):
    thresholds: Thresholds = CLANG_THRESHOLDS
    churn_lifetime: float = 10  # churn lives at most this many ms on average ...
    churn_count: int = 100  # ... and its line makes at least this many such blocks in a run


def select(attribution: Attribution, finding: str, criteria: Criteria) -> Mask:
    """The contexts of a finding."""
    require_choice(finding, FINDINGS, "finding")
    heap = attribution.heap
    mibs = heap.mibs
    if finding == "cold":
        cold: Mask = classify(mibs, criteria.thresholds) == COLD
        return cold
    if finding == "untouched":
        untouched: Mask = mibs.has("total_access_count") & (mibs["total_access_count"] == 0)
        return untouched & counts_accesses(attribution)
    counts = mibs["alloc_count"]
    short = mibs.has("total_lifetime") & (
        mibs["total_lifetime"] <= counts * float(criteria.churn_lifetime)
    )
    count, lines = group_frames(attribution, "line")
    lines = lines[attribution.sites]
    many = (
        sum_by(lines[short], counts[short], count).astype(float) >= criteria.churn_count * heap.runs
    )
    churn: Mask = short & many[lines]
    return churn


def counts_accesses(attribution: Attribution) -> bool:
    """Whether any block was seen in use. If not, the code was not instrumented."""
    mibs = attribution.heap.mibs
    return bool(mibs["total_access_count"].any() or mibs["total_lifetime_access_density"].any())


def caveats(attribution: Attribution, finding: str, criteria: Criteria) -> list[str]:
    """What limits the meaning of a finding, or explains why there is none."""
    mibs = attribution.heap.mibs
    if finding == "churn" or not len(mibs):
        return []
    if finding == "untouched" and not mibs.has("total_access_count").any():
        return ["the profile holds no access counts, so it cannot tell what is untouched"]
    notes = [] if counts_accesses(attribution) else [NO_ACCESSES]
    if finding == "untouched":
        return notes or [UNTOUCHED_CAVEAT]
    hotness = classify(mibs, criteria.thresholds)
    if np.any(hotness == UNKNOWN):
        notes.append(
            "raw v1 holds no access density, so its contexts are never cold; use clang 16 or later"
        )
    elif not np.any(hotness == COLD) and mibs.has("max_lifetime").all():
        longest, needed = int(mibs["max_lifetime"].max()) / 1000, criteria.thresholds.cold_lifetime
        if longest < needed:
            notes.append(
                f"nothing is cold: that takes a mean lifetime of {needed:g} s, and no block lived "
                f"over {longest:g} s; record a longer run, or lower --cold-lifetime"
            )
    return notes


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
