"""What the first screen of `top` and `run` says about a profile."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memprof.analysis.findings.findings import FINDINGS, can_tell, nearly_churn, select
from memprof.analysis.findings.growth import gained_sizes
from memprof.analysis.resident.breakdown import Breakdown, breakdown
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.processes import split_by_process
from memprof.analysis.sites.wrappers import wrappers_by_size
from memprof.analysis.tables.columns import is_recorded
from memprof.analysis.tables.rows import rows_of
from memprof.analysis.top import Query, Top, top
from memprof.base.arrays import sum_by
from memprof.model.heap import Heap

_LARGEST_AT_PEAK = 3
_NOTEWORTHY_SIZE = 1 << 20


class Lead(NamedTuple):
    """A finding that is worth a closer look."""

    finding: str  # named like the option of `top` that lists it
    size: int
    borderline_size: int | None = None  # with what just misses the limit, if that is much more


class Leaks(NamedTuple):
    size: int
    blocks: int
    functions: list[str]  # whose blocks were lost, by those bytes and the ones they drag along
    is_complete: bool  # whether every process was scanned


class Overview(NamedTuple):
    """All that the first screen shows, ready to be rendered."""

    heap: Heap
    query: Query
    top: Top
    is_known: bool  # whether the profile has the figures that `query.only` needs
    wrappers: list[str]  # those that the listed sites allocate through, largest first
    largest_at_peak: list[tuple[str, int]]  # functions and their bytes
    leads: list[Lead]
    leaks: Leaks | None  # None: no process was scanned, or the query is about something else
    rss: Breakdown | None  # at the peak; None if it was not measured


def overview(attribution: Attribution, query: Query) -> Overview:
    """The table that the query asks for. If it covers the whole profile, also the largest sites
    at the peak and the findings."""
    query = query._replace(with_empty_rows=False)
    result = top(attribution, query)
    if query.by == "process":  # whose contexts are split
        attribution = split_by_process(attribution)
    shown, is_whole = result.attribution, not query.only and not query.options.focus
    is_through = query.options.through_wrappers
    return Overview(
        attribution.heap,
        query,
        result,
        is_known=not query.only or can_tell(shown, query.only),
        wrappers=wrappers_by_size(attribution, result.members >= 0) if is_through else [],
        largest_at_peak=_largest_at_peak(shown) if is_whole and not query.by_peak else [],
        leads=list(_leads(shown, query, attribution)) if is_whole else [],
        leaks=_leaks(shown) if is_whole else None,
        rss=breakdown(attribution.heap),
    )


def _leaks(attribution: Attribution) -> Leaks | None:
    mibs = attribution.heap.mibs
    if not mibs.has("leaked_size").any():
        return None
    contexts = np.flatnonzero(mibs["lost_size"])
    caused = (mibs["lost_size"] + mibs["dragged_size"])[contexts]
    rows = rows_of(attribution, "function", contexts, caused)
    sizes = sum_by(rows.members, caused, len(rows.names))
    order = np.argsort(sizes)[::-1][: np.count_nonzero(sizes)]
    return Leaks(
        mibs.total("leaked_size"),
        mibs.total("leaked_count"),
        rows.names.columns["name"].take(order).to_list(),
        is_recorded(mibs, "leaked_size"),
    )


def _largest_at_peak(attribution: Attribution) -> list[tuple[str, int]]:
    """The table ranks by all bytes ever allocated, so it may not list these functions."""
    mibs = attribution.heap.mibs
    if not is_recorded(mibs, "peak_size") or not (peak := mibs.total("peak_size")):
        return []
    contexts = np.flatnonzero(mibs["peak_size"])
    rows = rows_of(attribution, "function", contexts, mibs["peak_size"][contexts])
    sizes = sum_by(rows.members, mibs["peak_size"][contexts], len(rows.names))
    largest = [row for row in np.argsort(sizes)[::-1][:_LARGEST_AT_PEAK] if sizes[row] * 20 >= peak]
    largest = largest or [np.argmax(sizes)]
    names = rows.names.columns["name"].take(np.array(largest)).to_list()
    return [(name, int(sizes[row])) for name, row in zip(names, largest, strict=True)]


def _leads(attribution: Attribution, query: Query, direct: Attribution) -> Iterator[Lead]:
    heap = attribution.heap
    gained = int(gained_sizes(attribution, only_settled=True).sum())
    if 100 * gained > heap.mibs.total("peak_size"):
        yield Lead("growing", gained)
    # The C and C++ libraries keep some blocks to the end in every program.
    if direct.heap.mibs["live_size"][~direct.flags("system")[direct.sites]].any():
        yield Lead("live", heap.mibs.total("live_size"))
    # Every heap has some pinned bytes, as each block has a header.
    for name, least in (("mapped", 0.1), ("pinned", 0.5)):
        size = heap.mibs.total(f"{name}_size")
        if size > max(least * heap.mibs.total("peak_size"), _NOTEWORTHY_SIZE):
            yield Lead(name, size)
    for name in FINDINGS:
        size = most = heap.mibs.total("total_size", select(attribution, name, query.criteria))
        if name == "churn":
            most = heap.mibs.total("total_size", nearly_churn(attribution, query.criteria))
        if (most - size) * 10 > heap.total_size:
            yield Lead(name, size, most)
        elif size:
            yield Lead(name, size)
