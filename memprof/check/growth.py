"""Judge the growth of a profile over its baseline, in total and at each site."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from memprof.analysis.compare.comparable import comparable
from memprof.analysis.compare.matching import Pair
from memprof.analysis.compare.sides import chosen_sides
from memprof.analysis.findings.health import LOST, blind_spots
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.names import shortened
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.tables.columns import is_recorded
from memprof.base.arrays import Array, Mask
from memprof.base.units import signed_percent
from memprof.check.figures import Figures, Groups, programs_own
from memprof.check.measures import GROWTH_RULES, WORDINGS, site_text
from memprof.check.verdict import Verdict, verdict
from memprof.model.modules import ENTRY_POINTS

_ROUNDING = 1 + 1e-12  # means are floats, and growth of exactly the allowance passes
_OTHER_RECORDER = (
    "; one side was recorded through LLVM's runtime, which can cause so small a difference, so "
    "record both with this version of `memprof run`"
)


class Allowance(NamedTuple):
    """The growth that --max-growth and --min-growth allow."""

    growth: Fraction = Fraction(5, 100)
    # What a site may always grow by: a share of the baseline's total, or so many bytes.
    floor: Fraction | int | None = None  # None: as GROWTH_RULES say


def check_growth(
    base: Attribution, new: Attribution, allowance: Allowance, options: SiteOptions
) -> Iterator[Verdict]:
    """The verdicts on the sites, and then those on the totals."""
    yield from _check_recordings(base, new)
    sides = [programs_own(s, options.through_wrappers) for s in chosen_sides(base, new, options)]
    base, new, note = comparable(*sides)
    if note:
        yield Verdict("growth", "probe", "warn", note)
    comparison = _Comparison((base, new), allowance)
    measures = [m for m in GROWTH_RULES if all(_has(side, m) for side in (base, new))]
    for measure in measures:
        yield from comparison.site_verdicts(measure)
    yield from map(comparison.total_verdict, measures)


def _has(side: Attribution, measure: str) -> bool:
    if GROWTH_RULES[measure].is_fault:  # those that were found count, though others may be missing
        return bool(side.heap.mibs.has(measure).any())
    return measure in ("total_size", "alloc_count") or is_recorded(side.heap.mibs, measure)


def _check_recordings(base: Attribution, new: Attribution) -> Iterator[Verdict]:
    lost = [any(spot.kind == LOST for spot in blind_spots(side)) for side in (base, new)]
    if lost[0] != lost[1]:
        message = (
            f"only the {'baseline' if lost[0] else 'profile'} has stacks that end inside a system "
            "library, so bytes may seem to move between sites; record both with the same options"
        )
        yield Verdict("growth", "recording", "warn", message)
    if any(side.heap.origin.run_count is None for side in (base, new)):
        message = (
            "an index does not say how many runs it sums, so it is compared as one run; compare "
            "snapshots, unless both sides sum equally many"
        )
        yield Verdict("growth", "runs", "warn", message)
    if any(side.heap.origin.sampled for side in (base, new)):
        message = (
            "the figures are estimates from --sample, so growth within the sampling error passes; "
            "record both sides without --sample to catch small regressions"
        )
        yield Verdict("growth", "sampling", "warn", message)


class _Comparison:
    def __init__(self, sides: Pair, allowance: Allowance) -> None:
        self._growth, self._given_floor = float(allowance.growth), allowance.floor
        self._base_runs = sides[0].heap.run_figures
        is_ours = [np.isin(s.heap.locations.addresses, list(ENTRY_POINTS)).any() for s in sides]
        self._has_two_recorders = is_ours[0] != is_ours[1]
        self._whole = Groups(sides)
        self._functions, self._lines = Groups(sides, "function"), Groups(sides, "line")
        self._function_of_line = np.full(self._lines.count, -1)  # -1: the line is gone
        self._function_of_line[self._lines.members[1]] = self._functions.members[1]

    def total_verdict(self, measure: str) -> Verdict:
        noun, total = WORDINGS[measure].noun, self._whole.figures(measure)
        passed = not self._exceeds(total, self._gain(self._whole, measure), measure, 0)[0]
        message = f"total {noun} {self._change(total, 0, measure)}"
        if not passed:
            most = int(self._lines.figures(measure).delta.argmax())
            message += f"; most of all at {self._site(most)}"
        return verdict("growth", f"total {noun}", passed, message)

    def site_verdicts(self, measure: str) -> Iterator[Verdict]:
        """A failure for each function that grew too much, as a whole or on one of its lines.

        A line's growth counts only as far as its function's, as lines may trade bytes in an edit.
        """
        (noun, unit), floor = WORDINGS[measure], self._floor(measure)
        functions, lines = self._functions.figures(measure), self._lines.figures(measure)
        gains, owners = self._gain(self._functions, measure), self._function_of_line
        line_gains = np.minimum(self._gain(self._lines, measure), np.append(gains, 0)[owners])
        line_fails = self._exceeds(lines, line_gains, measure, floor)
        fails = self._exceeds(functions, gains, measure, floor)
        fails[owners[line_fails]] = True

        # Of each function, the failing line that grew most; if none fails, any line that did.
        order = np.lexsort((lines.delta, line_fails))
        worst = dict(zip(owners[order].tolist(), order.tolist(), strict=True))
        grown = np.flatnonzero(fails)
        for function in grown[np.argsort(-gains[grown], kind="stable")].tolist():
            line = worst[function]
            figures, row = (lines, line) if line_fails[line] else (functions, function)
            site = self._lines.site(1, line)
            assert site
            message = f"{self._site(line)}: {noun} {self._change(figures, row, measure)}"
            is_doubtful = gains[function] <= self._recorders_margin(measure)
            message += _OTHER_RECORDER if is_doubtful else ""
            name = f"{noun} at {site.function}"
            yield Verdict("growth", name, "warn" if is_doubtful else "fail", message)
        if not len(grown):
            least = max(floor, GROWTH_RULES[measure].slack)
            message = f"no site's {noun} grew by over {self._growth * 100:g}%"
            message += f" and over {unit(least)}" if least else ""
            yield verdict("growth", f"{noun} by site", True, message)

    def _recorders_margin(self, measure: str) -> float:
        """The growth that a change of recorder may explain.

        LLVM's runtime replaces the allocator and slows the program down, which changes the usable
        size of blocks and how full a server's buffers get.
        """
        if not self._has_two_recorders or self._given_floor is not None:
            return 0
        return float(self._whole.figures(measure).base[0]) / 100

    def _gain(self, groups: Groups, measure: str) -> Array:
        """The part of each group's growth that counts."""
        rule, gain = GROWTH_RULES[measure], groups.figures(measure).delta
        if rule.part_of:
            is_new = rule.is_fault & (groups.figures(measure).base == 0)
            gain = np.where(is_new, gain, np.minimum(gain, groups.figures(rule.part_of).delta))
        if rule.is_momentary and groups is not self._whole:
            # Two phases of nearly one height can swap places as the peak, and all their sites with
            # them. So a site must gain more than all the others lost.
            lost = -np.minimum(self._functions.figures(measure).delta, 0).sum()
            gain = gain - lost * (1 + self._growth)
        return gain

    def _exceeds(self, figures: Figures, gains: Array, measure: str, floor: float) -> Mask:
        floor = max(floor, GROWTH_RULES[measure].slack)
        limits = np.maximum(self._growth * figures.base, figures.noise).clip(min=floor)
        exceeds: Mask = gains > limits * _ROUNDING
        return exceeds

    def _floor(self, measure: str) -> float:
        """The growth that any site is allowed, however small it is."""
        given, rule, total = self._given_floor, GROWTH_RULES[measure], self._whole.figures(measure)
        size = float(total.base[0])
        if rule.is_fault:
            return 0
        if isinstance(given, Fraction):
            return float(given) * size
        if given is not None:
            in_bytes = float(self._whole.figures("total_size").base[0])
            return given if measure.endswith("_size") else given * size / max(in_bytes, 1)
        if not rule.is_momentary:
            return min(rule.floor, size / 100)
        # Chance decides which short-lived blocks are live at the peak. Several runs show how many.
        has_noise = len(self._base_runs.get(measure, ())) > 1
        return min(max(rule.floor, float(total.noise[0])), size / 100) if has_noise else size / 100

    def _site(self, line: int) -> str:
        """The function and the line, and the function's old name if the line has moved."""
        old, site = (self._lines.site(side, line) for side in range(2))
        assert site
        has_moved = old and old.named and old.function != site.function
        return site_text(site) + (
            f", once in {shortened(old.function)}" if old and has_moved else ""
        )

    def _change(self, figures: Figures, row: int, measure: str) -> str:
        unit, (base, new, noise) = WORDINGS[measure].unit, (float(each[row]) for each in figures)
        share = signed_percent(new / base - 1) if base else "new" if new else "0%"
        allowed = f"{self._growth * 100:g}% is allowed"
        if noise > self._growth * base:
            allowed = f"{unit(round(noise))} more is allowed for noise"
        return f"went from {unit(base)} to {unit(new)} ({share}), where {allowed}"
