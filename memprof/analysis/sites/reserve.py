"""The block that libstdc++ takes at start-up, to throw exceptions when memory has run out."""

import numpy as np

from memprof.base.arrays import Mask
from memprof.model.heap import Heap
from memprof.symbols.provenance import is_cxx_library

RESERVE = "libstdc++'s reserve for exceptions"
_SIZES = (72_704, 73_728)  # up to GCC 12, and since


def reserve_contexts(heap: Heap) -> Mask:
    """Return which contexts are the reserve: of its size, and not asked for by the program."""
    mibs = heap.mibs
    found: Mask = np.isin(mibs["max_size"], _SIZES) & (mibs["min_size"] == mibs["max_size"])
    for context in np.flatnonzero(found).tolist():
        stack = heap.stacks[context].tolist()
        # The stacks of LLVM's runtime start one frame further in, in its own malloc.
        found[context] = any(_is_library_start(heap, part) for part in (stack, stack[1:]) if part)
    return found


def _is_library_start(heap: Heap, callers: list[int]) -> bool:
    """Whether the call comes from libstdc++, or from a library whose binary is missing, and not
    through the program. Where libstdc++ is linked statically, the function's name tells."""
    table = heap.locations
    modules = [heap.modules[table.modules[location]] for location in callers]
    is_library = is_cxx_library(modules[0].name) or (modules[0].is_real and not modules[0].name)
    return (is_library and not any(module.program for module in modules)) or any(
        "eh_alloc" in frame.function for frame in table.chains[callers[0]]
    )
