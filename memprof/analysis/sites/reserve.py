"""The block that libstdc++ takes at start-up, to throw exceptions when memory has run out."""

import numpy as np

from memprof.base.arrays import Mask
from memprof.model.heap import Heap
from memprof.symbols.provenance import is_cxx_library

RESERVE = "libstdc++'s reserve for exceptions"
_SIZES = (72_704, 73_728)  # up to GCC 12, and since


def reserve_contexts(heap: Heap) -> Mask:
    """It has its size, and no code of the program asked for it. It comes from libstdc++, or from a
    library whose binary is missing. Where libstdc++ is linked statically, its name tells."""
    mibs, table = heap.mibs, heap.locations
    found: Mask = np.isin(mibs["max_size"], _SIZES) & (mibs["min_size"] == mibs["max_size"])
    found &= heap.stacks.lengths > 1
    for context in np.flatnonzero(found).tolist():
        callers = heap.stacks[context][1:].tolist()
        modules = [heap.modules[table.modules[location]] for location in callers]
        is_library = is_cxx_library(modules[0].name) or (modules[0].is_real and not modules[0].name)
        found[context] = (is_library and not any(module.program for module in modules)) or any(
            "eh_alloc" in frame.function for frame in table.chains[callers[0]]
        )
    return found
