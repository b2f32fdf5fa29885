"""What changed between two builds, per run."""

from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.columns import HEAP_COLUMNS, is_recorded, place_columns
from memprof.analysis.grouping import BY_FRAME, GROUPINGS
from memprof.analysis.matching import aligned, match_contexts
from memprof.analysis.sites import Attribution
from memprof.analysis.table import Column, Labels, Lists, Numbers, Table, ratio, require_choice
from memprof.base.arrays import Array, Index, sum_by
from memprof.base.arrays.ragged import Ragged

MEASURES = ("total_size", "alloc_count")
STATUSES = ("new", "gone", "grown", "shrunk", "same")


class Diff(NamedTuple):
    rows: Table  # every group of either side, largest change first
    total: dict[str, Any]
    runs: tuple[int, int]
    groups: Index  # each row's id, as `match_contexts` numbers them
    members: tuple[Index, Index]  # for each context of each side, the id of its row

    @property
    def changes(self) -> Table:
        status = self.rows.columns["status"]
        assert isinstance(status, Labels)
        return self.rows.take(np.flatnonzero(status.codes != STATUSES.index("same")))


def diff(base: Attribution, new: Attribution, by: str = "function") -> Diff:
    require_choice(by, GROUPINGS, "grouping")
    sides = aligned(base, new)
    count, *groups = match_contexts(sides, by)
    runs = (base.heap.runs, new.heap.runs)
    present = [np.bincount(members, minlength=count) > 0 for members in groups]

    measures: dict[str, Column] = {}
    total: dict[str, Any] = {}
    for name in MEASURES:
        sums = [
            sum_by(g, side.heap.mibs[name], count) for g, side in zip(groups, sides, strict=True)
        ]
        measures |= _compared(name, sums[0], sums[1], runs)
        grand = [np.array([side.heap.mibs.total(name)], object) for side in sides]
        total |= Table(_compared(name, grand[0], grand[1], runs)).records()[0]

    for name in HEAP_COLUMNS:
        known = [is_recorded(side.heap.mibs, name) for side in sides]
        sums = [
            sum_by(g, side.heap.mibs[name], count) for g, side in zip(groups, sides, strict=True)
        ]
        measures |= _where_known(_compared(name, sums[0], sums[1], runs), known)
        grand = [np.array([side.heap.mibs.total(name)], object) for side in sides]
        total |= Table(_where_known(_compared(name, grand[0], grand[1], runs), known)).records()[0]

    figures = Table(measures)
    by_size, by_count = (figures.numbers(f"delta_{name}") for name in MEASURES)
    change = np.where(by_size != 0, by_size, by_count)
    status = np.select([~present[0], ~present[1], change > 0, change < 0], range(4), default=4)
    names = _names(sides, groups, count, by)
    table = Table({**names, "status": Labels(status, STATUSES), **measures})
    magnitudes = Table({"size": Numbers(abs(by_size)), "count": Numbers(abs(by_count)), **names})
    order = magnitudes.order_by("size", "count", "name")
    rows = order[(present[0] | present[1])[order]]
    return Diff(table.take(rows), total, runs, rows, (groups[0], groups[1]))


def _where_known(columns: dict[str, Column], known: list[bool]) -> dict[str, Column]:
    wanted = (*known, all(known), all(known))
    return {
        name: column
        if kept
        else Numbers(np.zeros(len(column), np.int64), np.zeros(len(column), bool))
        for (name, column), kept in zip(columns.items(), wanted, strict=True)
    }


def _compared(name: str, base: Array, new: Array, runs: tuple[int, int]) -> dict[str, Column]:
    """Means per run. They are exact integers if all divide evenly, and floats otherwise."""
    sums = [base.astype(object), new.astype(object)]
    if any(np.any(values % count) for values, count in zip(sums, runs, strict=True)):
        delta = (sums[1] * runs[0] - sums[0] * runs[1]) / (runs[0] * runs[1])
        before, after, delta = (
            v.astype(float) for v in (sums[0] / runs[0], sums[1] / runs[1], delta)
        )
    else:
        before, after = sums[0] // runs[0], sums[1] // runs[1]
        if max(before.max(initial=0), after.max(initial=0)) < 2**63:
            before, after = before.astype(np.int64), after.astype(np.int64)
        delta = after - before
    return {
        f"base_{name}": Numbers(before),
        f"new_{name}": Numbers(after),
        f"delta_{name}": Numbers(delta),
        f"relative_{name}": ratio(delta, before),
    }


def _names(
    sides: tuple[Attribution, Attribution], groups: list[Index], count: int, by: str
) -> dict[str, Column]:
    """Describe each group by its largest context, in the new build if it is there."""
    base, new = sides
    both = Attribution(new.heap, base.frames + new.frames, new.stacks)
    sites = np.concatenate((base.sites, new.sites + len(base.frames)))
    sizes = np.concatenate([side.heap.mibs["total_size"] for side in sides])
    order = np.lexsort((sizes, np.arange(len(sites)) >= len(base.sites)))
    ranks = np.zeros(count, np.int64)
    np.maximum.at(ranks, np.concatenate(groups)[order], np.arange(len(order)))
    contexts = order[ranks] if len(order) else ranks[:0]
    frames = sites[contexts] if len(order) else ranks

    name = BY_FRAME["function" if by == "context" else by].name
    columns: dict[str, Column] = {"name": Labels.of(map(name, both.frames)).take(frames)}
    if by == "line":
        columns["function"] = both.labels("function").take(frames)
    if by in ("context", "function", "line"):
        columns |= place_columns(both, frames)
    if by == "context":
        old_stacks, new_stacks = base.from_sites(), new.from_sites()
        shifted = Ragged(new_stacks.values + len(base.frames), new_stacks.offsets)
        stacks = Ragged.stacked([old_stacks, shifted]).take(contexts)
        columns["stack"] = Lists(stacks, [frame.function for frame in both.frames])
    return columns
