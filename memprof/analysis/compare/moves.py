"""Follow allocations through a refactoring: renamed, extracted, inlined and moved functions.

A refactoring changes the names in a stack, but neither what the context allocates nor the order
of the functions that both builds have. So contexts are paired by those two, surest matches first.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memprof.analysis.sites.attribution import Attribution, from_depths
from memprof.base.arrays import U64, Array, Index, Mask
from memprof.base.arrays.interning import factorize, hash_rows, scramble

# Code in another function is the same code only if its bytes and blocks changed by less than a
# factor of 2, or if its block sizes or its count stayed and its bytes grew less than tenfold.
_MOST_CHANGE, _MOST_GROWTH = 2, 10
_ROUNDS = 4  # of pairing neighbours; each pairs a third or more of the candidates


class _Contexts(NamedTuple):
    """The contexts of both sides that may have moved, the baseline's first. Figures are per run."""

    rows: Index  # in the heap of its side
    is_new: Mask
    group: U64  # the row of the comparison that it belongs to by its names
    function: U64
    line: U64
    callee: U64  # the function that its site calls, such as malloc
    is_shared: Mask  # whether both builds have its site's function
    route: U64  # a hash of the functions in its stack that both builds have
    outer_route: U64  # the same without the innermost
    blocks: Array
    size: Array
    block_sizes: U64  # a hash of the smallest and the largest


def groups_after_moves(
    sides: Sequence[Attribution], functions: Sequence[Index], groups: Sequence[Index], count: int
) -> Index:
    """The group of each context of the baseline, which is its successor's if it has moved.

    For each side, `functions` has a number for each frame, and `groups` one below `count` for each
    context. Equal numbers on the two sides mean equal names.
    """
    base, new = ({module.key for module in side.heap.modules} for side in sides)
    if base == new:
        return groups[0]
    sums = [
        [np.bincount(members, figure, count) / side.heap.runs for figure in _figures(side)]
        for side, members in zip(sides, groups, strict=True)
    ]
    has_changed = np.any(np.not_equal(sums[0], sums[1]), axis=0)
    shared = np.intersect1d(
        functions[0][sides[0].chains.values], functions[1][sides[1].chains.values]
    )
    parts = [
        _contexts(sides[n], functions[n], groups[n], has_changed, shared, is_new=n == 1)
        for n in range(2)
    ]
    contexts = _Contexts(*map(np.concatenate, zip(*parts, strict=True)))
    successors = _Pairing(contexts).successors()
    moved, found = groups[0].copy(), np.flatnonzero(successors >= 0)
    moved[contexts.rows[found]] = contexts.group[successors[found]]
    return moved


def _figures(side: Attribution) -> tuple[Array, Array]:
    mibs = side.heap.mibs
    return mibs["alloc_count"].astype(float), mibs["total_size"].astype(float) + mibs["mapped_size"]


def _contexts(
    side: Attribution,
    functions: Index,
    groups: Index,
    has_changed: Mask,
    shared: Index,
    is_new: bool,
) -> _Contexts:
    rows, mibs = np.flatnonzero(has_changed[groups]), side.heap.mibs
    sites, is_shared = side.sites[rows], np.isin(functions, shared)
    stacks = from_depths(side.stacks_of(rows), side.site_depths[rows])
    routes = stacks.keep(is_shared[stacks.values])
    hashes = scramble(functions.astype(np.uint64))
    counts, sizes = (figure[rows] / side.heap.runs for figure in _figures(side))
    return _Contexts(
        rows,
        np.full(len(rows), is_new),
        groups[rows].astype(np.uint64),
        functions[sites].astype(np.uint64),
        np.array([frame.line for frame in side.frames], np.uint64)[sites],
        functions[side.site_callees[rows]].astype(np.uint64),
        is_shared[sites],
        hash_rows(routes, hashes),
        hash_rows(from_depths(routes, np.minimum(routes.lengths, 1)), hashes),
        counts,
        sizes,
        _key(mibs["min_size"][rows].astype(np.uint64), mibs["max_size"][rows].astype(np.uint64)),
    )


def _key(*columns: Array) -> U64:
    """One hash of several 64-bit columns."""
    key = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        key = scramble(key ^ column.view(np.uint64))
    return key


class _Pairing:
    def __init__(self, contexts: _Contexts) -> None:
        self._contexts = contexts
        self._partners = np.full(len(contexts.rows), -1)
        functions = contexts.function.astype(np.int64)
        signed = np.where(contexts.is_new, contexts.size, -contexts.size)
        gains = np.bincount(functions, signed)[functions]
        # Bytes leave only a function that is gone or has lost some, for one that is new or gained.
        self._may_move = np.where(contexts.is_new, gains > 0, gains < 0)
        old, new = (contexts.group[side] for side in (~contexts.is_new, contexts.is_new))
        is_one_sided = np.isin(contexts.group, np.setxor1d(old, new))
        self._keeps_lines = ~np.isin(functions, functions[is_one_sided])

    def successors(self) -> Index:
        """For each context of the baseline, the position of its successor; otherwise -1."""
        c = self._contexts
        figures = _key(c.blocks, c.size)
        # Code that moves between two lasting functions adds one to its route, or drops one.
        shifted = (
            np.where(c.is_new, c.route, c.outer_route),
            np.where(c.is_new, c.outer_route, c.route),
            c.outer_route,
        )
        self._pair(c.function, c.route, figures)
        for route in (c.route, *shifted):
            self._pair(route, figures)
        self._pair(c.function, figures)
        for scope in (_key(c.function, c.route), c.route):
            self._pair(scope, c.block_sizes)
            self._pair(scope, c.blocks)
        self._pair(c.group, c.route)
        self._pair(c.function, c.route)
        for route in shifted:
            self._pair(route, c.block_sizes)
        self._pair(c.route)
        self._pair(figures)
        return self._with_followers()

    def _pair(self, *columns: Array) -> None:
        """Among the unpaired contexts that agree in these columns, pair those nearest in size."""
        c = self._contexts
        for _ in range(_ROUNDS):
            left = np.flatnonzero(self._partners < 0)
            keys, sizes, is_new = _key(*(x[left] for x in columns)), c.size[left], c.is_new[left]
            keys = _key(keys, _repeat_numbers(_key(keys, sizes, is_new.astype(np.uint64))))
            order = np.lexsort((is_new, sizes, keys))
            keys, ones, others = keys[order], left[order[:-1]], left[order[1:]]
            old, new = np.minimum(ones, others), np.maximum(ones, others)
            fits = (keys[:-1] == keys[1:]) & ~c.is_new[old] & c.is_new[new] & self._allows(old, new)
            if not fits.any():
                return
            gaps = np.where(fits, (c.size[others] + 1) / (c.size[ones] + 1), np.inf)
            around = np.concatenate(([np.inf], gaps, [np.inf]))
            best = fits & (gaps < around[:-2]) & (gaps <= around[2:])
            self._partners[old[best]], self._partners[new[best]] = new[best], old[best]

    def _allows(self, old: Index, new: Index) -> Mask:
        c = self._contexts
        can_move = ~c.is_shared[old] | ~c.is_shared[new] | self._may_move[old] & self._may_move[new]
        is_like_sized = c.block_sizes[old] == c.block_sizes[new]
        is_as_frequent = (c.blocks[old] == c.blocks[new]) & (c.blocks[new] > 1)
        is_alike = (is_like_sized | is_as_frequent) & (c.size[new] <= _MOST_GROWTH * c.size[old])
        is_alike |= _is_near(c.size[old], c.size[new]) & _is_near(c.blocks[old], c.blocks[new])
        # In a function that allocates on the same lines as before, only an identical call moves.
        is_same_call = is_like_sized & (c.callee[old] == c.callee[new])
        may_shift = (c.group[old] == c.group[new]) | ~self._keeps_lines[old] | is_same_call
        allowed: Mask = np.where(c.function[old] == c.function[new], may_shift, can_move & is_alike)
        return allowed

    def _with_followers(self) -> Index:
        """Some contexts occur in only one run, or were merged by the refactoring. If their line
        has moved to another function, they follow its largest context there."""
        c = self._contexts
        successors = np.where(c.is_new, -1, self._partners)
        distinct, lines = factorize(_key(c.function, c.line))
        paired = np.flatnonzero(successors >= 0)
        paired = paired[np.argsort(-c.size[paired], kind="stable")]
        found, firsts = np.unique(lines[paired], return_index=True)
        of_lines = np.full(len(distinct), -1)
        of_lines[found] = successors[paired[firsts]]
        leaders = of_lines[lines]
        follows = ~c.is_new & (successors < 0) & (c.function[leaders] != c.function)
        return np.where(follows, leaders, successors)


def _is_near(ones: Array, others: Array) -> Mask:
    near: Mask = np.maximum(ones, others) <= _MOST_CHANGE * np.minimum(ones, others)
    return near


def _repeat_numbers(keys: U64) -> Index:
    """For each key, how many equal ones come before it."""
    order = np.argsort(keys, kind="stable")
    numbers = np.empty(len(keys), np.int64)
    numbers[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return numbers
