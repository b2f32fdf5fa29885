"""Choose one pointer to each reachable block, so that the chosen ones form a tree."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_array

from memprof.base.arrays import Index, Mask

_MOST_ROUNDS = 16  # of cycles within cycles; after that, any pointer will do
_NO_SCORE = np.iinfo(np.int16).max


class Spanning(NamedTuple):
    order: Index  # the reachable blocks, breadth first
    edges: Index  # the pointer that holds each of them


def spanning_tree(sources: Index, targets: Index, scores: Index, root: int) -> Spanning:
    """Gives each block its best pointer. Where those form a cycle, as an object's pointer and its
    child's back pointer do, the best pointer from outside holds the cycle (Edmonds' algorithm).

    The blocks are the numbers below `root`. Among equal pointers, the shorter path wins.
    """
    is_reachable = np.zeros(root + 1, bool)
    is_reachable[_search(sources, targets, root)[0]] = True
    is_usable = is_reachable[sources]
    is_chosen = _best(targets, np.where(is_usable, scores, _NO_SCORE), root + 1) & is_usable
    for rounds_left in range(_MOST_ROUNDS, -2, -1):
        order, parents = _search(sources[is_chosen], targets[is_chosen], root)
        is_left = is_reachable.copy()
        is_left[order] = False
        rows = np.flatnonzero(is_left[targets] & is_usable)
        if not len(rows):
            break
        if rounds_left:
            rows = rows[_entries(sources[rows], targets[rows], scores[rows], is_chosen[rows])]
        is_chosen[rows] = True

    rows = np.flatnonzero(is_chosen & (parents[targets] == sources))
    rows = rows[_best(targets[rows], scores[rows], root + 1)][::-1]
    edges = np.zeros(root + 1, np.int64)
    edges[targets[rows]] = rows
    return Spanning(order[1:], edges[order[1:]])


def _entries(sources: Index, targets: Index, scores: Index, is_chosen: Mask) -> Mask:
    """Returns the best pointers into each cycle that no chosen pointer enters."""
    size = int(max(sources.max(), targets.max())) + 1
    matrix = _matrix(sources[is_chosen], targets[is_chosen], size)
    count, cycles = csgraph.connected_components(matrix, connection="strong")
    entered = cycles[targets]
    is_outside = cycles[sources] != entered
    is_held = np.zeros(count, bool)
    is_held[entered[is_outside & is_chosen]] = True
    is_wanted = is_outside & ~is_held[entered]
    entries: Mask = is_wanted & _best(entered, np.where(is_wanted, scores, _NO_SCORE), count)
    return entries


def _best(groups: Index, scores: Index, count: int) -> Mask:
    lowest = np.full(count, _NO_SCORE, scores.dtype)
    np.minimum.at(lowest, groups, scores)
    is_best: Mask = scores == lowest[groups]
    return is_best


def _search(sources: Index, targets: Index, root: int) -> tuple[Index, Index]:
    """Returns the nodes that the root reaches, breadth first, and the parent of each node."""
    order, parents = csgraph.breadth_first_order(_matrix(sources, targets, root + 1), root)
    return order, parents


def _matrix(sources: Index, targets: Index, size: int) -> Any:
    return csr_array((np.ones(len(sources), bool), (sources, targets)), shape=(size, size))
