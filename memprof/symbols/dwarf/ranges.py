"""The addresses that an entry covers."""

import struct

from memprof.base.arrays.records import DamageError
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.encoding import ADDRESS_SIZE, read_uleb, unpack_u64
from memprof.symbols.dwarf.forms import CONSTANTS
from memprof.symbols.dwarf.units import Entry, Unit

Range = tuple[int, int]  # the end is exclusive

_LAST_ADDRESS = 2**64 - 1  # also what linkers write for the address of discarded code
_PAIR = struct.Struct("<QQ")


def ranges_of(entry: Entry) -> list[Range]:
    """Returns an entry's address ranges, except those that are empty or that the linker
    discarded."""
    slots, unit = entry.slots, entry.unit
    if dw.AT_high_pc in slots and (low := entry.address(dw.AT_low_pc)) is not None:
        index, form = slots[dw.AT_high_pc]
        value = entry.values[index]
        high = low + value if form in CONSTANTS else unit.address(form, value)
        return [(low, high)] if low < high <= _LAST_ADDRESS else []
    offset = entry.number(dw.AT_ranges)
    if offset is None or offset < 0:
        return []
    if unit.extent.version < 5:
        ranges = _read_pairs(unit, offset)
    else:
        if slots[dw.AT_ranges][1] == dw.FORM_rnglistx:
            offset = unit.range_list_base + unit.offset_at("rnglists", unit.range_list_base, offset)
        ranges = _read_range_list(unit, offset)
    return [(low, high) for low, high in ranges if low < high <= _LAST_ADDRESS]


def _read_pairs(unit: Unit, at: int) -> list[Range]:
    """A list of .debug_ranges, before version 5."""
    if unit.linked is not unit and dw.AT_GNU_ranges_base in unit.linked.root.slots:
        at += unit.linked.base(dw.AT_GNU_ranges_base)
    data, base, ranges = unit.linked.sections["ranges"], unit.base_address, []
    while (pair := _PAIR.unpack_from(data, at)) != (0, 0):
        at += _PAIR.size
        if pair[0] == _LAST_ADDRESS:
            base = pair[1]
        else:
            ranges.append((base + pair[0], base + pair[1]))
    return ranges


def _read_range_list(unit: Unit, at: int) -> list[Range]:
    """A list of .debug_rnglists."""
    data, base, ranges = unit.sections["rnglists"], unit.base_address, []
    while (kind := data[at]) != dw.RLE_end_of_list:
        if kind == dw.RLE_offset_pair:
            low, at = read_uleb(data, at + 1)
            high, at = read_uleb(data, at)
            ranges.append((base + low, base + high))
            continue
        if kind > dw.RLE_start_length:
            raise DamageError(f"range list entry {kind:#x} at offset {at:#x} is unknown")
        low, at = _read_address(unit, kind, at + 1)
        if kind in (dw.RLE_base_addressx, dw.RLE_base_address):
            base = low
        elif kind in (dw.RLE_startx_endx, dw.RLE_start_end):
            high, at = _read_address(unit, kind, at)
            ranges.append((low, high))
        else:
            length, at = read_uleb(data, at)
            ranges.append((low, low + length))
    return ranges


def _read_address(unit: Unit, kind: int, at: int) -> tuple[int, int]:
    data = unit.sections["rnglists"]
    if kind > dw.RLE_offset_pair:
        return unpack_u64(data, at)[0], at + ADDRESS_SIZE
    index, at = read_uleb(data, at)
    return unit.address_table[index], at
