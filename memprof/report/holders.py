"""The trees of holders, with the numbers of the source lines and types that each node leads to."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

from memprof.analysis.holders.rows import HolderRow, holders
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.options import SiteOptions
from memprof.base.arrays import Index
from memprof.model.holders import MOMENTS, Holder, Path
from memprof.output.terminal.fields import short_type_name
from memprof.report.stacks import DIRECT, Modes, StackTable

MOST_HOLDERS = 4000  # in each tree
_MOST_LINES = 8  # of a node's own blocks
_LONGEST_TEXT = 300
_AS_GIVEN = SiteOptions(through_wrappers=False)


class PageHolders(NamedTuple):
    # Each node's parent (-1 for a root) and name. A path has the same number in every tree.
    nodes: list[tuple[int, str]]
    trees: dict[str, list[dict[str, Any]]]  # by `MODE.MOMENT`: the rows, depth first
    unlisted: int  # small nodes, whose bytes count as their parents' own


def page_holders(modes: Modes, table: StackTable, type_codes: Index) -> PageHolders | None:
    """Return the rows of `memprof holders` for each mode and moment; None if there are none."""
    heap = modes[DIRECT].heap
    trees = {at: heap.holders[at].limited(MOST_HOLDERS) for at in MOMENTS if at in heap.holders}
    if not trees:
        return None
    numbers: dict[Path, int] = {(): -1}
    type_of = dict(zip(heap.ids.tolist(), type_codes.tolist(), strict=True))
    rows: dict[str, list[dict[str, Any]]] = {}
    for mode, attribution in modes.items():
        limited = replace(attribution, heap=replace(attribution.heap, holders=trees))
        links = _Links(attribution, table, type_of)
        for at, tree in trees.items():
            rows[f"{mode}.{at}"] = [
                {"id": numbers.setdefault(row.path, len(numbers) - 1)}
                | links.record(row, tree.nodes[row.path])
                for row in holders(limited, at, options=_AS_GIVEN).rows
            ]
    nodes = [(numbers[path[:-1]], path[-1][:_LONGEST_TEXT]) for path in numbers if path]
    unlisted = max(len(heap.holders[at].nodes) - len(tree.nodes) for at, tree in trees.items())
    return PageHolders(nodes, rows, unlisted)


class _Links:
    """Finds the page's numbers for a holder's source lines and for the type of its blocks."""

    def __init__(self, attribution: Attribution, table: StackTable, type_of: dict[int, int]):
        sites, ids = attribution.sites.tolist(), attribution.heap.ids.tolist()
        lines = table.marks["line"].tolist()
        self._line_of_context = {id_: lines[site] for id_, site in zip(ids, sites, strict=True)}
        self._line_of_frame = {attribution.frames[site]: lines[site] for site in set(sites)}
        self._type_of = type_of

    def record(self, row: HolderRow, node: Holder) -> dict[str, Any]:
        own_lines: Counter[int | None] = Counter()
        own_types: Counter[int] = Counter()
        for context, size in node.sizes.items():
            own_lines[self._line_of_context.get(context)] += size
            own_types[self._type_of.get(context, 0)] += size
        del own_lines[None]
        main_types = (code for code, size in own_types.items() if 2 * size > row.own_size)
        site = row.sites[0]
        return {
            "type": short_type_name(row.type or "")[:_LONGEST_TEXT],
            "held_size": row.held_size,
            "own_size": row.own_size,
            "count": row.count,
            "untouched_size": row.untouched_size,
            "main_line": (self._line_of_frame.get(site.frame), site.size),
            "own_lines": own_lines.most_common(_MOST_LINES),
            "own_type": next(main_types, 0),  # of more than half its own bytes
        }
