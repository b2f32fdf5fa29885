"""The measures of contexts as columns, and their exact aggregation."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from memprof.base.arrays import U64, U64_MAX, Array, Index, Mask, exact_sum, grown, upper_bound
from memprof.base.arrays.ragged import Ragged
from memprof.model import histograms
from memprof.model.byte_uses import ByteUseSums
from memprof.model.dump import Dump
from memprof.model.measures import (
    MEASURES,
    MIB_MEASURES,
    OPTIONAL_MEASURES,
    SPARE_SIZE,
    Measure,
    measure_bits,
    overflow,
)
from memprof.schemas.mib import MEASURED_FIELDS, MibField
from memprof.schemas.raw import RAW_FORMATS


def field_bits(fields: Iterable[MibField]) -> int:
    """Return the bit mask of these fields of LLVM's MemInfoBlock."""
    return measure_bits(field.column for field in fields if field.rule)


ALL_FIELDS = field_bits(MEASURED_FIELDS)
SUMMED_MEASURES = measure_bits(m.column for m in MEASURES.values() if m.rule == "sum")


def known_in(version: int) -> int:
    """Return the bit mask of the fields that a raw version records correctly."""
    layout = RAW_FORMATS[version]
    return field_bits(field for field in layout.fields if field.name not in layout.wrong)


@dataclass(frozen=True, eq=False)
class Mibs:
    """A row for each context. A value whose bit is clear in `known` is missing, and reads 0."""

    columns: dict[str, Array]  # one that no row knows may be left out, unless it is a MIB's field
    known: U64
    histograms: Ragged  # of uint32 or uint64
    byte_uses: Ragged | None = None  # of uint16; a row is empty where they were not recorded

    @classmethod
    def of_dump(cls, dump: Dump) -> "Mibs":
        rows, bits = len(dump.stack_of_mib), known_in(dump.version)
        own = {
            m.column: dump.columns[m.column] for m in OPTIONAL_MEASURES if m.column in dump.columns
        }
        bits = (bits | measure_bits(own)) & ~measure_bits(dump.unmeasured)
        zeros = np.zeros(rows, np.uint64)
        columns = {
            field.column: dump.columns[field.column] if bits >> field.tag & 1 else zeros
            for field in MEASURED_FIELDS
        }
        columns |= own
        known = np.full(rows, bits, np.uint64)
        for name, lacking in dump.missing.items():
            known[lacking] &= ~np.uint64(measure_bits([name]))
            columns[name] = np.where(lacking, 0, columns[name])
        return cls(columns, known, dump.histograms, dump.byte_uses)

    def __len__(self) -> int:
        return len(self.known)

    def __getitem__(self, column: str) -> Array:
        if column in self.columns or column not in MEASURES:
            return self.columns[column]
        return np.zeros(len(self), np.uint64)

    @property
    def nbytes(self) -> int:
        arrays = (*self.columns.values(), self.known)
        lists = self.histograms.nbytes + (self.byte_uses.nbytes if self.byte_uses else 0)
        return sum(array.nbytes for array in arrays) + lists

    @property
    def only_maps(self) -> Mask:
        """The rows that stand for calls of mmap. They have no blocks, so their MIBs are all 0."""
        mapping: Mask = (self["mapped_size"] > 0) & (self["alloc_count"] == 0)
        return mapping

    def has(self, *columns: str) -> Mask:
        """Return a mask of the rows that have a value for all these measures."""
        bits = measure_bits(columns)
        present: Mask = self.known & bits == bits
        return present

    def has_capped_counts(self) -> Mask:
        """The rows in which LLVM's runtime counted some block's histogram.

        It stops a cell at 255, which caps the block's access count and densities too. Our runtime
        has no such limit, and is known by the spare bytes that it measures with every histogram.
        """
        capped: Mask = (self.histograms.lengths > 0) & ~self.has(SPARE_SIZE.column)
        return capped

    def total(self, column: str, rows: Array | None = None) -> int:
        """Return the exact sum of a column, over all rows or the chosen ones."""
        return exact_sum(self[column] if rows is None else self[column][rows])

    def take(self, rows: Array) -> "Mibs":
        columns = {name: values[rows] for name, values in self.columns.items()}
        uses = self.byte_uses.take(rows) if self.byte_uses else None
        return Mibs(columns, self.known[rows], self.histograms.take(rows), uses)


class MibSums:
    """Folds MIBs into numbered rows, by each measure's rule."""

    def __init__(self, rows: int = 0) -> None:
        self._columns = {measure.column: np.zeros(0, np.uint64) for measure in MIB_MEASURES}
        self._bounds = dict.fromkeys(MEASURES, 0)  # no row's sum is larger
        self._known = np.zeros(0, np.uint64)
        self._histograms: list[tuple[Index, Ragged]] = []
        self._unfolded_cells = 0
        self._byte_uses = ByteUseSums()
        self._rows = rows
        self._borrowed: set[str] = set()  # columns that are still the first input's own arrays

    def add(self, rows: Index, mibs: Mibs, weight: int = 1) -> None:
        """Fold `mibs[i]` into row `rows[i]`, as if it had been given `weight` times."""
        is_first = not len(self._known) and len(rows) >= self._rows and weight == 1
        can_borrow = is_first and np.array_equal(rows, np.arange(len(rows)))
        self._rows = max(self._rows, int(rows.max(initial=-1)) + 1)
        self._known = grown(self._known, self._rows, U64_MAX)
        fold = _folder(rows, self._rows)
        fold(np.bitwise_and, self._known, mibs.known)
        for name, measure in MEASURES.items():
            if name not in self._columns and name not in mibs.columns:
                continue
            values = mibs[name].astype(np.uint64, copy=False)
            if measure.rule == "sum":
                self._bounds[name] += upper_bound(values) * weight
            if can_borrow:
                self._columns[name] = values
                self._borrowed.add(name)
                continue
            column = self._own_column(measure)
            if measure.rule != "sum":
                fold(np.minimum if measure.rule == "min" else np.maximum, column, values)
            elif self._bounds[name] > U64_MAX:
                _add_checked(column, rows, values, weight, measure.name)
            else:
                fold(np.add, column, values if weight == 1 else values * np.uint64(weight))
        self._byte_uses.add(rows, mibs.byte_uses, self._rows)
        if len(mibs.histograms.values):
            self._add_histograms(rows, histograms.weighted(mibs.histograms, weight))

    def so_far(self) -> Mibs:
        """A copy of the present sums, without the histograms."""
        columns = {name: values[: self._rows].copy() for name, values in self._columns.items()}
        return Mibs(columns, self._known[: self._rows].copy(), Ragged.blank(self._rows, np.uint64))

    def result(self, order: Index) -> Mibs:
        """Return all rows in this order. The sums are consumed, to save memory."""
        known = self._known[order]
        columns = {name: self._columns.pop(name)[order] for name in list(self._columns)}
        everywhere = int(np.bitwise_and.reduce(known, initial=U64_MAX))
        for name, values in columns.items():
            if not everywhere >> MEASURES[name].bit & 1:
                values[known >> MEASURES[name].bit & 1 == 0] = 0
        return Mibs(columns, known, self._histograms_in(order), self._byte_uses.result(order))

    def _own_column(self, measure: Measure) -> U64:
        column = self._columns.get(measure.column, np.zeros(0, np.uint64))
        if measure.column in self._borrowed:
            self._borrowed.remove(measure.column)
            column = column.copy()
        start = U64_MAX if measure.rule == "min" else 0
        self._columns[measure.column] = grown(column, self._rows, start)
        return self._columns[measure.column]

    def _add_histograms(self, rows: Index, part: Ragged) -> None:
        self._histograms.append((rows, part))
        self._unfolded_cells += len(part.values) if len(self._histograms) > 1 else 0
        # Folding rewrites every row, so wait until as much is pending as has been folded.
        if self._unfolded_cells > self._rows + len(self._histograms[0][1].values):
            folded = histograms.summed(self._histograms, self._rows)
            self._histograms, self._unfolded_cells = [(np.arange(self._rows), folded)], 0

    def _histograms_in(self, order: Index) -> Ragged:
        if not self._histograms:
            return Ragged.blank(len(order), np.uint64)
        ranks = np.argsort(order)
        return histograms.summed(
            [(ranks[rows], part) for rows, part in self._histograms], len(order)
        )


def _folder(rows: Index, count: int) -> Callable[[np.ufunc, Array, Array], object]:
    """Return a function that does `operation.at(column, rows, values)`, faster if it can.

    A further run of a program has nearly every row exactly once. Reordering its values to match the
    rows is then three times as fast, and often they already match.
    """
    if np.array_equal(rows, np.arange(len(rows))):
        return lambda operation, column, values: operation(
            column[: len(rows)], values, out=column[: len(rows)]
        )
    if 2 * len(rows) > count:
        sources = np.full(count, -1)
        sources[rows] = np.arange(len(rows))
        absent = np.flatnonzero(sources < 0)

        def in_order(operation: np.ufunc, column: Array, values: Array) -> None:
            untouched = column[absent]
            operation(column[:count], values.take(sources, mode="clip"), out=column[:count])
            column[absent] = untouched

        if len(absent) + len(rows) == count:
            return in_order
    return lambda operation, column, values: operation.at(column, rows, values)


def _add_checked(sums: U64, rows: Index, values: U64, weight: int, what: str) -> None:
    touched, which = np.unique(rows, return_inverse=True)
    exact = sums[touched].astype(object)
    np.add.at(exact, which, values.astype(object) * weight)
    if exact.max(initial=0) > U64_MAX:
        raise overflow(what)
    sums[touched] = exact
