"""The tables of `top`."""

from memprof.analysis.top import Query, Top
from memprof.base.units import human_bytes, percent, plural
from memprof.model.heap import Heap
from memprof.model.measures import MEASURES
from memprof.output.terminal.cells import Row, caller_lines, figure_column, more_rows, name_columns
from memprof.output.terminal.layout import Style, TextColumn, render_table

# For each leading figure, the other columns. A narrow terminal drops the highest numbers first.
_FIGURES = {
    "total_size": {
        "alloc_count": 1,
        "peak_size": 2,
        "live_size": 4,
        "cumulative_size": 5,
        "mean_lifetime": 6,
        "accesses_per_byte": 7,
        "mean_size": 8,
    },
    "peak_size": {"peak_count": 1, "live_size": 4, "total_size": 5, "accesses_per_byte": 6},
    "live_size": {"live_count": 1, "alloc_count": 4, "total_size": 5, "accesses_per_byte": 6},
    "mapped_size": {},
    "pinned_size": {"peak_size": 1, "peak_count": 4, "alloc_count": 5, "mean_size": 6},
    "leaked_size": {"leaked_count": 2, "lost_size": 1, "dragged_size": 1, "alloc_count": 5},
    "gained_size": {"live_size": 1, "live_count": 4, "alloc_count": 5, "total_size": 6},
}


def headline(heap: Heap) -> str:
    """Return the one-line total: bytes, allocations, contexts and runs."""
    allocations = plural(heap.mibs.total("alloc_count"), "allocation")
    runs = "" if heap.origin.run_count is None else f", over {plural(heap.runs, 'run')}"
    mark = " (estimated from samples)" if heap.origin.sampled else ""
    contexts = plural(len(heap), "context")
    return f"{human_bytes(heap.total_size)} in {allocations} from {contexts}{runs}{mark}"


def top_table(heap: Heap, result: Top, query: Query, style: Style) -> str:
    """Return the rows of `top` as text, with the columns that suit the query."""
    rows, measure = result.rows.records(), query.measure
    if not rows:
        return ""
    whole = result.total[measure] if measure not in MEASURES else heap.mibs.total(measure)
    ranks = dict(_FIGURES[measure])
    if result.total["peak_size"] is None and measure == "total_size":
        del ranks["peak_size"], ranks["live_size"]
    if query.sort and not isinstance(rows[0][result.sort], str | list):
        ranks[result.sort] = 0
    names = [name for name in ranks if name in rows[0] and name not in (measure, "file", "line")]
    columns = [
        figure_column(rows, measure),
        TextColumn("%", [percent(row[measure], whole) for row in rows], optional=3),
        *(figure_column(rows, name, ranks[name]) for name in names),
    ]
    if query.by == "context" and measure == "total_size":
        columns.append(TextColumn("hotness", [row["hotness"] or "-" for row in rows], optional=5))
    columns += name_columns(rows, query.by, style)
    rest = (result.total[measure] or 0) - sum(row[measure] or 0 for row in rows)
    more = more_rows(result.row_count - len(rows), f", with {human_bytes(rest)}", style)
    return f"\n{render_table(columns, style, caller_lines(rows, style))}{more}"


def offsets_text(heap: Heap, result: Top, style: Style) -> str:
    """Return the text of `top --offsets`."""
    rows = result.rows.records()
    if not rows:
        return style.paragraph(headline(heap))

    def spans(row: Row) -> str:
        ranges = [f"{start}-{end - 1}" for start, end in row["untouched_offsets"]]
        return ",".join([*ranges[:4], "..."] if len(ranges) > 4 else ranges) or "-"

    columns = [
        figure_column(rows, "total_size"),
        figure_column(rows, "alloc_count", 2),
        figure_column(rows, "max_size", 1)._replace(title="object"),
        figure_column(rows, "untouched_size")._replace(title="untouched"),
        TextColumn("at", list(map(spans, rows)), is_text=True),
        TextColumn(
            "hot at", [",".join(map(str, r["hot_offsets"])) or "-" for r in rows], is_text=True
        ),
        *name_columns(rows, "function", style),
    ]
    more = more_rows(result.row_count - len(rows), "", style)
    return f"{style.paragraph(headline(heap))}\n{render_table(columns, style)}{more}"
