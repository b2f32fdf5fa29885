"""A process's memory over time: its largest sites' live bytes, and the parts of its RSS."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.resident.breakdown import named_parts
from memprof.base.arrays import Array, Index
from memprof.model.processes import RecordedProcess
from memprof.model.residency import Residency
from memprof.report.histories import history_columns, zigzag
from memprof.report.stacks import Modes, StackTable

LISTED_SITES = 10  # at each moment
MOST_TIMELINES = 32
_MOST_SITES = 120


class PageTimeline(NamedTuple):
    document: dict[str, Any]
    # By mode and grouping, each site's change at every sample; and those of `history_columns`.
    columns: dict[str, Array]


def page_timeline(
    process: RecordedProcess, modes: Modes, table: StackTable, process_count: int
) -> PageTimeline:
    """Return the data of one of the page's `process_count` timelines."""
    sites: dict[str, Sequence[int]] = {}
    columns = {}
    charged = None
    if process.changes is not None:
        columns = history_columns(process.changes, table.traits["history"], process_count)
        for mode, attribution in modes.items():
            for by in ("function", "line"):
                ids, sizes = _sizes_by_group(process, table.marks[by][attribution.sites])
                largest = _ever_largest(sizes)
                sites[f"{mode}.{by}"] = ids[largest].tolist()
                columns[f"{mode}.{by}"] = zigzag(np.diff(sizes[largest], prepend=0).ravel())
                charged = sizes.sum(axis=0).tolist()
    described = {
        "name": process.name,
        "pid": process.pid,
        "ending": process.ending.description,
        "peak_time": process.peak_time,
        "peak_size": process.peak_size,
        "times": process.times.tolist(),
        "live_sizes": process.live_sizes.tolist(),
        "rss": [size or None for size in process.rss.tolist()],
        "charged": charged,  # the live bytes of the page's contexts, which --focus may narrow
        "sites": sites,
        "resident": process.residency and _resident(process.residency),
    }
    return PageTimeline({"process": described}, columns)


def _resident(residency: Residency) -> dict[str, Any]:
    is_split = not residency.unsplit
    return {
        "looks": [
            {"time": look.time, "rss": look.rss, "parts": named_parts(look.parts, is_split)}
            for look in residency.looks
        ],
        "peak": residency.looks.index(residency.peak.look),
    }


def _sizes_by_group(process: RecordedProcess, groups: Index) -> tuple[Index, Array]:
    ids, rows = np.unique(groups, return_inverse=True)
    return ids, process.live_by_group(rows, len(ids))


def _ever_largest(sizes: Array) -> Index:
    """Return the rows that are among the largest in some column, ordered by their maximum."""
    rows = np.flatnonzero(sizes.any(axis=1))
    sizes = sizes[rows]
    if len(rows) > LISTED_SITES:
        leaders = np.argpartition(-sizes, LISTED_SITES, axis=0)[:LISTED_SITES]
        leading = np.unique(leaders[np.take_along_axis(sizes, leaders, axis=0) > 0])
        rows, sizes = rows[leading], sizes[leading]
    return rows[np.argsort(-sizes.max(axis=1, initial=0), kind="stable")[:_MOST_SITES]]
