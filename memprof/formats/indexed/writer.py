"""Write an indexed file: V3, or the V0 of clang 17 and 18."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np

from memprof.base.arrays.ragged import Ragged
from memprof.errors import MemprofError
from memprof.formats.indexed.file_bytes import WORD_BYTES, byte_rows, counted
from memprof.formats.indexed.hash_table import BuiltTable, build_table
from memprof.formats.indexed.profile import MAX_FRAMES, IndexedProfile
from memprof.formats.indexed.radix import encode_stacks
from memprof.schemas import indexed as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.indexed import IndexFormat
from memprof.schemas.mib import mib_schema

_Section = tuple[dict[str, int], list[memoryview | bytes], int]  # its offsets, its body, its end


def write_index(profile: IndexedProfile, form: IndexFormat, out: BinaryIO, name: str) -> None:
    """Every value must fit its field. `name` is the output's, for messages."""
    try:
        if profile.stacks.lengths.max(initial=0) > MAX_FRAMES:
            raise OverflowError(f"a stack is deeper than {MAX_FRAMES:,} frames")
        out.writelines(_file(profile, form))
    except OverflowError as error:
        raise MemprofError(
            f"the profile does not fit in an index: {error}",
            path=name,
            remedy="merge fewer programs at once, or record it again if it is damaged",
        ) from error


def _file(profile: IndexedProfile, form: IndexFormat) -> list[memoryview | bytes]:
    layout, section = schema.header(form.outer), schema.SECTION_FORMATS[form.version]
    header = dict.fromkeys((member.name for member in layout.subcons), 0)
    cutoffs = [{"Cutoff": c, "MinBlockCount": 0, "NumBlocks": 0} for c in schema.CUTOFFS]
    summary = schema.COUNTER_SUMMARY.build({"Fields": [0] * 6, "Entries": cutoffs})
    start = schema.PREAMBLE.sizeof() + layout.sizeof() + len(summary)
    counters = build_table(np.zeros(0, np.uint64), Ragged.blank(0, np.uint8), start)
    header |= {"HashOffset": counters.index_offset, "MemProfOffset": counters.end}

    tags = schema.SCHEMA.build([field.tag for field in form.fields])
    build = _with_radix if section.stacks == "radix" else _with_lists
    offsets, body, end = build(profile, form, counters.end + section.head.sizeof() + len(tags))
    empty = [name for name in schema.SIZED_SECTIONS if name in header]
    header |= {name: end + number * WORD_BYTES for number, name in enumerate(empty)}
    return [
        schema.PREAMBLE.build({"Version": form.outer, "Flags": schema.HAS_MEMPROF}),
        layout.build(header),
        summary,
        *counters.parts,
        section.head.build(offsets),
        tags,
        *body,
        bytes(len(empty) * WORD_BYTES),
    ]


def _with_radix(profile: IndexedProfile, form: IndexFormat, start: int) -> _Section:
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


def _with_lists(profile: IndexedProfile, form: IndexFormat, start: int) -> _Section:
    ids = np.arange(len(profile.frames), dtype="<u8")
    references = _counted_rows(profile.stacks, [byte_rows(ids[profile.stacks.values])])
    records = _record_table(profile, form, references, start)
    frames = build_table(ids, byte_rows(profile.frames), records.end)
    offsets = {
        "RecordTableOffset": records.index_offset,
        "FramePayloadOffset": records.end,
        "FrameTableOffset": frames.index_offset,
    }
    return offsets, [*records.parts, *frames.parts], frames.end


def _record_table(
    profile: IndexedProfile, form: IndexFormat, references: Ragged, start: int
) -> BuiltTable:
    """`references` are the bytes that stand for each stack."""
    blocks = np.zeros(len(profile.mibs), dtype_of(mib_schema(form.fields)))
    for field in form.fields:
        blocks[field.name] = profile.mibs[field.column]
    allocs, calls = profile.alloc_sites, profile.call_sites
    lists = [
        _counted_rows(allocs, [references.take(allocs.values), byte_rows(blocks)]),
        _counted_rows(calls, [references.take(calls.values)]),
    ]
    return build_table(profile.guids, Ragged.side_by_side(lists), start)


def _counted_rows(rows: Ragged, parts: Sequence[Ragged]) -> Ragged:
    """For each row, its count, then the bytes that the `parts` have for each of its values."""
    entries = parts[0] if len(parts) == 1 else Ragged.side_by_side(parts)
    joined = Ragged(entries.values, entries.offsets[rows.offsets])
    return Ragged.side_by_side([counted(rows.lengths), joined])
