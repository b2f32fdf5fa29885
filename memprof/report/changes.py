"""What changed since a baseline: the contexts of both builds, joined where their stacks match."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.compare.comparable import comparable
from memprof.analysis.compare.diff import diff
from memprof.analysis.compare.matching import Pair, match_contexts, match_frames
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.tables.columns import is_recorded
from memprof.base.arrays import Array, Index, first_positions
from memprof.base.arrays.ragged import Ragged
from memprof.report.sources import Checksums, SourceLine, checksums_of
from memprof.report.stacks import (
    DIRECT,
    OTHER,
    PARTIAL_WIDTHS,
    StackTable,
    function_variants,
    hidden_frames,
    stacks_of_modes,
)

SIDES = ("base", "new")
_MEASURES = ("total_size", "alloc_count", "peak_size", "live_size", *PARTIAL_WIDTHS)


class Changes(NamedTuple):
    total: dict[str, Any]  # as in `diff --json`
    runs: tuple[int, int] | None  # None if a side is an index, which has no count of runs
    measures: list[str]  # that both sides have
    stacks: StackTable  # of functions, with each side's sums over its runs
    lines: dict[str, dict[int, SourceLine]]  # where each side has the line of a `MODE.line` trait
    base_checksums: Checksums  # of the baseline's source files
    is_sampled: bool  # whether either side's figures are estimates

    @property
    def first_measure(self) -> str:
        """The measure that the view opens with: leaks if they grew, or else the bytes that
        changed by the largest share."""
        total = self.total
        if "leaked_size" in self.measures and total["delta_leaked_size"] > 0:
            return "leaked_size"

        def share(name: str) -> float:
            whole = "total_size" if name == "total_size" else "peak_size"
            size = max(total[f"{side}_{each}"] or 0 for side in SIDES for each in (name, whole))
            return float(abs(total[f"delta_{name}"]) / (size or 1))

        sizes = ("total_size", "live_size", "peak_size", "mapped_size")
        return max((name for name in sizes if name in self.measures), key=share)


def changes_of(pairs: dict[str, Pair]) -> Changes:
    """Compare the two builds. `pairs` has their aligned profiles for each mode."""
    total = diff(*pairs[DIRECT], "module").total  # also warns of what cannot be compared
    base, new = sides = comparable(*pairs[DIRECT])[:2]
    modes = {
        mode: (replace(pair[0], heap=base.heap), replace(pair[1], heap=new.heap))
        for mode, pair in pairs.items()
    }
    count, *functions = match_frames(sides, "function")
    frames = new.frames + base.frames
    examples = first_positions(np.concatenate(functions[::-1]), count).tolist()
    is_wrapper = np.zeros(count + 1, bool)
    stacks, skips = [], []
    for number, groups in enumerate(functions):
        side = {mode: pair[number] for mode, pair in modes.items()}
        is_wrapper[groups[hidden_frames(side)]] = True
        own_stacks, own_skips = stacks_of_modes(side)
        stacks.append(own_stacks.lookup(groups))
        skips.append(own_skips)

    traits = {name: np.concatenate([side[name] for side in skips]) for name in skips[0]}
    lines: dict[str, dict[int, SourceLine]] = {name: {} for name in SIDES}
    first = 0
    for mode, pair in modes.items():
        line_count, *members = match_contexts(pair, "line")
        traits[f"{mode}.line"] = np.concatenate(members) + first
        for name, attribution, ids in zip(SIDES, pair, members, strict=True):
            lines[name] |= _places(attribution, ids + first)
        first += line_count

    measures = [
        name
        for name in _MEASURES
        if name in _MEASURES[:2] or all(is_recorded(side.heap.mibs, name) for side in sides)
    ]
    widths: dict[str, Array] = {}
    for name in measures:
        widths |= _by_side(name, base.heap.mibs[name], new.heap.mibs[name])
    frames = [*(frames[example]._replace(line=0, inline=False) for example in examples), OTHER]
    all_stacks = Ragged.stacked(stacks)
    table = StackTable(
        frames,
        {"function": np.append(np.arange(count), -1), "wrapper": is_wrapper},
        all_stacks,
        widths,
        _by_side("contexts", *(np.ones(len(side.heap), np.uint64) for side in sides)),
        traits,
        function_variants(frames, all_stacks),
    )
    is_counted = all(side.heap.origin.run_count is not None for side in sides)
    runs = (base.heap.runs, new.heap.runs) if is_counted else None
    is_sampled = any(side.heap.origin.sampled for side in sides)
    checksums = checksums_of(base.heap)
    return Changes(total, runs, measures, table.joined(), lines, checksums, is_sampled)


def _by_side(name: str, base: Array, new: Array) -> dict[str, Array]:
    """Return a column for each side over all contexts, with zeros for those of the other side."""
    return {
        f"base_{name}": np.concatenate((base, np.zeros_like(new))),
        f"new_{name}": np.concatenate((np.zeros_like(base), new)),
    }


def _places(side: Attribution, ids: Index) -> dict[int, SourceLine]:
    distinct, contexts = np.unique(ids, return_index=True)
    sites = (side.frames[site] for site in side.sites[contexts].tolist())
    return {
        number: (site.file or site.module, site.line)
        for number, site in zip(distinct.tolist(), sites, strict=True)
    }
