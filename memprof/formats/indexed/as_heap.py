"""An index as a heap, so that it can be queried like any other profile.

An index has no modules and no addresses. Its one stand-in module has a location for each distinct
inline chain, whose address is a hash of the chain. Until a binary names it, a function goes by its
GUID.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from memprof.base.arrays.interning import hash_rows, number_rows
from memprof.base.arrays.ragged import Ragged
from memprof.model.frames import Frame
from memprof.model.heap import Heap, Locations
from memprof.model.modules import NO_MODULE
from memprof.model.origin import HeapOrigin

if TYPE_CHECKING:
    from memprof.formats.indexed.profile import IndexedProfile

INDEX_MODULE = replace(NO_MODULE, name="[index]")


def heap_of_index(profile: "IndexedProfile") -> Heap:
    """Each context once, as `Merger.add_heap` takes them: neither sorted nor distinct."""
    sites = profile.counted_once()
    stacks = profile.stacks.take(profile.alloc_sites.values[sites])
    ends_pc = stacks.lookup(profile.frames["IsInlineFrame"] == 0).values
    ends_pc[stacks.offsets[1:] - 1] = True
    edges = np.append(0, np.flatnonzero(ends_pc) + 1)
    chains, numbers = number_rows(Ragged(stacks.values, edges))
    frames = [unnamed_frame(*frame[:3]) for frame in profile.frames.tolist()]
    locations = Locations(
        np.zeros(len(chains), np.int32),
        hash_rows(chains, profile.frame_hashes()),
        tuple(tuple(frames[number] for number in chain) for chain in chains.to_lists()),
    )
    stacks = Ragged(numbers.astype(np.int32), np.searchsorted(edges, stacks.offsets))
    ids = np.zeros(len(stacks), np.uint64)
    return Heap(
        HeapOrigin(runs=1, is_index=True),
        (INDEX_MODULE,),
        locations,
        ids,
        stacks,
        profile.mibs.take(sites),
    )


def unnamed_frame(guid: int, line_offset: int, column: int) -> Frame:
    """Its line is unknown, but `line - decl_line` is still the offset, modulo 2^32."""
    return Frame("", column=column, decl_line=-line_offset % 2**32, from_dwarf=True, guid=guid)
