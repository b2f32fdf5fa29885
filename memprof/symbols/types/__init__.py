"""The type of each allocation, from DWARF."""

from memprof.model.heap import Heap
from memprof.model.types import AllocationType, ContextTypes, Statements
from memprof.symbols.binaries import Binaries


def type_contexts(
    heap: Heap, binaries: Binaries, statements: Statements | None = None
) -> ContextTypes:
    """An answer for each context of a heap that has its names."""
    import numpy as np

    return ContextTypes(np.zeros(len(heap), np.int32), (AllocationType(untyped="no evidence"),))
