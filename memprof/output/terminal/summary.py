"""The first screen of `top` and `run`."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from memprof.analysis.findings.findings import FINDINGS, can_tell, nearly_churn, select
from memprof.analysis.findings.growth import gained_sizes
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.names import shortened
from memprof.analysis.sites.wrappers import wrapper_frames
from memprof.analysis.tables.columns import is_recorded
from memprof.analysis.tables.rows import rows_of
from memprof.analysis.top import Query, Top, top
from memprof.base.arrays import sum_by
from memprof.base.notices import muted
from memprof.base.units import human_bytes, human_time, percent, plural
from memprof.model.heap import Heap
from memprof.model.processes import Ending
from memprof.output.terminal.layout import Style
from memprof.output.terminal.tables import headline, top_table

_FINDINGS = {"cold": "cold", "untouched": "never touched", "churn": "churn"}
_LARGEST_AT_PEAK = 3


def summary(attribution: Attribution, query: Query, style: Style) -> str:
    """The totals and the table. If wrappers hold most of its bytes, the sites behind them follow.
    If it is of the whole profile, a pointer to each finding comes last."""
    heap, query = attribution.heap, query._replace(with_empty_rows=False)
    result = top(attribution, query)
    lines = [*_peak_lines(heap), headline(heap), *_ending_lines(heap)]
    is_whole = not query.only and not query.options.focus
    if not is_whole:
        lines.append(_selection_line(heap, result, query))
    text = "".join(map(style.paragraph, lines)) + top_table(heap, result, query, style)

    shown = result.attribution
    wrappers = wrapper_frames(attribution)
    in_wrappers = wrappers[shown.sites] & (result.members >= 0)
    measure = "live_size" if query.only == "growing" else query.measure
    part, whole = (heap.mibs.total(measure, rows) for rows in (in_wrappers, result.members >= 0))
    if 2 * part > whole and query.by in ("function", "line", "file"):
        options = query.options._replace(through_wrappers=True)
        query = query._replace(options=options)
        with muted():  # the same caveats again
            behind = top(attribution, query)
        text += "\n" + style.paragraph(
            f"Allocation wrappers hold {percent(part, whole)} of these bytes. "
            "The sites behind them (--through-wrappers):"
        )
        text += top_table(heap, behind, query, style)
        shown = behind.attribution
    closing = [_largest_at_peak(shown), _findings_line(shown, query)] if is_whole else []
    paragraphs = "".join(style.paragraph(line) for line in closing if line)
    return f"{text}\n{paragraphs}" if paragraphs else text


def _at_the_end(heap: Heap) -> str:
    went_on = any(process.ending.kind == "running" for process in heap.processes)
    return "live when saved" if went_on else "live at exit"


def _peak_lines(heap: Heap) -> Iterator[str]:
    mibs, processes = heap.mibs, heap.processes
    if not len(heap) or not is_recorded(mibs, "peak_size"):
        return
    peak, live = (
        f"{human_bytes(mibs.total(size))} in {plural(mibs.total(count), 'block')}"
        for size, count in (("peak_size", "peak_count"), ("live_size", "live_count"))
    )
    when = f", after {human_time(processes[0].peak_time)}" if len(processes) == 1 else ""
    yield f"peak: {peak}{when}; {_at_the_end(heap)}: {live}"
    if len(processes) > 1:
        yield (
            f"the peaks of {len(processes):,} processes are summed, though they need not coincide; "
            f"the largest is {human_bytes(processes[0].peak_size)}"
        )


def _ending_lines(heap: Heap) -> Iterator[str]:
    """How the processes ended that did not exit with 0."""
    endings = Counter(process.ending for process in heap.processes)
    del endings[Ending("exit", 0)]
    examples = {process.ending: process for process in reversed(heap.processes)}
    for ending, count in endings.most_common(3):
        process = examples[ending]
        who = process.name if len(heap.processes) == 1 else f"{process.name} ({process.pid})"
        others = (
            f", like {plural(count - 1, 'other process', 'other processes')}" if count > 1 else ""
        )
        yield f"{who} {ending.description}{others}"


def _selection_line(heap: Heap, result: Top, query: Query) -> str:
    names = {**_FINDINGS, "peak": "at the peak", "live": _at_the_end(heap), "growing": "growing"}
    parts = [names.get(query.only or ""), "in focus" if query.options.focus else None]
    subject, size = " and ".join(filter(None, parts)), result.total[query.measure] or 0
    if query.only and not can_tell(result.attribution, query.only):
        return f"{subject}: not known"
    if query.only == "growing":
        contexts = plural(result.total["contexts"], "context")
        return f"{subject}: {human_bytes(size)} gained in {contexts}"
    if query.only in ("peak", "live"):
        blocks = plural(result.total[f"{query.only}_count"] or 0, "block")
    else:
        blocks = plural(result.total["alloc_count"], "allocation")
    share = percent(size, heap.mibs.total(query.measure))
    return f"{subject}: {human_bytes(size)} ({share}) in {blocks}"


def _largest_at_peak(attribution: Attribution) -> str:
    """The table ranks all bytes ever allocated, so it need not list these."""
    mibs = attribution.heap.mibs
    if not is_recorded(mibs, "peak_size") or not (peak := mibs.total("peak_size")):
        return ""
    contexts = np.flatnonzero(mibs["peak_size"])
    rows = rows_of(attribution, "function", contexts, mibs["peak_size"][contexts])
    sizes = sum_by(rows.members, mibs["peak_size"][contexts], len(rows.names))
    largest = [row for row in np.argsort(sizes)[::-1][:_LARGEST_AT_PEAK] if sizes[row] * 20 >= peak]
    largest = largest or [np.argmax(sizes)]
    names = rows.names.columns["name"].take(np.array(largest)).to_list()
    shares = [
        f"{shortened(name)} {percent(int(sizes[row]), peak)}"
        for name, row in zip(names, largest, strict=True)
    ]
    return f"Most of the peak: {', '.join(shares)} (top --peak)"


def _findings_line(attribution: Attribution, query: Query) -> str:
    """Points to the findings that have any bytes."""
    heap, found = attribution.heap, []
    gained = int(gained_sizes(attribution).sum())
    if 100 * gained > heap.mibs.total("peak_size"):
        found.append(f"growing by {human_bytes(gained)} (top --growing)")
    # What the C and C++ libraries keep to the end is in every program.
    if heap.mibs["live_size"][~attribution.flags("system")[attribution.sites]].any():
        found.append(
            f"{_at_the_end(heap)} {human_bytes(heap.mibs.total('live_size'))} (top --live)"
        )
    for name in FINDINGS:
        size = most = heap.mibs.total("total_size", select(attribution, name, query.criteria))
        if name == "churn":
            most = heap.mibs.total("total_size", nearly_churn(attribution, query.criteria))
        share = percent(size, heap.total_size)
        is_borderline = (most - size) * 10 > heap.total_size
        if is_borderline:
            share += f", and nearly {percent(most, heap.total_size)}"
        if size or is_borderline:
            found.append(f"{_FINDINGS[name]} {human_bytes(size)} ({share}; top --{name})")
    return f"Worth a look: {', '.join(found)}" if found else ""
