"""Give each distinct integer or row a number, in bulk and without sorting them all."""

import numpy as np

from memprof.base.arrays import U64, Array, Index, Mask, first_positions, grown
from memprof.base.arrays.ragged import Ragged, by_length, read_spans, write_spans

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 1 << 15
_SORTED_BELOW = 1 << 12  # below this, sorting is faster than building a hash table
_SPARSE_BITS = 18  # large enough that a program's few thousand PCs seldom collide


def scramble(values: U64) -> U64:
    """Mix the bits with SplitMix64. Context ids depend on it, so it must never change."""
    mixed = values + _GOLDEN
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    result: U64 = mixed ^ (mixed >> np.uint64(31))
    return result


def position_factors(length: int) -> U64:
    """What `hash_rows` multiplies each position of a row by."""
    return scramble(np.arange(length, dtype=np.uint64)) | np.uint64(1)


def hash_rows(rows: Ragged, value_hashes: U64) -> U64:
    """A hash of each row, in which value `v` stands for `value_hashes[v]`."""
    factors = position_factors(int(rows.lengths.max(initial=0)))
    sums = rows.lengths.astype(np.uint64)
    for numbers, matrix in rows.blocks():
        sums[numbers] += value_hashes.take(matrix, mode="clip") @ factors[: matrix.shape[1]]
    return scramble(sums)


def _as_first_seen(keys: U64) -> tuple[U64, Index]:
    """Return the distinct keys in order of first occurrence, and each key's position.

    If the same input comes again, that order makes its memory accesses sequential.
    """
    ordered = np.sort(keys)
    if not np.any(ordered[1:] == ordered[:-1]):
        return keys, np.arange(len(keys))
    distinct, which = np.unique(keys, return_inverse=True)
    order = np.argsort(first_positions(which, len(distinct)))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return distinct[order], ranks[which]


class KeyIndex:
    """An open-addressing table that gives each distinct uint64 the next free number."""

    def __init__(self, bits: int = 8) -> None:
        self.count = 0
        self._keys = np.zeros(1, np.uint64)
        self._slots = np.full(1 << bits, -1, np.int32)

    @property
    def keys(self) -> U64:
        return self._keys[: self.count]

    def find(self, keys: U64) -> Index:
        """Return each key's number, or -1 for an unknown key."""
        return self._search(keys)[0]

    def add(self, keys: U64) -> Index:
        """Return each key's number, giving new keys the next free numbers."""
        numbers, absent = self._search(keys)
        if len(absent):
            fresh, which = _as_first_seen(keys[absent])
            numbers[absent] = self.count + which
            self._append(fresh)
        return numbers

    def _search(self, keys: U64) -> tuple[Index, Index]:
        """The numbers, and the positions of the keys that have none."""
        homes = self._homes(keys)
        numbers = self._slots.take(homes, mode="clip")  # "clip" avoids a bounds check
        # An empty slot's -1 is clipped to key 0, whose own search never meets an empty slot.
        missed = pending = np.flatnonzero(self._keys.take(numbers, mode="clip") != keys)
        step = 0
        while len(pending := pending[numbers[pending] >= 0]):
            step += 1
            numbers[pending] = self._slots.take(homes[pending] + step, mode="wrap")
            pending = pending[self._keys.take(numbers[pending], mode="clip") != keys[pending]]
        return numbers, missed[numbers[missed] < 0] if self.count else np.arange(len(keys))

    def _homes(self, keys: U64) -> Index:
        homes = keys * _GOLDEN
        homes >>= np.uint64(65 - len(self._slots).bit_length())
        return homes.view(np.int64)

    def _append(self, fresh: U64) -> None:
        first, self.count = self.count, self.count + len(fresh)
        self._keys = grown(self._keys, self.count)
        self._keys[first : self.count] = fresh
        if 4 * self.count > len(self._slots):
            self._slots, first = np.full(1 << (4 * self.count).bit_length(), -1, np.int32), 0
        numbers = np.arange(first, self.count, dtype=np.int32)
        slots = self._homes(self._keys[first : self.count])
        while len(numbers):
            free = self._slots[slots] < 0
            self._slots[slots[free]] = numbers[free]
            lost = self._slots[slots] != numbers
            numbers, slots = numbers[lost], (slots[lost] + 1) % len(self._slots)


def factorize(values: Array) -> tuple[U64, Index]:
    """The distinct values, in no set order, and each value's position among them."""
    values = values.astype(np.uint64, copy=False)
    if len(values) < _SORTED_BELOW:
        distinct, codes = np.unique(values, return_inverse=True)
        return distinct, codes.astype(np.int32)
    index = KeyIndex(_SPARSE_BITS)
    codes = np.empty(len(values), np.int32)
    for start in range(0, len(values), _CHUNK):
        codes[start : start + _CHUNK] = index.add(values[start : start + _CHUNK])
    return index.keys, codes


def factorize_spans(source: U64, starts: Index, lengths: Index) -> tuple[U64, Ragged]:
    """Like `factorize(Ragged.gather(source, starts, lengths))`, but without that copy."""
    if lengths.sum() < _SORTED_BELOW:
        rows = Ragged.gather(source, starts, lengths)
        distinct, codes = factorize(rows.values)
        return distinct, Ragged(codes, rows.offsets)
    index = KeyIndex(_SPARSE_BITS)
    rows = Ragged.from_lengths(np.empty(lengths.sum(), np.int32), lengths)
    # Longest rows first: they hold most values, so common values get their first-choice slot.
    for length, block in reversed(list(by_length(lengths))):
        codes = index.add(read_spans(source, starts[block], length).reshape(-1))
        write_spans(rows.values, rows.starts[block], codes.reshape(-1, length))
    return index.keys, rows


class RowIndex:
    """Gives each distinct row of int32 the next free number.

    Rows are found by hash and then compared in full, so a collision costs time but never joins two
    different rows.
    """

    def __init__(self) -> None:
        self._keys = KeyIndex()
        self._values = np.zeros(0, np.int32)
        self._offsets = np.zeros(1, np.int64)

    def __len__(self) -> int:
        return self._keys.count

    @property
    def rows(self) -> Ragged:
        return Ragged(self._values[: self._offsets[len(self)]], self._offsets[: len(self) + 1])

    def add(self, rows: Ragged, hashes: U64) -> Index:
        """Each row's number. Equal rows must come with equal hashes."""
        numbers = np.empty(len(rows), np.int64)
        pending = np.arange(len(rows))
        while len(pending):
            known = len(self)
            numbers[pending] = proposed = self._keys.add(hashes)
            fresh = np.flatnonzero(proposed >= known)
            examples = np.empty(len(self) - known, np.int64)
            examples[proposed[fresh] - known] = fresh
            if len(examples) == len(rows):  # all are new and distinct, so there is none to compare
                self._store(rows, known)
                break
            self._store(rows.take(examples), known)
            differs = self._differs(rows, proposed)
            pending, rows, hashes = pending[differs], rows.take(differs), scramble(hashes[differs])
        return numbers

    def _store(self, rows: Ragged, first: int) -> None:
        used = int(self._offsets[first])
        self._values = grown(self._values, used + len(rows.values))
        self._values[used : used + len(rows.values)] = rows.values
        self._offsets = grown(self._offsets, first + len(rows) + 1)
        self._offsets[first : first + len(rows) + 1] = used + rows.offsets

    def _differs(self, rows: Ragged, numbers: Index) -> Mask:
        starts = self._offsets[numbers]
        differs: Mask = self._offsets[numbers + 1] - starts != rows.lengths
        for block, matrix in rows.blocks():
            if differs[block].any():
                block, matrix = block[~differs[block]], matrix[~differs[block]]
            if len(block):
                unequal = read_spans(self._values, starts[block], matrix.shape[1]) != matrix
                if unequal.any():
                    differs[block] = unequal.any(axis=1)
        return differs


def number_rows(rows: Ragged) -> tuple[Ragged, Index]:
    """The distinct rows of small non-negative integers, and each row's position among them."""
    index = RowIndex()
    value_hashes = scramble(np.arange(int(rows.values.max(initial=0)) + 1, dtype=np.uint64))
    numbers = index.add(rows, hash_rows(rows, value_hashes))
    return index.rows, numbers
