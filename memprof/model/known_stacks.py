"""Recognize the stacks of another run of a known program, straight from its PCs.

Modules are loaded at whole pages, so the low bits of a PC are the same in every run. A hash of
those proposes a context, and the stack is then compared with the PCs that the context would have
in this process. That takes half the passes of numbering the PCs first, and is as exact.
"""

import numpy as np

from memprof.base.arrays import U64, U64_MAX, Index, Mask, grown
from memprof.base.arrays.interning import KeyIndex, hash_rows, position_factors, scramble
from memprof.base.arrays.ragged import Ragged, read_spans
from memprof.model.modules import PAGE
from memprof.model.pc_stacks import PcStacks

_LOW_BITS = np.uint64(PAGE - 1)
_SAME_ORDER = 0.999  # the share of stacks whose depth is that of the context in their place
_NO_PC = np.uint64(U64_MAX)


class KnownStacks:
    def __init__(self) -> None:
        self._keys = KeyIndex()
        self._rows = np.zeros(1, np.int64)  # a context for each key
        self._learnt = 0

    def learn(self, contexts: Ragged, addresses: U64) -> None:
        """Index the new contexts. They are rows of locations, which have these addresses."""
        keys = hash_rows(contexts.section(self._learnt, len(contexts)), addresses & _LOW_BITS)
        numbers = self._keys.add(keys)
        self._rows = grown(self._rows, self._keys.count)
        self._rows[numbers] = np.arange(self._learnt, len(contexts))
        self._learnt = len(contexts)

    def find(self, stacks: PcStacks, contexts: Ragged, pcs: U64, is_mapped: Mask) -> Index:
        """Return each stack's context, or -1. `pcs` has each location's PC in this process."""
        pcs = np.where(is_mapped, pcs, _NO_PC)
        found = np.full(len(stacks), -1)
        # A deterministic program lists its stacks as its first run did, which needs no hash.
        count = min(len(stacks), len(contexts))
        if np.mean(stacks.lengths[:count] == contexts.lengths[:count]) > _SAME_ORDER:
            found[:count] = np.arange(count)
            _drop_wrong(found, stacks, contexts, pcs)
        rest = np.flatnonzero(found < 0)
        stacks = stacks.take(rest)
        proposed = self._proposed(stacks)
        _drop_wrong(proposed, stacks, contexts, pcs)
        found[rest] = proposed
        return found

    def _proposed(self, stacks: PcStacks) -> Index:
        factors = position_factors(int(stacks.lengths.max(initial=0)))
        sums = stacks.lengths.astype(np.uint64)
        for numbers, matrix in stacks.blocks():
            matrix &= _LOW_BITS
            sums[numbers] += matrix @ factors[: matrix.shape[1]]
        keys = self._keys.find(scramble(sums))
        return np.where(keys >= 0, self._rows[keys], -1)


def _drop_wrong(rows: Index, stacks: PcStacks, contexts: Ragged, pcs: U64) -> None:
    """Set to -1 each of the proposed rows that is not its stack's context."""
    rows[contexts.lengths[rows] != stacks.lengths] = -1
    proposed, has_gaps = np.flatnonzero(rows >= 0), _NO_PC in pcs
    starts = contexts.starts[rows[proposed]]
    for numbers, matrix in stacks.take(proposed).blocks():
        length = matrix.shape[1]
        locations = read_spans(contexts.values, starts[numbers], length)
        differs = pcs.take(locations, mode="clip") != matrix
        if has_gaps:
            differs |= matrix == _NO_PC
        if differs.any():
            rows[proposed[numbers[differs.any(axis=1)]]] = -1
