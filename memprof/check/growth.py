"""Budgets: growth over a baseline, and absolute limits. All figures are per run."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from memprof.analysis.diff import diff
from memprof.analysis.health import LOST, blind_spots
from memprof.analysis.names import shortened
from memprof.analysis.sites import Attribution
from memprof.base.units import human_bytes, signed_percent
from memprof.check.verdict import Verdict, verdict

if TYPE_CHECKING:
    from memprof.check.budget_file import Budget


def _count(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) else f"{value:,.1f}"


_MEASURES: dict[str, tuple[str, Callable[[float], str]]] = {
    "total_size": ("bytes", human_bytes),
    "alloc_count": ("allocations", _count),
}


class Allowance(NamedTuple):
    growth: Fraction = Fraction(5, 100)
    # A site may always grow by this much: a share of the baseline's total, or so many bytes.
    floor: Fraction | int = Fraction(1, 100)


def check_growth(base: Attribution, new: Attribution, allowance: Allowance) -> Iterator[Verdict]:
    result = diff(base, new)
    sites, allowed = result.changes.records(), f"{float(allowance.growth * 100):g}%"
    floor = allowance.floor
    if isinstance(floor, int):
        floor = Fraction(floor) / Fraction(result.total["base_total_size"] or 1)

    lost = [any(spot.kind == LOST for spot in blind_spots(side)) for side in (base, new)]
    if lost[0] != lost[1]:
        message = (
            f"only the {'baseline' if lost[0] else 'profile'} has stacks that end inside a system "
            "library, so bytes may seem to move between sites; record both with the same options"
        )
        yield Verdict("growth", "recording", "warn", message)

    def exceeds(row: dict[str, Any], measure: str, least: Fraction = Fraction(0)) -> bool:
        limit = max(allowance.growth * Fraction(row[f"base_{measure}"]), least)
        return Fraction(row[f"delta_{measure}"]) > limit

    for measure, (noun, unit) in _MEASURES.items():
        message = f"total {noun} {_change(result.total, measure)}, where {allowed} is allowed"
        passed = not exceeds(result.total, measure)
        if not passed:
            most = max(sites, key=lambda row: row[f"delta_{measure}"])
            message += f"; most of all at {_site(most)}"
        yield verdict("growth", f"total {noun}", passed, message)

        least = floor * Fraction(result.total[f"base_{measure}"])
        grown = [row for row in sites if exceeds(row, measure, least)]
        for row in grown:
            message = f"{_site(row)}: {noun} {_change(row, measure)}, where {allowed} is allowed"
            yield verdict("growth", f"{noun} at {row['name']}", False, message)
        if not grown:
            message = f"no site's {noun} grew by over {allowed} and over {unit(float(least))}"
            yield verdict("growth", f"{noun} by site", True, message)


def _change(row: dict[str, Any], measure: str) -> str:
    unit, relative = _MEASURES[measure][1], row[f"relative_{measure}"]
    share = "new" if relative is None else signed_percent(relative)
    return f"went from {unit(row[f'base_{measure}'])} to {unit(row[f'new_{measure}'])} ({share})"


def _site(row: dict[str, Any]) -> str:
    return shortened(row["name"]) + f" ({row['file']}:{row['line'] or 0})" * bool(row["file"])


def check_budgets(profile: Attribution, budgets: "list[Budget]") -> Iterator[Verdict]:
    heap, functions = profile.heap, profile.labels("function")
    for budget in budgets:
        subject, contexts = "the whole program", np.ones(len(heap), bool)
        if budget.pattern:
            subject = (
                f"functions like /{budget.pattern.pattern}/"
                + " and their callees" * budget.cumulative
            )
            matches = np.array([bool(budget.pattern.search(name)) for name in functions.names])
            frames = matches[functions.codes]
            through = profile.stacks.first_where(frames) < profile.stacks.lengths
            contexts = through if budget.cumulative else frames[profile.sites]
            if not contexts.any():
                yield _unmatched(profile, subject, bool(through.any()))
                continue
        for measure, limit in budget.limits.items():
            noun, _ = _MEASURES[measure]
            total = heap.mibs.total(measure, contexts)
            message = (
                f"{subject}: {_count(total / heap.runs)} {noun}, where the budget is {limit:,}"
            )
            passed = total <= limit * heap.runs
            if not passed:
                sizes = heap.mibs[measure].astype(float) * contexts
                site = profile.frames[int(np.bincount(profile.sites, sizes).argmax())]
                place = {"name": site.function, "file": site.file, "line": site.line}
                message += f"; most at {_site(place)}"
            yield verdict("budget", f"{noun} of {subject}", passed, message)


def _unmatched(profile: Attribution, subject: str, is_caller: bool) -> Verdict:
    """A budget that meets nothing must not look as if it held."""
    if any(module.program and not module.name for module in profile.heap.modules):
        message = (
            f"{subject}: cannot be found without names; give the program with --profiled-binary"
        )
        return Verdict("budget", subject, "fail", message)
    remedy = "add `cumulative: true` to count their callees" if is_caller else "check the pattern"
    return Verdict("budget", subject, "warn", f"{subject} allocate nothing; {remedy}")
