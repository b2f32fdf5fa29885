"""The innermost function or inlined call at each address of a unit."""

from bisect import bisect_left, bisect_right, insort
from collections.abc import Callable, Sequence
from typing import Any

from memprof.base.arrays.records import DamageError
from memprof.symbols.dwarf.encoding import read_uleb
from memprof.symbols.dwarf.forms import EntryLayout, resolve_indirect
from memprof.symbols.dwarf.ranges import Range, range_reader
from memprof.symbols.dwarf.units import Unit

MAX_NESTING = 4096
_RANGES_PER_BYTE = 16  # entries may share a range list, but not so as to make work quadratic

# The layout and values of a function, or of an inlined call and the scope that it was inlined into.
Scope = tuple[EntryLayout, tuple[Any, ...], "Scope | None"]


class _ScopeMap:
    """Intervals by start address, kept by LLVM's rule so that overlaps resolve as they do there.

    A new range splits the interval that holds its start, and leaves later ones alone.
    """

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._intervals: dict[int, tuple[int, Scope]] = {}

    def add(self, ranges: list[Range], scope: Scope) -> None:
        starts, intervals = self._starts, self._intervals
        for low, high in ranges:
            index = bisect_right(starts, low)
            if index:
                start = starts[index - 1]
                end, outer = intervals[start]
                if low < end:
                    intervals[start] = low, outer
                    if high < end:
                        if high not in intervals:
                            insort(starts, high, index)
                        intervals[high] = end, outer
            if low not in intervals:
                starts.insert(index, low)
            intervals[low] = high, scope

    def at(self, address: int) -> Scope | None:
        index = bisect_right(self._starts, address)
        if not index:
            return None
        end, scope = self._intervals[self._starts[index - 1]]
        return scope if address < end else None


def innermost_scopes(unit: Unit, addresses: Sequence[int]) -> list[Scope | None]:
    walk = _Walk(unit, addresses)
    walk.whole_unit()
    return [walk.scopes.at(address) for address in addresses]


class _Walk:
    """One pass over a unit's entries: the hot loops of the symbolizer."""

    def __init__(self, unit: Unit, addresses: Sequence[int]) -> None:
        self.scopes = _ScopeMap()
        self._unit, self._addresses = unit, addresses
        self._end = len(unit.data)
        self._data = bytes(unit.data) + b"\xff"  # a byte with no known size stops the inner loop
        self._range_readers: dict[EntryLayout, Callable[[tuple[Any, ...]], list[Range]]] = {}
        self._ranges_left = _RANGES_PER_BYTE * self._end + len(addresses) + (1 << 16)

    def whole_unit(self) -> None:
        """Pass entries as fast as may be, with no regard for nesting, up to each function."""
        data, end, abbreviations = self._data, self._end, self._unit.abbreviations
        sizes = [1] + [0] * 255  # of the entries met so far that are fixed-size and no function
        at = self._unit.root_offset
        while True:
            while size := sizes[data[at]]:
                at += size
            if at >= end:
                return
            code = data[at]
            if code < 0x80:
                at += 1
            else:
                code, at = read_uleb(data, at)
            abbreviation = abbreviations[code]
            layout = abbreviation.layout or resolve_indirect(
                abbreviation.specs, self._unit.encoding, data, at
            )
            if abbreviation.has_code and abbreviation.is_subprogram:
                values, at = layout.read(data, at)
                scope = (layout, values, None)
                if self._is_hit(self._add(scope)) and abbreviation.has_children:
                    at = self._children(scope, at)
                continue
            for size, reader in layout.strides:
                at = reader(data, at + size)[1]
            at += layout.tail_size
            if code < 0x80 and layout.fixed_size is not None and abbreviation.layout:
                sizes[code] = 1 + layout.fixed_size

    def _children(self, function: Scope, at: int) -> int:
        """Add the scopes inside a function, and return the offset after its last entry."""
        data, abbreviations = self._data, self._unit.abbreviations
        enclosing: list[Scope] = [function]
        while enclosing and at < self._end:
            code = data[at]
            if code < 0x80:
                at += 1
            else:
                code, at = read_uleb(data, at)
            if not code:
                enclosing.pop()
                continue
            abbreviation, scope = abbreviations[code], enclosing[-1]
            layout = abbreviation.layout or resolve_indirect(
                abbreviation.specs, self._unit.encoding, data, at
            )
            if abbreviation.is_scope:
                values, at = layout.read(data, at)
                scope = (layout, values, None if abbreviation.is_subprogram else scope)
                if abbreviation.has_code:
                    self._add(scope)
            else:
                for size, reader in layout.strides:
                    at = reader(data, at + size)[1]
                at += layout.tail_size
            if abbreviation.has_children:
                enclosing.append(scope)
                if len(enclosing) > MAX_NESTING:
                    raise DamageError(f"a function nests deeper than the limit of {MAX_NESTING:,}")
        return at

    def _add(self, scope: Scope) -> list[Range]:
        layout, values, _ = scope
        if layout not in self._range_readers:
            self._range_readers[layout] = range_reader(self._unit, layout)
        ranges = self._range_readers[layout](values)
        self._ranges_left -= len(ranges)
        if self._ranges_left < 0:
            raise DamageError("its functions have far more address ranges than it has bytes")
        self.scopes.add(ranges, scope)
        return ranges

    def _is_hit(self, ranges: list[Range]) -> bool:
        addresses = self._addresses
        for low, high in ranges:
            index = bisect_left(addresses, low)
            if index < len(addresses) and addresses[index] < high:
                return True
        return False
