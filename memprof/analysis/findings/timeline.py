"""Live bytes over time, from the recorder's samples."""

from collections.abc import Iterator

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.options import DEFAULT_SITES, SiteOptions
from memprof.analysis.sites.processes import split_by_process
from memprof.analysis.table import Numbers, Table
from memprof.analysis.tables.rows import rows_of
from memprof.base.arrays import Array, Index
from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.model.heap import Heap
from memprof.model.processes import RecordedProcess

NO_TIMELINE = "the profile is not from memprof's recorder, so it has no timeline; use `memprof run`"
_CELLS_AT_ONCE = 1 << 22


def timeline_table(
    attribution: Attribution, by: str | None = None, options: SiteOptions = DEFAULT_SITES
) -> Table:
    """A row for each sample of each process. With `by`, a row for each group that has live bytes
    at the sample."""
    attribution = split_by_process(attribution) if by == "process" else attribution
    attribution = options.apply(attribution) if by or options.focus else attribution
    heap, contexts = attribution.heap, np.arange(len(attribution.heap))
    rows = rows_of(attribution, by, contexts, heap.mibs["total_size"]) if by else None
    needs_contexts = bool(by or options.focus)
    if not heap.processes:
        warn(NO_TIMELINE)
    if needs_contexts and (note := without_site_timelines(heap)):
        warn(note)

    parts = [np.zeros((6, 0), np.int64)]
    for number, process in enumerate(heap.processes):
        samples = np.arange(len(process.times))
        if not needs_contexts:
            found = [(np.zeros_like(samples), samples, process.live_sizes)]
        elif process.changes is None:
            continue
        elif rows:
            found = list(_cells(process, rows.members))
        else:
            (sizes,) = process.live_by_group(np.zeros_like(contexts), 1)
            found = [(np.zeros_like(samples), samples, sizes)]
        for groups, at, sizes in found:
            ids = np.full((2, len(at)), [[number], [process.pid]])
            figures = [process.times[at], sizes, process.rss[at], groups]
            parts.append(np.vstack([ids, *(figure.astype(np.int64) for figure in figures)]))
    numbers, pids, times, sizes, rss, groups = np.hstack(parts)
    table = Table(
        {
            "process": Numbers(numbers),
            "time": Numbers(times),
            "live_size": Numbers(sizes),
            "rss": Numbers(rss, rss > 0),
            "pid": Numbers(pids),
            **(rows.names.take(groups).columns if rows else {}),
        }
    )
    return table.take(np.lexsort((times, numbers)))


def without_site_timelines(heap: Heap) -> str:
    """A note on the processes that have only their totals over time; empty if there are none."""
    lacking = sum(process.changes is None for process in heap.processes)
    note = (
        f"{plural(lacking, 'process', 'processes')} left out: a merge keeps the timelines of sites "
        "only for those with the largest peaks"
    )
    return note if lacking else ""


def live_sizes(
    process: RecordedProcess, groups: Index, wanted: Index
) -> Iterator[tuple[Index, Array]]:
    """Yield the wanted groups in batches, each with its groups' live bytes at every sample."""
    step = max(_CELLS_AT_ONCE // max(len(process.times), 1), 1)
    for start in range(0, len(wanted), step):
        some = wanted[start : start + step]
        numbers = np.full(int(groups.max()) + 1, -1)
        numbers[some] = np.arange(len(some))
        yield some, process.live_by_group(numbers[groups], len(some))


def _cells(process: RecordedProcess, groups: Index) -> Iterator[tuple[Index, Index, Array]]:
    assert process.changes is not None
    for some, sizes in live_sizes(process, groups, np.unique(groups[process.changes.contexts])):
        rows, samples = np.nonzero(sizes)
        yield some[rows], samples, sizes[rows, samples]
