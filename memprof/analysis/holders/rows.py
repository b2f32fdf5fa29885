"""The tree of holders as rows: each node with the bytes below it and their main sites."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from memprof.analysis.sites.attribution import Attribution, NamedFrame
from memprof.analysis.sites.grouping import group_frames
from memprof.analysis.sites.options import DEFAULT_SITES, SiteOptions
from memprof.analysis.table import require_choice
from memprof.base.notices import warn
from memprof.base.units import percent, plural, some_of
from memprof.errors import MemprofError
from memprof.model.heap import Heap
from memprof.model.holders import MOMENTS, HolderTree, Path

_MAIN_SITES = 3


class Site(NamedTuple):
    frame: NamedFrame
    size: int


@dataclass(frozen=True)
class HolderRow:
    path: Path
    type: str | None
    held_size: int  # with all that is below the node
    own_size: int
    count: int
    untouched_size: int | None  # of `held_size`
    sites: list[Site]  # where most of `held_size` was allocated

    def record(self) -> dict[str, Any]:
        """Returns the row of `holders --json`."""
        frames = [site.frame for site in self.sites]
        return vars(self) | {
            "path": list(self.path),
            "sites": [frame.function for frame in frames],
            "site_sources": [f"{f.file}:{f.line}" if f.file else f.module for f in frames],
            "site_sizes": [site.size for site in self.sites],
        }


COLUMNS = (*(each.name for each in fields(HolderRow)), "site_sources", "site_sizes")


class Holders(NamedTuple):
    rows: list[HolderRow]  # depth first, and the larger of two siblings first
    runs: int

    @property
    def total_size(self) -> int:
        return sum(row.own_size for row in self.rows)


@dataclass
class _Sums:
    own_size: int = 0
    untouched_size: int | None = 0
    by_site: Counter[int] = field(default_factory=Counter)


def holders(
    attribution: Attribution, at: str = "peak", depth: int = 0, options: SiteOptions = DEFAULT_SITES
) -> Holders:
    """Returns the nodes that hold any bytes. What lies below `depth` steps (0: no limit) counts as
    its ancestor's own. With a focus, only the blocks of those stacks count."""
    if depth < 0:
        raise MemprofError(f"cannot list {depth} levels", remedy="give a depth, or 0 for all")
    heap = attribution.heap
    tree = tree_at(heap, at)
    if options.focus:
        tree = tree.only(set(heap.ids[options.in_focus(attribution)[0]].tolist()))
    attribution = options.without_hidden(attribution)
    lines = group_frames(attribution, "line")[1][attribution.sites].tolist()
    line_of = dict(zip(heap.ids.tolist(), lines, strict=True))
    frame_of = dict(zip(lines, attribution.sites.tolist(), strict=True))

    sums: dict[Path, _Sums] = defaultdict(_Sums)
    for path in sorted(tree.nodes, key=len, reverse=True):
        node, below = tree.nodes[path], sums[path]
        for context, size in node.sizes.items():
            below.by_site[line_of.get(context, -1)] += size
        sums[path[: depth or None]].own_size += sum(node.sizes.values())
        below.untouched_size = _added(below.untouched_size, node.untouched_size)
        above = sums[path[:-1]]
        above.by_site.update(below.by_site)
        above.untouched_size = _added(above.untouched_size, below.untouched_size)

    def row(path: Path) -> HolderRow:
        node, below = tree.nodes[path], sums[path]
        main = sorted(below.by_site.items(), key=lambda item: (-item[1], item[0]))[:_MAIN_SITES]
        sites = [Site(attribution.frames[frame_of.get(line, 0)], size) for line, size in main]
        figures = below.by_site.total(), below.own_size, node.count, below.untouched_size
        return HolderRow(path, node.type or None, *figures, sites)

    rows = [row(path) for path in tree.nodes if not depth or len(path) <= depth]
    held = {each.path: each.held_size for each in rows if each.held_size}
    rows = [each for each in rows if each.path in held]
    rows.sort(key=lambda each: _tree_order(each.path, held))
    return Holders(rows, tree.runs)


def tree_at(heap: Heap, at: str) -> HolderTree:
    """Returns the heap's tree at one of `MOMENTS`, and warns of what it lacks."""
    require_choice(at, MOMENTS, "moment")
    if not heap.holders:
        raise MemprofError(
            "the profile does not say who holds its memory",
            remedy="record it with `memprof run --holders`, and keep it as a snapshot",
        )
    if at not in heap.holders:
        (other,) = heap.holders
        raise MemprofError(
            f"the profile has no holders at the {at}: the process was killed or sandboxed",
            remedy=f"use --at {other}",
        )
    tree = heap.holders[at]
    if tree.runs < heap.runs:
        warn(f"only {tree.runs:,} of {plural(heap.runs, 'run')} recorded holders")
    column = "peak_size" if at == "peak" else "live_size"
    if tree.runs == heap.runs and 3 * tree.total_size < 2 * (whole := heap.mibs.total(column)):
        warn(
            f"the holders cover only {percent(tree.total_size, whole)} of the bytes at the {at}, "
            "as a process was killed or sandboxed before it could be scanned"
        )
    if tree.untyped_modules:
        warn(
            f"{some_of(tree.untyped_modules)}: no types in the debug information, so holders are "
            "named by symbols and allocation sites; build with -g to see variables and fields"
        )
    return tree


def _tree_order(path: Path, weights: dict[Path, int]) -> list[tuple[int, str]]:
    """Returns a key that sorts paths depth first, with the heavier of two siblings first."""
    return [(-weights[path[: n + 1]], step) for n, step in enumerate(path)]


def _added(one: int | None, other: int | None) -> int | None:
    return None if one is None or other is None else one + other
