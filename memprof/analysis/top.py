"""Where the memory goes: contexts charged to their sites, and summed by group."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.fields import warn_untyped
from memprof.analysis.findings.findings import (
    HEAP_FINDINGS,
    Criteria,
    caveats,
    require_measure,
    select,
)
from memprof.analysis.findings.growth import gained_sizes
from memprof.analysis.findings.offsets import offset_table
from memprof.analysis.sites.attribution import Attribution, from_depths
from memprof.analysis.sites.grouping import GROUPINGS
from memprof.analysis.sites.options import DEFAULT_SITES, SiteOptions
from memprof.analysis.sites.processes import split_by_process
from memprof.analysis.table import Column, Labels, Lists, Numbers, Table, require_choice
from memprof.analysis.tables.columns import HEAP_COLUMNS, heap_columns, is_recorded, mib_columns
from memprof.analysis.tables.cumulative import cumulative_columns
from memprof.analysis.tables.headings import column_named
from memprof.analysis.tables.hotness import COLD, HOTNESS, UNKNOWN, classify
from memprof.analysis.tables.rows import Rows, folded_column, rows_of
from memprof.base.arrays import U64_MAX, Array, Index, Mask, exact_sum, sum_by
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.model.measures import MIB_MEASURES
from memprof.model.mibs import SUMMED_MEASURES, Mibs, MibSums

_TOTALS = ("alloc_count", "total_size", "total_access_count", "total_lifetime", *HEAP_COLUMNS)


class Query(NamedTuple):
    """What `top` is asked: how to group, filter and sort."""

    by: str = "function"
    sort: str | None = None  # a column or its heading; by default `measure`, or churn's alloc_count
    limit: int = 0  # 0: every row
    only: str | None = None  # a finding
    criteria: Criteria = Criteria()
    options: SiteOptions = DEFAULT_SITES
    with_empty_rows: bool = True  # of 0 B, as callers are. A cumulative sort always has them
    by_peak: bool = False  # rank by the bytes at the peak together with the mapped ones

    @property
    def measure(self) -> str:
        """The bytes that the question is about."""
        if self.by_peak:
            return "peak_and_mapped_size"
        return HEAP_FINDINGS.get(self.only or "", "total_size")


class Top(NamedTuple):
    """The answer to a `Query`."""

    rows: Table
    row_count: int  # before the limit
    total: dict[str, Any]  # of all rows
    groups: Index  # each row's id: its number in `group_frames`, or by context its row in the heap
    members: Index  # for each context, the id of the row that sums it, or -1
    sort: str  # the column
    attribution: Attribution  # without the hidden frames


def top(attribution: Attribution, query: Query) -> Top:
    """Sum the chosen contexts by group, and return the sorted rows with their totals."""
    require_choice(query.by, GROUPINGS, "grouping")
    if query.by == "process":
        attribution = split_by_process(attribution)
    attribution, chosen = _filtered(attribution, query)
    heap, contexts = attribution.heap, np.flatnonzero(chosen)
    mibs = _without_histograms(heap.mibs)
    mibs = mibs if chosen.all() else mibs.take(contexts)
    total = totals(mibs, heap.mibs)
    gains = {"gained_size": gained_sizes(attribution)[contexts]} if query.only == "growing" else {}
    if query.by_peak:
        gains[query.measure] = mibs["peak_size"] + mibs["mapped_size"]
    total |= {name: exact_sum(values) for name, values in gains.items()}

    if query.by == "type":
        warn_untyped(heap)
    sizes = gains[query.measure] if gains else mibs[query.measure]
    rows = rows_of(attribution, query.by, contexts, sizes)
    hotness = classify(mibs, query.criteria.thresholds)
    with_empty_rows = query.with_empty_rows and query.only not in HEAP_FINDINGS
    with_empty_rows |= (query.sort or "").startswith("cumulative")
    # Where callers have no rows, only the functions that are shown need cumulative figures.
    with_callers = query.by == "function" and with_empty_rows
    if query.by == "context":
        table, groups = _by_context(attribution, rows, mibs, hotness, gains), contexts
    else:
        through = cumulative_columns(attribution, contexts, mibs) if with_callers else {}
        table = _by_group(rows, mibs, hotness, through, gains)
        groups = np.flatnonzero(_is_listed(attribution, rows, table))
        table = table.take(groups)

    default = "alloc_count" if query.only == "churn" else query.measure
    sort = column_named(query.sort, table) if query.sort else default
    ties = [name for name in ("total_size", "cumulative_size", "name") if name in table.columns]
    order = table.order_by(sort, *ties)
    if query.only == "leaked" and not query.sort:
        caused = Numbers(table.numbers("lost_size") + table.numbers("dragged_size"))
        order = order[caused.take(order).order()]
    if not with_empty_rows:
        has_bytes = table.numbers(query.measure) > 0
        order = order[(has_bytes | (query.by_peak & (table.numbers("total_size") > 0)))[order]]
    shown, members = first_rows(order, query.limit), np.full(len(heap), -1)
    members[contexts] = rows.members
    table = table.take(shown)
    if query.by == "function" and not with_callers:
        table = Table(
            table.columns | cumulative_columns(attribution, contexts, mibs, groups[shown])
        )
    if rows.frames is not None and query.by in ("context", "function", "line"):
        table = Table(table.columns | folded_column(attribution, rows.frames[groups[shown]]))
    if query.by == "context":
        table = _with_stacks(table, attribution, groups[shown])
    return Top(table, len(order), total, groups[shown], members, sort, attribution)


def top_offsets(attribution: Attribution, query: Query) -> Top:
    """Return the rows of `top --offsets`: the hot and untouched parts of each line's objects."""
    attribution, chosen = _filtered(attribution, query)
    table, mibs = offset_table(attribution, chosen), attribution.heap.mibs
    sort = column_named(query.sort or "untouched_size", table)
    rows = first_rows(table.order_by(sort), query.limit)
    listed = chosen & (mibs.histograms.lengths > 0) & bool(len(table))
    total = totals(_without_histograms(mibs).take(listed), mibs)
    return Top(table.take(rows), len(table), total, rows, np.full(len(mibs), -1), sort, attribution)


def totals(mibs: Mibs, whole: Mibs | None = None) -> dict[str, Any]:
    """Return the sum of each figure, or None where it was not recorded.

    If `mibs` is empty, the `whole` profile decides what was recorded.
    """
    judge = mibs if len(mibs) or whole is None else whole
    sums = {name: mibs.total(name) if is_recorded(judge, name) else None for name in _TOTALS}
    return {"contexts": len(mibs), **sums}


def first_rows(order: Index, limit: int) -> Index:
    """Return the first `limit` rows, or all of them if it is 0."""
    if limit < 0:
        raise MemprofError(f"cannot list {limit} rows", remedy="give a count, or 0 for all")
    return order[:limit] if limit else order


def _without_histograms(mibs: Mibs) -> Mibs:
    return replace(mibs, histograms=Ragged.blank(len(mibs), np.uint64))


def _filtered(attribution: Attribution, query: Query) -> tuple[Attribution, Mask]:
    if query.only in HEAP_FINDINGS:
        require_measure(attribution.heap, query.measure)
    (chosen,) = query.options.in_focus(attribution)
    attribution = query.options.without_hidden(attribution)
    if query.only is not None:
        chosen &= select(attribution, query.only, query.criteria)
        for caveat in caveats(attribution, query.only, query.criteria):
            warn(caveat)
    return attribution, chosen


def _by_context(
    attribution: Attribution, rows: Rows, mibs: Mibs, hotness: Index, gains: dict[str, Array]
) -> Table:
    """Return a row for each context. `stack` holds only lengths to sort by, until `_with_stacks`
    fills it in for the rows that are shown."""
    lengths = attribution.heap.stacks.lookup(attribution.chains.lengths.astype(np.uint16))
    lengths_shown = lengths.reduce(np.add, 0, np.int64) - attribution.below_sites()[0]
    return Table(
        {
            **rows.names.take(rows.members).columns,
            **mib_columns(mibs),
            "hotness": Labels(hotness, HOTNESS),
            "stack": Numbers(lengths_shown[rows.members]),
            **heap_columns(mibs),
            **{name: Numbers(values) for name, values in gains.items()},
        }
    )


def _with_stacks(table: Table, attribution: Attribution, contexts: Index) -> Table:
    functions = [frame.function for frame in attribution.frames]
    stacks = from_depths(attribution.stacks_of(contexts), attribution.below_sites()[0][contexts])
    return Table({**table.columns, "stack": Lists(stacks, functions)})


def _by_group(
    rows: Rows, mibs: Mibs, hotness: Index, through: dict[str, Column], gains: dict[str, Array]
) -> Table:
    groups, count = rows.members, len(rows.names)
    members = np.bincount(groups, minlength=count)
    cold, summed = hotness == COLD, _summed(mibs, groups, members)
    is_judged = np.bincount(groups[hotness == UNKNOWN], minlength=count) == 0
    return Table(
        {
            **rows.names.columns,
            "contexts": Numbers(members),
            **mib_columns(summed),
            "cold_size": Numbers(sum_by(groups[cold], mibs["total_size"][cold], count), is_judged),
            **through,
            **heap_columns(summed),
            **{name: Numbers(sum_by(groups, values, count)) for name, values in gains.items()},
        }
    )


def _is_listed(attribution: Attribution, rows: Rows, table: Table) -> Mask:
    """Return which groups get a row: the sites, and with cumulative figures their callers too."""
    listed: Mask = table.numbers("contexts") > 0
    if "cumulative_count" in table.columns:
        is_library = attribution.flags("standard") | attribution.flags("allocator")
        listed |= (table.numbers("cumulative_count") > 0) & ~is_library[rows.frames]
    return listed


def _summed(mibs: Mibs, groups: Index, members: Index) -> Mibs:
    """Each group's MIBs folded into one. A group with no context has sums of 0, and no more."""
    # A mapping has no blocks, so it must not make a minimum 0.
    minima = [m.column for m in MIB_MEASURES if m.rule == "min"] if mibs.only_maps.any() else []
    neutral = {name: np.where(mibs.only_maps, np.uint64(U64_MAX), mibs[name]) for name in minima}
    sums = MibSums(len(members))
    sums.add(groups, replace(mibs, columns=mibs.columns | neutral))
    folded = sums.result(np.arange(len(members)))
    for name in minima:
        folded[name][folded[name] == U64_MAX] = 0
    everywhere = np.bitwise_and.reduce(mibs.known, initial=SUMMED_MEASURES)
    return replace(folded, known=np.where(members > 0, folded.known, everywhere))
