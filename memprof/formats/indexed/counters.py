"""The PGO counters that share an indexed file with the heap profile. They are kept, not decoded."""

from typing import Any, NamedTuple

from memprof.formats.indexed.file_bytes import WORD_BYTES, FileBytes, require
from memprof.schemas import indexed as schema

_PART = "table of counters"


class Counters(NamedTuple):
    """All of a file but its header and its MemProf section.

    The layout of the counters follows the outer version, and their table holds offsets into the
    file. So a file that keeps them has that version, and has `leading` right after its header.
    """

    outer: int
    flags: int
    leading: bytes  # the summaries and the table
    table_offset: int
    trailing: bytes  # binary ids, vtable names and temporal traces
    trailing_offsets: dict[str, int]  # within `trailing`, by the header's name for each


def read_counters(span: FileBytes, preamble: Any, header: Any, start: int) -> Counters | None:
    """Return the file's PGO counters, or None. `start` is where its header ends."""
    index, at = span.parse(schema.TABLE_INDEX, header.HashOffset, _PART)
    if not (index.NumEntries or header.get("TemporalProfTracesOffset")):
        return None
    buckets = span.table(schema.WORD, at, index.NumBuckets, _PART)["Value"]
    is_inside = (buckets >= start) & (buckets < header.HashOffset)
    require(is_inside | (buckets == 0), f"a bucket lies outside its {_PART}")
    end = at + len(buckets) * WORD_BYTES
    offsets = {name: header[name] for name in schema.TRAILING_SECTIONS if header.get(name)}
    require([end <= offset < span.size for offset in offsets.values()], "a section is out of place")
    first = min(offsets.values(), default=span.size)
    return Counters(
        preamble.Version,
        preamble.Flags,
        span.bytes[start:end].tobytes(),
        header.HashOffset,
        span.bytes[first:].tobytes(),
        {name: offset - first for name, offset in offsets.items()},
    )
