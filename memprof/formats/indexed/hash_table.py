"""LLVM's chained hash table on disk, with a 64-bit key that is its own hash."""

from typing import NamedTuple

import numpy as np
from construct import Struct

from memprof.base.arrays import U64, Index
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.file_bytes import WORD_BYTES, FileBytes, byte_rows, require
from memprof.schemas import indexed as schema
from memprof.schemas.dtypes import dtype_of

_BUCKET = dtype_of(schema.BUCKET)
_FIRST_BUCKETS = 64


class Items(NamedTuple):
    """The entries of a table, in the order of the file."""

    keys: U64
    starts: Index  # of the data
    ends: Index


def read_table(span: FileBytes, index_offset: int, what: str, item: Struct = schema.ITEM) -> Items:
    """Check a table, and return the key and the place of each entry."""
    index, at = span.parse(schema.TABLE_INDEX, index_offset, what)
    buckets = index.NumBuckets
    require(
        buckets.bit_count() == 1, f"its {what} has {buckets} buckets, which is not a power of 2"
    )
    offsets = span.bounded(span.table(schema.WORD, at, buckets, what)["Value"], what)
    numbers = np.flatnonzero(offsets)
    counts = span.at(_BUCKET, offsets[numbers], what)["Count"].astype(np.int64)
    require(counts.sum() == index.NumEntries, f"its {what} has a wrong count of entries")
    span.require_inside(index.NumEntries * item.sizeof(), what)

    dtype = dtype_of(item)
    places = _walk(span, dtype, offsets[numbers] + _BUCKET.itemsize, counts, what)
    heads = span.at(dtype, places, what)
    keys, starts = heads["Key"].copy(), places + dtype.itemsize
    ends = starts + heads["DataLength"].astype(np.int64)
    require(ends <= np.append(places[1:], index_offset), f"entries of its {what} overlap")
    is_found = (heads["Hash"] == keys) & (keys % buckets == np.repeat(numbers, counts))
    if "KeyLength" in (dtype.names or ()):
        is_found &= heads["KeyLength"] == WORD_BYTES
    require(is_found, f"a key of its {what} is not where its hash says")
    require(np.diff(np.sort(keys)) > 0, f"its {what} has a key twice")
    return Items(keys, starts, ends)


def _walk(span: FileBytes, item: np.dtype[np.void], at: Index, counts: Index, what: str) -> Index:
    """Where each item starts. All buckets are followed at once."""
    places = Ragged.from_lengths(np.empty(counts.sum(), np.int64), counts)
    pending, rank = np.flatnonzero(counts), 0
    while len(pending):
        places.values[places.starts[pending] + rank] = here = at[pending]
        lengths = span.bounded(span.at(item, here, what)["DataLength"], what)
        at[pending] = here + item.itemsize + lengths
        rank += 1
        pending = pending[counts[pending] > rank]
    return places.values


class BuiltTable(NamedTuple):
    parts: list[memoryview | bytes]
    index_offset: int
    end: int


def build_table(keys: U64, data: Ragged, start: int, item: Struct = schema.ITEM) -> BuiltTable:
    """Lay out a table for the file offset `start`. `data` has a row of bytes for each key."""
    buckets = 1 if len(keys) <= 2 else 1 << (4 * len(keys) // 3).bit_length()
    homes = (keys % buckets).astype(np.int64)
    order = _llvms_order(keys, buckets)
    counts = np.bincount(homes, minlength=buckets)
    if counts.max() > np.iinfo(_BUCKET["Count"]).max:
        raise OverflowError("too many GUIDs share their low bits for one bucket")

    heads = np.zeros(len(keys), dtype_of(item))
    heads["Hash"] = heads["Key"] = keys
    heads["DataLength"] = data.lengths
    if "KeyLength" in (heads.dtype.names or ()):
        heads["KeyLength"] = WORD_BYTES
    is_first = np.diff(homes[order], prepend=-1) > 0
    openings = byte_rows(counts[counts > 0].astype(_BUCKET["Count"])).values
    opened = Ragged.from_lengths(openings, is_first * _BUCKET.itemsize)
    items = Ragged.side_by_side([opened, byte_rows(heads[order]), data.take(order)])

    offsets = np.zeros(buckets, "<u8")
    offsets[counts > 0] = start + items.starts[is_first]
    padding = bytes(-(start + len(items.values)) % schema.ALIGNMENT)
    index = schema.TABLE_INDEX.build({"NumBuckets": buckets, "NumEntries": len(keys)})
    index_offset = start + len(items.values) + len(padding)
    end = index_offset + len(index) + offsets.nbytes
    return BuiltTable([items.values.data, padding, index, offsets.data], index_offset, end)


def _llvms_order(keys: U64, buckets: int) -> Index:
    """Return the order in which LLVM would store the keys, which `show` also prints.

    LLVM inserts a key at the front of its bucket, and rehashes into a table of twice the size
    before one gets three quarters full. A last rehash gives the table its size on disk.
    """

    def listed(inserted: Index, size: int) -> Index:
        newest_first = inserted[::-1]
        return newest_first[np.argsort(keys[newest_first] % size, kind="stable")]

    order, size = np.zeros(0, np.int64), _FIRST_BUCKETS
    while True:
        count = min(len(keys), 3 * size // 4 - 1)
        order = listed(np.append(order, np.arange(len(order), count)), size)
        if count == len(keys):
            return order if size == buckets else listed(order, buckets)
        size *= 2
