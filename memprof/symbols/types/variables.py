"""The typed variables and members that come to hold a new block."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.types.locations import Location, frame_base, locations_of
from memprof.symbols.dwarf.types.names import MAX_TYPE_DEPTH, TypeNames, plain, pointee
from memprof.symbols.dwarf.types.tree import Node
from memprof.symbols.x86.pointer_flow import BlockFlow

BlockLister = Callable[[Node], list[tuple[int, int, Node]]]  # a scope's blocks, with their ranges


class Holder(NamedTuple):
    variable: Node  # or, for a member, the variable that points to its struct
    type: Node  # that it points to
    distance: int  # from the start of the block


class _Pointer(NamedTuple):
    variable: Node
    target: Node
    locations: list[Location]


class Variables:
    """The pointer variables of one function, with those of the calls inlined into it."""

    def __init__(self, function: Node, names: TypeNames, blocks_in: BlockLister) -> None:
        self._function, self._names, self._blocks_in = function, names, blocks_in
        self._base = frame_base(function)
        self._pointers_of = cache(self._own_pointers)

    def holding(self, flow: BlockFlow) -> Iterator[Holder]:
        """Yields the variables that point into the block at some instruction of the flow."""
        reached = sorted(flow.copies)
        for variable, target, locations in self._pointers_at(reached):
            distances = [
                flow.copies[address][location.storage] + location.addend
                for location in locations
                for address in reached[
                    bisect_left(reached, location.start) : bisect_left(reached, location.end)
                ]
                if location.storage in flow.copies[address]
            ]
            if distances:
                yield Holder(variable, target, min(distances))

    def members_holding(self, flow: BlockFlow) -> Iterator[Holder]:
        """Yields the members that the pointer is stored in, as in `table->rows = malloc(size)`."""
        for address, slot, distance in flow.stores:
            for variable, target, locations in self._pointers_at([address]):
                for start, end, storage, addend in locations:
                    if not (slot and storage == slot[0] and start <= address < end):
                        continue
                    if found := pointee(self._member_at(target, slot[1] - addend)):
                        yield Holder(variable, found, distance)

    def _pointers_at(self, addresses: list[int]) -> Iterator[_Pointer]:
        """Yields the pointer variables in scope at any of the sorted addresses, outermost first."""
        scopes = [self._function]
        for scope in scopes:
            yield from self._pointers_of(scope)
            scopes += dict.fromkeys(
                block
                for low, high, block in self._blocks_in(scope)
                if bisect_left(addresses, low) < bisect_left(addresses, high)
            )

    def _own_pointers(self, scope: Node) -> list[_Pointer]:
        return [
            _Pointer(variable, target, locations_of(variable, self._base))
            for variable in scope.children(dt.TAG_variable, dt.TAG_formal_parameter)
            if dt.AT_location in variable.slots and (target := pointee(variable.type))
        ]

    def _member_at(self, node: Node | None, offset: int) -> Node | None:
        """Returns the type of the member that starts at an offset, or None inside a union."""
        for _ in range(MAX_TYPE_DEPTH):
            node = plain(node)
            if node is None or node.tag not in (dt.TAG_structure_type, dt.TAG_class_type):
                return None if offset else node
            defined = self._names.definition(node)
            members = {
                start: member
                for member in (
                    defined.children(dt.TAG_member, dt.TAG_inheritance) if defined else ()
                )
                if (start := member.constant(dt.AT_data_member_location)) is not None
                and start <= offset
            }
            if not members:
                return None
            node, offset = members[max(members)].type, offset - max(members)
        return None


def constructed_type(function: Node) -> Node | None:
    """The class, if the function or inlined call is one of its constructors."""
    if function.tag not in (dw.TAG_subprogram, dw.TAG_inlined_subroutine):
        return None
    for holder in function.origins():
        for this in holder.children(dt.TAG_formal_parameter)[:1]:
            owner = plain(pointee(this.type))
            is_named_alike = owner and _stem(owner.name) == _stem(function.name) != ""
            if is_named_alike and dt.AT_artificial in this.holder_of(dt.AT_artificial).slots:
                return owner
    return None


def _stem(name: str) -> str:
    return name.partition("<")[0]
