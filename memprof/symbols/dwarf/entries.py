"""Every debugging entry of some units, as arrays: their tree, and their numeric attributes."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays import U64, Index, Mask
from memprof.symbols.dwarf import forms
from memprof.symbols.dwarf.bulk import read_integers, read_lebs
from memprof.symbols.dwarf.skipping import Skipper
from memprof.symbols.dwarf.units import Entry, Unit
from memprof.symbols.dwarf.walk import Walk

BATCH_BYTES = 4 << 20  # units of this size together give enough walkers, and fit the CPU's caches
_PADDING = bytes(16)


class Entries:
    """All the entries of some units, one in each row, including those that end a list of children.

    `shapes[row]` is an index into `abbreviations`, which has None for the end of a list.
    `first_rows` has the first row of each unit, and then the number of rows.
    """

    def __init__(self, units: Sequence[Unit]) -> None:
        self.units = units
        self._data = np.frombuffer(b"".join([*(unit.data for unit in units), _PADDING]), np.uint8)
        self._starts = np.cumsum([0, *(len(unit.data) for unit in units)])
        walk = Walk(units, self._data, self._starts)
        self.abbreviations = walk.abbreviations
        self._offsets = (walk.marks != 0).nonzero()[0]
        self.shapes = walk.marks.take(self._offsets).astype(np.intp)
        self.first_rows = self._offsets.searchsorted(self._starts)

    def where(self, flags: Sequence[bool]) -> Index:
        """The rows whose abbreviation is flagged."""
        return np.flatnonzero(np.array(flags, bool).take(self.shapes))

    def with_tags(self, *tags: int) -> Index:
        return self.where([bool(each and each.tag in tags) for each in self.abbreviations])

    def units_of(self, rows: Index) -> Index:
        """Returns each row's index into `units`."""
        return np.searchsorted(self.first_rows, rows, "right") - 1

    def offsets_of(self, rows: Index) -> Index:
        """Returns each row's offset from the start of its unit."""
        offsets: Index = self._offsets[rows] - self._starts[self.units_of(rows)]
        return offsets

    def entries(self, rows: Index) -> list[Entry]:
        places = zip(self.units_of(rows).tolist(), self.offsets_of(rows).tolist(), strict=True)
        return [self.units[unit].entry_at(offset) for unit, offset in places]

    def parents(self, rows: Index) -> Index:
        """The row of each one's parent, or -1."""
        keys = self._keys_by_depth[0]
        wanted = (self._depths[rows] - 1).astype(np.intp) * len(self.shapes)
        found = keys[keys.searchsorted(wanted + rows) - 1] - wanted
        return np.where(found >= self.first_rows[self.units_of(rows)], found, -1)

    def ends(self, rows: Index) -> Index:
        """The row after each one's last descendant."""
        keys = self._keys_by_depth[1]
        wanted = (self._depths[rows] + 1).astype(np.intp) * len(self.shapes)
        found = keys[keys.searchsorted(wanted + rows)] - wanted + 1
        found = np.minimum(found, self.first_rows[self.units_of(rows) + 1])
        return np.where(self._steps[rows] > 0, found, rows + 1)

    def numbers(self, rows: Index, attribute: int) -> tuple[Index, U64, Mask]:
        """Returns an attribute's form (0 if absent) and raw value in each row, and a mask of those
        unread."""
        shapes, inverse = _distinct(self.shapes[rows], len(self.abbreviations))
        used = filter(None, [self.abbreviations[shape] for shape in shapes.tolist()])
        places = [abbreviation.place_of(attribute) for abbreviation in used]
        starts = read_lebs(self._data, self._offsets[rows])[1]
        starts = Skipper([place.route for place in places])(self._data, starts, inverse)
        widths = np.array([place.width for place in places], np.intp)[inverse]
        is_unknown = starts >= len(self._data) - len(_PADDING)
        values = np.zeros(len(rows), np.uint64)
        for width in {place.width for place in places} - {0}:
            chosen = ((widths == width) & ~is_unknown).nonzero()[0]
            if width == forms.UNSIGNED_LEB:
                values[chosen] = read_lebs(self._data, starts[chosen])[0]
            else:
                values[chosen] = read_integers(self._data, starts[chosen], width)
        return np.array([place.form for place in places], np.intp)[inverse], values, is_unknown

    @cached_property
    def _steps(self) -> NDArray[np.int8]:
        """By how much the depth changes after each row."""
        steps = [each.has_children if each else -1 for each in self.abbreviations]
        by_row: NDArray[np.int8] = np.array(steps, np.int8).take(self.shapes)
        return by_row

    @cached_property
    def _depths(self) -> NDArray[np.int32]:
        depths: NDArray[np.int32] = self._steps.cumsum(dtype=np.int32) - self._steps
        return depths

    @cached_property
    def _keys_by_depth(self) -> list[Index]:
        """Returns sorted (depth, row) keys: for the rows that open a list, and for those that end
        one."""
        tables = []
        for rows in ((self._steps > 0).nonzero()[0], (self._steps < 0).nonzero()[0]):
            keys = self._depths.take(rows).astype(np.intp) * len(self.shapes) + rows
            keys.sort()
            tables.append(np.concatenate(([-(2**62)], keys, [2**62])))
        return tables


def _distinct(numbers: Index, limit: int) -> tuple[Index, Index]:
    """`np.unique` with its inverse, for small numbers."""
    is_used = np.zeros(limit, bool)
    is_used[numbers] = True
    return is_used.nonzero()[0], (is_used.cumsum() - 1)[numbers]
