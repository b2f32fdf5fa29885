"""What changed between two builds, per run."""

from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.compare.comparable import comparable
from memprof.analysis.compare.matching import Pair, aligned, match_contexts
from memprof.analysis.fields import warn_untyped
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.grouping import BY_FRAME, GROUPINGS, largest_frames
from memprof.analysis.sites.processes import split_by_process
from memprof.analysis.table import Column, Labels, Lists, Numbers, Table, ratio, require_choice
from memprof.analysis.tables.columns import HEAP_COLUMNS, is_recorded, place_columns
from memprof.analysis.tables.rows import LABELLED
from memprof.base.arrays import Array, Index, Mask, sum_by
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn

MEASURES = ("total_size", "alloc_count", *HEAP_COLUMNS)
STATUSES = ("new", "gone", "grown", "shrunk", "same")

_SIZES = ("total_size", "live_size", "peak_size", "mapped_size", "leaked_size")
_UNKNOWN_RUNS = (
    "an index does not say how many runs it sums, so its figures are not per run; compare raw "
    "profiles or snapshots"
)
_SAMPLED_DIFFERENTLY = (
    "the two sides were not sampled alike, so small differences may be sampling error; record both "
    "with the same --sample, or both without"
)


class Diff(NamedTuple):
    """The differences between two profiles, by group and in total."""

    rows: Table  # every group of either side, largest change first
    total: dict[str, Any]
    runs: tuple[int, int]
    groups: Index  # each row's id, as `match_contexts` numbers them
    members: tuple[Index, Index]  # for each context of each side, the id of its row
    note: str = ""  # what was left out to make the sides comparable
    sampled: tuple[int | None, int | None] = (None, None)  # each side's SIZE of `run --sample`

    @property
    def changes(self) -> Table:
        """The rows that differ, which are the first ones."""
        status = self.rows.columns["status"]
        assert isinstance(status, Labels)
        return self.rows.take(np.flatnonzero(status.codes != STATUSES.index("same")))


def diff(base: Attribution, new: Attribution, by: str = "function") -> Diff:
    """Compare two profiles per run, with a row for each function, line or other group `by`."""
    require_choice(by, GROUPINGS, "grouping")
    if by == "process":
        base, new = split_by_process(base), split_by_process(new)
    base, new, note = comparable(*aligned(base, new))
    if note:
        warn(note, "comparable")
    if None in (base.heap.origin.run_count, new.heap.origin.run_count):
        warn(_UNKNOWN_RUNS, "unknown runs")
    sampled = (base.heap.origin.sampled, new.heap.origin.sampled)
    if sampled[0] != sampled[1]:
        warn(_SAMPLED_DIFFERENTLY, "sampled differently")
    if by == "type":
        warn_untyped(base.heap)
        warn_untyped(new.heap)
    sides = (base, new)
    count, *groups = match_contexts(sides, by)

    measures: dict[str, Column] = {}
    total: dict[str, Column] = {}
    for name in MEASURES:
        sums = [
            sum_by(members, side.heap.mibs[name], count)
            if name not in HEAP_COLUMNS or is_recorded(side.heap.mibs, name)
            else None
            for members, side in zip(groups, sides, strict=True)
        ]
        measures |= _compared(name, sums, sides, count)
        grand = [None if s is None else np.array([int(s.sum())], object) for s in sums]
        total |= _compared(name, grand, sides, 1)

    present = [
        np.bincount(members[_is_present(side)], minlength=count) > 0
        for members, side in zip(groups, sides, strict=True)
    ]
    figures = Table(measures)
    status = _statuses(figures, present)
    names = _names(sides, groups, count, by)
    moves = {"moved_from": names.pop("moved_from")} if "moved_from" in names else {}
    table = Table({**names, "status": Labels(status, STATUSES), **measures, **moves})
    magnitudes = {
        "differs": Numbers(status != STATUSES.index("same")),
        "size": Numbers(np.maximum.reduce([abs(figures.numbers(f"delta_{n}")) for n in _SIZES])),
        "count": Numbers(abs(figures.numbers("delta_alloc_count"))),
    }
    order = Table({**magnitudes, **names}).order_by(*magnitudes, "name")
    rows = order[(present[0] | present[1])[order]]
    runs = (base.heap.runs, new.heap.runs)
    (totals,) = Table(total).records()
    return Diff(table.take(rows), totals, runs, rows, (groups[0], groups[1]), note, sampled)


def _is_present(side: Attribution) -> Mask:
    """The contexts that allocated or mapped anything."""
    present: Mask = (side.heap.mibs["alloc_count"] > 0) | (side.heap.mibs["mapped_size"] > 0)
    return present


def _statuses(figures: Table, present: list[Array]) -> Index:
    """Return each row's index in STATUSES. The first figure that differs decides, bytes first."""
    deltas = [
        figures.numbers(f"delta_{name}") for name in ("total_size", "alloc_count", *_SIZES[1:])
    ]
    signs = [np.sign(delta).astype(np.int8) for delta in deltas]
    change = np.select([sign != 0 for sign in signs], signs)
    return np.select([~present[0], ~present[1], change > 0, change < 0], range(4), default=4)


def _compared(name: str, sums: list[Array | None], sides: Pair, count: int) -> dict[str, Column]:
    """Return one measure's base, new, delta and relative columns, as means per run.

    They are exact integers if all divide evenly, and floats otherwise. A side whose sums are None
    did not record the measure.
    """
    missing = Numbers(np.broadcast_to(np.int64(0), count), np.broadcast_to(False, count))
    columns: dict[str, Column] = {
        f"{part}_{name}": missing for part in ("base", "new", "delta", "relative")
    }
    known = {
        part: (values.astype(object), side.heap.runs)
        for part, values, side in zip(("base", "new"), sums, sides, strict=True)
        if values is not None
    }
    is_even = not any(runs > 1 and np.any(values % runs) for values, runs in known.values())
    fits = all(values.max(initial=0) // runs < 2**63 for values, runs in known.values())

    def mean(values: Array, runs: int) -> Array:
        if not is_even:
            return (values / runs).astype(float)
        return (values // runs).astype(np.int64 if fits else object)

    means = {part: mean(*pair) for part, pair in known.items()}
    columns |= {f"{part}_{name}": Numbers(values) for part, values in means.items()}
    if len(known) == 2:
        (old, old_runs), (new, new_runs) = known.values()
        delta = mean(new * old_runs - old * new_runs, old_runs * new_runs)
        columns[f"delta_{name}"] = Numbers(delta)
        columns[f"relative_{name}"] = ratio(delta, means["base"])
    return columns


def _names(sides: Pair, groups: list[Index], count: int, by: str) -> dict[str, Column]:
    """Describe each group by what allocates most in it, in the new build if it is there."""
    base, new = sides
    if by in LABELLED:
        return {"name": LABELLED[by](base.heap, new.heap)[0]}
    both = Attribution(new.heap, base.frames + new.frames, new.chains)
    old_frames, new_frames = (
        largest_frames(side, members, count, side.sites, side.heap.mibs["total_size"])
        for side, members in zip(sides, groups, strict=True)
    )
    frames = np.where(new_frames >= 0, new_frames + len(base.frames), np.maximum(old_frames, 0))

    name = BY_FRAME["function" if by == "context" else by].name
    columns: dict[str, Column] = {"name": Labels.of(map(name, both.frames)).take(frames)}
    if by == "line":
        columns["function"] = both.labels("function").take(frames)
    if by in ("context", "function", "line"):
        functions = both.labels("function")
        old = functions.codes[old_frames]
        has_moved = (old_frames >= 0) & (old != functions.codes[frames])
        columns |= place_columns(both, frames)
        columns["moved_from"] = Labels(np.where(has_moved, old, -1), functions.names)
    if by == "context":
        contexts = np.zeros(count, np.int64)
        contexts[groups[0]] = np.arange(len(base.heap))
        contexts[groups[1]] = np.arange(len(new.heap)) + len(base.heap)
        old_stacks, new_stacks = base.from_sites(), new.from_sites()
        shifted = Ragged(new_stacks.values + len(base.frames), new_stacks.offsets)
        stacks = Ragged.stacked([old_stacks, shifted]).take(contexts)
        columns["stack"] = Lists(stacks, [frame.function for frame in both.frames])
    return columns
