"""What a profile's modules say about its types: their allocator, and code that may use them."""

import posixpath
from itertools import takewhile

import numpy as np

from memprof.analysis.fields.size_classes import Allocator, allocator_among
from memprof.base.arrays import Index
from memprof.model.heap import Heap
from memprof.symbols.provenance import is_system_library


class Environment:
    def __init__(self, heap: Heap) -> None:
        self._heap = heap
        self._allocators = [_allocator_of(each.module_paths) for each in heap.processes]
        libraries = [each.name for each in heap.modules if each.is_real and not each.program]
        self._usual = self._allocators[0] if self._allocators else allocator_among(libraries)
        self.has_other_libraries = any(
            name and not (is_system_library(name) or name.startswith("libmemprof"))
            for name in libraries
        ) or any(answer.links_libraries for answer in (heap.types.table if heap.types else ()))

    def allocator(self, contexts: Index) -> Allocator:
        """Returns the allocator of the largest process in which these contexts had live blocks."""
        if any(each is not self._usual for each in self._allocators):
            for process, allocator in zip(self._heap.processes, self._allocators, strict=True):
                if (
                    process.changes is not None
                    and np.isin(contexts, process.changes.contexts).any()
                ):
                    return allocator
        return self._usual


def _allocator_of(paths: tuple[str, ...]) -> Allocator:
    """A library that was loaded after the C library does not replace its malloc."""
    names = map(posixpath.basename, paths)
    return allocator_among(takewhile(lambda name: not name.startswith("libc.so"), names))
