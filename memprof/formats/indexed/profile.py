"""An indexed profile as it is stored: for each function, its allocation sites and call sites."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64, Array, Index
from memprof.base.arrays.interning import factorize, hash_rows, scramble
from memprof.base.arrays.ragged import Ragged
from memprof.model.mibs import Mibs, field_bits, known_in
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.indexed import FRAME, HINT_FIELDS
from memprof.schemas.mib import MEASURED_FIELDS, MIB_FIELDS, MibField

FRAME_DTYPE = dtype_of(FRAME)
MAX_FRAMES = 16_384  # of one stack, with the inlined ones
_PLACE = ("Function", "LineOffset", "Column")


class SampledData(NamedTuple):
    symbol: str | int  # a name, or the hash of a string literal
    access_count: int
    locations: tuple[tuple[str, int], ...]  # file, line


class DataAccess(NamedTuple):
    """V4's profile of static data, which is shown and passed on, but not analysed."""

    sampled: tuple[SampledData, ...] = ()
    cold_symbols: tuple[str, ...] = ()
    cold_hashes: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class IndexedProfile:
    fields: tuple[MibField, ...]  # that are stored
    frames: Array  # of FRAME_DTYPE
    stacks: Ragged  # of frames, leaf first; none is empty
    guids: U64  # a record for each
    alloc_sites: Ragged  # of stacks, for each record
    mibs: Mibs  # for each value of `alloc_sites`
    call_sites: Ragged  # of stacks, for each record
    callees: Ragged  # of GUIDs, for each value of `call_sites`
    data_access: DataAccess = DataAccess()  # noqa: RUF009 - it is immutable
    summary: tuple[int, ...] = ()  # V4 stores its MemProfSummary
    names: Mapping[int, str] = dataclasses.field(
        default_factory=dict
    )  # by GUID, where YAML gives them
    path: str = ""  # that it was read from

    @property
    def can_hint(self) -> bool:
        """Whether it has the fields that clang needs for hints. TotalSize is optional."""
        return all(field in self.fields for field in HINT_FIELDS if field.column != "total_size")

    @property
    def extras(self) -> list[str]:
        """Descriptions of the data in it that only version 4 can store."""
        parts = {
            "the callees of its call sites": len(self.callees.values),
            "its profile of static data": any(self.data_access),
        }
        return [name for name, present in parts.items() if present]

    def frame_hashes(self) -> U64:
        return hash_frames(self.frames)

    def places(self) -> Index:
        """A number for each frame, equal where clang sees no difference: it ignores inlining."""
        return number_tuples(*(self.frames[name] for name in _PLACE))

    def leaf_depths(self) -> Index:
        """For each stack, how many frames its first PC has."""
        inlined = self.stacks.first_where(self.frames["IsInlineFrame"] == 0)
        return np.minimum(inlined + 1, self.stacks.lengths)

    def counted_once(self) -> Index:
        """Return the allocation sites to use so that each context counts once.

        LLVM stores a context once for each function that is inlined at its first PC. Any further
        equal sites are separate contexts: other PCs on that line, or other runs.
        """
        stacks, owners = self.alloc_sites.values, self.alloc_sites.row_of_values()
        figures = (self.mibs[field.column] for field in self.fields)
        contexts = hash_tuples(hash_rows(self.stacks, self.frame_hashes())[stacks], *figures)
        leaves = Ragged.gather(
            self.stacks.values, self.stacks.starts[stacks], self.leaf_depths()[stacks]
        ).lookup(self.frames["Function"])
        is_own = leaves.values == np.repeat(self.guids[owners], leaves.lengths)
        repeats = np.maximum(leaves.keep(is_own).lengths, 1)
        copies = ranks_in(hash_tuples(contexts, owners)) // repeats
        return np.sort(np.unique(hash_tuples(contexts, copies), return_index=True)[1])


def stored_mibs(columns: Mapping[str, Array], rows: int) -> Mibs:
    """MIBs from the columns that an index has. The other fields are missing."""
    zeros = np.zeros(rows, np.uint64)
    bits = field_bits(field for field in MIB_FIELDS if field.column in columns)
    others = [f.column for f in MEASURED_FIELDS if f not in HINT_FIELDS and f.column in columns]
    # Written for clang 17 or 18, from an index that had only the fields of the hints.
    if "max_size" in others and not any(columns[name].any() for name in others):
        bits &= field_bits(HINT_FIELDS)
    if bits == field_bits(MIB_FIELDS[:19]):  # LLVM 15's, with the mistakes of raw v1
        bits = known_in(1)
    every = {field.column: columns.get(field.column, zeros) for field in MIB_FIELDS}
    return Mibs(every, np.full(rows, bits, np.uint64), Ragged.blank(rows, np.uint64))


def number_tuples(first: Array, *others: Array) -> Index:
    """A number for each row of these columns, equal where the rows are."""
    numbers = factorize(first)[1]
    for column in others:
        numbers = factorize(numbers.astype(np.int64) << 32 | factorize(column)[1])[1]
    return numbers


def hash_frames(frames: Array) -> U64:
    return hash_tuples(*(frames[name] for name in frames.dtype.names or ()))


def hash_places(frames: Array) -> U64:
    """Hash each frame's function, line offset and column."""
    return hash_tuples(*(frames[name] for name in _PLACE))


def hash_tuples(*columns: Array) -> U64:
    """Return a hash of each row of these columns."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes = scramble(hashes + column.astype(np.uint64, copy=False))
    return hashes


def ranks_in(groups: Array, *keys: Array) -> Index:
    """Return each item's rank in its group, sorted by the keys (last key first), stably."""
    order = np.lexsort((*keys, groups))
    ordered, positions = groups[order], np.arange(len(groups))
    is_first = ordered != np.roll(ordered, 1)
    ranks = np.empty(len(groups), np.int64)
    ranks[order] = positions - np.maximum.accumulate(positions * is_first)
    return ranks
