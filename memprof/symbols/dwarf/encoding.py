"""DWARF's primitive encodings. A reader takes data and an offset, and returns the offset after."""

import struct
from typing import NamedTuple

from memprof.base.arrays.records import DamageError, Data, read_record, size_of
from memprof.schemas import dwarf as dw

ADDRESS_SIZE = 8
MAX_LEB_BYTES = 10  # enough for 64 bits

unpack_u32 = struct.Struct("<I").unpack_from
unpack_u64 = struct.Struct("<Q").unpack_from


class Extent(NamedTuple):
    """Where a unit or table lies in its section."""

    start: int
    body: int  # just after the version
    end: int
    version: int
    offset_size: int


def read_extent(data: Data, start: int) -> Extent:
    """Reads the length and version of the unit or table at `start`."""
    offset_size = 8 if unpack_u32(data, start)[0] == dw.DWARF64_ESCAPE else 4
    layout = dw.table_start(offset_size)
    header = read_record(layout, data, start)
    body = start + size_of(layout)
    end = body - 2 + header["unit_length"]
    if not body <= end <= len(data):
        raise DamageError(f"the table at offset {start:#x} does not fit its section")
    if header["version"] not in dw.VERSIONS:
        raise DamageError(
            f"the table at offset {start:#x} has version {header['version']}, "
            f"and memprof reads {dw.VERSIONS[0]} to {dw.VERSIONS[-1]}"
        )
    return Extent(start, body, end, header["version"], offset_size)


def read_extents(data: Data) -> list[Extent]:
    """All the tables of a section, which may end in padding."""
    extents, offset = [], 0
    while offset < len(data):
        if not any(data[offset : offset + 4]) and not bytes(data[offset:]).strip(b"\0"):
            break
        extents.append(read_extent(data, offset))
        offset = extents[-1].end
    return extents


def read_uleb(data: Data, at: int) -> tuple[int, int]:
    value = data[at]
    if value < 0x80:
        return value, at + 1
    byte = data[at + 1]
    value = value & 0x7F | (byte & 0x7F) << 7
    size = 2
    while byte >= 0x80:
        if size == MAX_LEB_BYTES:
            raise DamageError("a number has more than 64 bits")
        byte = data[at + size]
        value |= (byte & 0x7F) << 7 * size
        size += 1
    return value, at + size


def read_sleb(data: Data, at: int) -> tuple[int, int]:
    value, end = read_uleb(data, at)
    return value - (1 << 7 * (end - at) if data[end - 1] & 0x40 else 0), end
