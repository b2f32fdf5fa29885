"""The indexed profile that clang reads with -fmemory-profile-use, and which release reads which.

An outer file, shared with PGO, holds a MemProf section. Each of the two has a version of its own.
Offsets count from the start of the file, and only a hash table's index is aligned.
"""

from typing import Literal, NamedTuple

from construct import (
    Const,
    Construct,
    Flag,
    GreedyBytes,
    Int8ul,
    Int16ul,
    Int32sl,
    Int32ul,
    Int64ul,
    Prefixed,
    PrefixedArray,
    Struct,
    VarInt,
)

from memprof.schemas.mib import FIELD_BY_COLUMN, MEASURED_FIELDS, MibField

MAGIC_BYTES = b"\xfflprofi\x81"
ALIGNMENT = 8
WORD = Struct("Value" / Int64ul)  # a count, an offset or an id

# The outer file.

PREAMBLE = Struct(Const(MAGIC_BYTES), "Version" / Int32ul, "Flags" / Int32ul)
HAS_MEMPROF = 1 << 30
OUTER_VERSIONS = range(8, 15)  # those that can hold a MemProf section

_HEADER_FIELDS = (  # and the outer version that brought each
    ("Unused", 1),
    ("HashType", 1),
    ("HashOffset", 1),  # the index of the table of PGO counters
    ("MemProfOffset", 8),
    ("BinaryIdOffset", 9),
    ("TemporalProfTracesOffset", 10),
    ("VTableNamesOffset", 12),
)
SIZED_SECTIONS = ("BinaryIdOffset", "VTableNamesOffset")  # a byte size, then that many bytes
TRAILING_SECTIONS = (*SIZED_SECTIONS, "TemporalProfTracesOffset")


def header(outer_version: int) -> Struct:
    """The header that follows the preamble, in this outer version."""
    return Struct(*(name / Int64ul for name, since in _HEADER_FIELDS if since <= outer_version))


COUNTER_SUMMARY = Struct(
    "NumSummaryFields" / Const(6, Int64ul),
    "NumCutoffEntries" / Const(16, Int64ul),
    "Fields" / Int64ul[6],
    "Entries" / Struct("Cutoff" / Int64ul, "MinBlockCount" / Int64ul, "NumBlocks" / Int64ul)[16],
)
CUTOFFS = (10000, *range(100000, 1000000, 100000), 950000, 990000, 999000, 999900, 999990, 999999)

# A chained hash table: buckets of items, padding, then the index and each bucket's offset.

TABLE_INDEX = Struct("NumBuckets" / Int64ul, "NumEntries" / Int64ul)
BUCKET = Struct("Count" / Int16ul)
ITEM = Struct("Hash" / Int64ul, "KeyLength" / Int64ul, "DataLength" / Int64ul, "Key" / Int64ul)
STACK_ITEM = Struct("Hash" / Int64ul, "DataLength" / Int64ul, "Key" / Int64ul)

# The MemProf section: its head, its schema, its frames and stacks, then a record for each function.

SCHEMA = PrefixedArray(Int64ul, Int64ul)  # the tags of the MIB fields that are stored
FRAME = Struct(
    "Function" / Int64ul, "LineOffset" / Int32ul, "Column" / Int32ul, "IsInlineFrame" / Int8ul
)
RADIX_WORD = Struct("Value" / Int32sl)  # a stack's length, a frame's number, or minus a jump
RADIX_POSITION = Struct("Value" / Int32ul)
SUMMARY_FIGURES = 6


class SectionFormat(NamedTuple):
    """The layout of one version of the MemProf section."""

    head: Struct
    # How a site names its stack: by listing frame ids, by a key of the stack table, or by a
    # position in the radix array.
    stacks: Literal["listed", "table", "radix"]
    has_callees: bool = False  # and a summary, and room for a profile of static data


def _head(version: int, offsets: tuple[str, ...], *rest: Construct) -> Struct:
    first = [Const(version, Int64ul)] if version else []
    return Struct(*first, *(f"{name}Offset" / Int64ul for name in offsets), *rest)


_TABLES = ("RecordTable", "FramePayload", "FrameTable")
_ARRAYS = ("CallStackPayload", "RecordPayload", "RecordTable")
SECTION_FORMATS = {
    0: SectionFormat(_head(0, _TABLES), "listed"),
    1: SectionFormat(_head(1, _TABLES), "listed"),
    2: SectionFormat(_head(2, (*_TABLES, "CallStackPayload", "CallStackTable")), "table"),
    3: SectionFormat(_head(3, _ARRAYS), "radix"),
    4: SectionFormat(
        _head(4, (*_ARRAYS, "DataAccess"), "Summary" / PrefixedArray(Int32ul, Int64ul)),
        "radix",
        has_callees=True,
    ),
}

# V4's profile of static data. Its strings are followed by padding, then by DATA_ACCESS_RECORDS.
DATA_ACCESS_STRINGS = Struct(
    "NumSampled" / Int64ul,
    "NumKnownCold" / Int64ul,
    "Blob" / Prefixed(Int64ul, GreedyBytes),
)
STRING_BLOB = Struct("PlainSize" / VarInt, "PackedSize" / VarInt, "Data" / GreedyBytes)
STRING_SEPARATOR = b"\x01"
DATA_ACCESS_RECORDS = Struct(
    "KnownColdHashes" / PrefixedArray(Int64ul, Int64ul),
    "Records"
    / PrefixedArray(
        Int64ul,
        Struct(
            "SymbolID" / Int64ul,
            "IsStringLiteral" / Flag,
            "AccessCount" / Int64ul,
            "Locations" / PrefixedArray(Int64ul, Struct("FileName" / Int64ul, "Line" / Int32ul)),
        ),
    ),
)

# Releases.

HINT_FIELDS = tuple(
    FIELD_BY_COLUMN[column]
    for column in ("alloc_count", "total_size", "total_lifetime", "total_lifetime_access_density")
)


class IndexFormat(NamedTuple):
    """The two version numbers of an index, and the MIB fields that it stores."""

    outer: int
    version: int
    fields: tuple[MibField, ...]


class IndexReader(NamedTuple):
    """The index formats that one release of clang can read."""

    newest_outer: int
    versions: tuple[int, ...]
    written: IndexFormat  # what memprof writes for it
    any_schema: bool = True  # otherwise, any fields but those of `written` are misread


_OLD = IndexFormat(10, 0, MEASURED_FIELDS)
PORTABLE = IndexFormat(12, 3, HINT_FIELDS)
WRITTEN = {  # by version, in the outer version that the most releases read
    0: _OLD,
    1: IndexFormat(12, 1, MEASURED_FIELDS),
    2: IndexFormat(12, 2, HINT_FIELDS),
    3: PORTABLE,
    4: IndexFormat(12, 4, HINT_FIELDS),
}

INDEX_READERS = {
    17: IndexReader(10, (0,), _OLD, any_schema=False),
    18: IndexReader(11, (0,), _OLD, any_schema=False),
    19: IndexReader(12, (0, 1, 2, 3), PORTABLE),
    20: IndexReader(12, (2, 3), PORTABLE),
    21: IndexReader(12, (2, 3, 4), PORTABLE),
    22: IndexReader(13, (2, 3, 4), PORTABLE),
    23: IndexReader(14, (2, 3, 4), PORTABLE),
}
FIRST_TO_SHOW = 20  # the first llvm-profdata that prints an index
FIRST_WITH_CALLEES = 21  # from here, a call site is printed as a map
FIRST_TO_OMIT_EMPTY = 22  # from here, an empty list is not printed
