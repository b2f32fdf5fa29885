"""Units, their debugging entries (DIEs), and what the entries' attribute values mean."""

from bisect import bisect_right
from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cached_property, lru_cache
from typing import Any

from memprof.base.arrays.records import DamageError, decode, read_record, size_of, text_at
from memprof.base.units import printable
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf import forms
from memprof.symbols.dwarf.abbreviations import AbbreviationTable
from memprof.symbols.dwarf.encoding import (
    ADDRESS_SIZE,
    Extent,
    read_extents,
    read_uleb,
    unpack_u32,
    unpack_u64,
)
from memprof.symbols.dwarf.forms import Encoding, EntryLayout, resolve_indirect
from memprof.symbols.dwarf.line_header import LineHeader
from memprof.symbols.dwarf.sections import Sections, reading_dwarf

_CACHED_UNITS = 512


class MissingSupplementError(Exception):
    """A value is kept in a supplementary (dwz) file that was not found."""


def _no_supplement() -> "DebugInfo":
    raise DamageError("it refers to a supplementary file, but names none")


class DebugInfo:
    """The units of a binary, a supplementary file, or the split half of one `skeleton` unit."""

    def __init__(
        self,
        sections: Sections,
        supplement: Callable[[], "DebugInfo"] = _no_supplement,
        skeleton: "Unit | None" = None,
    ) -> None:
        self.sections, self.supplement, self.skeleton = sections, supplement, skeleton
        self.extents = read_extents(sections["info"])
        self.starts = [extent.start for extent in self.extents]
        self.unit = lru_cache(_CACHED_UNITS)(lambda index: Unit(self, self.extents[index]))
        self.abbreviations = lru_cache(_CACHED_UNITS)(
            lambda offset, encoding: AbbreviationTable(sections["abbrev"], offset, encoding)
        )

    def locate(self, offset: int) -> tuple["Unit", int]:
        """The unit that holds an offset of .debug_info, and the offset within it."""
        unit = self.unit(bisect_right(self.starts, offset) - 1)
        return unit, offset - unit.extent.start


class Entry:
    """A debugging entry. Its accessors take attributes, and return None for an absent one."""

    __slots__ = ("slots", "unit", "values")

    def __init__(self, unit: "Unit", layout: EntryLayout, values: tuple[Any, ...]) -> None:
        self.unit, self.slots, self.values = unit, layout.slots, values

    def number(self, attribute: int) -> int | None:
        if (slot := self.slots.get(attribute)) is None:
            return None
        value = self.values[slot[0]]
        if not isinstance(value, int):
            raise _wrong_form(slot[1], "a number")
        return value

    def string(self, attribute: int) -> str | None:
        slot = self.slots.get(attribute)
        return slot and self.unit.string(slot[1], self.values[slot[0]])

    def address(self, attribute: int) -> int | None:
        slot = self.slots.get(attribute)
        return slot and self.unit.address(slot[1], self.values[slot[0]])

    def reference(self, attribute: int) -> tuple["Unit", int] | None:
        """The unit of the entry that is referred to, and its offset in that unit."""
        if (slot := self.slots.get(attribute)) is None:
            return None
        value, form = self.values[slot[0]], slot[1]
        if form in forms.UNIT_REFERENCES:
            return self.unit, value
        if form == dw.FORM_ref_addr:
            return self.unit.info.locate(value)
        if form in forms.SUPPLEMENT_REFERENCES:
            return self.unit.info.supplement().locate(value)
        raise _wrong_form(form, "a reference to a function")


class Unit:
    """One unit. Opening it reads its header and its root entry. Offsets count from its start."""

    def __init__(self, info: DebugInfo, extent: Extent) -> None:
        self.info, self.extent, self.sections = info, extent, info.sections
        self.data = memoryview(info.sections["info"])[extent.start : extent.end]
        self.encoding = Encoding(extent.version, extent.offset_size)
        self._unpack_offset = unpack_u32 if extent.offset_size == 4 else unpack_u64
        # Addresses and lines stay in the binary when the rest of a unit is split off.
        self.linked: Unit = info.skeleton or self
        self._read_header()
        self.root = self.entry_at(self.root_offset)
        self.dwo_id: int | None = self._header_id or self.root.number(dw.AT_GNU_dwo_id)

    def _read_header(self) -> None:
        layout = dw.unit_header(*self.encoding)
        at = self.extent.body - self.extent.start
        header = read_record(layout, self.data, at)
        at += size_of(layout)
        if header["address_size"] != ADDRESS_SIZE:
            raise DamageError(f"its addresses have {header['address_size']} bytes")
        kind = header.get("unit_type", dw.UT_compile)
        self.holds_types = kind in (dw.UT_type, dw.UT_split_type)
        self._header_id = None
        if kind in (dw.UT_skeleton, dw.UT_split_compile):
            self._header_id = read_record(dw.SPLIT_UNIT_ID, self.data, at)["dwo_id"]
            at += size_of(dw.SPLIT_UNIT_ID)
        elif self.holds_types:
            at += 8 + self.extent.offset_size  # the type's signature and offset
        self.root_offset = at
        self.abbreviations = self.info.abbreviations(header["debug_abbrev_offset"], self.encoding)

    def reading(self) -> AbstractContextManager[None]:
        """Reports any damage that is found as damage to this unit."""
        if self.linked is self:
            return reading_dwarf(self.sections.elf.path, self.extent.start)
        split = printable(self.sections.elf.path)
        return reading_dwarf(f"{self.linked.sections.elf.path} with {split}")

    def entry_at(self, offset: int) -> Entry:
        if offset < self.root_offset:
            raise DamageError("a reference points into a unit's header")
        code, at = read_uleb(self.data, offset)
        if not code:
            return Entry(self, EntryLayout((), self.encoding), ())
        abbreviation = self.abbreviations[code]
        layout = abbreviation.layout or resolve_indirect(
            abbreviation.specs, self.encoding, self.data, at
        )
        return Entry(self, layout, layout.read(self.data, at)[0])

    def string(self, form: int, value: Any) -> str:
        if form in forms.STRING_INDEXES:
            offset = self.offset_at("str_offsets", self.string_base, value)
            return text_at(self.sections["str"], offset)
        if form == dw.FORM_strp:
            return text_at(self.sections["str"], value)
        if form == dw.FORM_line_strp:
            return text_at(self.sections["line_str"], value)
        if form == dw.FORM_string:
            return decode(value)
        if form in forms.SUPPLEMENT_STRINGS:
            return text_at(self.info.supplement().sections["str"], value)
        raise _wrong_form(form, "a string")

    def address(self, form: int, value: Any) -> int:
        if form in forms.ADDRESS_INDEXES:
            return int(self.address_table[value])
        if form == dw.FORM_addr:
            return int(value)
        if form == dw.FORM_LLVM_addrx_offset:
            return int(self.address_table[value[0]] + value[1])
        raise _wrong_form(form, "an address")

    def offset_at(self, section: str, base: int, index: int) -> int:
        """An element of the table of offsets that starts at `base`."""
        at = base + index * self.extent.offset_size
        offset: int = self._unpack_offset(self.sections[section], at)[0]
        return offset

    def base(self, *attributes: int) -> int:
        """The offset of this unit's part of a section, from the first attribute that it has."""
        for attribute in attributes:
            if (offset := self.root.number(attribute)) is not None and offset >= 0:
                return offset
        raise DamageError(f"it uses a table whose base, attribute {attributes[0]:#x}, it lacks")

    @cached_property
    def base_address(self) -> int:
        return self.linked.root.address(dw.AT_low_pc) or 0

    @cached_property
    def range_list_base(self) -> int:
        if self.linked is self:
            return self.base(dw.AT_rnglists_base)
        return size_of(dw.table_start(self.extent.offset_size)) + size_of(dw.RNGLISTS_HEADER)

    @cached_property
    def line_header(self) -> LineHeader | None:
        if self.linked is not self:
            return self.linked.line_header
        if dw.AT_stmt_list not in self.root.slots:
            return None
        folder = self.root.string(dw.AT_comp_dir) or ""
        return LineHeader(self.sections["line"], self.base(dw.AT_stmt_list), folder, self.string)

    def file_path(self, index: int | None) -> str:
        header = self.line_header
        return (header.path(index) or "") if header and index is not None else ""

    @cached_property
    def address_table(self) -> memoryview:
        base = self.linked.base(dw.AT_addr_base, dw.AT_GNU_addr_base)
        table = memoryview(self.linked.sections["addr"])[base:]
        return table[: len(table) - len(table) % ADDRESS_SIZE].cast("Q")

    @cached_property
    def string_base(self) -> int:
        if self.linked is self:
            return self.base(dw.AT_str_offsets_base)
        if self.extent.version < 5:
            return 0
        return size_of(dw.table_start(self.extent.offset_size)) + size_of(dw.STR_OFFSETS_HEADER)


def _wrong_form(form: int, expected: str) -> DamageError:
    return DamageError(f"form {form:#x} stands where {expected} belongs")
