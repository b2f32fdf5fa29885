"""The spare capacity of vectors and strings, as text."""

import posixpath

from memprof.analysis.sites.names import shortened
from memprof.analysis.table import Table
from memprof.base.units import human_bytes, human_count, percent
from memprof.output.terminal.layout import BOLD, Style, TextColumn, render_table

_TITLE = "Capacity that was never used; reserve what is needed, or call shrink_to_fit:"


def spare_capacity_text(table: Table, style: Style) -> str:
    """Return a titled table of the rows of `spare_capacity`, or nothing if there are none."""
    rows = table.records()
    if not rows:
        return ""
    names = [row["site"] if style.full_names else shortened(row["site"]) for row in rows]
    files = [
        row["file"] if style.full_names else posixpath.basename(row["file"] or "") for row in rows
    ]
    sources = [
        f"{file}:{row['line']}" if file else "" for file, row in zip(files, rows, strict=True)
    ]
    columns = [
        TextColumn("spare", [human_bytes(row["spare_size"]) for row in rows]),
        TextColumn("of bytes", [percent(row["spare_size"], row["total_size"]) for row in rows]),
        TextColumn("at peak, up to", [human_bytes(row["peak_spare_size"]) for row in rows]),
        TextColumn("allocs", [human_count(row["alloc_count"]) for row in rows], optional=1),
        TextColumn("of", [row["container"] for row in rows], is_text=True),
        TextColumn("function", names, is_text=True),
        TextColumn("source", sources, is_text=True),
    ]
    title = style.paint(style.paragraph(_TITLE).removesuffix("\n"), BOLD)
    return f"{title}\n{render_table(columns, style)}"
