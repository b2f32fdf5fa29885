"""Lay out the members of a struct in another order, by the rules of the x86-64 C++ ABI.

DWARF does not always say whether a base or a member lends its tail padding to what follows. Each
order is therefore laid out twice, with as much and as little reuse as the present layout allows.
Its size is known only if the two agree.
"""

from bisect import bisect_left
from collections import deque
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from memprof.model.types import Field

_MOST_PIECES_TO_SEARCH = 256  # `filled` takes quadratic time


class Member(NamedTuple):
    number: int  # among the struct's fields
    field: Field
    least: int  # the fewest bytes that it may take up before the next member
    most: int

    @classmethod
    def exact(cls, number: int, field: Field) -> "Member":
        return cls(number, field, field.size, field.size)

    @property
    def is_overlaid(self) -> bool:
        """Whether it is an empty class with `[[no_unique_address]]`, which takes up no room."""
        return self.field.size > self.most == 0


class Arrangement(NamedTuple):
    members: list[Member]  # in order, each at its new offset
    size: int


class Struct(NamedTuple):
    """The part of a struct that no change to its members affects."""

    head: list[Member]  # its bases and its vptr
    least_start: int  # of the room after them
    most_start: int
    alignment: int

    def arranged(self, members: Sequence[Member]) -> Arrangement | None:
        """Returns the layout of the members in this order, or None if its size is not certain."""
        loose = self._placed(members, is_tight=False)
        return loose if self._placed(members, is_tight=True).size == loose.size else None

    def _placed(self, members: Sequence[Member], is_tight: bool) -> Arrangement:
        placed, alignment = [], self.alignment
        bit = 8 * (self.least_start if is_tight else self.most_start)
        end = max((each.field.offset + each.field.size for each in self.head), default=0)
        for member in members:
            field = member.field
            if not member.is_overlaid:
                bit = _first_bit(field, bit)
                offset, bit_offset = divmod(bit, 8)
                size = (bit_offset + field.bit_size + 7) // 8 if field.bit_size else field.size
                if (offset, bit_offset) != (field.offset, field.bit_offset):
                    field = field._replace(offset=offset, bit_offset=bit_offset, size=size)
                bit += field.bit_size or 8 * (member.least if is_tight else member.most)
            elif not is_tight:
                bit = rounded_up(bit, 8)  # in clang, it ends a run of bit fields
            placed.append(member._replace(field=field))
            end, alignment = max(end, field.offset + field.size), max(alignment, field.alignment)
        return Arrangement(placed, rounded_up(end, alignment))

    def filled(self, kept: Sequence[Member], members: Sequence[Member]) -> list[Member]:
        """Returns the present order after `kept`, but with later members moved into the holes."""
        order, pending = list(kept), _pieces(members)
        bit = _end_of(kept, 8 * self.most_start)
        if len(pending) > _MOST_PIECES_TO_SEARCH:
            return [*kept, *members]
        while pending:
            room = _first_bit(pending[0][0].field, bit)
            fitting = [
                (_first_bit(piece[0].field, bit), -_end_of(piece, bit), -number)
                for number, piece in enumerate(pending if room - bit >= 8 else ())
                if _end_of(piece, bit) <= room and not piece[0].field.has_destructor
            ]
            piece = pending.pop(-min(fitting)[-1] if fitting else 0)
            order += piece
            bit = _end_of(piece, bit)
        return order

    def packed(
        self, kept: Sequence[Member], members: Sequence[Member], first: Collection[int] = ()
    ) -> list[Member]:
        """Returns an order with little padding: `kept`, the members numbered in `first`, the rest.

        Each step takes what leaves the smallest gap, and of those the most strictly aligned.
        """
        queues: dict[tuple[bool, int], deque[list[Member]]] = {}
        for piece in _pieces(members):
            is_later = not any(member.number in first for member in piece)
            alignment = max(member.field.alignment for member in piece)
            queues.setdefault((is_later, alignment), deque()).append(piece)
        order, bit = list(kept), _end_of(kept, 8 * self.most_start)
        while queues:
            key = _next_queue(queues, bit)
            piece = queues[key].popleft()
            order += piece
            bit = _end_of(piece, bit)
            if not queues[key]:
                del queues[key]
        return order


def modelled(
    fields: Sequence[Field], size: int, alignment: int
) -> tuple[Struct, list[Member]] | None:
    """Returns a struct and its members, or None if the ABI's rules do not explain its layout.

    Unnamed bit fields, which DWARF omits, are one cause of that.
    """
    at_start = sum(not field.offset for field in fields)
    head: list[Member] = []
    members: list[Member] = []
    for number, field in enumerate(fields):
        least, most = field.size - field.tail_padding, field.size - field.lent_padding
        if field.kind == "base" and not field.tail_padding:
            least = max(field.size - field.alignment + 1, 0)  # not every snapshot has its padding
        elif field.kind == "field" and field.size and not least:
            least = most = 0 if not field.offset and at_start > 1 else field.size
        (members if field.kind == "field" else head).append(Member(number, field, least, most))

    least = max((each.field.offset + each.least for each in head if each.least), default=0)
    most = max((each.field.offset + each.most for each in head), default=0)
    solid = [n for n, member in enumerate(members) if not member.is_overlaid]
    if solid:
        least, most = _ends_before(members[solid[0]].field, least, most)
    for this, following in pairwise(solid):
        member, at = members[this], members[this].field.offset
        low, high = _ends_before(members[following].field, at + member.least, at + member.most)
        members[this] = member._replace(least=low - at, most=high - at)

    struct = Struct(head, least, most, alignment)
    is_explained = struct.arranged(members) == Arrangement(members, size)
    return (struct, members) if is_explained else None


def rounded_up(size: int, alignment: int) -> int:
    return size + -size % alignment


def _ends_before(field: Field, least: int, most: int) -> tuple[int, int]:
    """Narrows the range in which the data before `field` ends, given where the field lies."""
    ends, bit = range(least, most + 1), 8 * field.offset + field.bit_offset
    low, high = (
        bisect_left(ends, each, key=lambda end: _first_bit(field, 8 * end))
        for each in (bit, bit + 1)
    )
    return (ends[low], ends[high - 1]) if low < high else (least, most)


def _next_queue(queues: dict[tuple[bool, int], deque[list[Member]]], bit: int) -> tuple[bool, int]:
    def gap(key: tuple[bool, int]) -> int:
        return _first_bit(queues[key][0][0].field, bit) - bit

    best = min(queues, key=lambda key: (key[0], gap(key), -key[1]))
    fillers = [key for key in queues if _end_of(queues[key][0], bit) <= bit + gap(best)]
    return max(fillers, key=lambda key: key[1], default=best) if gap(best) >= 8 else best


def _pieces(members: Iterable[Member]) -> list[list[Member]]:
    """Groups neighbouring bit fields, which move together."""
    pieces: list[list[Member]] = []
    for member in members:
        if pieces and member.field.bit_size and pieces[-1][-1].field.bit_size:
            pieces[-1].append(member)
        else:
            pieces.append([member])
    return pieces


def _first_bit(field: Field, bit: int) -> int:
    """Returns where a field starts if the data before it ends at `bit`."""
    word = 8 * field.alignment
    return bit if field.bit_size and bit % word + field.bit_size <= word else rounded_up(bit, word)


def _end_of(members: Iterable[Member], bit: int) -> int:
    for member in members:
        if not member.is_overlaid:
            bit = _first_bit(member.field, bit) + (member.field.bit_size or 8 * member.most)
    return bit
