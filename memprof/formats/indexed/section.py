"""Read the MemProf section of an indexed file."""

import struct
from typing import Any, NamedTuple

import numpy as np

from memprof.base.arrays import U64, Array, Index
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed import radix
from memprof.formats.indexed.data_access import read_data_access
from memprof.formats.indexed.file_bytes import WORD_BYTES, DamagedIndexError, FileBytes, require
from memprof.formats.indexed.hash_table import read_table
from memprof.formats.indexed.profile import (
    FRAME_DTYPE,
    MAX_FRAMES,
    DataAccess,
    IndexedProfile,
    stored_mibs,
)
from memprof.schemas import indexed as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.mib import MIB_FIELDS, MibField, mib_schema

MAX_FRAMES_PER_BYTE = 64  # stacks share frames, so a small file could claim very many

_WORD = dtype_of(schema.WORD)
_unpack_word = struct.Struct("<Q").unpack_from
_RECORD = "record table"
_OVERFULL = "a record lists more sites than it has bytes for"


class _Entry(NamedTuple):
    """The shape of a site: fixed bytes, then perhaps a counted list of words, then fixed bytes."""

    before: int
    has_list: bool
    after: int


class _Sites(NamedTuple):
    starts: Ragged  # of each record's sites
    listed: Index  # the length of each site's list
    ends: Index  # of each record's last site


def read_section(span: FileBytes, offset: int, version: int) -> IndexedProfile:
    """Decode the MemProf section, of any version."""
    form = schema.SECTION_FORMATS[version]
    head, at = span.parse(form.head, offset, "MemProf header")
    fields, at = _read_schema(span, at)
    block = dtype_of(mib_schema(fields))
    reference = {"listed": 0, "table": WORD_BYTES, "radix": schema.RADIX_POSITION.sizeof()}
    width, is_listed = reference[form.stacks], form.stacks == "listed"

    records = read_table(span, head.RecordTableOffset, _RECORD)
    allocs = _sites(span, records.starts, records.ends, _Entry(width, is_listed, block.itemsize))
    calls = _sites(span, allocs.ends, records.ends, _Entry(width, is_listed or form.has_callees, 0))
    require(calls.ends == records.ends, "a record has extra bytes at its end")

    starts = np.concatenate((allocs.starts.values, calls.starts.values))
    if is_listed:
        frames, stacks, numbers = _listed(
            span, head, starts, np.append(allocs.listed, calls.listed)
        )
    elif form.stacks == "table":
        frames, stacks, numbers = _from_table(span, head, starts)
    else:
        frames, stacks, numbers = _from_radix(span, head, starts, at)
    require(frames["IsInlineFrame"] <= 1, "a frame's inline flag is neither 0 nor 1")

    count = len(allocs.listed)
    skipped = width + is_listed * (1 + allocs.listed) * WORD_BYTES
    blocks = span.at(block, allocs.starts.values + skipped, _RECORD)
    data_offset = head.get("DataAccessOffset")
    return IndexedProfile(
        fields,
        frames,
        stacks,
        records.keys,
        Ragged(numbers[:count], allocs.starts.offsets),
        stored_mibs({f.column: blocks[f.name].astype(np.uint64) for f in fields}, count),
        Ragged(numbers[count:], calls.starts.offsets),
        span.words(calls.starts.values + width + WORD_BYTES, calls.listed * form.has_callees),
        read_data_access(span, data_offset) if data_offset else DataAccess(),
        _summary(head),
    )


def _read_schema(span: FileBytes, offset: int) -> tuple[tuple[MibField, ...], int]:
    count = span.parse(schema.WORD, offset, "schema")[0].Value
    require(0 < count <= len(MIB_FIELDS), f"its schema lists {count} fields")
    tags, end = span.parse(schema.SCHEMA, offset, "schema")
    by_tag = {field.tag: field for field in MIB_FIELDS}
    require(len(by_tag.keys() & tags) == count, "its schema has an unknown or a repeated field")
    return tuple(by_tag[tag] for tag in tags), end


def _summary(head: Any) -> tuple[int, ...]:
    if "Summary" not in head:
        return ()
    require(len(head.Summary) >= schema.SUMMARY_FIGURES, "its summary lacks figures")
    return tuple(head.Summary[: schema.SUMMARY_FIGURES])


def _sites(span: FileBytes, starts: Index, limits: Index, entry: _Entry) -> _Sites:
    """A counted list of sites in each record."""
    counts = span.bounded(span.at(_WORD, starts, _RECORD)["Value"], _RECORD)
    firsts = starts + WORD_BYTES
    size = entry.before + entry.has_list * WORD_BYTES + entry.after
    require(firsts + counts * size <= limits, _OVERFULL)
    sites = Ragged.from_lengths(np.repeat(firsts, counts), counts)
    listed = np.zeros(len(sites.values), np.int64)
    if entry.has_list:
        listed = _list_lengths(span, firsts + entry.before, counts, limits, size)
    sizes = size + listed * WORD_BYTES
    before = np.append(0, np.cumsum(sizes))
    places = sites.values + before[:-1] - np.repeat(before[sites.starts], counts)
    ends = firsts + np.diff(before[sites.offsets])
    require(ends <= limits, _OVERFULL)
    return _Sites(Ragged(places, sites.offsets), listed, ends)


def _list_lengths(span: FileBytes, firsts: Index, counts: Index, limits: Index, size: int) -> Index:
    """Return the length of each site's list. Each site's start depends on the one before."""
    data, lengths = span.bytes.data, []
    for at, count, limit in zip(firsts.tolist(), counts.tolist(), limits.tolist(), strict=True):
        for _ in range(count):
            if at + WORD_BYTES > limit:
                raise DamagedIndexError(_OVERFULL)
            lengths.append(length := _unpack_word(data, at)[0])
            at += size + length * WORD_BYTES
    return span.bounded(np.array(lengths, np.uint64), _RECORD)


# Each of these three gives the frames, the stacks, and the stack of each site.


def _listed(
    span: FileBytes, head: Any, sites: Index, lengths: Index
) -> tuple[Array, Ragged, Index]:
    _require_lengths(span, lengths)
    frames, stacks = _with_frame_table(span, head, span.words(sites + WORD_BYTES, lengths))
    return frames, stacks, np.arange(len(sites))


def _from_table(span: FileBytes, head: Any, sites: Index) -> tuple[Array, Ragged, Index]:
    table = read_table(span, head.CallStackTableOffset, "stack table", schema.STACK_ITEM)
    lengths, rest = np.divmod(table.ends - table.starts, WORD_BYTES)
    require(rest == 0, "a stack does not hold a whole number of frames")
    rows = _find(table.keys, span.at(_WORD, sites, _RECORD)["Value"], "stack")
    _require_lengths(span, lengths[rows])
    used, numbers = np.unique(rows, return_inverse=True)
    frames, stacks = _with_frame_table(span, head, span.words(table.starts[used], lengths[used]))
    return frames, stacks, numbers


def _from_radix(
    span: FileBytes, head: Any, sites: Index, start: int
) -> tuple[Array, Ragged, Index]:
    middle, end = head.CallStackPayloadOffset, head.RecordPayloadOffset
    frames = span.region(schema.FRAME, start, middle, "frame array").copy()
    words = span.region(schema.RADIX_WORD, middle, end, "stack array")["Value"]
    references = span.at(dtype_of(schema.RADIX_POSITION), sites, _RECORD)["Value"]
    positions, numbers = np.unique(references.astype(np.int64), return_inverse=True)
    lengths = radix.stack_lengths(words, positions)
    _require_lengths(span, lengths[numbers])
    stacks = radix.decode_stacks(words, positions, lengths)
    require(stacks.values.view(np.uint32) < len(frames), "it names a frame that is not there")
    return frames, stacks, numbers


def _with_frame_table(span: FileBytes, head: Any, ids: Ragged) -> tuple[Array, Ragged]:
    table = read_table(span, head.FrameTableOffset, "frame table")
    require(table.ends - table.starts == FRAME_DTYPE.itemsize, "a frame has the wrong size")
    frames = span.at(FRAME_DTYPE, table.starts, "frame table")
    return frames, Ragged(_find(table.keys, ids.values, "frame"), ids.offsets)


def _find(keys: U64, wanted: U64, what: str) -> Index:
    """The position of each wanted key."""
    distinct, codes = factorize(wanted)
    order = np.argsort(keys).astype(np.int32)
    require(np.isin(distinct, keys), f"it names a {what} that is not there")
    positions: Index = order[np.searchsorted(keys[order], distinct)][codes]
    return positions


def _require_lengths(span: FileBytes, lengths: Index) -> None:
    require(lengths > 0, "a stack has no frames")
    require(lengths <= MAX_FRAMES, f"a stack is deeper than the limit of {MAX_FRAMES:,} frames")
    require(
        lengths.sum() <= MAX_FRAMES_PER_BYTE * span.size,
        f"its stacks pass the limit of {MAX_FRAMES_PER_BYTE} frames for each byte of the file",
    )
