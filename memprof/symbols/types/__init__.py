"""The type of each allocation, from DWARF, the machine code and the source."""

from contextlib import ExitStack

import numpy as np

from memprof.base.arrays import Mask
from memprof.model.heap import Heap
from memprof.model.types import ContextTypes, Statements
from memprof.symbols.binaries import Binaries
from memprof.symbols.types.climb import Climber
from memprof.symbols.types.modules import ModuleTypes
from memprof.symbols.types.stated import apply_types, first_climbs


def type_contexts(
    heap: Heap, binaries: Binaries, statements: Statements | None = None
) -> ContextTypes:
    """Returns the type of each context of a symbolized heap. Damaged DWARF is only a warning.

    Contexts that already have a type, as in a snapshot, keep it.
    """
    statements = statements or Statements()
    with ExitStack() as files:
        modules = ModuleTypes(heap, binaries, files)
        climber = Climber(heap, modules)
        wanted = _unsettled(heap, statements) & ~heap.mibs.only_maps
        climber.run(first_climbs(heap, statements, wanted))
        apply_types(heap, statements, modules, climber)
        table = climber.table
        if len(heap.mibs.histograms.values):
            counts, links_libraries = modules.counts(), modules.links_libraries()
            table = [
                each._replace(counts=counts, links_libraries=links_libraries) for each in table
            ]
    return ContextTypes.of(climber.codes, table)


def _unsettled(heap: Heap, statements: Statements) -> Mask:
    """Returns the contexts to look at: those with no type, or whose sizes no longer fit it."""
    if heap.types is None or any(statements):
        return np.ones(len(heap), bool)
    table, codes = heap.types.table, heap.types.codes
    is_open = np.array([*(not each.name for each in table), True])[codes]
    is_single = np.array([*(each.shape == "object" for each in table), False])[codes]
    unsettled: Mask = is_open | is_single & (heap.mibs["min_size"] != heap.mibs["max_size"])
    return unsettled
