"""Where the memory goes: contexts charged to their sites, and summed by group."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.columns import (
    HEAP_COLUMNS,
    heap_columns,
    is_recorded,
    mib_columns,
    place_columns,
)
from memprof.analysis.coverage import cumulative
from memprof.analysis.findings import Criteria, caveats, select
from memprof.analysis.grouping import BY_FRAME, GROUPINGS, group_frames
from memprof.analysis.hotness import COLD, HOTNESS, classify
from memprof.analysis.offsets import offset_table
from memprof.analysis.site_options import SiteOptions
from memprof.analysis.sites import Attribution, site_stacks
from memprof.analysis.table import Column, Labels, Lists, Numbers, Table, require_choice
from memprof.base.arrays import Index, Mask, sum_by
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.model.mibs import SUMMED_MEASURES, Mibs, MibSums

_TOTALS = ("alloc_count", "total_size", "total_access_count", "total_lifetime", *HEAP_COLUMNS)


class Query(NamedTuple):
    by: str = "function"
    sort: str | None = None  # by default total_size, or alloc_count for churn
    limit: int = 0  # 0: every row
    only: str | None = None  # a finding
    criteria: Criteria = Criteria()
    options: SiteOptions = SiteOptions()


class Top(NamedTuple):
    rows: Table
    row_count: int  # before the limit
    total: dict[str, Any]  # of all rows
    groups: Index  # each row's id: its number in `group_frames`, or by context its row in the heap
    members: Index  # for each context, the id of the row that sums it, or -1


def top(attribution: Attribution, query: Query) -> Top:
    require_choice(query.by, GROUPINGS, "grouping")
    attribution, chosen = _filtered(attribution, query)
    contexts = np.flatnonzero(chosen)
    mibs = attribution.heap.mibs
    mibs = replace(mibs, histograms=Ragged.blank(len(mibs), np.uint64))
    mibs = mibs if chosen.all() else mibs.take(contexts)
    hotness = classify(mibs, query.criteria.thresholds)
    members = np.full(len(chosen), -1)
    if query.by == "context":
        table, groups = _by_context(attribution, contexts, mibs, hotness), contexts
        members[contexts] = contexts
    else:
        table, groups, members[contexts] = _by_group(attribution, query.by, contexts, mibs, hotness)
    sort = query.sort or ("alloc_count" if query.only == "churn" else "total_size")
    ties = [name for name in ("total_size", "cumulative_size", "name") if name in table.columns]
    rows = first_rows(table.order_by(sort, *ties), query.limit)
    return Top(table.take(rows), len(table), totals(mibs), groups[rows], members)


def top_offsets(attribution: Attribution, query: Query) -> Top:
    attribution, chosen = _filtered(attribution, query)
    table, mibs = offset_table(attribution, chosen), attribution.heap.mibs
    rows = first_rows(table.order_by(query.sort or "untouched_size"), query.limit)
    listed = chosen & (mibs.histograms.lengths > 0) & bool(len(table))
    return Top(
        table.take(rows), len(table), totals(mibs.take(listed)), rows, np.full(len(mibs), -1)
    )


def totals(mibs: Mibs) -> dict[str, Any]:
    sums = {name: mibs.total(name) if is_recorded(mibs, name) else None for name in _TOTALS}
    return {"contexts": len(mibs), **sums}


def first_rows(order: Index, limit: int) -> Index:
    if limit < 0:
        raise MemprofError(f"cannot list {limit} rows", remedy="give a count, or 0 for all")
    return order[:limit] if limit else order


def _filtered(attribution: Attribution, query: Query) -> tuple[Attribution, Mask]:
    options = query.options
    (chosen,) = options.in_focus(attribution)
    attribution = options.without_hidden(attribution)
    if query.only is not None:
        chosen &= select(attribution, query.only, query.criteria)
        for caveat in caveats(attribution, query.only, query.criteria):
            warn(caveat)
    return attribution, chosen


def _by_context(attribution: Attribution, contexts: Index, mibs: Mibs, hotness: Index) -> Table:
    sites = attribution.sites[contexts]
    functions = [frame.function for frame in attribution.frames]
    return Table(
        {
            "name": attribution.labels("function").take(sites),
            **place_columns(attribution, sites),
            "context": Numbers(attribution.heap.ids[contexts]),
            **mib_columns(mibs),
            "hotness": Labels(hotness, HOTNESS),
            "stack": Lists(attribution.without_allocator().take(contexts), functions),
            **heap_columns(mibs),
        }
    )


def _by_group(
    attribution: Attribution, by: str, contexts: Index, mibs: Mibs, hotness: Index
) -> tuple[Table, Index, Index]:
    """The rows, the group of each row, and the group of each context."""
    count, group_of_frame = group_frames(attribution, by)
    sites, sizes = attribution.sites[contexts], mibs["total_size"]
    groups = group_of_frame[sites]
    members = np.bincount(groups, minlength=count)
    frames = _representatives(attribution, group_of_frame, sites, sizes)

    extra: dict[str, Column] = {}
    listed = members > 0
    if by == "function":
        stacks = site_stacks(attribution).take(contexts)
        size_through, count_through = cumulative(
            stacks, group_of_frame, count, sizes, mibs["alloc_count"]
        )
        extra = {
            "cumulative_size": Numbers(size_through),
            "cumulative_count": Numbers(count_through),
        }
        is_library = attribution.flags("standard") | attribution.flags("allocator")
        listed |= (count_through > 0) & ~is_library[frames]

    places = place_columns(attribution, frames)
    if by == "line":
        places = {"function": attribution.labels("function").take(frames), **places}
    elif by != "function":
        places = {"module": places["module"]} if by == "file" else {}
    cold, summed = hotness == COLD, _summed(mibs, groups, members)
    table = Table(
        {
            "name": Labels.of(BY_FRAME[by].name(attribution.frames[f]) for f in frames.tolist()),
            **places,
            "contexts": Numbers(members),
            **mib_columns(summed),
            "cold_size": Numbers(sum_by(groups[cold], sizes[cold], count)),
            **extra,
            **heap_columns(summed),
        }
    )
    return table.take(np.flatnonzero(listed)), np.flatnonzero(listed), groups


def _representatives(
    attribution: Attribution, group_of_frame: Index, sites: Index, sizes: Index
) -> Index:
    """For each group, a frame on the line that allocates most; if none does, the first."""
    line_count, lines = group_frames(attribution, "line")
    is_site = np.bincount(sites, minlength=len(lines)) > 0
    weights = np.bincount(lines[sites], sizes.astype(float), line_count)[lines] * is_site
    order = np.lexsort((-weights, ~is_site, group_of_frame))
    return order[np.flatnonzero(np.diff(group_of_frame[order], prepend=-1))]


def _summed(mibs: Mibs, groups: Index, members: Index) -> Mibs:
    """Each group's MIBs folded into one. A group with no context has sums of 0, and no more."""
    sums = MibSums(len(members))
    sums.add(groups, mibs)
    folded = sums.result(np.arange(len(members)))
    everywhere = np.bitwise_and.reduce(mibs.known, initial=SUMMED_MEASURES)
    return replace(folded, known=np.where(members > 0, folded.known, everywhere))
