"""The first screen of `top`."""

from collections import Counter
from collections.abc import Iterator

from memprof.analysis.overview import Lead, Leaks, Overview
from memprof.analysis.sites.names import shortened
from memprof.analysis.tables.columns import is_recorded
from memprof.base.units import human_bytes, human_time, percent, plural, some_of
from memprof.model.heap import Heap
from memprof.model.processes import Ending
from memprof.output.terminal.layout import Style
from memprof.output.terminal.resident import pinned_line, rss_line
from memprof.output.terminal.tables import headline, top_table

_FINDINGS = {"cold": "cold", "untouched": "never touched", "churn": "churn"}


def summary(overview: Overview, style: Style) -> str:
    """The totals, the table of sites, and then pointers to what else is worth a look."""
    heap, query = overview.heap, overview.query
    opening = [*_peak_lines(heap), headline(heap), *ending_lines(heap)]
    if overview.rss:
        opening.insert(0, f"{rss_line(overview.rss)} (memprof rss)")
    if query.only or query.options.focus:
        opening.append(_selection_line(overview))
    text = "".join(map(style.paragraph, opening)) + top_table(heap, overview.top, query, style)
    closing = "".join(map(style.paragraph, _closing_lines(overview)))
    return f"{text}\n{closing}" if closing else text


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


def ending_lines(heap: Heap) -> Iterator[str]:
    """How the processes ended that did not exit with 0."""
    endings = Counter(process.ending for process in heap.processes)
    del endings[Ending("exit", 0)], endings[Ending("exec")]
    examples = {process.ending: process for process in reversed(heap.processes)}
    for ending, count in endings.most_common(3):
        process = examples[ending]
        who = process.name if len(heap.processes) == 1 else f"{process.name} ({process.pid})"
        others = (
            f", like {plural(count - 1, 'other process', 'other processes')}" if count > 1 else ""
        )
        yield f"{who} {ending.description}{others}"


def _selection_line(overview: Overview) -> str:
    """How much of the profile the finding and --focus let through."""
    heap, query, result = overview.heap, overview.query, overview.top
    names = {**_FINDINGS, "peak": "at the peak", "live": _at_the_end(heap), "growing": "growing"}
    parts = [names.get(query.only or "", query.only), "in focus" if query.options.focus else None]
    subject, size = " and ".join(filter(None, parts)), result.total[query.measure] or 0
    if not overview.is_known:
        return f"{subject}: not known"
    if query.only == "growing":
        contexts = plural(result.total["contexts"], "context")
        return f"{subject}: {human_bytes(size)} gained in {contexts}"
    if query.only in ("mapped", "pinned"):
        blocks = plural(result.total["contexts"], "context")
    elif query.only in ("peak", "live", "leaked"):
        blocks = plural(result.total[f"{query.only}_count"] or 0, "block")
    else:
        blocks = plural(result.total["alloc_count"], "allocation")
    share = percent(size, heap.mibs.total(query.measure))
    return f"{subject}: {human_bytes(size)} ({share}) in {blocks}"


def _closing_lines(overview: Overview) -> Iterator[str]:
    heap = overview.heap
    if overview.query.only == "pinned" and overview.rss:
        yield pinned_line(overview.rss)
    if overview.wrappers:
        names = some_of(list(dict.fromkeys(map(shortened, overview.wrappers))))
        yield f"Wrappers are charged to their callers: {names} (--no-through-wrappers)"
    if overview.largest_at_peak:
        peak = heap.mibs.total("peak_size")
        shares = [f"{shortened(n)} {percent(size, peak)}" for n, size in overview.largest_at_peak]
        yield f"Most of the peak: {', '.join(shares)} (top --peak)"
    if overview.leaks:
        yield leak_line(overview.leaks) + (" (top --leaked)" if overview.leaks.blocks else "")
    if overview.leads:
        yield f"Worth a look: {', '.join(_lead_text(heap, lead) for lead in overview.leads)}"


def leak_line(leaks: Leaks) -> str:
    """Return how much has leaked, and from which functions."""
    scope = "" if leaks.is_complete else " in the processes that could be scanned"
    if not leaks.blocks:
        return f"Nothing leaked{scope}"
    sites = f", from {some_of(list(map(shortened, leaks.functions)))}" if leaks.functions else ""
    amount = f"{human_bytes(leaks.size)} in {plural(leaks.blocks, 'block')}"
    return f"Leaked{scope}: {amount}{sites}"


def _lead_text(heap: Heap, lead: Lead) -> str:
    size, option = human_bytes(lead.size), f"top --{lead.finding}"
    if lead.finding not in _FINDINGS:
        labels = {"growing": "growing by", "live": _at_the_end(heap)}
        return f"{labels.get(lead.finding, lead.finding)} {size} ({option})"
    share = percent(lead.size, heap.total_size)
    if lead.borderline_size is not None:
        share += f", and nearly {percent(lead.borderline_size, heap.total_size)}"
    return f"{_FINDINGS[lead.finding]} {size} ({share}; {option})"
