"""An index as a heap, so that it can be queried like any other profile.

An index has no modules and no addresses. Its one stand-in module has a location for each distinct
inline chain, whose address is a hash of the chain. Until a binary names it, a function goes by its
GUID.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from memprof.base.arrays import Mask
from memprof.base.arrays.interning import RowIndex, hash_rows, scramble
from memprof.base.arrays.ragged import Ragged
from memprof.model.frames import Frame
from memprof.model.heap import Heap, Locations
from memprof.model.modules import NO_MODULE
from memprof.model.origin import HeapOrigin

if TYPE_CHECKING:
    from memprof.formats.indexed.profile import IndexedProfile

INDEX_MODULE = replace(NO_MODULE, name="[index]")
_BATCH = 1 << 12  # stacks


def heap_of_index(profile: "IndexedProfile") -> Heap:
    """Return a heap with each context once. It is unsorted, so pass it through a `Merger`."""
    sites = profile.counted_once()
    chains, stacks = _by_pc(profile.stacks, profile.frames["IsInlineFrame"] == 0)
    frames = [
        _frame(profile.names.get(guid, ""), guid, line_offset, column)
        for guid, line_offset, column, _ in profile.frames.tolist()
    ]
    locations = Locations(
        np.zeros(len(chains), np.int32),
        hash_rows(chains, profile.frame_hashes()),
        tuple(tuple(frames[number] for number in chain) for chain in chains.to_lists()),
    )
    return Heap(
        HeapOrigin(runs=1, has_addresses=False, has_run_count=False, index_path=profile.path),
        (INDEX_MODULE,),
        locations,
        np.zeros(len(sites), np.uint64),
        stacks.take(profile.alloc_sites.values[sites]),
        profile.mibs.take(sites),
    )


def _by_pc(stacks: Ragged, is_outermost: Mask) -> tuple[Ragged, Ragged]:
    """Return the inline chains, single frames first, and each stack as a row of chain numbers."""
    singles = np.arange(len(is_outermost), dtype=np.int32)
    frame_hashes = scramble(singles.astype(np.uint64))
    longer, parts = RowIndex(), [Ragged.blank(0, np.int32)]
    for start in range(0, len(stacks), _BATCH):
        batch = stacks.section(start, start + _BATCH)
        ends_pc = is_outermost.take(batch.values, mode="clip")
        ends_pc[batch.offsets[1:] - 1] = True
        pcs = Ragged(batch.values, np.append(0, np.flatnonzero(ends_pc) + 1))
        numbers, inlining = batch.values[ends_pc], np.flatnonzero(pcs.lengths > 1)
        chains = pcs.take(inlining)
        numbers[inlining] = len(singles) + longer.add(chains, hash_rows(chains, frame_hashes))
        parts.append(Ragged(numbers, np.searchsorted(pcs.offsets, batch.offsets)))
    every_chain = Ragged.stacked([Ragged.from_matrix(singles[:, None]), longer.rows])
    return every_chain, Ragged.stacked(parts)


def _frame(name: str, guid: int, line_offset: int, column: int) -> Frame:
    """Return a frame with no line, in which `line - decl_line` is the line offset (mod 2^32)."""
    return Frame(name, column=column, decl_line=-line_offset % 2**32, from_dwarf=True, guid=guid)
