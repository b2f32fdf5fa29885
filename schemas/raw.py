"""The raw profile that the MemProf runtime writes, versions 1 to 5.

A file is one or more dumps. All is little-endian and packed, and a section's offset counts from
the start of its dump.
"""

from functools import cache
from typing import NamedTuple

from construct import (
    Aligned,
    Array,
    Bytes,
    Const,
    Default,
    FormatField,
    GreedyBytes,
    If,
    Int8ul,
    Int16ul,
    Int64ul,
    Pointer,
    Prefixed,
    PrefixedArray,
    Rebuild,
    Seek,
    Struct,
    Tell,
    len_,
    this,
)

from memprof.schemas.mib import MIB_FIELDS, MibField, mib_schema

MAGIC = 0xFF6D70726F667281
MAGIC_BYTES = Int64ul.build(MAGIC)
COUNT = Int64ul
SECTION_ALIGNMENT = 8
BUILD_ID_BYTES = 32

HEADER = Struct(
    "Magic" / Const(MAGIC, Int64ul),
    "Version" / Int64ul,
    "TotalSize" / Int64ul,
    "SegmentOffset" / Int64ul,
    "MIBOffset" / Int64ul,
    "StackOffset" / Int64ul,
)

# A line of /proc/self/maps. Offset is the file offset, and BuildId is always zero.
MAPPED_SEGMENT = Struct(
    "Start" / Int64ul,
    "End" / Int64ul,
    "Offset" / Int64ul,
    "BuildId" / Bytes(BUILD_ID_BYTES),
)
# An executable program header of a loaded module. Offset is the load bias.
MODULE_SEGMENT = Struct(
    "Start" / Int64ul,
    "End" / Int64ul,
    "Offset" / Int64ul,
    "BuildIdSize" / Int64ul,
    "BuildId" / Bytes(BUILD_ID_BYTES),
)

# PCs are leaf first, and each is a return address minus one.
STACK_ENTRY = Struct(
    "StackId" / Int64ul,
    "NumPCs" / Rebuild(COUNT, len_(this.PCs)),
    "PCs" / Array(this.NumPCs, Int64ul),
)

# memprof's own note at the end of a merged dump. LLVM follows the offsets and never reads it.
MERGE_NOTE_MAGIC = b"\x81mpmerge"
MERGE_NOTE_VERSIONS = (1, 2, 3)
MERGE_NOTE_HEAD = Struct("Magic" / Const(MERGE_NOTE_MAGIC), "Version" / Int64ul, "Runs" / Int64ul)
MERGE_NOTE = Aligned(
    SECTION_ALIGNMENT, Struct(*MERGE_NOTE_HEAD.subcons, "Flags" / PrefixedArray(COUNT, Int8ul))
)
# Versions 2 and 3 go on with this. 64-bit words follow: for each MIB, a value of each of the
# JSON's "measures", a mask of the "partly_known" ones that it lacks (if the JSON lists any), and
# its number of changes of live bytes; then all their samples, and sizes.
PROBE_NOTE = Aligned(SECTION_ALIGNMENT, Prefixed(COUNT, GreedyBytes))  # JSON
# Flags, one for each segment.
OF_PROGRAM = 1
AT_FIXED_ADDRESS = 2


class HistogramCell(NamedTuple):
    """A count is `(cell & mask) << (cell >> mantissa_bits)`, or the cell if that is None."""

    type: FormatField
    mantissa_bits: int | None = None


class RawFormat(NamedTuple):
    """What differs between the raw versions."""

    segment: Struct
    fields: tuple[MibField, ...]
    cell: HistogramCell | None = None
    wrong: tuple[str, ...] = ()  # fields that are stored, but do not hold what their name says

    @property
    def has_build_ids(self) -> bool:
        return self.segment is MODULE_SEGMENT


RAW_FORMATS = {
    1: RawFormat(
        MAPPED_SEGMENT, MIB_FIELDS[:19], wrong=("MaxAccessCount", "MaxSize", "DataTypeId")
    ),
    2: RawFormat(MAPPED_SEGMENT, MIB_FIELDS[:25]),
    3: RawFormat(MODULE_SEGMENT, MIB_FIELDS[:25]),
    4: RawFormat(MODULE_SEGMENT, MIB_FIELDS[:27], HistogramCell(Int64ul)),
    5: RawFormat(MODULE_SEGMENT, MIB_FIELDS[:27], HistogramCell(Int16ul, mantissa_bits=12)),
}


@cache
def mib_head(version: int) -> Struct:
    """The fixed-size part of a MIB entry."""
    return Struct("StackId" / Int64ul, *mib_schema(RAW_FORMATS[version].fields).subcons)


@cache
def mib_entry(version: int) -> Struct:
    cell = RAW_FORMATS[version].cell
    cells = ["AccessHistogramValues" / Array(this.AccessHistogramSize, cell.type)] if cell else []
    return Struct(*mib_head(version).subcons, *cells)


@cache
def dump_schema(version: int) -> Struct:
    """One whole dump. Building it needs only the three lists, and fills in the header."""

    def section(name: str, offset: str, entry: Struct) -> tuple[object, ...]:
        return (
            If(this._parsing, Seek(this._start + this.Header[offset])),
            f"_{offset}" / Tell,
            name / Aligned(SECTION_ALIGNMENT, PrefixedArray(COUNT, entry)),
        )

    def finished_header(context: dict[str, int]) -> dict[str, int]:
        offsets = ("TotalSize", "SegmentOffset", "MIBOffset", "StackOffset")
        return {"Version": version} | {
            name: context[f"_{name}"] - context["_start"] for name in offsets
        }

    blank_header = {member.name: 0 for member in HEADER.subcons[1:]}
    return Struct(
        "_start" / Tell,
        "Header" / Default(HEADER, blank_header),
        *section("Segments", "SegmentOffset", RAW_FORMATS[version].segment),
        *section("MIBs", "MIBOffset", mib_entry(version)),
        *section("Stacks", "StackOffset", STACK_ENTRY),
        "_TotalSize" / Tell,
        If(this._building, Pointer(this._start, Rebuild(HEADER, finished_header))),
        If(this._parsing, Seek(this._start + this.Header.TotalSize)),
    )
