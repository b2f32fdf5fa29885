"""What happened to each byte of a context's blocks, in a program built with `flags --fields`.

A byte's use is 16 bits, and two uses combine by bitwise or. No use holds the byte's value: the
recorder numbers the distinct values that blocks of one size have at one offset, and keeps that
number and its complement. A bit that is set in both then shows that the values differed.
"""

from collections.abc import Sequence

import numpy as np

from memprof.base.arrays import Array, Index, Mask
from memprof.base.arrays.ragged import Ragged, span_items

MOST_BYTES = 1 << 24  # of a block, whose uses are recorded. A row may stop before its unused end
CLASS_BITS = 6  # class 0 is the value zero
READ = 1 << 12  # a load began here, or a function such as memcpy read it
WRITTEN = 1 << 13  # the same for a store
WRITTEN_UNSEEN = 1 << 14  # code that is not instrumented changed it

_CLASS = (1 << CLASS_BITS) - 1
_LONG_ROW = 1 << 12  # such a row is combined as one slice


def has_value(uses: Array) -> Mask:
    """Whether anything was ever put in each byte."""
    found: Mask = (uses | uses >> CLASS_BITS) & _CLASS != 0
    return found


def has_one_value(uses: Array) -> Mask:
    """Whether each byte had one value in all the blocks of a process, for as long as they lived."""
    found: Mask = has_value(uses) & (uses & uses >> CLASS_BITS & _CLASS == 0)
    return found


def is_always_zero(uses: Array) -> Mask:
    found: Mask = has_value(uses) & (uses & _CLASS == 0)
    return found


def combined(parts: Sequence[tuple[Index, Ragged]], rows: int) -> Ragged:
    """Return the uses of `rows` contexts. Each part names the context of each of its rows."""
    lengths = np.zeros(rows, np.int64)
    for targets, part in parts:
        np.maximum.at(lengths, targets, part.lengths)
    uses = Ragged.from_lengths(np.zeros(lengths.sum(), np.uint16), lengths)
    for targets, part in parts:
        is_long = part.lengths >= _LONG_ROW
        for row in np.flatnonzero(is_long).tolist():
            uses[targets[row]][: part.lengths[row]] |= part[row]
        short = part.take(~is_long)
        places = span_items(uses.starts[targets[~is_long]], short.lengths)
        np.bitwise_or.at(uses.values, places, short.values)
    return uses


class ByteUseSums:
    """Folds uses into numbered rows. A row has none if any of its inputs has none."""

    def __init__(self) -> None:
        self._parts: list[tuple[Index, Ragged]] = []
        self._is_lacking = np.zeros(0, bool)
        self._unfolded = 0

    def add(self, rows: Index, uses: Ragged | None, count: int) -> None:
        """`count` is the number of rows so far."""
        if count > len(self._is_lacking):
            self._is_lacking = np.pad(self._is_lacking, (0, count - len(self._is_lacking)))
        self._is_lacking[rows if uses is None else rows[uses.lengths == 0]] = True
        if uses is None:
            return
        self._unfolded += len(uses.values) if self._parts else 0
        self._parts.append((rows, uses))
        # Folding rewrites every row, so wait until as much is pending as has been folded.
        if self._unfolded > count + len(self._parts[0][1].values):
            self._parts, self._unfolded = [(np.arange(count), combined(self._parts, count))], 0

    def result(self, order: Index) -> Ragged | None:
        if not self._parts:
            return None
        uses = combined(self._parts, len(self._is_lacking))
        lengths = uses.lengths * ~self._is_lacking
        return Ragged.gather(uses.values, uses.starts[order], lengths[order])
