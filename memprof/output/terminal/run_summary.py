"""The summary that `run` prints at its end, made to fit a terminal of 80 by 24."""

import os
import re
from collections.abc import Iterator

from memprof.analysis.overview import Leaks, Overview
from memprof.analysis.sites.names import shortened
from memprof.base.units import (
    human_bytes,
    human_time,
    percent,
    plural,
    printable,
    shell_word,
    some_of,
)
from memprof.model.heap import Heap
from memprof.output.terminal.cells import Row, figure_column, name_columns
from memprof.output.terminal.layout import Style, TextColumn, render_table
from memprof.output.terminal.resident import rss_line
from memprof.output.terminal.summary import ending_lines, leak_line
from memprof.output.terminal.tables import headline

WIDTH, HEIGHT = 80, 23  # the last of 24 lines is the shell's prompt
MOST_ROWS, FEWEST_ROWS = 10, 3

_MOST_LEADS = 4
_NOTEWORTHY_SIZE, _NOTEWORTHY_GROWTH = 1 << 20, 1 << 18
_SMALL_RSS = 16 << 20  # about this much is the code and data of any program with some libraries
_LEAD_LABELS = {
    "growing": "{} of growth",
    "mapped": "{} mapped",
    "pinned": "{} of fragmentation",
    "untouched": "{} never touched",
    "cold": "{} cold",
    "churn": "{} short-lived",
}


def run_summary(
    overview: Overview, path: str, earlier: str | None, height: int | None, style: Style
) -> str:
    """Return the totals, the sites at the peak, the leaks and the next commands.

    `path` is the snapshot, and `earlier` the new name of the one that it replaced. With a `height`,
    rows of 0 bytes are left out, and others until the text has at most so many lines.
    """
    style = style._replace(width=style.width or WIDTH)
    opening = "".join(map(style.paragraph, _opening(overview, style.width)))
    kept = f" (the earlier one is now {os.path.basename(earlier)})" if earlier else ""
    closing = f"{printable(f'saved {path}{kept}')}\n{_next_commands(overview, path, style.width)}"
    rows = overview.top.rows.records()
    if height is not None:
        rows = [row for row in rows if row[overview.query.measure]]
    while True:
        notes = "".join(map(style.paragraph, _notes(overview, rows, style.width)))
        sections = (opening, _table(overview, rows, style), notes, closing)
        text = "".join(f"\n{section}" for section in sections if section)
        if height is None or screen_lines(text, style.width) <= height or len(rows) <= FEWEST_ROWS:
            return text
        rows.pop()


def screen_lines(text: str, width: int) -> int:
    """Return how many lines the text takes in a terminal of this width."""
    plain = (re.sub(r"\x1b\[\d+m", "", line) for line in text.splitlines())
    return sum(max(1, -(-len(line) // width)) for line in plain)


def _opening(overview: Overview, width: int) -> Iterator[str]:
    heap = overview.heap
    if not heap.processes and not len(heap):
        yield "no process was recorded"
        return
    if overview.rss:
        line = rss_line(overview.rss)
        cut = line.rfind(" + ", 0, width + 3) if len(line) > width else -1
        yield from (line[:cut], f" {line[cut:]}") if cut > 0 else (line,)
    yield _heap_line(heap) if overview.query.by_peak else headline(heap)
    if len(heap.processes) > 1:
        yield "the peaks of the processes are summed, though they need not coincide"
    if heap.origin.sampled:
        yield "the heap's figures are estimated from samples"
    yield from ending_lines(heap)


def _heap_line(heap: Heap) -> str:
    peak, live = (human_bytes(heap.mibs.total(name)) for name in ("peak_size", "live_size"))
    when = f" after {human_time(heap.processes[0].peak_time)}" if len(heap.processes) == 1 else ""
    allocations = plural(heap.mibs.total("alloc_count"), "allocation")
    return f"peak heap: {peak}{when}; {live} at the end; {allocations}"


def _table(overview: Overview, rows: list[Row], style: Style) -> str:
    if not rows:
        return ""
    query, result = overview.query, overview.top
    whole = result.total[query.measure] or 0
    first = figure_column(rows, query.measure)
    columns = [
        first._replace(title="peak") if query.by_peak else first,
        TextColumn("%", [percent(row[query.measure], whole) for row in rows]),
    ]
    if any(row["mapped_size"] for row in rows):
        columns.append(figure_column(rows, "mapped_size", 1)._replace(title="(mapped)"))
    columns += [figure_column(rows, "alloc_count", 2), *name_columns(rows, query.by, style)]
    text = render_table(columns, style)
    if more := result.row_count - len(rows):
        rest = whole - sum(row[query.measure] for row in rows)
        text += f"and {plural(more, 'more site')}, with {human_bytes(rest)}\n"
    return text


def _notes(overview: Overview, rows: list[Row], width: int) -> Iterator[str]:
    if overview.leaks:
        yield _fitting_leak_line(overview.leaks, width)
    measure = overview.query.measure
    stripped = [
        row["module"]
        for row in rows
        if row["name"].startswith(f"{row['module']}+0x")
        and 100 * row[measure] >= (overview.top.total[measure] or 0)
    ]
    if stripped:
        yield f"Names need debug symbols, or a build with -g: {some_of([*dict.fromkeys(stripped)])}"


def _fitting_leak_line(leaks: Leaks, width: int) -> str:
    """Name the leaking functions, in short if they need more than a line."""
    if len(line := leak_line(leaks)) <= width or not leaks.functions:
        return line
    first, *others = leaks.functions
    line = leak_line(leaks._replace(functions=[shortened(first).partition("(")[0] or first]))
    return f"{line} and {len(others):,} more" if others else line


def _next_commands(overview: Overview, path: str, width: int) -> str:
    steps = [*_leads(overview)][:_MOST_LEADS]
    ranking = "--peak " if overview.query.by_peak else ""
    if not overview.top.row_count:
        return ""
    steps.append(("the call stacks", f"top {ranking}--by context"))
    label_width = max(len(label) for label, _ in steps)
    lines = [f"  {label:<{label_width}}  memprof {words} " for label, words in steps]
    name = printable(shell_word(path))
    if max(map(len, lines)) + len(name) > width:
        name = "FILE"
    return "".join(f"{line}{name}\n" for line in lines)


def _leads(overview: Overview) -> Iterator[tuple[str, str]]:
    """Yield what is worth a look and the command for it, the most pressing first."""
    heap, rss = overview.heap, overview.rss
    if overview.leaks and overview.leaks.blocks:
        yield "the leaks", "top --leaked"
    if heap.holders:
        yield "who holds it", "holders"
    if rss and rss.whole_rss > max(2 * (rss.parts["heap"] or 0), _SMALL_RSS):
        yield "the RSS in full", "rss"
    for lead in overview.leads:
        if lead.finding in _LEAD_LABELS and lead.size >= _least_size(heap, lead.finding):
            yield _LEAD_LABELS[lead.finding].format(human_bytes(lead.size)), f"top --{lead.finding}"


def _least_size(heap: Heap, finding: str) -> int:
    """Return the size from which a finding gets one of the summary's few lines."""
    whole = heap.total_size if finding == "churn" else heap.mibs.total("peak_size")
    return _NOTEWORTHY_GROWTH if finding == "growing" else max(whole // 10, _NOTEWORTHY_SIZE)
