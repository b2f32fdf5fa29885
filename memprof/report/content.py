"""What the HTML report says. Its tables are the rows of `top` and `diff`."""

from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.diff import diff
from memprof.analysis.findings import FINDINGS, Criteria, caveats, counts_accesses
from memprof.analysis.matching import aligned
from memprof.analysis.names import shortened
from memprof.analysis.sites import Attribution
from memprof.analysis.table import Numbers, Table
from memprof.analysis.top import Query, Top, top, totals
from memprof.base.arrays import Index
from memprof.base.notices import collecting
from memprof.report.flame import Flame, diff_flame, profile_flame
from memprof.report.histograms import line_histograms

Row = dict[str, Any]

MOST_ROWS = 5000  # of a table; the rest are summed into one
_FINDING_ROWS = 3
_GROUPINGS = ("function", "line")
_PLACE = ("name", "function", "file", "line", "module")
_SITE_SUMS = ("total_size", "alloc_count", "total_access_count", "cold_size", "contexts")
_SITE_FIGURES = (
    "cumulative_size",
    "mean_size",
    "mean_lifetime",
    "accesses_per_byte",
    "lifetime_access_density",
)
_CHANGE_SUMS = tuple(
    f"{side}_{name}" for side in ("base", "new", "delta") for name in ("total_size", "alloc_count")
)


class Finding(NamedTuple):
    name: str
    is_known: bool  # False: no context has the fields that it takes
    total: Row
    rows: list[Row]  # its largest lines
    row_count: int
    caveats: list[str]


class Changes(NamedTuple):
    total: Row
    runs: tuple[int, int]
    rows: dict[str, list[Row]]  # by grouping
    flame: Flame


class Report(NamedTuple):
    program: str
    total: Row
    runs: int
    has_names: bool  # whether any site has one
    criteria: Criteria
    findings: list[Finding]
    sites: dict[str, list[Row]]  # by grouping
    histograms: dict[int, list[Row]]  # by line
    flame: Flame
    changes: Changes | None


def build_report(
    attribution: Attribution, baseline: Attribution | None, criteria: Criteria, hide: str | None
) -> Report:
    def shown(side: Attribution) -> Attribution:
        return side if hide is None else side.hiding(hide)

    # A side may borrow its names from the other, and only then can a pattern match them.
    changes = None if baseline is None else _changes(*map(shown, aligned(baseline, attribution)))
    attribution = shown(attribution)
    heap, flame = attribution.heap, profile_flame(attribution, criteria)
    groups = {by: _groups_by_place(attribution, flame.groups[by]) for by in _GROUPINGS}
    return Report(
        program=", ".join(module.name for module in heap.modules if module.program and module.name),
        total=totals(heap.mibs),
        runs=heap.runs,
        has_names=bool(attribution.flags("named")[attribution.sites].any()),
        criteria=criteria,
        findings=[_finding(attribution, name, criteria, groups["line"]) for name in FINDINGS],
        sites={
            by: _site_rows(top(attribution, Query(by, criteria=criteria)), groups[by])
            for by in _GROUPINGS
        },
        histograms=line_histograms(attribution, flame.groups["line"]),
        flame=flame,
        changes=changes,
    )


def _groups_by_place(attribution: Attribution, groups: Index) -> dict[tuple[object, ...], int]:
    """`top` describes a group by one of its frames. This leads from there back to the group."""
    return {
        (frame.function, frame.file or None, frame.line or None, frame.module or None): group
        for frame, group in zip(attribution.frames, groups[:-1].tolist(), strict=True)
    }


def _site_rows(result: Top, groups: dict[tuple[object, ...], int]) -> list[Row]:
    table, density = result.rows, result.rows.columns["lifetime_access_density"]
    assert isinstance(density, Numbers)
    # Without a density, "no cold bytes" only means that nobody can tell.
    cold = table.numbers("cold_size")
    is_known = (cold > 0) | (table.numbers("contexts") == 0) | np.asarray(density.present)
    table = Table({**table.columns, "cold_size": Numbers(cold, is_known)})
    rows = _rows(table, _SITE_SUMS, _SITE_FIGURES)
    for row in rows[:MOST_ROWS]:
        row["group"] = groups[row["function"], row["file"], row["line"], row["module"]]
    return rows


def _rows(table: Table, sums: tuple[str, ...], figures: tuple[str, ...]) -> list[Row]:
    """The first rows, and one more with the sums of the rest."""
    names = [name for name in (*_PLACE, *sums, *figures) if name in table.columns]
    table = Table({name: table.columns[name] for name in names})
    shown, rest = np.split(np.arange(len(table)), [MOST_ROWS])
    rows = table.take(shown).records()
    if len(rest):
        others = {name: table.columns[name].take(rest).to_list() for name in sums}
        summed = {name: None if None in values else sum(values) for name, values in others.items()}
        label = f"[other: {len(rest):,} smaller rows]"
        rows.append({**dict.fromkeys(names), "name": label, "is_other": True, **summed})
    for row in rows:
        row["function"] = row.get("function") or row["name"]
        row["short"] = shortened(row["function"])
    return rows


def _finding(
    attribution: Attribution, name: str, criteria: Criteria, lines: dict[tuple[object, ...], int]
) -> Finding:
    with collecting():  # its caveats stand beside it on the page
        query = Query("line", "total_size", _FINDING_ROWS, only=name, criteria=criteria)
        result = top(attribution, query)
    needs = {
        "cold": "total_lifetime_access_density",
        "untouched": "total_access_count",
        "churn": "total_lifetime",
    }
    is_known = bool(attribution.heap.mibs.has(needs[name]).any())
    if name == "untouched":
        is_known &= counts_accesses(attribution)
    notes = caveats(attribution, name, criteria)
    return Finding(name, is_known, result.total, _site_rows(result, lines), result.row_count, notes)


def _changes(base: Attribution, new: Attribution) -> Changes:
    diffs = {by: diff(base, new, by) for by in _GROUPINGS}
    rows = {
        by: _rows(result.changes, _CHANGE_SUMS, ("status", "relative_total_size"))
        for by, result in diffs.items()
    }
    return Changes(diffs["function"].total, diffs["function"].runs, rows, diff_flame(base, new))
