"""The type of each allocation, from DWARF, the machine code and the source."""

from contextlib import ExitStack

from memprof.model.heap import Heap
from memprof.model.types import ContextTypes, Statements
from memprof.symbols.binaries import Binaries
from memprof.symbols.types.climb import Climber
from memprof.symbols.types.modules import ModuleTypes
from memprof.symbols.types.stated import apply_types, first_climbs


def type_contexts(
    heap: Heap, binaries: Binaries, statements: Statements | None = None
) -> ContextTypes:
    """An answer for each context of a heap that has its names. Damage is only a warning."""
    statements = statements or Statements()
    with ExitStack() as files:
        modules = ModuleTypes(heap, binaries, files)
        climber = Climber(heap, modules)
        climber.run(first_climbs(heap, statements))
        apply_types(heap, statements, modules, climber)
        counts = modules.counts() if len(heap.mibs.histograms.values) else "unchecked"
    return ContextTypes.of(climber.codes, [each._replace(counts=counts) for each in climber.table])
