"""Abbreviations: the shapes that a unit's debugging entries (DIEs) refer to by number."""

import re
from functools import lru_cache

from memprof.base.arrays.records import DamageError, Data
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.encoding import read_sleb, read_uleb
from memprof.symbols.dwarf.forms import Encoding, EntryLayout, Spec

MAX_ATTRIBUTES = 256

# A code, then a tag, a children flag and (attribute, form) pairs that end in two zeros. Form 0x21,
# implicit_const, is followed by its value.
_DECLARATION = re.compile(
    rb"(?!\0)LEB(LEB[\0\1](?:(?!\0)LEB(?:\x21LEB|(?!\x21)LEB)){0,%d})\0\0".replace(
        b"LEB", rb"[\x80-\xff]{0,9}[\0-\x7f]"
    )
    % MAX_ATTRIBUTES
)


class Abbreviation:
    __slots__ = ("has_children", "has_code", "is_scope", "is_subprogram", "layout", "specs")

    def __init__(self, declaration: bytes, encoding: Encoding) -> None:
        tag, at = read_uleb(declaration, 0)
        self.has_children = bool(declaration[at])
        self.specs = _read_specs(declaration, at + 1)
        self.is_subprogram = tag == dw.TAG_subprogram
        self.is_scope = self.is_subprogram or tag == dw.TAG_inlined_subroutine
        self.has_code = self.is_scope and any(
            spec.attribute in (dw.AT_low_pc, dw.AT_ranges) for spec in self.specs
        )
        # None if each entry has a layout of its own.
        indirect = any(spec.form == dw.FORM_indirect for spec in self.specs)
        self.layout = None if indirect else EntryLayout(self.specs, encoding)


_shared_abbreviation = lru_cache(maxsize=8192)(Abbreviation)  # units repeat each other's


def _read_specs(declaration: bytes, at: int) -> list[Spec]:
    specs = []
    while at < len(declaration):
        attribute, at = read_uleb(declaration, at)
        form, at = read_uleb(declaration, at)
        constant = 1
        if form == dw.FORM_implicit_const:
            constant, at = read_sleb(declaration, at)
        specs.append(Spec(attribute, form, constant))
    return specs


class AbbreviationTable(dict[int, Abbreviation]):
    """Abbreviations by code. The table is read only as far as the codes that are asked for."""

    def __init__(self, section: Data, offset: int, encoding: Encoding) -> None:
        self._section, self._start, self._next = section, offset, offset
        self._encoding = encoding
        self._declarations: dict[int, bytes] = {}

    def __missing__(self, code: int) -> Abbreviation:
        while code not in self._declarations:
            match = _DECLARATION.match(self._section, self._next)
            if match is None:
                raise DamageError(
                    f"the table at offset {self._start:#x} of .debug_abbrev has no sound "
                    f"abbreviation {code} of at most {MAX_ATTRIBUTES} attributes"
                )
            self._declarations.setdefault(read_uleb(self._section, self._next)[0], match[1])
            self._next = match.end()
        self[code] = _shared_abbreviation(self._declarations[code], self._encoding)
        return self[code]
