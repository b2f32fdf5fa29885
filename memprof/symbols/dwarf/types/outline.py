"""How a unit's entries nest, and which of them are named types. Entries go by their offset."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, cached_property
from itertools import pairwise

import numpy as np

from memprof.base.arrays import Array, Index, Mask
from memprof.base.arrays.records import DamageError, text_at
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf import forms
from memprof.symbols.dwarf.abbreviations import Abbreviation
from memprof.symbols.dwarf.entries import Entries
from memprof.symbols.dwarf.scope_ranges import ScopeRanges, scope_ranges
from memprof.symbols.dwarf.scopes import functions_with_code
from memprof.symbols.dwarf.units import Unit

MAX_ENTRY_DEPTH = 254  # so that a depth is a byte, and relatives are found by searching for one

NAMED_TAGS = (*dt.STRUCT_TAGS, dt.TAG_typedef, dt.TAG_enumeration_type, dt.TAG_base_type)


class Batch:
    """Some units whose entries are found together."""

    def __init__(self, units: list[Unit]) -> None:
        self.entries = Entries(units)
        self.outline = cache(lambda place: Outline(self, place))
        self.has_tag = cache(lambda tags: self._flags(lambda each: each.tag in tags))
        self.has_attribute = cache(
            lambda wanted: self._flags(lambda each: any(s.attribute == wanted for s in each.specs))
        )
        steps = [each.has_children if each else -1 for each in self.entries.abbreviations]
        self.depth_steps = np.array(steps, np.int8)

    @cached_property
    def functions(self) -> ScopeRanges:
        return scope_ranges(self.entries, functions_with_code(self.entries))

    def _flags(self, test: Callable[[Abbreviation], bool]) -> Mask:
        return np.array([bool(each and test(each)) for each in self.entries.abbreviations])


class Outline:
    """The parents and children of one unit's entries."""

    def __init__(self, batch: Batch, place: int) -> None:
        self._batch = batch
        self._first, self._end = batch.entries.first_rows[place : place + 2].tolist()
        self._shapes = batch.entries.shapes[self._first : self._end]
        self._offsets = batch.entries.offsets_of(np.arange(self._first, self._end))
        steps = batch.depth_steps.take(self._shapes)
        depths = steps.cumsum(dtype=np.int32) - steps
        self._depths = depths.clip(0, MAX_ENTRY_DEPTH + 1).astype(np.uint8).tobytes()

    def children(self, offset: int, tags: tuple[int, ...]) -> list[int]:
        row = self._row(offset)
        rows = self._below(row, self._batch.has_tag(tags))
        is_child = np.frombuffer(self._depths, np.uint8)[rows] == self._depths[row] + 1
        return list(self._offsets[rows[is_child]].tolist())

    def descendants_with(self, offset: int, attribute: int) -> list[int]:
        rows = self._below(self._row(offset), self._batch.has_attribute(attribute))
        return list(self._offsets[rows].tolist())

    def ancestors(self, offset: int) -> Iterator[int]:
        row = self._row(offset)
        for depth in range(self._depths[row] - 1, 0, -1):
            row = self._depths.rfind(depth, 0, row)
            yield int(self._offsets[row])

    def function_at(self, address: int, code_start: int) -> int | None:
        functions = self._batch.functions
        ranges = functions.only(slice(*functions.rows.searchsorted((self._first, self._end))))
        is_hit = (code_start <= ranges.lows) & (ranges.lows <= address) & (address < ranges.highs)
        rows = ranges.rows[is_hit]
        return int(self._offsets[rows[-1] - self._first]) if len(rows) else None

    def _row(self, offset: int) -> int:
        row = int(self._offsets.searchsorted(offset))
        if row == len(self._offsets) or self._offsets[row] != offset:
            raise DamageError("a reference points into the middle of an entry")
        if self._depths[row] >= MAX_ENTRY_DEPTH:
            raise DamageError(f"an entry nests deeper than the limit of {MAX_ENTRY_DEPTH}")
        return row

    def _below(self, row: int, flags: Mask) -> Index:
        """Returns an entry's flagged descendants, which end at the next entry of its own depth."""
        end = self._depths.find(self._depths[row], row + 1)
        inside = self._shapes[row + 1 : end if end >= 0 else None]
        rows: Index = flags[inside].nonzero()[0] + (row + 1)
        return rows


class NamedTypes:
    """The types of some units by unqualified name. Each distinct name is decoded once."""

    def __init__(self, entries: Entries) -> None:
        rows = entries.with_tags(*NAMED_TAGS)
        self._places = np.column_stack((entries.units_of(rows), entries.offsets_of(rows)))
        kinds, names, is_unknown = entries.numbers(rows, dw.AT_name)
        is_indexed = np.isin(kinds, list(forms.STRING_INDEXES)) & ~is_unknown
        bounds = rows.searchsorted(entries.first_rows)
        for unit, start, end in zip(entries.units, bounds, bounds[1:], strict=False):
            if len(chosen := is_indexed[start:end].nonzero()[0] + start):
                names[chosen] = _string_offsets(unit)[names[chosen]]

        is_in_table = is_indexed | (kinds == dw.FORM_strp) & ~is_unknown
        order = is_in_table.nonzero()[0]
        order = order[names[order].argsort(kind="stable")]
        offsets, starts = np.unique(names[order], return_index=True)
        spans = pairwise([*starts.tolist(), len(order)])
        others = (~is_in_table & (is_unknown | (kinds != 0))).nonzero()[0]
        self._places = self._places[np.append(order, others)]
        self._spans: dict[str, list[tuple[int, int]]] = defaultdict(list)
        strings = entries.units[0].sections["str"]
        for offset, span in zip(offsets.tolist(), spans, strict=True):
            self._spans[text_at(strings, offset)].append(span)
        for at, entry in enumerate(entries.entries(rows[others]), len(order)):
            self._spans[entry.string(dw.AT_name) or ""].append((at, at + 1))

    def find(self, name: str) -> list[list[int]]:
        """Returns the unit's index and the offset of each type with this name."""
        spans = self._spans.get(name, ())
        return [each for start, end in spans for each in self._places[start:end].tolist()]


def _string_offsets(unit: Unit) -> Array:
    data, size = unit.sections["str_offsets"][unit.string_base :], unit.extent.offset_size
    return np.frombuffer(data, f"<u{size}", len(data) // size)
