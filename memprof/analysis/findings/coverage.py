"""How many bytes each module accounts for."""

import numpy as np

from memprof.analysis.sites.named_frames import module_labels
from memprof.analysis.table import Labels, Numbers, Table
from memprof.analysis.tables.cumulative import cumulative
from memprof.base.arrays import Index, sum_by
from memprof.model.heap import Heap
from memprof.model.modules import ENTRY_POINTS


def calling_modules(heap: Heap) -> Index:
    """The module that called the allocator in each context; one past the last if none did."""
    owners = np.append(heap.locations.modules, len(heap.modules))
    callers: Index = owners[heap.stacks.column(np.clip(heap.stacks.lengths - 1, 0, 1), -1)]
    return callers


def module_table(heap: Heap) -> Table:
    """A row for each module, in the heap's order. It needs no names: a context is the module's
    own if that module called the allocator."""
    modules, sizes, count = heap.modules, heap.mibs["total_size"], len(heap.modules)
    callers = calling_modules(heap)
    spans = (heap.stacks.values, heap.stacks.starts, heap.stacks.lengths)
    (through,) = cumulative(*spans, heap.locations.modules, count, sizes)
    return Table(
        {
            "module": Labels.of(module_labels(heap)),
            "build_id": Labels.of(module.build_id.hex() for module in modules),
            "is_program": Numbers(np.array([module.program for module in modules], bool)),
            "has_binary": Numbers(np.array([bool(module.name) for module in modules], bool)),
            "contexts": Numbers(np.bincount(callers, minlength=count + 1)[:count]),
            "alloc_count": Numbers(sum_by(callers, heap.mibs["alloc_count"], count + 1)[:count]),
            "total_size": Numbers(sum_by(callers, sizes, count + 1)[:count]),
            "cumulative_size": Numbers(through),
        }
    )


def modules_by_size(heap: Heap) -> Table:
    """Leaves out "no module" if only the allocator's stand-in frame lies there."""
    table, locations = module_table(heap), heap.locations
    is_listed = np.array([module.is_real for module in heap.modules], bool)
    is_listed[locations.modules[locations.addresses > max(ENTRY_POINTS)]] = True
    order = table.order_by("is_program", "total_size", "cumulative_size")
    return table.take(order[is_listed[order]])
