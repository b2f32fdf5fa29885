"""Write an indexed file, in any MemProf version."""

from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np

from memprof.base.arrays.ragged import Ragged
from memprof.errors import MemprofError
from memprof.formats.indexed.counters import Counters
from memprof.formats.indexed.data_access import build_data_access
from memprof.formats.indexed.file_bytes import WORD_BYTES, byte_rows, counted
from memprof.formats.indexed.hash_table import BuiltTable, build_table
from memprof.formats.indexed.profile import MAX_FRAMES, IndexedProfile
from memprof.formats.indexed.radix import encode_stacks
from memprof.schemas import indexed as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.indexed import IndexFormat
from memprof.schemas.mib import mib_schema

_Parts = list[memoryview | bytes]
_Body = tuple[dict[str, Any], _Parts, int]  # the values of the section's head, its bytes, its end


def write_index(
    profile: IndexedProfile,
    form: IndexFormat,
    out: BinaryIO,
    name: str,
    counters: Counters | None = None,
) -> None:
    """Write a profile as an indexed file. `name` is the output's name, for messages.

    Every value must fit its field, V4 needs `profile.summary`, and the `counters` must have the
    outer version of the format.
    """
    try:
        if profile.stacks.lengths.max(initial=0) > MAX_FRAMES:
            raise OverflowError(f"a stack is deeper than {MAX_FRAMES:,} frames")
        out.writelines(_file(profile, form, counters or _no_counters(form.outer)))
    except OverflowError as error:
        raise MemprofError(
            f"the profile does not fit in an index: {error}",
            path=name,
            remedy="merge fewer programs at once, or record it again if it is damaged",
        ) from error


def _no_counters(outer: int) -> Counters:
    cutoffs = [{"Cutoff": c, "MinBlockCount": 0, "NumBlocks": 0} for c in schema.CUTOFFS]
    summary = schema.COUNTER_SUMMARY.build({"Fields": [0] * 6, "Entries": cutoffs})
    start = _header_size(outer) + len(summary)
    table = build_table(np.zeros(0, np.uint64), Ragged.blank(0, np.uint8), start)
    present = {member.name for member in schema.header(outer).subcons}
    empty = [name for name in schema.SIZED_SECTIONS if name in present]
    offsets = {name: number * WORD_BYTES for number, name in enumerate(empty)}
    leading = b"".join([summary, *table.parts])
    return Counters(outer, 0, leading, table.index_offset, bytes(len(empty) * WORD_BYTES), offsets)


def _header_size(outer: int) -> int:
    return int(schema.PREAMBLE.sizeof() + schema.header(outer).sizeof())


def _file(profile: IndexedProfile, form: IndexFormat, counters: Counters) -> _Parts:
    start = _header_size(form.outer) + len(counters.leading)
    section, end = _section(profile, form, start)
    layout = schema.header(form.outer)
    header = dict.fromkeys((member.name for member in layout.subcons), 0)
    header |= {"HashOffset": counters.table_offset, "MemProfOffset": start}
    header |= {name: end + offset for name, offset in counters.trailing_offsets.items()}
    preamble = {"Version": form.outer, "Flags": counters.flags | schema.HAS_MEMPROF}
    return [
        schema.PREAMBLE.build(preamble),
        layout.build(header),
        counters.leading,
        *section,
        counters.trailing,
    ]


def _section(profile: IndexedProfile, form: IndexFormat, start: int) -> tuple[_Parts, int]:
    section = schema.SECTION_FORMATS[form.version]
    head = {member.name: 0 for member in section.head.subcons if member.name}
    head_size = len(section.head.build(head | {"Summary": profile.summary}))
    tags = schema.SCHEMA.build([field.tag for field in form.fields])
    build = {"listed": _with_lists, "table": _with_stack_table, "radix": _with_radix}
    offsets, body, end = build[section.stacks](profile, form, start + head_size + len(tags))
    if section.has_callees and any(profile.data_access):
        body.append(build_data_access(profile.data_access))
        offsets["DataAccessOffset"] = end
        end += len(body[-1])
    return [section.head.build(head | offsets | {"Summary": profile.summary}), tags, *body], end


def _with_radix(profile: IndexedProfile, form: IndexFormat, start: int) -> _Body:
    words, positions = encode_stacks(profile.stacks)
    frames = byte_rows(profile.frames).values
    references = byte_rows(positions.astype(dtype_of(schema.RADIX_POSITION)["Value"]))
    records_start = start + frames.nbytes + words.nbytes
    records = _record_table(profile, form, references, records_start)
    offsets = {
        "CallStackPayloadOffset": start + frames.nbytes,
        "RecordPayloadOffset": records_start,
        "RecordTableOffset": records.index_offset,
    }
    return offsets, [frames.data, words.data, *records.parts], records.end


def _with_lists(profile: IndexedProfile, form: IndexFormat, start: int) -> _Body:
    references = Ragged.side_by_side([counted(profile.stacks.lengths), _words(profile.stacks)])
    return _with_frame_table(profile, form, references, start)


def _with_stack_table(profile: IndexedProfile, form: IndexFormat, start: int) -> _Body:
    ids = np.arange(len(profile.stacks), dtype="<u8")
    offsets, body, end = _with_frame_table(profile, form, byte_rows(ids), start)
    stacks = build_table(ids, _words(profile.stacks), end, schema.STACK_ITEM)
    offsets |= {"CallStackPayloadOffset": end, "CallStackTableOffset": stacks.index_offset}
    return offsets, body + stacks.parts, stacks.end


def _with_frame_table(
    profile: IndexedProfile, form: IndexFormat, references: Ragged, start: int
) -> _Body:
    records = _record_table(profile, form, references, start)
    ids = np.arange(len(profile.frames), dtype="<u8")
    frames = build_table(ids, byte_rows(profile.frames), records.end)
    offsets = {
        "RecordTableOffset": records.index_offset,
        "FramePayloadOffset": records.end,
        "FrameTableOffset": frames.index_offset,
    }
    return offsets, records.parts + frames.parts, frames.end


def _record_table(
    profile: IndexedProfile, form: IndexFormat, references: Ragged, start: int
) -> BuiltTable:
    """Build the table of records. `references` has the bytes that refer to each stack."""
    blocks = np.zeros(len(profile.mibs), dtype_of(mib_schema(form.fields)))
    for field in form.fields:
        blocks[field.name] = profile.mibs[field.column]
    allocs, calls = profile.alloc_sites, profile.call_sites
    call_parts = [references.take(calls.values)]
    if schema.SECTION_FORMATS[form.version].has_callees:
        call_parts += counted(profile.callees.lengths), _words(profile.callees)
    lists = [
        _counted_rows(allocs, [references.take(allocs.values), byte_rows(blocks)]),
        _counted_rows(calls, call_parts),
    ]
    return build_table(profile.guids, Ragged.side_by_side(lists), start)


def _words(rows: Ragged) -> Ragged:
    """The bytes of each row, with a word for each value."""
    return Ragged(rows.values.astype("<u8").view(np.uint8), rows.offsets * WORD_BYTES)


def _counted_rows(rows: Ragged, parts: Sequence[Ragged]) -> Ragged:
    """For each row, its count, then the bytes that the `parts` have for each of its values."""
    entries = parts[0] if len(parts) == 1 else Ragged.side_by_side(parts)
    joined = Ragged(entries.values, entries.offsets[rows.offsets])
    return Ragged.side_by_side([counted(rows.lengths), joined])
