"""LLVM's records of a heap, as the tables of an index."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.profile import FRAME_DTYPE, IndexedProfile
from memprof.llvm.records import RecordSet
from memprof.schemas.mib import MibField


def index_of_records(records: RecordSet, fields: Sequence[MibField]) -> IndexedProfile:
    frames, chains, stacks = records.frame_stacks()
    lists = [record.alloc_sites for record in records.records]
    contexts = np.concatenate([np.zeros(0, np.int64), *lists])
    locations = Ragged.from_lists([record.call_sites for record in records.records], np.int64)
    every_stack = Ragged.stacked([stacks, chains])
    is_filled = every_stack.lengths > 0
    numbers = np.cumsum(is_filled) - 1
    mibs = replace(records.mibs, histograms=Ragged.blank(len(records.mibs), np.uint64))
    return IndexedProfile(
        tuple(fields),
        np.array(
            [(f.guid, f.line_offset, f.column % 2**32, f.inline) for f in frames], FRAME_DTYPE
        ),
        Ragged.from_lengths(every_stack.values, every_stack.lengths[is_filled]),
        np.array([record.guid for record in records.records], np.uint64),
        Ragged.from_lengths(numbers[contexts], np.array(list(map(len, lists)), np.int64)),
        mibs.take(contexts),
        locations.lookup(numbers[len(stacks) :]),
        Ragged.blank(len(locations.values), np.uint64),
    )
