"""Checks on the values of a JSON document that may be damaged."""

from typing import TypeVar

from memprof.base.arrays import U64_MAX

T = TypeVar("T")


def typed(value: object, kind: type[T]) -> T:
    """Return the value if it has this type. Otherwise raise ValueError."""
    if not isinstance(value, kind):
        raise ValueError(f"{value!r:.40} is not of type {kind.__name__}")
    return value


def unsigned(value: object, largest: int = U64_MAX) -> int:
    """Return the value if it is an integer from 0 to the limit. Otherwise raise ValueError."""
    number = typed(value, int)
    if not 0 <= number <= largest:
        raise ValueError(f"{number} is out of range")
    return number
