"""Rows of unequal length in one flat array: stacks, inline chains and histograms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, pairwise

import numpy as np
from numpy.typing import DTypeLike

from memprof.base.arrays import Array, Index, Mask

_BLOCK_ITEMS = 1 << 16  # keeps a block's temporaries in the CPU's cache


@dataclass(frozen=True, eq=False)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`."""

    values: Array
    offsets: Index

    @classmethod
    def from_lengths(cls, values: Array, lengths: Array) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, dtype=np.int64, out=offsets[1:])
        return cls(values, offsets)

    @classmethod
    def from_lists(cls, rows: Sequence[Sequence[int]], dtype: DTypeLike) -> "Ragged":
        lengths = np.fromiter(map(len, rows), np.int64, len(rows))
        return cls.from_lengths(np.fromiter(chain.from_iterable(rows), dtype), lengths)

    @classmethod
    def from_matrix(cls, matrix: Array) -> "Ragged":
        return cls(matrix.reshape(-1), np.arange(len(matrix) + 1) * matrix.shape[1])

    @classmethod
    def from_groups(cls, groups: Index, values: Array, count: int) -> "Ragged":
        """Row `g` holds the values of group `g`, in their order."""
        order = np.argsort(groups, kind="stable")
        return cls.from_lengths(values[order], np.bincount(groups, minlength=count))

    @classmethod
    def blank(cls, rows: int, dtype: DTypeLike) -> "Ragged":
        """Return rows that are all empty."""
        return cls(np.zeros(0, dtype), np.zeros(rows + 1, np.int64))

    @classmethod
    def gather(cls, source: Array, starts: Index, lengths: Index) -> "Ragged":
        """Copy `source[start:start + length]` for each row."""
        result = cls.from_lengths(np.empty(int(lengths.sum()), source.dtype), lengths)
        copy_spans(source, starts, result.values, result.starts, lengths)
        return result

    @classmethod
    def stacked(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """Concatenate the rows of the parts."""
        values = np.concatenate([part.values for part in parts])
        return cls.from_lengths(values, np.concatenate([part.lengths for part in parts]))

    @classmethod
    def side_by_side(cls, parts: Sequence["Ragged"]) -> "Ragged":
        """Row `i` is row `i` of each part, one after the other."""
        offsets = np.sum([part.offsets for part in parts], axis=0)
        values = np.empty(offsets[-1], parts[0].values.dtype)
        at = offsets[:-1]
        for part in parts:
            copy_spans(part.values, part.starts, values, at, part.lengths)
            at = at + part.lengths
        return cls(values, offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Array:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def starts(self) -> Index:
        return self.offsets[:-1]

    @cached_property
    def lengths(self) -> Index:
        return np.diff(self.offsets)

    @property
    def nbytes(self) -> int:
        return self.values.nbytes + self.offsets.nbytes

    def row_of_values(self) -> Index:
        """For each value, the number of its row."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.lengths)

    def position_of_values(self) -> Index:
        """For each value, its position within its row."""
        return np.arange(len(self.values)) - np.repeat(self.starts, self.lengths)

    def column(self, position: int | Index, default: int) -> Array:
        """Each row's value at `position`, or `default` where the row is too short."""
        result = np.full(len(self), default, self.values.dtype)
        present = position < self.lengths
        result[present] = self.values[(self.starts + position)[present]]
        return result

    def take(self, rows: Array) -> "Ragged":
        """The rows at these indexes, or under this mask."""
        return Ragged.gather(self.values, self.starts[rows], self.lengths[rows])

    def section(self, start: int, stop: int) -> "Ragged":
        """A view of consecutive rows."""
        offsets = self.offsets[start : stop + 1]
        return Ragged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])

    def lookup(self, table: Array) -> "Ragged":
        """Replace each value `v` with `table[v]`."""
        values = np.empty(len(self.values), table.dtype)
        for start in range(0, len(values), _BLOCK_ITEMS):
            part = slice(start, start + _BLOCK_ITEMS)
            table.take(self.values[part], out=values[part], mode="wrap")
        return Ragged(values, self.offsets)

    def keep(self, wanted: Mask) -> "Ragged":
        """Drop the values that are not wanted. Every row stays, though it may become empty."""
        dropped_before = np.searchsorted(np.flatnonzero(~wanted), self.offsets)
        return Ragged(self.values[wanted], self.offsets - dropped_before)

    def expand(self, table: "Ragged") -> "Ragged":
        """Replace each value `v` with all of `table[v]`."""
        sizes = self.lookup(table.lengths.astype(np.int32)).reduce(np.add, 0, np.int64)
        result = Ragged.from_lengths(np.empty(int(sizes.sum()), table.values.dtype), sizes)
        at = 0
        for start in range(0, len(self.values), _BLOCK_ITEMS):
            codes = self.values[start : start + _BLOCK_ITEMS]
            part = table.values[span_items(table.starts[codes], table.lengths[codes])]
            result.values[at : at + len(part)] = part
            at += len(part)
        return result

    def reduce(self, operation: np.ufunc, empty: int, dtype: DTypeLike | None = None) -> Array:
        """Fold each row to one value; an empty row gives `empty`."""
        result = np.full(len(self), empty, dtype or self.values.dtype)
        filled = self.lengths > 0
        result[filled] = operation.reduceat(self.values, self.starts[filled], dtype=result.dtype)
        return result

    def first_where(self, matches: Mask) -> Index:
        """Each row's first position whose value `v` has `matches[v]`; else the row's length."""
        found = self.lengths.copy()
        pending, position = np.flatnonzero(found), 0
        while len(pending):
            hit = matches[self.values[self.starts[pending] + position]]
            found[pending[hit]] = position
            position += 1
            pending = pending[~hit & (self.lengths[pending] > position)]
        return found

    def blocks(self) -> Iterator[tuple[Index, Array]]:
        """All non-empty rows, as (row numbers, a matrix of their values) of one length each."""
        for length, rows in by_length(self.lengths):
            yield rows, read_spans(self.values, self.starts[rows], length)

    def to_lists(self) -> list[list[int]]:
        values = self.values.tolist()
        return [values[start:end] for start, end in pairwise(self.offsets.tolist())]


def by_length(lengths: Index) -> Iterator[tuple[int, Index]]:
    """Group the non-empty rows into cache-sized blocks of one length."""
    small = lengths.max(initial=0) < 1 << 16  # numpy sorts 16-bit keys by radix
    keys = lengths.astype(np.uint16) if small else lengths
    order = np.argsort(keys, kind="stable")
    ordered = keys[order]
    edges = np.flatnonzero(np.diff(ordered, prepend=keys.dtype.type(0))).tolist()
    for start, end in pairwise([*edges, len(order)]):
        length = int(ordered[start])
        step = max(1, _BLOCK_ITEMS // length)
        for first in range(start, end, step):
            yield length, order[first : min(first + step, end)]


def read_spans(values: Array, starts: Index, length: int) -> Array:
    """A matrix whose row `i` is `values[starts[i]:][:length]`."""
    return _windows(values, length)[starts].view(values.dtype).reshape(len(starts), length)


def write_spans(target: Array, at: Index, matrix: Array) -> None:
    """The reverse of `read_spans`."""
    spans = _windows(target, matrix.shape[1])
    spans[at] = matrix.view(spans.dtype)[:, 0]


def copy_spans(source: Array, starts: Index, target: Array, at: Index, lengths: Index) -> None:
    """`target[at[i]:][:lengths[i]] = source[starts[i]:][:lengths[i]]`, for every `i`."""
    if lengths.sum() < _BLOCK_ITEMS // 8:
        target[span_items(at, lengths)] = source[span_items(starts, lengths)]
        return
    source = np.ascontiguousarray(source, target.dtype)
    for length, rows in by_length(lengths):
        _windows(target, length)[at[rows]] = _windows(source, length)[starts[rows]]


def _windows(values: Array, length: int) -> Array:
    """Return a view whose item `i` is `values[i:i + length]`, so that numpy copies it at once."""
    span = np.dtype((np.void, length * values.itemsize))
    return np.ndarray(len(values) - length + 1, span, values.data, strides=values.strides)


def span_items(starts: Index, lengths: Index) -> Index:
    """The index of every item of every span."""
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    items: Index = shifts + np.arange(len(shifts))
    return items


def outermost_first(stacks: Ragged) -> Ragged:
    """Each row reversed, for stacks that are stored leaf first."""
    values = np.empty_like(stacks.values)
    for rows, matrix in stacks.blocks():
        values[stacks.starts[rows, np.newaxis] + np.arange(matrix.shape[1])] = matrix[:, ::-1]
    return Ragged(values, stacks.offsets)
