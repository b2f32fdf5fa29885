"""Find where each entry of some units starts, with array operations.

An entry's size depends on its contents, so entries can only be found one after another. To
vectorise that, each unit is cut into stretches, and one "walker" steps through each, all at once. A
walker starts a little before its stretch, at a byte that is seldom the start of an entry, but it
usually falls into step with the real entries soon. That is then checked: a stretch counts only if
its walker entered it exactly where the previous walker left, and is walked again otherwise.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays import Index
from memprof.base.arrays.records import DamageError
from memprof.symbols.dwarf import forms
from memprof.symbols.dwarf.abbreviations import Abbreviation
from memprof.symbols.dwarf.encoding import read_uleb
from memprof.symbols.dwarf.skipping import STUCK, Skipper
from memprof.symbols.dwarf.units import Unit

STRETCH_BYTES = 700
RUN_UP_BYTES = 180
MIN_WALKERS = 32  # with fewer, a plain loop is faster

_UNREADABLE, _END_OF_CHILDREN = 0, 1  # the first two shapes
_TWO_BYTE_CODES = 1 << 14

# By the first two bytes of an entry: its abbreviation code, and the size of that.
_SECOND, _FIRST = np.divmod(np.arange(1 << 16), 256)
_CODES = np.where(_FIRST < 0x80, _FIRST, _FIRST & 0x7F | _SECOND << 7).astype(np.int16)
_CODE_SIZES = (1 + (_FIRST >> 7)).astype(np.int8)


class Walk:
    """Computes `marks`: for each byte, the abbreviation of the entry that starts there, or 0."""

    def __init__(self, units: Sequence[Unit], data: NDArray[np.uint8], starts: Index) -> None:
        self._units, self._data, self._starts = units, data, starts
        self._pairs: NDArray[Any] = np.ndarray((len(data) - 1,), "<u2", data, strides=(1,))
        self._tables = list({id(u.abbreviations): u.abbreviations.whole() for u in units}.values())
        distinct = dict.fromkeys(chain.from_iterable(table.values() for table in self._tables))
        self.abbreviations: list[Abbreviation | None] = [None, None, *distinct]
        self._numbers = {abbreviation: shape for shape, abbreviation in enumerate(distinct, 2)}
        self.marks = np.zeros(len(data), np.min_scalar_type(len(self.abbreviations)))

        roots = starts[:-1] + [unit.root_offset for unit in units]
        counts = np.maximum(-((roots - starts[1:]) // STRETCH_BYTES), 1)
        self._owners = np.repeat(np.arange(len(units)), counts)
        places = np.arange(len(self._owners)) - (counts.cumsum() - counts)[self._owners]
        self._is_first = places == 0
        self._lows = roots[self._owners] + places * STRETCH_BYTES
        self._highs = np.minimum(self._lows + STRETCH_BYTES, starts[1:][self._owners])
        # Where each stretch was entered and left.
        self._entries, self._exits = self._lows.copy(), np.full(len(places), STUCK)
        if len(places) >= MIN_WALKERS:
            self._walk_together()
        self._walk_the_rest()

    def _lay_out_tables(self) -> None:
        """The shape of each code, in rows of one width: a row for each table of abbreviations."""
        most = max(len(table) for table in self._tables)
        width = min(most + 2, _TWO_BYTE_CODES)  # the last column serves all higher codes
        shapes = np.full((len(self._tables), width), _UNREADABLE, np.intp)
        for row, table in zip(shapes, self._tables, strict=True):
            codes = [min(code, width - 1) for code in table]
            row[codes] = [self._numbers[abbreviation] for abbreviation in table.values()]
        shapes[:, 0], shapes[:, -1] = _END_OF_CHILDREN, _UNREADABLE
        self._shapes, self._codes = shapes.ravel(), np.minimum(_CODES, width - 1)
        rows = {id(table): row * width for row, table in enumerate(self._tables)}
        self._rows = np.array([rows[id(unit.abbreviations)] for unit in self._units], np.intp)

    def _walk_together(self) -> None:
        self._lay_out_tables()
        self._skip = Skipper([None, (0, ()), *(each.route for each in self._numbers)])
        later = (~self._is_first).nonzero()[0]
        self._entries[later] = self._advance(later, self._lows[later] - RUN_UP_BYTES, run_up=True)
        walkers = np.arange(len(self._lows))
        while True:
            self._exits[walkers] = self._advance(walkers, self._entries[walkers])
            astray = self._astray()
            astray = astray[self._exits[astray - 1] < STUCK]
            if not MIN_WALKERS <= len(astray) < len(walkers) // 2:
                return
            walkers = astray
            self._entries[walkers] = self._exits[walkers - 1]
            stretches = self._lows[walkers, None] + np.arange(STRETCH_BYTES)
            self.marks[np.minimum(stretches, self._highs[walkers, None] - 1)] = 0

    def _astray(self) -> Index:
        """Returns the stretches whose walker did not enter where the previous one left."""
        return np.flatnonzero((self._entries != np.roll(self._exits, 1)) & ~self._is_first)

    def _advance(self, walkers: Index, offsets: Index, run_up: bool = False) -> Index:
        """Walks to the end of each walker's stretch, or to its start if `run_up` is set."""
        reached, going, offsets = offsets.copy(), np.arange(len(walkers)), offsets.copy()
        goals = (self._lows if run_up else self._highs)[walkers]
        rows = self._rows[self._owners[walkers]]
        while True:
            if len(done := (offsets >= goals).nonzero()[0]):
                reached[going[done]] = offsets[done]
                # The last walkers take the places of those that are done.
                count = len(going) - len(done)
                gaps = done[: done.searchsorted(count)]
                last = count + (offsets[count:] < goals[count:]).nonzero()[0]
                for column in (going, offsets, goals, rows):
                    column[gaps] = column[last]
                going, offsets, goals, rows = (a[:count] for a in (going, offsets, goals, rows))
            if not len(going):
                return reached
            pairs = self._pairs[offsets].astype(np.intp)
            shapes = self._shapes.take(rows + self._codes.take(pairs))
            following = self._skip(self._data, offsets + _CODE_SIZES.take(pairs), shapes)
            if run_up:
                following = np.where(following < STUCK, following, offsets + 1)
            else:
                self.marks[offsets] = shapes
            offsets = following

    def _walk_the_rest(self) -> None:
        """Walks the remaining stretches one entry at a time, which also reports damage."""
        doubtful = sorted(
            {*self._astray().tolist(), *np.flatnonzero(self._exits >= STUCK).tolist()}
        )
        entries, exits, is_first = self._entries, self._exits, [*self._is_first.tolist(), True]
        for stretch in doubtful:
            while True:
                start = entries[stretch] if is_first[stretch] else exits[stretch - 1]
                if start == entries[stretch] and exits[stretch] < STUCK:
                    break
                entries[stretch], exits[stretch] = start, self._walk_alone(stretch, int(start))
                stretch += 1
                if is_first[stretch]:
                    break

    def _walk_alone(self, stretch: int, start: int) -> int:
        owner, low, high = (int(each[stretch]) for each in (self._owners, self._lows, self._highs))
        unit, base = self._units[owner], int(self._starts[owner])
        self.marks[low:high] = 0
        marks, data, at = self.marks[base:].data, unit.data, start - base
        with unit.reading():
            while at < high - base:
                code, after = read_uleb(data, at)
                if not code:
                    marks[at], at = _END_OF_CHILDREN, after
                    continue
                abbreviation = unit.abbreviations[code]
                marks[at] = self._numbers[abbreviation]
                layout = abbreviation.layout or forms.resolve_indirect(
                    abbreviation.specs, unit.encoding, data, after
                )
                for size, reader in layout.strides:
                    after = reader(data, after + size)[1]
                at = after + layout.tail_size
        if at >= STUCK:
            raise DamageError("an entry is larger than its unit")
        return base + at
