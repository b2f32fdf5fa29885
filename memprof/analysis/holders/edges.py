"""All the pointers of a graph in one table, from blocks and from roots."""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index
from memprof.model.heap_graph import HeapGraph
from memprof.symbols.pointers.roots import NamedRoots, Origin


class Edges(NamedTuple):
    """The source of a root's pointer is the number of blocks."""

    sources: Index
    targets: Index
    target_offsets: Index
    slots: Index
    origins: Index
    depths: Index  # of stack frames, up to 255

    @classmethod
    def of(cls, graph: HeapGraph, slots: Index, roots: NamedRoots) -> "Edges":
        inner, outer = graph.pointers, graph.root_pointers

        def joined(first: np.ndarray | int, second: np.ndarray | int, dtype: type) -> Index:
            column: Index = np.empty(len(inner) + len(outer), dtype)
            column[: len(inner)], column[len(inner) :] = first, second
            return column

        return cls(
            joined(inner["source"], len(graph.blocks), np.int32),
            joined(inner["target"], outer["target"], np.int32),
            joined(inner["target_offset"], outer["target_offset"], np.uint32),
            joined(slots, roots.slots, np.int32),
            joined(Origin.HEAP, roots.origins, np.int8),
            joined(0, np.minimum(roots.depths, 255), np.uint8),
        )

    def with_heir(self, old: int, new: int) -> "Edges":
        """Returns the table with a pointer to block `new` beside each one to block `old`."""
        rows = np.flatnonzero((self.targets == old) & (self.target_offsets == 0))
        more = Edges(*(column[rows] for column in self))
        more.targets[:] = new
        return Edges(*map(np.append, self, more))
