"""The text of `top` and `diff`."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from typing import Any

from memprof.analysis.diff import Diff
from memprof.analysis.names import shortened
from memprof.analysis.table import Table
from memprof.analysis.top import Query, Top
from memprof.base.units import human_bytes, human_count, human_time, percent, plural, signed_percent
from memprof.model.heap import Heap
from memprof.output.terminal.layout import GREEN, RED, Style, TextColumn, render_table

Row = dict[str, Any]

_CALLERS_SHOWN = 6
_TITLES = {
    "total_size": "bytes",
    "alloc_count": "allocs",
    "mean_size": "mean size",
    "mean_lifetime": "mean life",
    "accesses_per_byte": "acc/byte",
    "cumulative_size": "cumulative",
}
_FINDINGS = {"cold": "cold", "untouched": "never touched", "churn": "churn"}


def headline(heap: Heap) -> str:
    allocations = plural(heap.mibs.total("alloc_count"), "allocation")
    runs = "" if heap.origin.run_count is None else f", over {plural(heap.runs, 'run')}"
    return (
        f"{human_bytes(heap.total_size)} in {allocations} from {plural(len(heap), 'context')}{runs}"
    )


def top_text(heap: Heap, result: Top, query: Query, style: Style) -> str:
    rows, total = result.rows.records(), result.total["total_size"]
    text = style.paragraph(headline(heap))
    if query.only or query.options.focus:
        subject = " and ".join(
            filter(None, (_FINDINGS.get(query.only or ""), query.options.focus and "in focus"))
        )
        share = percent(total, heap.total_size)
        allocations = plural(result.total["alloc_count"], "allocation")
        text += style.paragraph(f"{subject}: {human_bytes(total)} ({share}) in {allocations}")
    if not rows:
        return text

    ranks = {
        "alloc_count": 1,
        "cumulative_size": 3,
        "mean_lifetime": 4,
        "accesses_per_byte": 5,
        "mean_size": 6,
    }
    if (
        query.sort
        and not isinstance(rows[0][query.sort], str | list)
        and query.sort not in ("file", "line")
    ):
        ranks[query.sort] = 0
    columns = [
        _figures(rows, "total_size"),
        TextColumn("%", [percent(row["total_size"], heap.total_size) for row in rows], optional=2),
        *(
            _figures(rows, name, rank)
            for name, rank in ranks.items()
            if name in rows[0] and name != "total_size"
        ),
    ]
    if query.by == "context":
        columns.append(TextColumn("hotness", [row["hotness"] or "-" for row in rows], optional=3))
    text += "\n" + render_table(
        columns + _naming(rows, query.by, style), style, _callers(rows, style)
    )
    rest = total - sum(row["total_size"] for row in rows)
    return text + _more(result.row_count - len(rows), f", with {human_bytes(rest)}", style)


def findings_text(heap: Heap, sizes: dict[str, int], style: Style) -> str:
    """One line that points to the findings that have any bytes."""
    found = [
        f"{_FINDINGS[name]} {human_bytes(size)} ({percent(size, heap.total_size)}; top --{name})"
        for name, size in sizes.items()
        if size
    ]
    return "\n" + style.paragraph(f"Worth a look: {', '.join(found)}") if found else ""


def offsets_text(heap: Heap, result: Top, style: Style) -> str:
    rows = result.rows.records()
    if not rows:
        return style.paragraph(headline(heap))

    def spans(row: Row) -> str:
        ranges = [f"{start}-{end - 1}" for start, end in row["untouched_offsets"]]
        return ",".join(ranges[:4]) + ",..." * (len(ranges) > 4) or "-"

    columns = [
        _figures(rows, "total_size"),
        _figures(rows, "alloc_count", 2),
        _figures(rows, "max_size", 1)._replace(title="object"),
        _figures(rows, "untouched_size")._replace(title="untouched"),
        TextColumn("at", list(map(spans, rows)), is_text=True),
        TextColumn(
            "hot at", [",".join(map(str, r["hot_offsets"])) or "-" for r in rows], is_text=True
        ),
        *_naming(rows, "function", style),
    ]
    more = _more(result.row_count - len(rows), "", style)
    return f"{style.paragraph(headline(heap))}\n{render_table(columns, style)}{more}"


def diff_text(result: Diff, shown: Table, by: str, style: Style) -> str:
    total, rows = result.total, shown.records()
    text = ""
    for label, name, unit in (
        ("bytes", "total_size", human_bytes),
        ("allocations", "alloc_count", human_count),
    ):
        change = (
            f"{_signed(unit, total[f'delta_{name}'])}, {signed_percent(total[f'relative_{name}'])}"
        )
        text += style.paragraph(
            f"{label}: {unit(total[f'base_{name}'])} -> {unit(total[f'new_{name}'])} ({change})"
        )
    if result.runs != (1, 1):
        text += style.paragraph(
            f"per run: the mean of {result.runs[0]:,} and of {plural(result.runs[1], 'run')}"
        )
    if not rows:
        return text + f"no {by} changed\n"

    colours = [RED if row["status"] in ("new", "grown") else GREEN for row in rows]
    columns = [
        TextColumn(
            "change", [_signed(human_bytes, r["delta_total_size"]) for r in rows], colours=colours
        ),
        TextColumn("%", [signed_percent(row["relative_total_size"]) for row in rows]),
        _figures(rows, "base_total_size", 4)._replace(title="base"),
        _figures(rows, "new_total_size", 3)._replace(title="new"),
        TextColumn(
            "allocs", [_signed(human_count, r["delta_alloc_count"]) for r in rows], optional=2
        ),
        TextColumn("status", [row["status"] for row in rows], colours=colours),
        *_naming(rows, by, style),
    ]
    more = _more(len(result.changes) - len(rows), "", style)
    return f"{text}\n{render_table(columns, style, _callers(rows, style))}{more}"


def _signed(unit: Callable[[float], str], value: float) -> str:
    return "+" * (value > 0) + unit(value)


def _more(count: int, detail: str, style: Style) -> str:
    return (
        style.paragraph(f"and {plural(count, 'more row')}{detail}; -n 0 lists all") if count else ""
    )


def _figures(rows: list[Row], name: str, optional: int = 0) -> TextColumn:
    unit: Callable[[float], str] = human_count
    if name.endswith("_size"):
        unit = human_bytes
    elif name.endswith(("_lifetime", "_timestamp")):
        unit = human_time
    cells = ["-" if row[name] is None else unit(row[name]) for row in rows]
    return TextColumn(_TITLES.get(name, name), cells, optional=optional)


def _naming(rows: list[Row], by: str, style: Style) -> list[TextColumn]:
    if by in ("file", "module"):
        return [TextColumn(by, [row["name"] for row in rows], is_text=True, cut_start=True)]
    names = [_function(row["function" if by == "line" else "name"], style) for row in rows]
    return [
        TextColumn("function", names, is_text=True),
        TextColumn("source", _sources(rows, style), is_text=True, cut_start=True),
    ]


def _function(name: str, style: Style) -> str:
    return name if style.full_names else shortened(name)


def _sources(rows: list[Row], style: Style) -> list[str]:
    """`file:line`, with the file's folders only if another file has its name."""
    files = {row["file"] for row in rows if row["file"]}
    names = Counter(file.rpartition("/")[2] for file in files)

    def source(row: Row) -> str:
        if not row["file"]:
            return row["module"] or ""
        name = row["file"].rpartition("/")[2]
        path = row["file"] if style.full_names or names[name] > 1 else name
        return f"{path}:{row['line']}" if row["line"] else str(path)

    return list(map(source, rows))


def _callers(rows: list[Row], style: Style) -> list[list[str]]:
    """The frames above each site, with recursion folded."""
    below = []
    for row in rows:
        stack = row.get("stack", [])
        callers = stack[stack.index(row["name"]) + 1 :] if row["name"] in stack else []
        folded = [(name, len(list(calls))) for name, calls in groupby(callers)]
        lines = [_function(name, style) + f" (x{n})" * (n > 1) for name, n in folded]
        if len(lines) > _CALLERS_SHOWN + 1 and not style.full_names:
            lines[_CALLERS_SHOWN:] = [f"{len(lines) - _CALLERS_SHOWN} more; --full-names lists all"]
        below.append(lines)
    return below
