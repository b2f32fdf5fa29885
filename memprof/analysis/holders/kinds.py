"""Sort a graph's blocks into kinds, and find the type of each kind.

Blocks are of one kind if they have the same call context and the same vtable. A kind's type is
that of its vtable or its allocation site, or else what the pointers to it are declared as.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index, Mask, first_positions
from memprof.base.arrays.interning import factorize
from memprof.model.heap_graph import HeapGraph
from memprof.symbols.pointers.library import Role
from memprof.symbols.pointers.process import ProcessBinaries
from memprof.symbols.pointers.shapes import Shape
from memprof.symbols.pointers.slots import Hold, Slots, open_tail

_LONGEST_HEADER = 32  # bytes that an allocator's wrapper puts before an object


class BlockType(NamedTuple):
    shape: Shape
    prefix: int = 0  # bytes before the first object
    is_array: bool = False


class Kinds:
    def __init__(self, graph: HeapGraph, binaries: ProcessBinaries, slots: Slots) -> None:
        self._graph, self._binaries, self._slots = graph, binaries, slots
        blocks = graph.blocks
        vtables, of_block = factorize(blocks["vtable"])
        self._classes = [self._class_at(address) for address in vtables.tolist()]
        of_block[~np.array([bool(name) for name, _ in self._classes], bool)[of_block]] = -1
        keys, kinds = factorize(blocks["context"].astype(np.int64) << 32 | of_block + 1)
        self.of_block: Index = kinds.astype(np.int32)
        self._examples = first_positions(self.of_block, len(keys))
        self._class_numbers: list[int] = of_block[self._examples].tolist()
        self.contexts: Index = blocks["context"][self._examples].astype(np.int64)
        self.types: list[BlockType | None] = [None] * len(keys)

    def type_name(self, kind: int) -> str:
        """Returns the name of a kind's type. Without DWARF, a vtable's symbol still tells it."""
        if found := self.types[kind]:
            return found.shape.name
        number = self._class_numbers[kind]
        return self._classes[number][0] if number >= 0 else ""

    def containers(self) -> Mask:
        """Returns which kinds are arrays of several items, or the nodes of a container."""
        sizes = self._graph.blocks["size"][self._examples].tolist()
        return np.array(
            [
                found is not None
                and (
                    found.shape.role == Role.NODE
                    or (found.is_array and size >= 2 * found.shape.size)
                )
                for found, size in zip(self.types, sizes, strict=True)
            ]
        )

    def find_types(self, allocated: Callable[[int], BlockType | None], root_slots: Index) -> Index:
        """Returns the slot of each pointer in a block. `allocated` tells a context's type."""
        graph = self._graph
        sizes = graph.blocks["size"][self._examples].tolist()
        for kind, (context, number) in enumerate(
            zip(self.contexts.tolist(), self._class_numbers, strict=True)
        ):
            found, dynamic = allocated(context), self._classes[number][1] if number >= 0 else None
            if dynamic and (found.shape.size if found else 0) < dynamic.size <= sizes[kind]:
                found = BlockType(dynamic)
            self.types[kind] = found

        source_kinds = self.of_block[graph.pointers["source"]]
        narrow = source_kinds.astype(np.min_scalar_type(len(self.types)))  # for a radix sort
        order = np.argsort(narrow, kind="stable").astype(np.min_scalar_type(len(narrow)))
        bounds = np.append(0, np.bincount(source_kinds, minlength=len(self.types)).cumsum())
        slots = np.zeros(len(order), np.int32)
        fresh = [kind for kind, found in enumerate(self.types) if found]
        offers = [(graph.root_pointers, root_slots)]
        while fresh or offers:
            is_untyped = np.array([found is None for found in self.types], bool)
            for kind in fresh:
                if len(rows := order[bounds[kind] : bounds[kind + 1]]):
                    slots[rows] = self._slots_in(kind, graph.pointers["source_word"][rows])
                    rows = rows[is_untyped[self.of_block[graph.pointers["target"][rows]]]]
                    offers.append((graph.pointers[rows], slots[rows]))
            fresh, offers = self._take_declared_types(offers, is_untyped), []
        return slots

    def _class_at(self, vtable: int) -> tuple[str, Shape | None]:
        loaded = self._binaries.at(vtable)
        name = loaded.binary.class_of_vtable(vtable - loaded.bias) if loaded else ""
        return name, loaded.binary.type_named(name) if loaded and name else None

    def _slots_in(self, kind: int, words: Index) -> Index:
        found = self.types[kind]
        assert found is not None
        offsets = words.astype(np.int64) * 8 - found.prefix
        is_inside = offsets >= 0
        if found.is_array:
            offsets %= found.shape.size
        elif not open_tail(found.shape):
            is_inside &= offsets < found.shape.size
        slots, positions = self._slots.at(found.shape, offsets[is_inside])
        numbers = np.zeros(len(words), np.int32)
        numbers[is_inside] = np.array(list(map(self._slots.number, slots)), np.int32)[positions]
        return numbers

    def _take_declared_types(
        self, offers: list[tuple[np.ndarray, Index]], is_untyped: np.ndarray
    ) -> list[int]:
        """Gives each untyped kind the declared type that fits it best, and returns those kinds."""
        if not offers:
            return []
        slots = np.concatenate([numbers for _, numbers in offers])
        targets, offsets = (
            np.concatenate([pointers[field] for pointers, _ in offers]).astype(np.int64)
            for field in ("target", "target_offset")
        )
        table = list(self._slots.numbers)
        sizes, holds = np.zeros((2, len(table)), np.int64)
        for number in np.flatnonzero(np.bincount(slots)).tolist():
            slot = table[number]
            sizes[number], holds[number] = slot.target.size if slot.target else 0, slot.hold
        kinds, sizes = self.of_block[targets], sizes[slots]
        rooms = self._graph.blocks["size"][targets].astype(np.int64) - offsets
        is_usable = (
            is_untyped[kinds] & (sizes > 1) & (sizes <= rooms) & (holds[slots] <= Hold.BORROWS)
        )
        rows = np.flatnonzero(is_usable & (offsets <= _LONGEST_HEADER))
        misfits = (rooms[rows] != sizes[rows]).astype(np.int64) + (rooms[rows] % sizes[rows] > 0)
        ranks = (offsets[rows] * 4 + misfits) * len(Hold) + holds[slots[rows]]
        best = np.full(len(self.types), np.iinfo(np.int64).max)
        np.minimum.at(best, kinds[rows], ranks << 32 | rows)
        typed = np.flatnonzero(best < np.iinfo(np.int64).max).tolist()
        for kind, row in zip(typed, (best[typed] % 2**32).tolist(), strict=True):
            shape = table[slots[row]].target
            assert shape is not None
            is_array = not rooms[row] % shape.size and not open_tail(shape)
            self.types[kind] = BlockType(shape, int(offsets[row]), is_array)
        return list(typed)
