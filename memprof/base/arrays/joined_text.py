"""Long text from few distinct pieces: each is rendered once, and the rest is joining."""

from collections.abc import Iterable
from typing import BinaryIO

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.base.arrays.interning import factorize

_JOINED_AT_ONCE = 1 << 12  # pieces; their text stays within the CPU's cache


class JoinedText:
    def __init__(self) -> None:
        self._texts: list[bytes] = []
        self._table = np.zeros(0, object)

    def add(self, texts: Iterable[bytes]) -> Index:
        """The numbers of new pieces."""
        first = len(self._texts)
        self._texts += texts
        return np.arange(first, len(self._texts), dtype=np.int32)

    def add_numbers(self, template: bytes, values: Array) -> Index:
        """The piece of `template % value`, for each value."""
        distinct, codes = factorize(values)
        return self.add([template % value for value in distinct.tolist()])[codes]

    def write(self, numbers: Index, out: BinaryIO) -> None:
        if len(self._table) < len(self._texts):
            self._table = np.array(self._texts, object)
        for start in range(0, len(numbers), _JOINED_AT_ONCE):
            texts = self._table.take(numbers[start : start + _JOINED_AT_ONCE])
            out.write(b"".join(texts.tolist()))
