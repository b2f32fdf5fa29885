"""Read the address ranges of many entries at once. Rare forms go to `ranges.ranges_of`."""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64, Index, Mask
from memprof.base.arrays.records import DamageError
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.bulk import read_integers, read_lebs
from memprof.symbols.dwarf.encoding import ADDRESS_SIZE
from memprof.symbols.dwarf.entries import Entries
from memprof.symbols.dwarf.forms import ADDRESS_INDEXES, CONSTANTS
from memprof.symbols.dwarf.ranges import ranges_of
from memprof.symbols.dwarf.units import Unit

MIN_ENTRIES = 64  # with fewer, a plain loop is faster
_MAX_LIST_STEPS = 48
_RANGES_PER_BYTE = 16  # limits the work when many entries share one range list


class ScopeRanges(NamedTuple):
    """One range in each row, in the order of the entries. No range is empty."""

    rows: Index
    lows: U64
    highs: U64

    def only(self, chosen: Mask | Index | slice) -> "ScopeRanges":
        return ScopeRanges(self.rows[chosen], self.lows[chosen], self.highs[chosen])

    @classmethod
    def joined(cls, parts: "list[ScopeRanges]") -> "ScopeRanges":
        whole = cls(*map(np.concatenate, zip(*parts, strict=True)))
        return whole.only(np.argsort(whole.rows, kind="stable"))


def scope_ranges(entries: Entries, rows: Index) -> ScopeRanges:
    """Returns the address ranges of the entries in these rows."""
    parts = []
    if len(rows) >= MIN_ENTRIES:
        reader = _BulkReader(entries, rows)
        parts, rows = reader.parts, rows[~reader.is_read]
    found: list[tuple[int, int, int]] = []
    limit = _RANGES_PER_BYTE * sum(len(unit.data) for unit in entries.units) + (1 << 16)
    for row, entry in zip(rows.tolist(), entries.entries(rows), strict=True):
        with entry.unit.reading():
            found += [(row, low, high) for low, high in ranges_of(entry)]
            if len(found) > limit:
                raise DamageError("its functions have far more address ranges than it has bytes")
    owners, lows, highs = np.array(found, np.uint64).reshape(-1, 3).T
    whole = ScopeRanges.joined([*parts, ScopeRanges(owners.astype(np.intp), lows, highs)])
    return whole.only(whole.lows < whole.highs)


class _BulkReader:
    """Reads the two common forms of range: a start with a length, and a list of offsets."""

    def __init__(self, entries: Entries, rows: Index) -> None:
        self.parts: list[ScopeRanges] = []
        self.is_read = np.zeros(len(rows), bool)
        self._entries, self._rows, self._owners = entries, rows, entries.units_of(rows)
        units = entries.units  # of one binary, which has the addresses of them all
        self._addresses = np.frombuffer(units[0].linked.sections["addr"], np.uint8)
        self._address_bases = np.array([_address_base(unit) for unit in units], np.intp)

        low_forms, lows, odd_low = entries.numbers(rows, dw.AT_low_pc)
        high_forms, lengths, odd_high = entries.numbers(rows, dw.AT_high_pc)
        is_plain = ~odd_low & ~odd_high
        places = (is_plain & np.isin(low_forms, list(ADDRESS_INDEXES))).nonzero()[0]
        lows[places], is_inside = self._indexed(places, lows[places])
        low_forms[places[is_inside]] = dw.FORM_addr
        simple = is_plain & (low_forms == dw.FORM_addr) & np.isin(high_forms, list(CONSTANTS))
        self.parts.append(ScopeRanges(rows, lows, lows + lengths).only(simple))
        self.is_read |= simple

        listed = (is_plain & (high_forms == 0)).nonzero()[0]
        forms, values, is_odd = entries.numbers(rows[listed], dw.AT_ranges)
        is_usual = ~is_odd & np.isin(forms, (dw.FORM_rnglistx, dw.FORM_sec_offset))
        is_usual &= np.array([unit.extent.version >= 5 for unit in units])[self._owners[listed]]
        infos = {unit.info: number for number, unit in enumerate(units)}
        files = np.array([infos[unit.info] for unit in units])[self._owners[listed]]
        for number in infos.values():
            chosen = is_usual & (files == number)
            if np.count_nonzero(chosen) >= MIN_ENTRIES:
                self._read_lists(units[number], listed[chosen], forms[chosen], values[chosen])

    def _indexed(self, places: Index, indexes: U64) -> tuple[U64, Mask]:
        """Returns addresses from each unit's address table, and which of the indexes are valid."""
        bases = self._address_bases[self._owners[places]]
        starts = bases + np.minimum(indexes, 2**48).astype(np.intp) * ADDRESS_SIZE
        is_inside = (bases >= 0) & (starts + ADDRESS_SIZE <= len(self._addresses))
        addresses = np.zeros(len(places), np.uint64)
        addresses[is_inside] = read_integers(self._addresses, starts[is_inside], ADDRESS_SIZE)
        return addresses, is_inside

    def _read_lists(self, any_unit: Unit, places: Index, forms: Index, values: U64) -> None:
        data = np.frombuffer(any_unit.sections["rnglists"], np.uint8)
        offsets = np.minimum(values, len(data)).astype(np.intp)
        bases = np.zeros(len(places), np.uint64)
        owners, starts = np.unique(self._owners[places], return_index=True)
        for owner, first, end in zip(owners, starts, [*starts[1:], len(places)], strict=True):
            unit = self._entries.units[owner]
            with unit.reading():
                bases[first:end] = unit.base_address % 2**64
                if len(indexed := first + (forms[first:end] == dw.FORM_rnglistx).nonzero()[0]):
                    table, width = unit.range_list_base, unit.extent.offset_size
                    found = read_integers(data, table + offsets[indexed] * width, width)
                    offsets[indexed] = table + np.minimum(found, len(data)).astype(np.intp)

        steps = []
        for _ in range(_MAX_LIST_STEPS):
            is_inside = offsets < len(data)
            places, offsets, bases = places[is_inside], offsets[is_inside], bases[is_inside]
            if not len(places):
                break
            kinds = data.take(offsets)
            self.is_read[places[kinds == dw.RLE_end_of_list]] = True
            firsts, middles = read_lebs(data, offsets + 1)
            seconds, ends = read_lebs(data, middles)
            is_pair = kinds == dw.RLE_offset_pair
            steps.append(ScopeRanges(places, bases + firsts, bases + seconds).only(is_pair))
            # What is left to `ranges_of` goes past the end: also a sum that overflows.
            following = np.where(is_pair & (bases + firsts >= bases), ends, len(data))
            if len(set_ := (kinds == dw.RLE_base_addressx).nonzero()[0]):
                bases[set_], is_inside = self._indexed(places[set_], firsts[set_])
                following[set_] = np.where(is_inside, middles[set_], len(data))
            if len(set_ := (kinds == dw.RLE_base_address).nonzero()[0]):
                bases[set_] = read_integers(data, offsets[set_] + 1, ADDRESS_SIZE)
                following[set_] = offsets[set_] + 1 + ADDRESS_SIZE
            offsets = following
        for step in steps:
            complete = step.only(self.is_read[step.rows])
            self.parts.append(complete._replace(rows=self._rows[complete.rows]))


def _address_base(unit: Unit) -> int:
    """Returns the offset of the unit's address table, or -1 if it has no valid one."""
    try:
        return min(unit.linked.base(dw.AT_addr_base, dw.AT_GNU_addr_base), 2**48)
    except DamageError:
        return -1
