"""Choose the source lines to quote: those with the largest share of any measure or finding."""

from collections.abc import Sequence

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.report import sources
from memprof.report.changes import Changes
from memprof.report.content import Report
from memprof.report.sources import Excerpts, SourceLine


def quoted_sources(report: Report, folders: Sequence[str]) -> dict[str, Excerpts]:
    """Return the excerpts of the profile (`new`) and of the baseline (`base`)."""
    lines, baseline_lines = _leading_lines(report), []
    if changes := report.changes:
        ids = _most_changed(changes)
        lines += [changes.lines["new"][n] for n in ids if n in changes.lines["new"]]
        baseline_lines = [changes.lines["base"][n] for n in ids if n in changes.lines["base"]]
    placed = (
        [(file, line) for file, line in dict.fromkeys(some) if line]
        for some in (lines, baseline_lines)
    )
    checksums = sources.checksums_of(report.heap), changes.base_checksums if changes else {}
    new, base = sources.excerpts(next(placed), next(placed), folders, checksums)
    return {"new": new, "base": base}


def _leading_lines(report: Report) -> list[SourceLine]:
    stacks = report.stacks
    lines, shares = stacks.marks["line"][:-1], []
    for mode, attribution in report.modes.items():
        cards = [card for card in report.cards[mode] if card.contexts is not None]
        widths = stacks.widths_in(mode)
        columns = [widths[card.measure] * np.asarray(card.contexts) for card in cards]
        shares += [
            _shares(lines[attribution.sites], column, len(lines))
            for column in (*widths.values(), *columns)
        ]
    _, examples = np.unique(lines, return_index=True)
    frames = (stacks.frames[frame] for frame in examples[_largest(shares)].tolist())
    return [(frame.file, frame.line) for frame in frames]


def _most_changed(changes: Changes) -> list[int]:
    widths, shares = changes.stacks.widths, []
    ids = [column for name, column in changes.stacks.traits.items() if name.endswith(".line")]
    count = max(int(column.max(initial=0)) for column in ids) + 1
    base_runs, new_runs = changes.runs or (1, 1)
    for name in changes.measures:
        change = widths[f"new_{name}"] / new_runs - widths[f"base_{name}"] / base_runs
        shares += [_shares(column, change, count) for column in ids]
    return list(_largest(shares).tolist())


def _shares(groups: Index, values: Array, count: int) -> Array:
    sums = abs(np.bincount(groups, values.astype(float), count))
    shares: Array = sums / (sums.sum() or 1)
    return shares


def _largest(shares: list[Array]) -> Index:
    best = np.max(shares, axis=0)
    order = np.argsort(-best, kind="stable")[: sources.MOST_EXCERPTS]
    return order[: np.count_nonzero(best)]
