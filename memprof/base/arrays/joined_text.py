"""Build long text from few distinct pieces: each piece is formatted once, and then only copied."""

from collections.abc import Iterable, Sequence
from typing import BinaryIO

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.base.arrays.interning import factorize, position_factors

_JOINED_AT_ONCE = 1 << 10  # pieces; their text stays within the CPU's cache


class JoinedText:
    """A table of numbered pieces of text, which can be written out in any order."""

    def __init__(self) -> None:
        self._texts: list[bytes] = []
        self._table = np.zeros(0, object)

    def add(self, texts: Iterable[bytes]) -> Index:
        """Store the pieces and return their numbers."""
        first = len(self._texts)
        self._texts += texts
        return np.arange(first, len(self._texts), dtype=np.int32)

    def add_numbers(self, template: bytes, columns: Sequence[Array]) -> Index:
        """Return the number of the piece `template % row`, for each row of these columns."""
        hashes = np.zeros(len(columns[0]), np.uint64)
        for column, factor in zip(columns, position_factors(len(columns)), strict=True):
            hashes += column.astype(np.uint64, copy=False) * factor
        distinct, codes = factorize(hashes)
        examples = np.empty(len(distinct), np.intp)
        examples[codes] = np.arange(len(codes))
        proposed = examples[codes]
        differs = np.logical_or.reduce([column[proposed] != column for column in columns])
        collided = np.flatnonzero(differs)
        codes[collided] = len(examples) + np.arange(len(collided))
        examples = np.append(examples, collided)
        rows = zip(*(column[examples].tolist() for column in columns), strict=True)
        return self.add(map(template.__mod__, rows))[codes]

    def write(self, numbers: Index, out: BinaryIO) -> None:
        if len(self._table) < len(self._texts):
            self._table = np.array(self._texts, object)
        for start in range(0, len(numbers), _JOINED_AT_ONCE):
            texts = self._table.take(numbers[start : start + _JOINED_AT_ONCE], mode="clip")
            out.write(b"".join(texts.tolist()))
