"""Lay the members of a struct out in another order, by the rules of the x86-64 ABI."""

from collections import deque
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from memprof.model.types import Field

Member = tuple[int, Field]  # with its number among the struct's fields


class Arrangement(NamedTuple):
    members: list[Member]  # in order, each at its new offset
    size: int


class Struct(NamedTuple):
    """The parts of a struct that can move, between those that cannot."""

    head: list[Member]  # its bases and its vptr
    start: int  # of the room after them
    tail: list[Member]  # a flexible array
    alignment: int

    def arranged(self, members: Sequence[Member]) -> Arrangement:
        placed, bit = list(self.head), 8 * self.start
        for number, field in (*members, *self.tail):
            bit = _first_bit(field, bit)
            offset, bit_offset = divmod(bit, 8)
            size = (bit_offset + field.bit_size + 7) // 8 if field.bit_size else field.size
            placed.append((number, field._replace(offset=offset, bit_offset=bit_offset, size=size)))
            bit += field.bit_size or 8 * field.size
        alignment = max(self.alignment, *(field.alignment for _, field in placed))
        return Arrangement(placed, rounded_up((bit + 7) // 8, alignment))

    def packed(self, members: Sequence[Member], first: Collection[int] = ()) -> list[Member]:
        """An order with little padding, which begins with the members numbered in `first`.

        Each step takes what leaves the smallest gap, and of those the most strictly aligned.
        """
        queues: dict[tuple[bool, int], deque[list[Member]]] = {}
        for piece in _pieces(members):
            is_later = not any(number in first for number, _ in piece)
            alignment = max(field.alignment for _, field in piece)
            queues.setdefault((is_later, alignment), deque()).append(piece)
        order: list[Member] = []
        bit = 8 * self.start
        while queues:
            key = _next_queue(queues, bit)
            piece = queues[key].popleft()
            order += piece
            bit = _end_of(piece, bit)
            if not queues[key]:
                del queues[key]
        return order


def rounded_up(size: int, alignment: int) -> int:
    return size + -size % alignment


def _next_queue(queues: dict[tuple[bool, int], deque[list[Member]]], bit: int) -> tuple[bool, int]:
    def gap(key: tuple[bool, int]) -> int:
        return _first_bit(queues[key][0][0][1], bit) - bit

    best = min(queues, key=lambda key: (key[0], gap(key), -key[1]))
    fillers = [key for key in queues if _end_of(queues[key][0], bit) <= bit + gap(best)]
    return max(fillers, key=lambda key: key[1], default=best) if gap(best) >= 8 else best


def _pieces(members: Iterable[Member]) -> list[list[Member]]:
    """Neighbouring bit fields stay together."""
    pieces: list[list[Member]] = []
    for member in members:
        if pieces and member[1].bit_size and pieces[-1][-1][1].bit_size:
            pieces[-1].append(member)
        else:
            pieces.append([member])
    return pieces


def _first_bit(field: Field, bit: int) -> int:
    word = 8 * field.alignment
    return bit if field.bit_size and bit % word + field.bit_size <= word else rounded_up(bit, word)


def _end_of(piece: Iterable[Member], bit: int) -> int:
    for _, field in piece:
        bit = _first_bit(field, bit) + (field.bit_size or 8 * field.size)
    return bit
