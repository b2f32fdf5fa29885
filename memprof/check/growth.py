"""Growth over a baseline. All figures are per run."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.compare.comparable import comparable
from memprof.analysis.compare.diff import Diff, diff
from memprof.analysis.compare.sides import chosen_sides
from memprof.analysis.findings.health import LOST, blind_spots
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.options import SiteOptions
from memprof.base.notices import muted
from memprof.base.units import signed_percent
from memprof.check.verdict import Verdict, verdict
from memprof.check.wording import WORDINGS, site_text

Row = dict[str, Any]

_GATED = ("total_size", "alloc_count", "peak_size", "live_size")
# Two phases of nearly one height can swap places as the peak, and all its sites with them.
_ONLY_IN_TOTAL = ("peak_size",)


class Allowance(NamedTuple):
    growth: Fraction = Fraction(5, 100)
    # A site may always grow by this much: a share of the baseline's total, or so many bytes.
    floor: Fraction | int = Fraction(1, 100)


def check_growth(
    base: Attribution, new: Attribution, allowance: Allowance, options: SiteOptions
) -> Iterator[Verdict]:
    yield from _check_recordings(base, new)
    base, new, note = comparable(*chosen_sides(base, new, options))
    if note:
        yield Verdict("growth", "probe", "warn", note)
    comparison = _Comparison(base, new, allowance)
    for measure in _GATED:
        if comparison.result.total[f"delta_{measure}"] is not None:
            yield from comparison.verdicts(measure)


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


class _Comparison:
    def __init__(self, base: Attribution, new: Attribution, allowance: Allowance) -> None:
        self.result = _quiet_diff(base, new)
        self._sides, self._allowance = (base, new), allowance
        self._allowed = f"{float(allowance.growth * 100):g}%"

    def verdicts(self, measure: str) -> Iterator[Verdict]:
        (noun, unit), total = WORDINGS[measure], self.result.total
        deltas = self.result.rows.numbers(f"delta_{measure}")
        message = f"total {noun} {self._change(total, measure)}"
        passed = not self._exceeds(total, measure, Fraction(0))
        if not passed:
            most = int(np.argmax(deltas))
            message += f"; most of all at {_site(_row(self.result, most))}"
        yield verdict("growth", f"total {noun}", passed, message)
        if measure in _ONLY_IN_TOTAL:
            return

        least, larger = self._floor(measure), np.flatnonzero(deltas > 0)
        rows = zip(larger.tolist(), self.result.rows.take(larger).records(), strict=True)
        grown = [(number, row) for number, row in rows if self._exceeds(row, measure, least)]
        for _, row in grown:
            message = f"{_site(row)}: {noun} {self._change(row, measure)}"
            yield verdict("growth", f"{noun} at {row['name']}", False, message)
        if not grown:
            subject = f"no site's {noun} grew by over {self._allowed}"
            yield verdict(
                "growth", f"{noun} by site", True, f"{subject} and over {unit(float(least))}"
            )

    def _floor(self, measure: str) -> Fraction:
        floor, total = self._allowance.floor, self.result.total
        if isinstance(floor, int):
            if measure.endswith("_size"):
                return Fraction(floor)
            floor = floor / Fraction(total["base_total_size"] or 1)
        return floor * Fraction(total[f"base_{measure}"])

    def _exceeds(self, row: Row, measure: str, least: Fraction) -> bool:
        limit = max(self._allowance.growth * Fraction(row[f"base_{measure}"]), least)
        return Fraction(row[f"delta_{measure}"]) > limit

    def _change(self, row: Row, measure: str) -> str:
        unit, relative = WORDINGS[measure].unit, row[f"relative_{measure}"]
        share = "new" if relative is None else signed_percent(relative)
        return (
            f"went from {unit(row[f'base_{measure}'])} to {unit(row[f'new_{measure}'])} ({share}), "
            f"where {self._allowed} is allowed"
        )


def _quiet_diff(base: Attribution, new: Attribution) -> Diff:
    with muted():  # what it warns of has a verdict of its own
        return diff(base, new)


def _row(result: Diff, number: int) -> Row:
    return result.rows.take(np.array([number])).records()[0]


def _site(row: Row) -> str:
    return site_text(row["name"], row["file"], row["line"])
