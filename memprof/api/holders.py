"""Add the trees of holders to the heap that `run --holders` has recorded."""

import mmap
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from memprof.analysis.holders.building import holder_tree
from memprof.analysis.holders.sites import ContextFacts
from memprof.analysis.sites.attribution import attribute
from memprof.analysis.sites.options import DEFAULT_SITES
from memprof.base.arrays import Index
from memprof.base.notices import muted, warn
from memprof.errors import MemprofError
from memprof.formats.heap_graph import read_heap_graph
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.heap_graph import HeapGraph
from memprof.model.holders import HolderTree
from memprof.model.merge import Merger, context_ids
from memprof.symbols.dwarf.sections import reading_dwarf
from memprof.symbols.pointers.process import OpenBinaries, ProcessBinaries

if TYPE_CHECKING:  # that module can be imported only on Unix
    from memprof.record.heap_graphs import ProcessGraphs

MOST_STORED_NODES = 20_000


def with_holders(heap: Heap, processes: Sequence["ProcessGraphs"]) -> Heap:
    """Returns the heap with the sum of its processes' trees. A failure costs only the trees."""
    for with_types in (True, False):
        try:
            with ExitStack() as files, reading_dwarf("a binary of the program"):
                trees = _trees(heap, processes, OpenBinaries(files, with_types))
            if not trees:
                warn("no holders were recorded: no process could be scanned")
            return replace(heap, holders=trees)
        except MemprofError as error:
            warn(f"{'holders are named without types' if with_types else 'no holders'}: {error}")
    return heap


def _trees(
    heap: Heap, processes: Sequence["ProcessGraphs"], binaries: OpenBinaries
) -> dict[str, HolderTree]:
    with muted():
        attribution = DEFAULT_SITES.without_hidden(attribute(heap))
    found: dict[str, list[HolderTree]] = {}
    for dump, paths, end in processes:
        graphs, rows = {path: _graph(path) for path in paths}, _rows_of_contexts(heap, dump)

        @cache
        def tree_of(graph: HeapGraph, dump: Dump = dump, rows: Index = rows) -> HolderTree:
            loaded = ProcessBinaries(graph.code, dump.segments, binaries)
            contexts = ContextFacts(attribution, rows, loaded.with_types(heap.modules))
            return holder_tree(graph, loaded, contexts)

        largest = max(graphs.values(), key=lambda graph: int(graph.blocks["size"].sum()))
        found.setdefault("peak", []).append(tree_of(largest))
        if end:
            found.setdefault("end", []).append(tree_of(graphs[end]))
    return {
        moment: replace(HolderTree.sum_of(trees).limited(MOST_STORED_NODES), runs=1)
        for moment, trees in found.items()
    }


def _graph(path: str) -> HeapGraph:
    """The mapping lasts for as long as the graph's arrays do."""
    with open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        data = mmap.mmap(file.fileno(), size, access=mmap.ACCESS_READ) if size else b""
    return read_heap_graph(memoryview(data), path)


def _rows_of_contexts(heap: Heap, dump: Dump) -> Index:
    """Returns the heap's row for each of the recorder's context numbers, or -1."""
    ids = context_ids(Merger().add_dump(dump))
    found = heap.ids.searchsorted(ids)
    is_known = np.append(heap.ids, np.uint64(2**63))[found] == ids
    numbers = dump.stack_ids[dump.stack_of_mib].astype(np.int64)
    rows = np.full(int(numbers.max(initial=0)) + 1, -1)
    rows[numbers[is_known]] = found[is_known]
    return rows
