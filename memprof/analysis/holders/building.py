"""From one process's graph of blocks and pointers to its tree of holders."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from memprof.analysis.holders.edges import Edges
from memprof.analysis.holders.kinds import Kinds
from memprof.analysis.holders.paths import Label, Nodes
from memprof.analysis.holders.ranking import BlockFacts, scores_of
from memprof.analysis.holders.sites import ContextFacts
from memprof.analysis.holders.spanning import Spanning, spanning_tree
from memprof.analysis.table import number_distinct
from memprof.base.arrays import Array, Index, Mask, sum_by
from memprof.base.arrays.interning import factorize
from memprof.model.heap_graph import HeapGraph
from memprof.model.holders import Holder, HolderTree, Path
from memprof.symbols.pointers.process import ProcessBinaries
from memprof.symbols.pointers.roots import Origin, name_roots
from memprof.symbols.pointers.slots import Hold, Slot, Slots

UNREACHABLE = "(unreachable)"


def holder_tree(graph: HeapGraph, binaries: ProcessBinaries, contexts: ContextFacts) -> HolderTree:
    """Returns the tree in which each block of the process's own has one holder."""
    return _Builder(graph, binaries, contexts).tree() if len(graph.blocks) else HolderTree()


def _item_size(slot: Slot) -> int:
    """Returns the size of a vector's elements, -1 for a string's, and 0 for any other slot."""
    if slot.in_vector and slot.target:
        return min(slot.target.size, 2**31 - 1)
    return -slot.in_string


class _Builder:
    def __init__(self, graph: HeapGraph, binaries: ProcessBinaries, contexts: ContextFacts) -> None:
        self._graph, self._contexts = graph, contexts
        slots = Slots(binaries.shapes.names)
        roots = name_roots(graph, binaries, slots)
        self._kinds = kinds = Kinds(graph, binaries, slots)
        inner_slots = kinds.find_types(contexts.allocated_type, roots.slots)
        self._edges = Edges.of(graph, inner_slots, roots)
        self._slots = list(slots.numbers)

        # These have an item for each kind.
        self._rows = contexts.rows_of(kinds.contexts)
        self._functions = contexts.near_functions(self._rows)
        shapes = number_distinct([None, *(found and found.shape for found in kinds.types)])[1]
        self._shapes = shapes[1:] - 1
        self._are_structs = np.array([bool(t and t.shape.kind == "struct") for t in kinds.types])
        self._used_sizes = graph.blocks["size"].astype(np.int64)

    def tree(self) -> HolderTree:
        blocks, kinds = self._graph.blocks, self._kinds.of_block
        self._hand_over_to_new_buffer()
        ages = blocks["birth"].astype(np.int64) << 32 | blocks["context"]
        facts = BlockFacts(kinds, ages, self._shapes, self._functions, self._kinds.containers())
        is_void = self._of_slots(lambda s: s.target is not None and s.target.name == "void", bool)
        scores = scores_of(self._edges, self._holds(), is_void, facts)
        del ages, facts, is_void
        spanning = spanning_tree(self._edges.sources, self._edges.targets, scores, len(blocks))
        table, labels, is_element = self._labels(spanning)
        positions = np.full(len(blocks) + 1, -1, np.int32)
        positions[spanning.order] = np.arange(len(spanning.order))
        parents = positions[self._edges.sources[spanning.edges]]
        self._edges = Edges(*(column[spanning.edges] for column in self._edges))

        nodes = Nodes(table)
        of_block = np.zeros(len(blocks), np.int64)
        of_block[spanning.order] = nodes.of_blocks(parents, labels)
        lost = np.flatnonzero(positions[:-1] < 0)
        lost_labels = self._site_labels(kinds[lost], table, (UNREACHABLE,))
        of_block[lost] = nodes.of_blocks(np.full(len(lost), -1), lost_labels)
        counts = self._counts(of_block, spanning.order, is_element, len(nodes.paths))
        return self._summed(nodes, of_block, counts)

    def _of_slots(self, figure: Callable[[Slot], int], dtype: type = np.int8) -> Array:
        """Returns a figure of the slot of each edge."""
        figures: Array = np.array(list(map(figure, self._slots)), dtype)[self._edges.slots]
        return figures

    def _hand_over_to_new_buffer(self) -> None:
        """A growing array has its peak while it frees its old buffer, and points only to that."""
        addresses, graph = self._graph.blocks["address"], self._graph
        found = [np.flatnonzero(addresses == address) for address in (graph.freed, graph.newest)]
        if not all(map(len, found)) or graph.freed == graph.newest:
            return
        old, new = (int(rows[0]) for rows in found)
        old_kind, new_kind = self._kinds.of_block[[old, new]]
        is_alike = self._shapes[old_kind] == self._shapes[new_kind] and (
            self._shapes[old_kind] >= 0
            or self._functions[old_kind, 0] == self._functions[new_kind, 0]
        )
        is_held = np.any(self._edges.origins[self._edges.targets == new] != Origin.STACK)
        if is_alike and not is_held:
            self._edges = self._edges.with_heir(old, new)
            self._used_sizes[new] = 0  # its elements are counted with the old one

    def _holds(self) -> Index:
        """Returns each edge's `Hold`. What lies behind a vector's last element is no pointer."""
        edges, holds = self._edges, self._of_slots(lambda slot: slot.hold)
        holds[self._misfits()] = Hold.NO_POINTER
        ends = np.flatnonzero(holds[1:] == Hold.FINISH) + 1
        ends = ends[edges.targets[ends] == edges.targets[ends - 1]]
        self._used_sizes[edges.targets[ends]] = edges.target_offsets[ends]
        is_cut = np.zeros(len(self._used_sizes), bool)
        is_cut[edges.targets[ends]] = True
        pointers = self._graph.pointers
        rows = np.flatnonzero(is_cut[pointers["source"]])
        used_words = self._used_sizes[pointers["source"][rows]] // 8
        holds[rows[pointers["source_word"][rows] >= used_words]] = Hold.NO_POINTER
        return holds

    def _misfits(self) -> Index:
        """Returns the edges of strings and vectors that point to a block of another type, as those
        of a variable do that is not yet constructed."""
        wanted = self._of_slots(_item_size, np.int32)
        rows = np.flatnonzero(wanted)
        sizes = [found.shape.size if found else 0 for found in self._kinds.types]
        actual = np.array(sizes, np.int64)[self._kinds.of_block[self._edges.targets[rows]]]
        misfits: Index = rows[
            (actual > 0) & np.where(wanted[rows] < 0, actual > 4, actual != wanted[rows])
        ]
        return misfits

    def _labels(self, spanning: Spanning) -> tuple[list[Label], Index, Mask]:
        """Returns the labels, that of each block, and which hang from a container's elements.

        The nodes of a list or a tree join the row of the first one, and so does what a container's
        elements point to. Where no field is known, the block's site stands in for it.
        """
        edges, kinds = self._edges, np.append(self._kinds.of_block, 0)
        of_slots = (Label(s.steps, s.types, s.hold == Hold.OWNS) for s in self._slots)
        table, numbers = number_distinct(label if label.steps else Label() for label in of_slots)
        slots, is_inner = edges.slots[spanning.edges], edges.origins[spanning.edges] == Origin.HEAP
        labels = numbers[slots]
        sources, targets = kinds[edges.sources[spanning.edges]], kinds[spanning.order]
        shapes = self._shapes[targets]
        is_link = is_inner & (shapes >= 0) & (shapes == self._shapes[sources])
        unclear = (Hold.UNKNOWN, Hold.NO_POINTER)
        is_typed = np.array([slot.hold not in unclear for slot in self._slots])[slots]
        is_typed |= (
            is_inner & (self._are_structs & self._kinds.containers())[sources]
        )  # std::function
        is_element = ~is_link & (labels == 0) & is_typed
        is_unnamed = ~is_link & (labels == 0) & ~is_typed
        is_unnamed &= self._functions[sources, 0] != self._functions[targets, 0]
        labels[is_link] = 0
        labels[is_unnamed] = self._site_labels(targets[is_unnamed], table, ())
        return table, labels, is_element

    def _site_labels(self, kinds: Index, table: list[Label], above: Path) -> Index:
        """Adds a label for each of these kinds' sites to the table, and returns their numbers."""

        @cache
        def number(function: int) -> int:
            table.append(
                Label((*above, f"(allocated in {self._contexts.function_name(function)})"))
            )
            return len(table) - 1

        functions, positions = factorize(self._functions[kinds, 0] + 1)
        numbers: Index = np.array([number(f - 1) for f in functions.tolist()], np.int32)[positions]
        return numbers

    def _counts(self, nodes: Index, order: Index, is_element: Mask, node_count: int) -> Index:
        """Returns how many objects each node holds. A container's row has its buckets, its nodes
        and what they point to; the most numerous of these tells the number of its elements."""
        kinds, counts = self._kinds.of_block, np.ones(len(nodes), np.int64)
        item_sizes = self._of_slots(_item_size, np.int32)
        is_buffer = ~is_element & (item_sizes > 0)
        counts[order[is_buffer]] = self._used_sizes[order[is_buffer]] // item_sizes[is_buffer]
        counts[self._rows[kinds] < 0] = 0
        groups = self._shapes[kinds].astype(np.int64) + 1
        by_slot = is_element & ~self._are_structs[kinds[order]]  # as a map's keys and values
        groups[order[by_slot]] = len(self._shapes) + 1 + self._edges.slots[by_slot]
        keys, positions = factorize(nodes << 32 | groups)
        most = np.zeros(node_count, np.int64)
        sums = sum_by(positions, counts, len(keys)).astype(np.int64)
        np.maximum.at(most, keys >> np.uint64(32), sums)
        return most

    def _summed(self, nodes: Nodes, of_block: Index, counts: Index) -> HolderTree:
        graph, kinds = self._graph, self._kinds
        keys, positions = factorize(of_block << 32 | kinds.of_block)
        sizes = sum_by(positions, graph.blocks["size"], len(keys))
        untouched = graph.untouched_sizes
        untouched = None if untouched is None else sum_by(positions, untouched, len(keys))
        by_node: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        for position, (key, size) in enumerate(zip(keys.tolist(), sizes.tolist(), strict=True)):
            node, kind = divmod(key, 1 << 32)
            if self._rows[kind] >= 0:  # else a parent process made the block
                by_node[node].append((size, kind, position))

        blank = Holder(untouched_size=None if untouched is None else 0)
        holders: dict[Path, Holder] = {}
        for node, shares in by_node.items():
            path, by_context = nodes.paths[node], defaultdict[int, int](int)
            for size, kind, _ in shares:
                by_context[self._contexts.id_of(int(self._rows[kind]))] += size
            holder = Holder(
                nodes.types.get(path) or kinds.type_name(max(shares)[1]),
                int(counts[node]),
                None if untouched is None else sum(int(untouched[at]) for *_, at in shares),
                dict(by_context),
            )
            holders[path] = holders.get(path, blank).joined(holder)
            for length in range(1, len(path)):
                holders.setdefault(
                    path[:length], replace(blank, type=nodes.types.get(path[:length], ""))
                )
        rows = self._rows[keys % (1 << 32)]
        return HolderTree(
            holders, 1, self._contexts.untyped_modules(rows[rows >= 0], sizes[rows >= 0])
        )
