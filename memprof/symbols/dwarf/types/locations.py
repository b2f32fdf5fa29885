"""Where a variable is while its function runs: the simple cases, which is nearly all pointers."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

from memprof.base.arrays.records import DamageError, Data, size_of
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.encoding import read_sleb, read_uleb, unpack_u32, unpack_u64
from memprof.symbols.dwarf.ranges import ranges_of
from memprof.symbols.dwarf.types.tree import Node
from memprof.symbols.dwarf.units import Unit

Slot = tuple[str, int]  # memory at a register plus an offset
Storage = str | Slot  # a register's name, or a slot

_LAST_ADDRESS = 2**64 - 1
_unpack_u16 = struct.Struct("<H").unpack_from
_Entry = tuple[int, int, bytes]


class Location(NamedTuple):
    """From `start` up to `end`, the variable is what `storage` holds plus `addend`."""

    start: int
    end: int
    storage: Storage
    addend: int = 0


def frame_base(function: Node) -> Slot | None:
    expression = function.block(dt.AT_frame_base) or b""
    if expression == bytes([dt.OP_call_frame_cfa]):
        return "rbp", 16  # with a frame pointer, which the profile's stacks need too
    found = _evaluated(expression, None)
    return (found[0], 0) if found and isinstance(found[0], str) else None


def locations_of(variable: Node, base: Slot | None) -> list[Location]:
    """Returns where a variable is kept at which addresses. `base` is the frame base."""
    if dt.AT_location not in variable.slots:
        return []
    if (expression := variable.block(dt.AT_location)) is None:
        entries = list(_listed(variable))
    else:
        scope = next(variable.ancestors(), variable)
        entries = [(start, end, expression) for start, end in ranges_of(scope)]
    found = ((start, end, _evaluated(each, base)) for start, end, each in entries)
    return [Location(start, end, *place) for start, end, place in found if place]


def _evaluated(expression: bytes, base: Slot | None) -> tuple[Storage, int] | None:
    if not expression:
        return None
    operation, registers = expression[0], dt.REGISTERS
    if 0 <= operation - dt.OP_reg0 < len(registers):
        return (registers[operation - dt.OP_reg0], 0) if len(expression) == 1 else None
    if 0 <= operation - dt.OP_breg0 < len(registers):
        base = registers[operation - dt.OP_breg0], 0
    elif operation != dt.OP_fbreg or base is None:
        return None
    offset, at = read_sleb(expression, 1)
    if expression[at:] == bytes([dt.OP_stack_value]):
        return base[0], base[1] + offset
    return ((base[0], base[1] + offset), 0) if at == len(expression) else None


def _listed(variable: Node) -> Iterator[_Entry]:
    unit, at = variable.unit, variable.number(dt.AT_location) or 0
    is_split = unit.linked is not unit
    if unit.extent.version < 5:
        return _gnu_split_list(unit, at) if is_split else _old_list(unit, at)
    if variable.slots[dt.AT_location][1] == dw.FORM_loclistx:
        header = size_of(dw.table_start(unit.extent.offset_size)) + size_of(dw.RNGLISTS_HEADER)
        base = header if is_split else unit.base(dt.AT_loclists_base)
        at = base + unit.offset_at("loclists", base, at)
    return _list(unit, at)


def _list(unit: Unit, at: int) -> Iterator[_Entry]:
    data, base = unit.sections["loclists"], unit.base_address
    while (kind := data[at]) != dt.LLE_end_of_list:
        if kind > dt.LLE_start_length:
            raise DamageError(f"location list entry {kind:#x} at offset {at:#x} is unknown")
        start, end, at = 0, 0, at + 1
        if kind != dt.LLE_default_location:
            start, at = _operand(unit, data, kind, at)
        if kind in (dt.LLE_base_addressx, dt.LLE_base_address):
            base = start
            continue
        if kind in (dt.LLE_startx_length, dt.LLE_start_length):
            length, at = read_uleb(data, at)
            end = start + length
        elif kind != dt.LLE_default_location:
            end, at = _operand(unit, data, kind, at)
        shift = base if kind == dt.LLE_offset_pair else 0
        length, at = read_uleb(data, at)
        yield start + shift, end + shift, bytes(data[at : at + length])
        at += length


def _operand(unit: Unit, data: Data, kind: int, at: int) -> tuple[int, int]:
    if kind >= dt.LLE_base_address:
        return unpack_u64(data, at)[0], at + 8
    value, at = read_uleb(data, at)
    return (value if kind == dt.LLE_offset_pair else unit.address_table[value]), at


def _old_list(unit: Unit, at: int) -> Iterator[_Entry]:
    data, base = unit.sections["loc"], unit.base_address
    while True:
        start, end, at = unpack_u64(data, at)[0], unpack_u64(data, at + 8)[0], at + 16
        if not start and not end:
            return
        if start == _LAST_ADDRESS:
            base = end
            continue
        expression, at = _short_block(data, at)
        yield base + start, base + end, expression


def _gnu_split_list(unit: Unit, at: int) -> Iterator[_Entry]:
    """Split DWARF 4, of which compilers write only one kind of entry."""
    data = unit.sections["loc"]
    while data[at] == dt.LLE_startx_length:
        index, at = read_uleb(data, at + 1)
        start, length = unit.address_table[index], unpack_u32(data, at)[0]
        expression, at = _short_block(data, at + 4)
        yield start, start + length, expression


def _short_block(data: Data, at: int) -> tuple[bytes, int]:
    end = at + 2 + _unpack_u16(data, at)[0]
    return bytes(data[at + 2 : end]), end
