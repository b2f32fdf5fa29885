"""The columns that the tables of `top` and `diff` have in common."""

from collections import Counter
from collections.abc import Callable
from itertools import groupby
from typing import Any

from memprof.analysis.sites.names import shortened
from memprof.analysis.tables.headings import HEADINGS
from memprof.base.units import human_bytes, human_count, human_time, plural
from memprof.output.terminal.layout import Style, TextColumn

Row = dict[str, Any]

_CALLERS_SHOWN = 6


def more_rows(count: int, detail: str, style: Style) -> str:
    """Return the line below a table that says how many rows were left out, if any."""
    return (
        style.paragraph(f"and {plural(count, 'more row')}{detail}; -n 0 lists all") if count else ""
    )


def figure_column(rows: list[Row], name: str, optional: int = 0) -> TextColumn:
    """Return a column of one figure, in the unit that its name implies."""
    unit: Callable[[float], str] = human_count
    if name.endswith("_size"):
        unit = human_bytes
    elif name.endswith(("_lifetime", "_timestamp")):
        unit = human_time
    cells = ["-" if row[name] is None else unit(row[name]) for row in rows]
    return TextColumn(HEADINGS.get(name, name), cells, optional=optional)


def name_columns(rows: list[Row], by: str, style: Style) -> list[TextColumn]:
    """Return the columns that say what each row is, such as function and source."""
    if by == "type":
        from memprof.output.terminal.fields import short_type_name

        types = [row["name"] if style.full_names else short_type_name(row["name"]) for row in rows]
        return [TextColumn(by, types, is_text=True)]
    if by in ("file", "module", "process"):
        return [TextColumn(by, [row["name"] for row in rows], is_text=True, cut_start=True)]
    names = [_function(row["function" if by == "line" else "name"], style) for row in rows]
    names = [
        f"{name} [folded]" if row.get("folded_with") else name
        for name, row in zip(names, rows, strict=True)
    ]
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


def caller_lines(rows: list[Row], style: Style) -> list[list[str]]:
    """The lines below each row: where its code has moved from, and its callers, with recursion
    folded."""
    below = []
    for row in rows:
        stack = row.get("stack", [])
        callers = stack[stack.index(row["name"]) + 1 :] if row["name"] in stack else []
        folded = [(name, len(list(calls))) for name, calls in groupby(callers)]
        lines = [_function(name, style) + (f" (x{n})" if n > 1 else "") for name, n in folded]
        if len(lines) > _CALLERS_SHOWN + 1 and not style.full_names:
            lines[_CALLERS_SHOWN:] = [f"{len(lines) - _CALLERS_SHOWN} more; --full-names lists all"]
        if old := row.get("moved_from"):
            lines.insert(0, f"moved from {_function(old, style)}")
        below.append(lines)
    return below
