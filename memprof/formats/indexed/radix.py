"""The radix array of V3 and V4, in which stacks share their root ends.

A stack is its length, then its frames from the leaf. A negative word jumps forward, to where
another stack has the frames that remain.
"""

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.base.arrays.ragged import Ragged, copy_spans
from memprof.formats.indexed.file_bytes import require

_OUTSIDE = "a stack leads out of its array"


def stack_lengths(words: Array, positions: Index) -> Index:
    require(positions < len(words), _OUTSIDE)
    return words[positions].astype(np.int64)


def decode_stacks(words: Array, positions: Index, lengths: Index) -> Ragged:
    """Decode all stacks together, one frame of each per step."""
    words = np.require(words, requirements="A")
    stacks = Ragged.from_lengths(np.empty(lengths.sum(), np.int32), lengths)
    longest_first = np.argsort(-lengths, kind="stable")
    at, targets = positions[longest_first], stacks.starts[longest_first]
    ended = np.cumsum(np.bincount(lengths))[:-1]
    for depth, going in enumerate((len(lengths) - ended).tolist()):
        at = at[:going] + 1
        at -= np.minimum(words.take(at, mode="clip"), 0)
        require(at.max() < len(words), _OUTSIDE)
        stacks.values[targets[:going] + depth] = words.take(at)
    return stacks


def encode_stacks(stacks: Ragged) -> tuple[Array, Index]:
    """Return the radix array, and each stack's position in it."""
    shared, lenders = _share_roots(stacks)
    own, jumps = stacks.lengths - shared, np.flatnonzero(shared)
    sizes = 1 + own + (shared > 0)
    if sizes.sum() > np.iinfo(np.int32).max:
        raise OverflowError("its stacks pass 2^31 words")
    order = np.argsort(-shared, kind="stable")  # so that every jump goes forward
    positions = np.empty(len(stacks), np.int64)
    positions[order] = np.cumsum(sizes[order]) - sizes[order]

    words = np.empty(sizes.sum(), "<i4")
    words[positions] = stacks.lengths
    copy_spans(stacks.values, stacks.starts, words, positions + 1, own)
    landings = (positions + 1 + stacks.lengths)[lenders[jumps]] - shared[jumps]
    origins = (positions + 1 + own)[jumps]
    words[origins] = origins - landings
    return words, positions


def _share_roots(stacks: Ragged) -> tuple[Index, Index]:
    """For each stack, return how many root frames it shares, and with which stack.

    This walks a trie from the root without building it. A stack follows a leader while their frames
    agree. Of the stacks that branch off in the same way, the first becomes a new leader.
    """
    lengths, roots = stacks.lengths, stacks.offsets[1:] - 1
    shared, lenders = np.zeros(len(stacks), np.int64), np.zeros(len(stacks), np.int64)
    rows, leaders, depth = np.arange(len(stacks)), np.zeros(len(stacks), np.int64), 0
    while len(rows):
        frames = stacks.values.take(roots[rows] - depth, mode="clip")
        leading = stacks.values.take(roots[leaders] - depth, mode="clip")
        is_done = lengths[rows] == depth
        strays = (frames != leading) | (lengths[leaders] == depth) | (depth == 0)
        turning = np.flatnonzero(strays & ~is_done)
        ways = leaders[turning] << 32 | frames[turning]
        _, firsts, way_numbers = np.unique(ways, return_index=True, return_inverse=True)
        is_done[turning[firsts]] = True
        shared[rows[is_done]], lenders[rows[is_done]] = depth, leaders[is_done]
        leaders[turning] = rows[turning[firsts]][way_numbers]
        rows, leaders, depth = rows[~is_done], leaders[~is_done], depth + 1
    return shared, lenders
