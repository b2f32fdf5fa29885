"""How attribute values are stored, and how to read or skip a whole list of them."""

import struct
from collections.abc import Callable, Sequence
from enum import IntEnum
from functools import cache
from typing import Any, NamedTuple

from memprof.base.arrays.records import DamageError, Data, read_c_string
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.encoding import read_sleb, read_uleb, unpack_u32

Reader = Callable[[Data, int], tuple[Any, int]]

UNSIGNED_LEB = -1
CONSTANTS = frozenset(
    {dw.FORM_data1, dw.FORM_data2, dw.FORM_data4, dw.FORM_data8}
    | {dw.FORM_udata, dw.FORM_sdata, dw.FORM_implicit_const}
)
ADDRESS_INDEXES = frozenset(
    {dw.FORM_addrx, dw.FORM_GNU_addr_index, *range(dw.FORM_addrx1, dw.FORM_addrx4 + 1)}
)
STRING_INDEXES = frozenset(
    {dw.FORM_strx, dw.FORM_GNU_str_index, *range(dw.FORM_strx1, dw.FORM_strx4 + 1)}
)
UNIT_REFERENCES = frozenset(range(dw.FORM_ref1, dw.FORM_ref_udata + 1))
SUPPLEMENT_REFERENCES = frozenset({dw.FORM_GNU_ref_alt, dw.FORM_ref_sup4, dw.FORM_ref_sup8})
SUPPLEMENT_STRINGS = frozenset({dw.FORM_GNU_strp_alt, dw.FORM_strp_sup})


class Spec(NamedTuple):
    attribute: int
    form: int
    constant: int = 1  # the value of a form that takes no bytes


class Encoding(NamedTuple):
    version: int
    offset_size: int


class Varying(IntEnum):
    """How to find the end of a value whose size varies."""

    NUMBER = 0
    STRING = 1
    BLOCK = 2
    OTHER = 3


Stride = tuple[Varying, int]  # a value whose size varies, and the bytes of fixed size after it
Route = tuple[int, tuple[Stride, ...]]  # so many bytes, and then the strides


def _read_u24(data: Data, at: int) -> tuple[int, int]:
    return data[at] | data[at + 1] << 8 | data[at + 2] << 16, at + 3


def _read_index_and_offset(data: Data, at: int) -> tuple[tuple[int, int], int]:
    index, at = read_uleb(data, at)
    return (index, unpack_u32(data, at)[0]), at + 4


def _pass_block(data: Data, at: int) -> tuple[None, int]:
    size = data[at]
    if size < 0x80:
        return None, at + 1 + size
    size, at = read_uleb(data, at)
    return None, at + size


def _block_passer(width: int) -> Reader:
    return lambda data, at: (None, at + width + int.from_bytes(data[at : at + width], "little"))


_STRUCT_CODES = {
    form: code
    for code, forms in {
        "B": (dw.FORM_data1, dw.FORM_flag, dw.FORM_ref1, dw.FORM_strx1, dw.FORM_addrx1),
        "H": (dw.FORM_data2, dw.FORM_ref2, dw.FORM_strx2, dw.FORM_addrx2),
        "I": (dw.FORM_data4, dw.FORM_ref4, dw.FORM_ref_sup4, dw.FORM_strx4, dw.FORM_addrx4),
        "Q": (dw.FORM_addr, dw.FORM_data8, dw.FORM_ref8, dw.FORM_ref_sig8, dw.FORM_ref_sup8),
        "16s": (dw.FORM_data16,),
    }.items()
    for form in forms
}
_OFFSETS = SUPPLEMENT_STRINGS | {
    dw.FORM_strp,
    dw.FORM_line_strp,
    dw.FORM_sec_offset,
    dw.FORM_ref_addr,
    dw.FORM_GNU_ref_alt,
}
_READERS: dict[int, Reader] = {
    **dict.fromkeys((dw.FORM_udata, dw.FORM_ref_udata, dw.FORM_strx, dw.FORM_addrx), read_uleb),
    **dict.fromkeys((dw.FORM_loclistx, dw.FORM_rnglistx), read_uleb),
    **dict.fromkeys((dw.FORM_GNU_addr_index, dw.FORM_GNU_str_index), read_uleb),
    **dict.fromkeys((dw.FORM_strx3, dw.FORM_addrx3), _read_u24),
    **dict.fromkeys((dw.FORM_block, dw.FORM_exprloc), _pass_block),
    dw.FORM_block1: _block_passer(1),
    dw.FORM_block2: _block_passer(2),
    dw.FORM_block4: _block_passer(4),
    dw.FORM_sdata: read_sleb,
    dw.FORM_string: read_c_string,
    dw.FORM_LLVM_addrx_offset: _read_index_and_offset,
}
_IMPLIED = (dw.FORM_flag_present, dw.FORM_implicit_const)
_VARYING = {
    **{form: Varying.NUMBER for form in _READERS if _READERS[form] in (read_uleb, read_sleb)},
    **dict.fromkeys((dw.FORM_block, dw.FORM_block1, dw.FORM_exprloc), Varying.BLOCK),
    dw.FORM_string: Varying.STRING,
}


def _struct_code(form: int, encoding: Encoding) -> str | None:
    if form == dw.FORM_ref_addr and encoding.version == 2:
        return "Q"
    if form in _OFFSETS:
        return "I" if encoding.offset_size == 4 else "Q"
    return _STRUCT_CODES.get(form)


def _size_of(form: int, encoding: Encoding) -> int | Varying:
    if code := _struct_code(form, encoding):
        return struct.calcsize(f"<{code}")
    if form in _IMPLIED:
        return 0
    if _READERS.get(form) is _read_u24:
        return 3
    return _VARYING.get(form, Varying.OTHER)


@cache
def _sizes(encoding: Encoding) -> dict[int, int | Varying]:
    forms = (*_STRUCT_CODES, *_OFFSETS, *_READERS, *_IMPLIED)
    return {form: _size_of(form, encoding) for form in forms}


def route_over(specs: Sequence[Spec], encoding: Encoding) -> Route:
    """Returns the steps that skip these values without reading them."""
    known, kinds, sizes = _sizes(encoding), [], [0]
    for spec in specs:
        size = known.get(spec.form, Varying.OTHER)
        if isinstance(size, Varying):
            kinds.append(size)
            sizes.append(0)
        else:
            sizes[-1] += size
    return sizes[0], tuple(zip(kinds, sizes[1:], strict=True))


def number_width(form: int, encoding: Encoding) -> int | None:
    """The bytes of an unsigned number in this form, or UNSIGNED_LEB. None for any other value."""
    if _READERS.get(form) is read_uleb:
        return UNSIGNED_LEB
    code = _struct_code(form, encoding)
    return struct.calcsize(f"<{code}") if code in ("B", "H", "I", "Q") else None


class EntryLayout:
    """A list of attributes, as runs of fixed-size values that each end in one of varying size."""

    __slots__ = ("_constants", "_runs", "_tail", "slots", "strides", "tail_size")

    def __init__(self, specs: Sequence[Spec], encoding: Encoding) -> None:
        stored = [spec for spec in specs if spec.form not in _IMPLIED]
        constants = [spec for spec in specs if spec.form in _IMPLIED]
        self._constants = tuple(spec.constant for spec in constants)
        # By attribute: its place among the values that `read` returns, and its form.
        self.slots = {s.attribute: (i, s.form) for i, s in enumerate(stored + constants)}
        self._runs: list[tuple[Callable[[Data, int], tuple[Any, ...]], int, Reader]] = []
        codes = "<"
        for spec in stored:
            if code := _struct_code(spec.form, encoding):
                codes += code
            elif spec.form in _READERS:
                run = struct.Struct(codes)
                self._runs.append((run.unpack_from, run.size, _READERS[spec.form]))
                codes = "<"
            else:
                raise DamageError(f"form {spec.form:#x} is unknown")
        tail = struct.Struct(codes)
        self._tail, self.tail_size = tail.unpack_from, tail.size
        self.strides = tuple((size, reader) for _, size, reader in self._runs)

    def read(self, data: Data, at: int) -> tuple[tuple[Any, ...], int]:
        values: tuple[Any, ...] = ()
        for unpack, size, reader in self._runs:
            value, end = reader(data, at + size)
            values += (*unpack(data, at), value) if size else (value,)
            at = end
        return values + self._tail(data, at) + self._constants, at + self.tail_size


def resolve_indirect(specs: Sequence[Spec], encoding: Encoding, data: Data, at: int) -> EntryLayout:
    """The layout of the one entry at `at`, whose data says which forms it uses."""
    resolved = []
    for spec in specs:
        if spec.form == dw.FORM_indirect:
            form, at = read_uleb(data, at)
            resolved.append(Spec(0, dw.FORM_udata))
            spec = Spec(spec.attribute, form)
        resolved.append(spec)
        at = EntryLayout([spec], encoding).read(data, at)[1]
    return EntryLayout(resolved, encoding)
