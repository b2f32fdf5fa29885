"""What the word at an offset of an object is: which field, and how it holds what it points to."""

import re
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index
from memprof.symbols.dwarf.types.names import MAX_TYPE_DEPTH, TypeNames
from memprof.symbols.pointers import library
from memprof.symbols.pointers.library import Role
from memprof.symbols.pointers.shapes import Member, Shape

_FEW_OFFSETS = 32
# C has no owning pointers, but the names of those that own nothing follow a custom.
_BACK_POINTER = re.compile(
    r"(m_?|p|_+|g_|s_)?(parent|prev(ious)?|owner|back|last|tail|cur(rent|sor)?|end|limit)(_|\b)"
    r"|_IO_(read|write)_",  # a FILE's places in its buffer
    re.IGNORECASE,
)


class Hold(IntEnum):
    """How a word holds the block that it points to, the strongest first."""

    OWNS = 0  # a smart pointer, or a container's pointer to its buffer or first node
    LINKS = 1  # a container's node, to another
    POINTS = 2  # a raw pointer
    UNKNOWN = 3
    BORROWS = 4  # a reference, an iterator, a weak pointer or a back pointer
    FINISH = 5  # behind a vector's last element
    NO_POINTER = 6


class Slot(NamedTuple):
    hold: Hold = Hold.UNKNOWN
    steps: tuple[str, ...] = ()  # the program's own fields on the way to it, such as "Shop.orders"
    types: tuple[str, ...] = ()  # as each step is declared, where that is known
    target: Shape | None = None  # what it is declared to point to
    in_vector: bool = False
    in_string: bool = False


def hold_by_name(name: str) -> Hold:
    """Returns how a raw pointer of this name holds its target."""
    return Hold.BORROWS if _BACK_POINTER.match(name) else Hold.POINTS


class Slots:
    """Finds slots, and keeps a numbered table of them. Number 0 is the unknown slot."""

    def __init__(self, names: TypeNames) -> None:
        self._spelled = cache(names.spelled)
        self._at = cache(self._slot)
        self.numbers = {Slot(): 0}

    def number(self, slot: Slot) -> int:
        return self.numbers.setdefault(slot, len(self.numbers))

    def at(self, shape: Shape, offsets: Index) -> tuple[list[Slot], Index]:
        """Returns the slots at some offsets of an object, and each offset's position among them."""
        distinct, positions = np.unique(offsets, return_inverse=True)
        distinct, folded = np.unique(_in_first_items(shape, distinct, 0), return_inverse=True)
        slots = [self._at(shape, offset, Hold.POINTS, "", 0) for offset in distinct.tolist()]
        return slots, folded[positions]

    def _slot(self, shape: Shape, offset: int, hold: Hold, scope: str, depth: int) -> Slot:
        """`hold` is what the classes around it make of a pointer, and `scope` the nearest name."""
        if depth > MAX_TYPE_DEPTH:
            return Slot()
        if shape.kind == "array":
            if shape.item.size <= 1:  # bytes, in which anything may have been built
                return Slot(Hold.NO_POINTER if hold == Hold.OWNS else Hold.UNKNOWN)
            return self._at(shape.item, offset % shape.item.size, hold, scope, depth + 1)
        if shape.kind in ("pointer", "reference"):
            is_weak = hold == Hold.POINTS and (
                shape.kind == "reference" or shape.item.role == Role.NODE  # a hash table's bucket
            )
            return Slot(Hold.BORROWS if is_weak else hold, target=shape.item)
        if shape.kind == "scalar":
            return Slot(Hold.NO_POINTER)
        if shape.role == Role.STORAGE and shape.stored:
            return self._at(shape.stored, offset, Hold.POINTS, "", depth + 1)
        hold = _inside(shape.role, hold)
        if shape.kind in ("struct", "undefined") and library.string_size(shape.name):
            is_text = offset == library.string_pointer(shape.name)
            return Slot(hold, in_string=True) if is_text else Slot(Hold.NO_POINTER)
        if shape.kind == "undefined":
            return Slot(Hold.OWNS if hold == Hold.OWNS else Hold.UNKNOWN)
        slots = [
            self._in_member(shape, member, offset, hold, shape.label or scope, depth + 1)
            for member in _members_at(shape, offset)
        ]
        slot = min(slots, key=lambda each: each.hold, default=Slot())
        if shape.kind == "union" and sum(each.hold <= Hold.POINTS for each in slots) > 1:
            return Slot(max(hold, Hold.POINTS))  # which member is in use is not known
        return slot

    def _in_member(
        self, shape: Shape, member: Member, offset: int, hold: Hold, scope: str, depth: int
    ) -> Slot:
        name = member.name
        if hold == Hold.LINKS and name in library.VALUE_MEMBERS:
            hold = Hold.POINTS
        elif name and shape.role == Role.USER and member.shape.kind == "pointer":
            hold = hold_by_name(name)
        elif name in library.FINISH_MEMBERS and hold == Hold.OWNS:
            hold = Hold.FINISH
        elif name in library.LIMIT_MEMBERS and hold == Hold.OWNS:
            hold = Hold.NO_POINTER
        is_step = bool(name) and shape.role == Role.USER
        inner_scope = f"{scope}.{name}" if is_step else scope
        slot = self._at(member.shape, offset - member.offset, hold, inner_scope, depth)
        slot = slot._replace(in_vector=slot.in_vector or library.is_vector(shape.name))
        if not is_step:
            return slot
        if not member.shape.label and slot.steps:  # an anonymous type's steps start with its own
            return slot
        step = inner_scope.removeprefix(".")
        declared = self._spelled(member.declared)
        return slot._replace(steps=(step, *slot.steps), types=(declared, *slot.types))


def _inside(role: Role, hold: Hold) -> Hold:
    """Returns what becomes of the pointers in a class. The outermost library class decides."""
    if role == Role.USER:
        return Hold.POINTS
    holds = {
        Role.OWNER: Hold.OWNS,
        Role.NODE: Hold.LINKS,
        Role.VIEW: Hold.BORROWS,
        Role.ERASED: Hold.UNKNOWN,
    }
    return holds.get(role, hold) if hold == Hold.POINTS else hold


def _members_at(shape: Shape, offset: int) -> list[Member]:
    """Returns those that may have a word there. An empty base shares its offset with another."""
    started = [member for member in shape.members if member.offset <= offset]
    found = [member for member in started if offset < member.offset + member.shape.size]
    found = [member for member in found if member.shape.size >= 8 or member.shape.kind == "scalar"]
    last = started[-1:]
    runs_on = last and (last[0].shape.kind == "undefined" or last[0] is open_tail(shape))
    return found or (last if runs_on else [])


def open_tail(shape: Shape) -> Member | None:
    """Returns a last member such as `items[]` or `items[1]`, which runs on to the block's end."""
    last = shape.members[-1] if shape.members else None
    is_open = last and last.shape.kind == "array" and last.shape.size <= last.shape.item.size
    return last if is_open else None


def _in_first_items(shape: Shape, offsets: Index, depth: int) -> Index:
    """Returns sorted offsets with each moved to the first item of the arrays that it lies in."""
    if len(offsets) <= _FEW_OFFSETS or depth > MAX_TYPE_DEPTH:
        return offsets
    if shape.kind == "array":
        inside, positions = np.unique(offsets % max(shape.item.size, 1), return_inverse=True)
        moved: Index = _in_first_items(shape.item, inside, depth + 1)[positions]
        return moved
    moved = offsets.copy()
    members = shape.members if shape.kind == "struct" else []
    starts = offsets.searchsorted([member.offset for member in members]).tolist()
    for member, first, last in zip(members, starts, [*starts[1:], len(offsets)], strict=False):
        if member is not open_tail(shape):
            last = min(last, int(offsets.searchsorted(member.offset + member.shape.size)))
        inside = offsets[first:last] - member.offset
        moved[first:last] = member.offset + _in_first_items(member.shape, inside, depth + 1)
    return moved
