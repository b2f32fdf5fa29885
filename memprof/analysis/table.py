"""A table of numpy columns. Reports are computed as these, so that only the API needs pandas."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from memprof.base.arrays import Array, Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.errors import MemprofError

K = TypeVar("K", bound=Hashable)


def number_distinct(keys: Iterable[K]) -> tuple[list[K], Index]:
    """Return the distinct keys in the order first seen, and each key's index among them."""
    numbers: dict[K, int] = {}
    codes = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int32)
    return list(numbers), codes


@dataclass(frozen=True, eq=False)
class Numbers:
    """Integers, floats or booleans. Where `present` is False, the value is missing."""

    values: Array
    present: Mask | None = None

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array) -> "Numbers":
        return Numbers(self.values[rows], None if self.present is None else self.present[rows])

    def to_list(self) -> list[Any]:
        if self.present is None:
            return list(self.values.tolist())
        return list(np.where(self.present, self.values.astype(object), np.array(None)).tolist())

    def order(self) -> Index:
        """Largest first, and missing values last."""
        order = len(self) - 1 - np.argsort(self.values[::-1], kind="stable")[::-1]
        if self.present is None:
            return order
        return order[np.argsort(~self.present[order], kind="stable")]


@dataclass(frozen=True, eq=False)
class Labels:
    """Text, as positions in a list of distinct names. -1 is missing."""

    codes: Index
    names: Sequence[str]

    @classmethod
    def of(cls, texts: Iterable[str]) -> "Labels":
        """Return a column of these texts, in which an empty one is missing."""
        names, codes = number_distinct(["", *texts])
        return cls(codes[1:] - 1, names[1:])

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Array) -> "Labels":
        return Labels(self.codes[rows], self.names)

    def to_list(self) -> list[Any]:
        return list(np.array([*self.names, None], object)[self.codes].tolist())

    def sorted_among(self, rows: Mask) -> tuple[Index, tuple[str, ...]]:
        """Return the codes and the sorted names of a column that has only these rows' names. The
        codes have the narrowest type that fits."""
        used = sorted(set(self.codes[rows].tolist()) - {-1}, key=self.names.__getitem__)
        codes = np.full(len(self.names) + 1, -1, np.min_scalar_type(-len(used) - 2))
        codes[used] = np.arange(len(used))
        return codes[self.codes], tuple(self.names[code] for code in used)

    def order(self) -> Index:
        """Alphabetical, and missing values last."""
        ranks = np.argsort(np.argsort(np.array(self.names, object)))
        return np.argsort(np.append(ranks, len(ranks))[self.codes], kind="stable")


@dataclass(frozen=True, eq=False)
class Lists:
    """A list for each row: of `items[value]`, or of the values themselves."""

    rows: Ragged
    items: Sequence[object] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Array) -> "Lists":
        return Lists(self.rows.take(rows), self.items)

    def to_list(self) -> list[Any]:
        if self.items is None:
            return self.rows.to_lists()
        return self.rows.lookup(np.fromiter(self.items, object, len(self.items))).to_lists()

    def order(self) -> Index:
        """Longest first."""
        return Numbers(self.rows.lengths).order()


Column = Numbers | Labels | Lists


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of equal length."""

    columns: dict[str, Column]
    is_fresh: bool = False  # nothing else holds its arrays, so a user may have them uncopied

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def numbers(self, name: str) -> Array:
        """Return the values of a numeric column, whether or not they are marked missing."""
        column = self.columns[name]
        assert isinstance(column, Numbers)
        return column.values

    def take(self, rows: Array) -> "Table":
        return Table({name: column.take(rows) for name, column in self.columns.items()})

    def order_by(self, *names: str) -> Index:
        """Return the row order by the first column, with ties broken by the following ones."""
        order = np.arange(len(self))
        for name in reversed(names):
            require_choice(name, list(self.columns), "column")
            order = order[self.columns[name].take(order).order()]
        return order

    def records(self) -> list[dict[str, Any]]:
        """Return each row as a dict of plain Python values, ready for JSON."""
        lists = [column.to_list() for column in self.columns.values()]
        return [dict(zip(self.columns, row, strict=True)) for row in zip(*lists, strict=True)]


def require_choice(value: object, choices: Sequence[str], what: str) -> None:
    """Raise an error that lists the choices, unless the value is one of them."""
    if value not in choices:
        raise MemprofError(f"no {what} {value!r}", remedy=f"choose from {', '.join(choices)}")


def ratio(above: Array, below: Array, present: Mask | None = None) -> Numbers:
    """A quotient that is missing where it is not defined."""
    defined = below != 0 if present is None else present & (below != 0)
    return Numbers(above.astype(float) / np.where(defined, below, 1).astype(float), defined)
