"""The text of `holders` and of `diff --by holder`."""

import posixpath

from memprof.analysis.holders.changes import HolderChanges
from memprof.analysis.holders.rows import HolderRow, Holders
from memprof.analysis.sites.names import shortened
from memprof.base.units import human_bytes, human_count, percent, plural, printable, signed_percent
from memprof.output.terminal.cells import more_rows
from memprof.output.terminal.changes import FigureText, signed
from memprof.output.terminal.fields import short_type_name
from memprof.output.terminal.layout import GREEN, RED, Style, TextColumn, render_table

_MOMENTS = {"peak": "near the peak", "end": "at the end"}
_HELD_WIDTH = 12  # of the column that always stays


def holders_text(result: Holders, at: str, limit: int, style: Style, least: float = 0) -> str:
    """Returns a table of the `limit` largest nodes (0: all) that hold the share `least` or more."""
    total = result.total_size
    runs = f", summed over {plural(result.runs, 'run')}" if result.runs > 1 else ""
    text = style.paragraph(f"{human_bytes(total)} held {_MOMENTS[at]}{runs}")
    # The sort is stable, so a node comes after its parent even if they hold the same bytes.
    largest = sorted(result.rows, key=lambda row: -row.held_size)[: limit or None]
    paths = {row.path for row in largest if row.held_size >= least * total}
    rows = [row for row in result.rows if row.path in paths]
    if not rows:
        return text
    columns = [
        TextColumn("held", [human_bytes(row.held_size) for row in rows]),
        TextColumn("%", [percent(row.held_size, total) for row in rows], optional=3),
        TextColumn("own", [_or_dash(human_bytes, row.own_size) for row in rows], optional=4),
        TextColumn("count", [_or_dash(human_count, row.count) for row in rows], optional=1),
    ]
    if any(row.untouched_size is not None for row in rows):
        cells = ["-" if r.untouched_size is None else human_bytes(r.untouched_size) for r in rows]
        columns.append(TextColumn("untouched", cells, optional=2))
    columns += [
        _tree_column(rows, style),
        TextColumn("type", [_type(row.type, style) for row in rows], is_text=True, optional=5),
        TextColumn("main site", [_site(row, style) for row in rows], is_text=True, optional=2),
    ]
    more = more_rows(len(result.rows) - len(rows), "", style)
    return f"{text}\n{render_table(columns, style)}{more}"


def holder_changes_text(result: HolderChanges, at: str, limit: int, style: Style) -> str:
    """Returns the `limit` nodes (0: all) whose own bytes changed most."""
    before, after, delta, relative = result.total.values()
    text = style.paragraph(
        f"held {_MOMENTS[at]}: {human_bytes(before)} -> {human_bytes(after)} "
        f"({signed(human_bytes, delta)}, {signed_percent(relative)})"
    )
    changed = [row for row in result.rows if row["delta_own_size"]]
    rows = changed[: limit or None]
    if not rows:
        return text + "no holder changed\n"
    colours = [RED if row["delta_own_size"] > 0 else GREEN for row in rows]
    columns = [
        TextColumn(
            "change", [signed(human_bytes, r["delta_own_size"]) for r in rows], colours=colours
        ),
        TextColumn(
            "with below", [signed(human_bytes, r["delta_held_size"]) for r in rows], optional=2
        ),
        TextColumn("now", [human_bytes(row["new_own_size"]) for row in rows], optional=3),
        TextColumn("count", [signed(human_count, r["delta_count"]) for r in rows], optional=1),
        TextColumn("holder", [row["name"] for row in rows], is_text=True, cut_start=True),
        TextColumn("type", [_type(row["type"], style) for row in rows], is_text=True, optional=4),
    ]
    return f"{text}\n{render_table(columns, style)}{more_rows(len(changed) - len(rows), '', style)}"


def _tree_column(rows: list[HolderRow], style: Style) -> TextColumn:
    """It is padded here and not marked as text, so that other columns give way to its indents."""
    texts = ["holder", *("  " * len(row.path[1:]) + printable(row.path[-1]) for row in rows)]
    room = max(style.width - _HELD_WIDTH, _HELD_WIDTH) if style.width else None
    texts = [text if text == text[:room] else f"{text[:room][:-3]}..." for text in texts]
    title, *cells = (text.ljust(max(map(len, texts))) for text in texts)
    return TextColumn(title, cells)


def _or_dash(unit: FigureText, value: int) -> str:
    return unit(value) if value else "-"


def _type(name: str | None, style: Style) -> str:
    return (name if style.full_names else name and short_type_name(name)) or ""


def _site(row: HolderRow, style: Style) -> str:
    frame, size = row.sites[0]
    share = f" ({percent(size, row.held_size)})" if size < row.held_size else ""
    if style.full_names:
        return f"{frame.function} {frame.file}:{frame.line}{share}"
    place = f"{posixpath.basename(frame.file)}:{frame.line}" if frame.file else ""
    return f"{place or shortened(frame.function)}{share}"
