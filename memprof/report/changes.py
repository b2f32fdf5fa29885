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
from memprof.report.stacks import DIRECT, OTHER, StackTable, hidden_frames, stacks_of_modes

SIDES = ("base", "new")
_MEASURES = ("total_size", "alloc_count", "peak_size", "live_size")


class Changes(NamedTuple):
    total: dict[str, Any]  # that of `diff`
    runs: tuple[int, int] | None  # None if a side is an index, which does not say
    measures: list[str]  # that both sides have
    stacks: StackTable  # of functions, with each side's sums over its runs
    lines: dict[str, dict[int, SourceLine]]  # where each side has the line of a `MODE.line` trait
    base_checksums: Checksums  # of the baseline's source files


def changes_of(pairs: dict[str, Pair]) -> Changes:
    """`pairs` has the aligned sides of each mode."""
    total = diff(*pairs[DIRECT], "module").total  # and it warns of what cannot be compared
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
    table = StackTable(
        [*(frames[example]._replace(line=0, inline=False) for example in examples), OTHER],
        {"function": np.append(np.arange(count), -1), "wrapper": is_wrapper},
        Ragged.stacked(stacks),
        widths,
        _by_side("contexts", *(np.ones(len(side.heap), np.uint64) for side in sides)),
        traits,
    )
    is_counted = all(side.heap.origin.run_count is not None for side in sides)
    runs = (base.heap.runs, new.heap.runs) if is_counted else None
    return Changes(total, runs, measures, table.joined(), lines, checksums_of(base.heap))


def _by_side(name: str, base: Array, new: Array) -> dict[str, Array]:
    """Two columns over the contexts of both sides, each with zeros for the other's."""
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
