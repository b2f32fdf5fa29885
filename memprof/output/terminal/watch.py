"""One screen of `watch`."""

from collections.abc import Mapping, Sequence

from memprof.analysis.compare.diff import Diff
from memprof.analysis.sites.names import shortened
from memprof.base.units import human_bytes, human_time, plural
from memprof.output.terminal.cells import Row, name_columns
from memprof.output.terminal.layout import GREEN, RED, Style, TextColumn, render_table

_PROCESSES_SHOWN, _GROWERS_SHOWN = 4, 3


def watch_text(
    processes: Sequence[tuple[int, str, int]],
    first_rss: Mapping[int, int],
    changes: Diff,
    seconds: float | None,
    limit: int,
    style: Style,
) -> str:
    """`processes` have a PID, a name and an RSS. `changes` are by function, since `seconds` ago;
    None is the first screen, which shows no changes."""

    def change(size: int) -> str:
        return f" ({_signed(size)})" if seconds is not None else ""

    lines = [
        f"{name} (PID {pid}): RSS {human_bytes(rss)}{change(rss - first_rss.get(pid, 0))}"
        for pid, name, rss in processes[:_PROCESSES_SHOWN]
    ]
    if others := len(processes[_PROCESSES_SHOWN:]):
        lines.append(f"and {plural(others, 'smaller process', 'smaller processes')}")
    totals = (
        f"{name} {human_bytes(size)}{change(changes.total[f'delta_{name}_size'] or 0)}"
        for name in ("live", "mapped")
        if (size := changes.total[f"new_{name}_size"]) is not None
    )
    lines.append(", ".join(totals) + (" (estimated from samples)" if any(changes.sampled) else ""))

    rows = changes.rows.records()
    if seconds is not None:
        grown = sorted((row for row in rows if _both(row, "delta") > 0), key=_growth_order)
        names = (f"{shortened(r['name'])} {_signed(_both(r, 'delta'))}" for r in grown)
        most = ", ".join(list(names)[:_GROWERS_SHOWN]) or "nothing"
        lines.append(f"Grew in the last {human_time(1000 * seconds)}: {most}")
    rows = sorted((row for row in rows if _both(row, "new")), key=lambda row: -_both(row, "new"))
    table = _table(rows[: limit or None], seconds is not None, style) if rows else ""
    return "".join(map(style.paragraph, lines)) + table


def _table(rows: list[Row], with_changes: bool, style: Style) -> str:
    def sizes(title: str, key: str) -> TextColumn:
        return TextColumn(title, ["-" if r[key] is None else human_bytes(r[key]) for r in rows])

    columns = [sizes("live", "new_live_size")]
    if any(row["new_mapped_size"] for row in rows):
        columns.append(sizes("mapped", "new_mapped_size"))
    if with_changes:
        deltas = [_both(row, "delta") for row in rows]
        colours = [RED if delta > 0 else GREEN if delta else "" for delta in deltas]
        columns.append(TextColumn("change", list(map(_signed, deltas)), colours=colours))
    return "\n" + render_table([*columns, *name_columns(rows, "function", style)], style)


def _both(row: Row, side: str) -> int:
    return int((row[f"{side}_live_size"] or 0) + (row[f"{side}_mapped_size"] or 0))


def _growth_order(row: Row) -> int:
    return -_both(row, "delta")


def _signed(size: int) -> str:
    return f"+{human_bytes(size)}" if size >= 0 else human_bytes(size)
