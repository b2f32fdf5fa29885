"""Each process's live bytes over time, by the sites that are among the largest at some moment."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.model.processes import RecordedProcess
from memprof.report.stacks import Modes, StackTable

LISTED_SITES = 10  # at each moment
_MOST_SITES = 120


class PageTimeline(NamedTuple):
    document: dict[str, Any]
    columns: dict[str, Array]  # by mode and grouping: a row of samples for each site, as `_steps`


def page_timeline(process: RecordedProcess, modes: Modes, table: StackTable) -> PageTimeline:
    sites: dict[str, Sequence[int]] = {}
    columns = {}
    charged = None
    if process.changes is not None:
        for mode, attribution in modes.items():
            for by in ("function", "line"):
                ids, sizes = _sizes_by_group(process, table.marks[by][attribution.sites])
                largest = _ever_largest(sizes)
                sites[f"{mode}.{by}"] = ids[largest].tolist()
                columns[f"{mode}.{by}"] = _steps(sizes[largest])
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
        "charged": charged,  # to the page's contexts, which --focus may have narrowed
        "sites": sites,
    }
    return PageTimeline({"process": described}, columns)


def _sizes_by_group(process: RecordedProcess, groups: Index) -> tuple[Index, Array]:
    ids, rows = np.unique(groups, return_inverse=True)
    return ids, process.live_by_group(rows, len(ids))


def _ever_largest(sizes: Array) -> Index:
    """The rows that are among the largest of some column, by their own maximum."""
    rows = np.flatnonzero(sizes.any(axis=1))
    sizes = sizes[rows]
    if len(rows) > LISTED_SITES:
        leaders = np.argpartition(-sizes, LISTED_SITES, axis=0)[:LISTED_SITES]
        leading = np.unique(leaders[np.take_along_axis(sizes, leaders, axis=0) > 0])
        rows, sizes = rows[leading], sizes[leading]
    return rows[np.argsort(-sizes.max(axis=1, initial=0), kind="stable")[:_MOST_SITES]]


def _steps(sizes: Array) -> Array:
    """From each sample to the next: twice a rise, or twice a fall less one. Most are 0."""
    steps = np.diff(sizes, axis=1, prepend=0).ravel()
    return np.where(steps < 0, -2 * steps - 1, 2 * steps)
