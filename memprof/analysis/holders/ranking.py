"""Score each pointer by how likely it is to be what keeps its block alive. Lower is likelier."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from memprof.analysis.holders.edges import Edges
from memprof.base.arrays import Index, Mask
from memprof.base.arrays.interning import factorize
from memprof.symbols.pointers.roots import Origin
from memprof.symbols.pointers.slots import Hold

NEAR_FRAMES = 8  # of each stack, from its site up, that tell how near two allocations are
_TIES = 512
_FEW_BLOCKS = 4  # of a kind whose blocks are parts of the program, and not of its data
_PAIRS_AT_ONCE = 1 << 16


class Rank(IntEnum):
    OWNER = 0
    LOCAL_OWNER = 1
    FIRST_VARIABLE = 2  # a static pointer to a block that no older block points to
    FIELD = 3
    VARIABLE = 4
    FIRST_SYMBOL = 5  # the same three, without types
    WORD = 6
    SYMBOL = 7
    LOCAL = 8
    BORROWER = 9
    STACK_WORD = 10
    NO_POINTER = 11


_RANKS = {  # in the heap, in static memory and on a stack
    Hold.OWNS: (Rank.OWNER, Rank.OWNER, Rank.LOCAL_OWNER),
    Hold.LINKS: (Rank.OWNER, Rank.BORROWER, Rank.BORROWER),
    Hold.POINTS: (Rank.FIELD, Rank.VARIABLE, Rank.LOCAL),
    Hold.UNKNOWN: (Rank.WORD, Rank.SYMBOL, Rank.STACK_WORD),
    Hold.BORROWS: (Rank.BORROWER,) * 3,
    Hold.FINISH: (Rank.NO_POINTER,) * 3,
    Hold.NO_POINTER: (Rank.NO_POINTER,) * 3,
}


class BlockFacts(NamedTuple):
    kinds: Index  # of each block
    ages: Index  # of each block; an older one has a lower number
    shapes: Index  # of each kind: a number for its type, or -1
    functions: Index  # of each kind: NEAR_FRAMES numbers of functions, or -1
    is_container: Mask  # of each kind: an array, or a container's node


def scores_of(edges: Edges, holds: Index, is_void: Mask, facts: BlockFacts) -> Index:
    """Returns the score of each edge. `holds` has its `Hold`, and `is_void` tells a `void *`."""
    is_rare = (np.bincount(facts.kinds) <= _FEW_BLOCKS)[facts.kinds]
    ranks = np.array([_RANKS[hold] for hold in Hold], np.int8)[holds, edges.origins]
    _demote_links_to_containers(ranks, edges, holds, facts)
    _demote_inner_pointers(ranks, edges, len(facts.kinds))
    _promote_first_variables(ranks, edges, facts)
    # A callback's argument does not own the one object that a local variable names by its type.
    ranks[is_void & (ranks == Rank.LOCAL)] = Rank.BORROWER
    is_named = _marked(edges.targets[ranks == Rank.LOCAL], len(is_rare)) & is_rare
    ranks[is_void & (ranks == Rank.FIELD) & is_named[edges.targets]] = Rank.BORROWER
    scores = ranks.astype(np.int16) * _TIES + edges.depths

    best = np.full(len(facts.kinds), Rank.NO_POINTER, np.int8)
    np.minimum.at(best, edges.targets, ranks)
    is_raw = (ranks == Rank.FIELD) | (ranks == Rank.WORD)
    rows = np.flatnonzero(is_raw & (ranks <= best[edges.targets] + Rank.WORD - Rank.FIELD))
    sources, targets = edges.sources[rows], edges.targets[rows]
    is_younger = facts.ages[sources] > facts.ages[targets]
    distances = _distances(facts.kinds[sources], facts.kinds[targets], facts.functions)
    # An object that is made later is mostly handed a pointer to one that it only uses.
    is_user = is_younger & is_rare[targets] & ~facts.is_container[facts.kinds[sources]]
    scores[rows] += distances * 2 + is_younger + is_user * (_TIES // 2)
    return scores


def _demote_links_to_containers(
    ranks: Index, edges: Edges, holds: Index, facts: BlockFacts
) -> None:
    """A container's last node points back into the object that has the container."""
    rows = np.flatnonzero((holds == Hold.LINKS) & (edges.origins == Origin.HEAP))
    source, target = (facts.shapes[facts.kinds[ends[rows]]] for ends in edges[:2])
    ranks[rows[source != target]] = Rank.BORROWER


def _demote_inner_pointers(ranks: Index, edges: Edges, block_count: int) -> None:
    """Of two raw pointers, the one to a block's start is likelier to be the one that frees it."""
    rows = np.flatnonzero((ranks > Rank.LOCAL_OWNER) & (ranks < Rank.BORROWER))
    targets, offsets = edges.targets[rows], edges.target_offsets[rows]
    lowest = np.full(block_count, np.iinfo(np.uint32).max, np.uint32)
    is_typed = ranks[rows] <= Rank.VARIABLE
    np.minimum.at(lowest, targets[is_typed], offsets[is_typed])
    ranks[rows[is_typed & (offsets > lowest[targets])]] = Rank.BORROWER
    np.minimum.at(lowest, targets, offsets)
    ranks[rows[~is_typed & (offsets > lowest[targets])]] = Rank.BORROWER


def _promote_first_variables(ranks: Index, edges: Edges, facts: BlockFacts) -> None:
    """`g_shop` owns its shop, though later objects point to it. `g_last_order` owns nothing."""
    rows = np.flatnonzero((ranks == Rank.VARIABLE) | (ranks == Rank.SYMBOL))
    is_pointed_to = _marked(edges.targets[rows], len(facts.kinds))
    kind_count = len(facts.shapes)
    pointed_to = np.bincount(facts.kinds[is_pointed_to], minlength=kind_count)
    is_usual = 2 * pointed_to > np.bincount(facts.kinds, minlength=kind_count)
    rivals = np.flatnonzero(
        is_pointed_to[edges.targets] & ((ranks == Rank.FIELD) | (ranks == Rank.WORD))
    )
    sources, targets = edges.sources[rivals], edges.targets[rivals]
    has_elder = _marked(targets[facts.ages[sources] < facts.ages[targets]], len(facts.kinds))
    targets = edges.targets[rows]
    ranks[rows[is_usual[facts.kinds[targets]] & ~has_elder[targets]]] -= (
        Rank.VARIABLE - Rank.FIRST_VARIABLE
    )


def _marked(positions: Index, count: int) -> Mask:
    marks = np.zeros(count, bool)
    marks[positions] = True
    return marks


def _distances(source_kinds: Index, target_kinds: Index, functions: Index) -> Index:
    """Returns how far up the target's stack, and then the source's, they first share a function.

    An object is mostly made by the code that also made, or grew, what holds it.
    """
    pairs, positions = factorize(source_kinds.astype(np.int64) << 32 | target_kinds)
    distances = np.zeros(len(pairs), np.int16)
    for start in range(0, len(pairs), _PAIRS_AT_ONCE):
        part = slice(start, start + _PAIRS_AT_ONCE)
        sources, targets = (functions[kinds] for kinds in np.divmod(pairs[part], 1 << 32))
        is_shared = (targets[:, :, None] == sources[:, None, :]) & (targets[:, :, None] >= 0)
        is_shared = is_shared.reshape(len(targets), -1)
        distances[part] = np.where(is_shared.any(axis=1), is_shared.argmax(axis=1), NEAR_FRAMES**2)
    found: Index = distances[positions]
    return found
