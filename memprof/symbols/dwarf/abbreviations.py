"""Abbreviations: the shapes that a unit's debugging entries (DIEs) refer to by number."""

import re
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from memprof.base.arrays.records import DamageError, Data
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.encoding import read_sleb, read_uleb
from memprof.symbols.dwarf.forms import Encoding, EntryLayout, Route, Spec, number_width, route_over

MAX_ATTRIBUTES = 256
_SHARED_ABBREVIATIONS = 16384

# A code, then a tag, a children flag and (attribute, form) pairs that end in two zeros. Form 0x21,
# implicit_const, is followed by its value. The last alternative passes all that follows the table.
_DECLARATION = re.compile(
    rb"(?s)((?!\0)LEB)(LEB[\0\1](?:[\1-\x7f][\0-\x20\x22-\x7f]|(?!\0)LEB(?:\x21LEB|LEB)){0,%d}+)"
    rb"\0\0|.+".replace(b"LEB", rb"[\x80-\xff]{0,9}+[\0-\x7f]")
    % MAX_ATTRIBUTES
)


class AttributePlace(NamedTuple):
    """Where an attribute lies in an entry. Without a route, the whole entry must be read."""

    route: Route | None
    form: int = 0  # 0: it is absent
    width: int = 0


class Abbreviation:
    """The tag and the attribute forms that a group of entries share."""

    def __init__(self, declaration: bytes, encoding: Encoding) -> None:
        self._encoding = encoding
        self.tag, at = read_uleb(declaration, 0)
        self.has_children = bool(declaration[at])
        self.specs = _read_specs(declaration, at + 1)
        self.is_subprogram = self.tag == dw.TAG_subprogram
        self.is_scope = self.is_subprogram or self.tag == dw.TAG_inlined_subroutine
        self.has_code = self.is_scope and any(
            spec.attribute in (dw.AT_low_pc, dw.AT_ranges) for spec in self.specs
        )
        self.route = route_over(self.specs, encoding)
        self.place_of = cache(self._place_of)

    @cached_property
    def layout(self) -> EntryLayout | None:
        """The layout of its entries, or None if indirect forms give each its own."""
        indirect = any(spec.form == dw.FORM_indirect for spec in self.specs)
        return None if indirect else EntryLayout(self.specs, self._encoding)

    def _place_of(self, attribute: int) -> AttributePlace:
        found = [index for index, spec in enumerate(self.specs) if spec.attribute == attribute]
        if not found:
            return AttributePlace((0, ()))
        form = self.specs[found[0]].form
        if len(found) > 1 or (width := number_width(form, self._encoding)) is None:
            return AttributePlace(None)
        return AttributePlace(route_over(self.specs[: found[0]], self._encoding), form, width)


class _Declarations(dict[bytes, Abbreviation]):
    """A cache of parsed abbreviations, since units repeat the same ones."""

    def __init__(self, encoding: Encoding) -> None:
        self._encoding = encoding

    def __missing__(self, declaration: bytes) -> Abbreviation:
        if len(self) >= _SHARED_ABBREVIATIONS:
            self.clear()
        made = self[declaration] = Abbreviation(declaration, self._encoding)
        return made


_declarations = cache(_Declarations)


@lru_cache(maxsize=4096)
def _code_of(text: bytes) -> int:
    return read_uleb(text, 0)[0]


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
    """Abbreviations by code. They are parsed on demand, as most units need only their first."""

    def __init__(self, section: Data, offset: int, encoding: Encoding) -> None:
        self._section, self._start, self._shared = section, offset, _declarations(encoding)
        self._is_whole = False
        if (first := _DECLARATION.match(section, offset)) and first[1]:
            self[_code_of(first[1])] = self._shared[first[2]]

    def whole(self) -> "AbbreviationTable":
        """Parses up to the end or the first damage, and returns the table. The first of equal codes
        wins."""
        if not self._is_whole:
            found, shared = _DECLARATION.findall(self._section, self._start), self._shared
            rest = {_code_of(code): shared[text] for code, text in reversed(found) if code}
            self.update(rest | self)
            self._is_whole = True
        return self

    def __missing__(self, code: int) -> Abbreviation:
        if code not in self.whole():
            raise DamageError(
                f"the table at offset {self._start:#x} of .debug_abbrev has no sound "
                f"abbreviation {code} of at most {MAX_ATTRIBUTES} attributes"
            )
        return self[code]
