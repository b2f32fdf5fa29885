"""LLVM's records of a heap, as the tables of an index."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memprof.base.arrays import Mask
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.guids import is_operator_new
from memprof.formats.indexed.profile import IndexedProfile
from memprof.llvm.records import RecordSet
from memprof.model.heap import Heap
from memprof.schemas.mib import MEASURED_FIELDS, MibField


def from_callers_of_new(heap: Heap) -> tuple[Heap, Mask]:
    """Return the heap with each stack cut so that it starts at the caller of operator new.

    A program's own operator new has debug info, but clang hints the call of it, not its `malloc`.
    Also returns which locations had such a frame; it may have been inlined into the caller.
    """
    chains = list(heap.locations.chains)
    has_new = np.zeros(len(chains), bool)
    for row, chain in enumerate(chains):
        depths = [n for n, f in enumerate(chain) if f.from_dwarf and is_operator_new(f.function)]
        if depths:
            has_new[row], chains[row] = True, chain[depths[-1] + 1 :]
    if not has_new.any():
        return heap, has_new
    stacks, first = heap.stacks, heap.stacks.first_where(has_new)
    skipped = np.where(first < stacks.lengths, first, 0)
    stacks = Ragged.gather(stacks.values, stacks.starts + skipped, stacks.lengths - skipped)
    locations = replace(heap.locations, chains=tuple(chains))
    return replace(heap, stacks=stacks, locations=locations), has_new


def index_of_records(records: RecordSet, fields: Sequence[MibField]) -> IndexedProfile:
    """Return the records as an index that stores these MIB fields."""
    stacks, contexts = records.stacks.expand(records.chains), records.contexts_by_record()
    locations = records.locations_by_record()
    every_stack = Ragged.stacked([stacks, records.chains])
    is_filled = every_stack.lengths > 0
    numbers = np.cumsum(is_filled) - 1
    blank = Ragged.blank(len(records.mibs), np.uint64)
    columns = {field.column: records.mibs[field.column] for field in MEASURED_FIELDS}
    columns["access_histogram_size"] = records.mibs.histograms.lengths.astype(np.uint64)
    columns["access_histogram"] = np.zeros(len(blank), np.uint64)
    mibs = replace(records.mibs, columns=columns, histograms=blank)
    return IndexedProfile(
        tuple(fields),
        records.frame_table(),
        Ragged.from_lengths(every_stack.values, every_stack.lengths[is_filled]),
        np.array([record.guid for record in records.records], np.uint64),
        contexts.lookup(numbers),
        mibs.take(contexts.values),
        locations.lookup(numbers[len(stacks) :]),
        Ragged.blank(len(locations.values), np.uint64),
    )
