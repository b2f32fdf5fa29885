"""What grew, by holder. Paths are made of names, so they match across builds and processes."""

from fractions import Fraction
from typing import Any, NamedTuple

from memprof.analysis.holders.rows import HolderRow, Holders, holders
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.options import DEFAULT_SITES, SiteOptions
from memprof.model.holders import Path

_FIGURES = ("held_size", "own_size", "count")
COLUMNS = (
    *("name", "path", "type", "status", "sites"),
    *(f"{part}_{name}" for name in _FIGURES for part in ("base", "new", "delta", "relative")),
)


class HolderChanges(NamedTuple):
    rows: list[dict[str, Any]]  # the nodes that differ, by the change of their own bytes
    total: dict[str, Any]
    runs: tuple[int, int]


def holder_changes(
    base: Attribution, new: Attribution, at: str = "peak", options: SiteOptions = DEFAULT_SITES
) -> HolderChanges:
    """Returns the change of each node per run."""
    sides = holders(base, at, options=options), holders(new, at, options=options)
    old, current = ({row.path: row for row in side.rows} for side in sides)
    rows = [_row(path, old.get(path), current.get(path), sides) for path in old | current]
    rows = [row for row in rows if row["status"] != "same"]
    rows.sort(key=lambda r: (-abs(r["delta_own_size"]), -abs(r["delta_held_size"]), r["path"]))
    total = _compared("held_size", sides[0].total_size, sides[1].total_size, sides)
    return HolderChanges(rows, total, (sides[0].runs, sides[1].runs))


def _row(
    path: Path, old: HolderRow | None, new: HolderRow | None, sides: tuple[Holders, Holders]
) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name in _FIGURES:
        figures |= _compared(name, getattr(old, name, 0), getattr(new, name, 0), sides)
    change = next(filter(None, (figures[f"delta_{name}"] for name in _FIGURES)), 0)
    status = "grown" if change > 0 else "shrunk" if change else "same"
    described = new or old
    assert described is not None
    return {
        "name": " > ".join(path),
        "path": list(path),
        "type": described.type,
        "status": "new" if old is None else "gone" if new is None else status,
        "sites": [site.frame.function for site in described.sites],
        **figures,
    }


def _compared(name: str, old: int, new: int, sides: tuple[Holders, Holders]) -> dict[str, Any]:
    before, after = Fraction(old, sides[0].runs), Fraction(new, sides[1].runs)
    means = {"base": before, "new": after, "delta": after - before}
    figures = {f"{part}_{name}": _plain(mean) for part, mean in means.items()}
    return {**figures, f"relative_{name}": float(means["delta"] / before) if before else None}


def _plain(mean: Fraction) -> int | float:
    return mean.numerator if mean.denominator == 1 else float(mean)
