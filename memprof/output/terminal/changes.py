"""The text of `diff`."""

from collections.abc import Callable

from memprof.analysis.compare.diff import Diff
from memprof.analysis.table import Table
from memprof.analysis.tables.headings import HEADINGS
from memprof.base.units import human_bytes, human_count, plural, signed_percent
from memprof.output.terminal.cells import Row, caller_lines, figure_column, more_rows, name_columns
from memprof.output.terminal.layout import GREEN, RED, Style, TextColumn, render_table

FigureText = Callable[[float], str]

_TOTALS: dict[str, tuple[str, FigureText]] = {
    "peak_size": ("peak", human_bytes),
    "live_size": ("live at exit", human_bytes),
    "mapped_size": ("mapped", human_bytes),
    "leaked_size": ("leaked", human_bytes),
    "total_size": ("bytes", human_bytes),
    "alloc_count": ("allocations", human_count),
}


def diff_text(result: Diff, shown: Table, by: str, style: Style) -> str:
    """Return the totals of a comparison, and a table of the `shown` rows."""
    total, rows = result.total, shown.records()
    compared = [name for name in _TOTALS if total[f"delta_{name}"] is not None]
    for name in ("mapped_size", "leaked_size"):
        if name in compared and not total[f"base_{name}"] and not total[f"new_{name}"]:
            compared.remove(name)
    text = "".join(style.paragraph(_total(total, name)) for name in compared)
    if result.runs != (1, 1):
        text += style.paragraph(
            f"per run: the mean of {result.runs[0]:,} and of {plural(result.runs[1], 'run')}"
        )
    if any(result.sampled):
        text += style.paragraph("the figures are estimates from samples")
    if not rows:
        return text + f"no {by} changed\n"

    def deltas(title: str, name: str, optional: int = 0) -> TextColumn:
        cells = [signed(_TOTALS[name][1], row[f"delta_{name}"]) for row in rows]
        return TextColumn(title, cells, optional=optional)

    colours = [RED if row["status"] in ("new", "grown") else GREEN for row in rows]
    columns = [
        deltas("change", "total_size")._replace(colours=colours),
        TextColumn("%", [signed_percent(row["relative_total_size"]) for row in rows]),
        figure_column(rows, "base_total_size", 5)._replace(title="base"),
        figure_column(rows, "new_total_size", 4)._replace(title="new"),
        deltas("allocs", "alloc_count", 3),
        *(
            deltas(HEADINGS[name], name, optional=1)
            for name in ("peak_size", "live_size", "mapped_size", "leaked_size")
            if any(row[f"delta_{name}"] for row in rows)
        ),
        TextColumn("status", [row["status"] for row in rows], colours=colours),
        *name_columns(rows, by, style),
    ]
    more = more_rows(len(result.changes) - len(rows), "", style)
    return f"{text}\n{render_table(columns, style, caller_lines(rows, style))}{more}"


def _total(total: Row, name: str) -> str:
    label, unit = _TOTALS[name]
    change = f"{signed(unit, total[f'delta_{name}'])}, {signed_percent(total[f'relative_{name}'])}"
    return f"{label}: {unit(total[f'base_{name}'])} -> {unit(total[f'new_{name}'])} ({change})"


def signed(unit: FigureText, value: float) -> str:
    return f"+{unit(value)}" if value > 0 else unit(value)
