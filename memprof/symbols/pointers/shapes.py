"""Types as far as their pointers go. Members are read from the DWARF only when they are needed."""

import re
from collections.abc import Iterator
from functools import cached_property
from math import prod
from typing import Literal, NamedTuple

from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.encoding import ADDRESS_SIZE
from memprof.symbols.dwarf.types.members import member_offset
from memprof.symbols.dwarf.types.names import (
    MAX_NAME_LENGTH,
    MAX_TYPE_DEPTH,
    POINTER_SIGNS,
    TypeLimitError,
    TypeNames,
    dimensions,
    plain,
)
from memprof.symbols.dwarf.types.tree import Node, Tree
from memprof.symbols.pointers.library import Role, role_of, string_size

Kind = Literal["pointer", "reference", "struct", "union", "array", "scalar", "undefined"]

_LOCAL_NAME = re.compile(r"\((anon|lambda|unnamed)|<lambda")
_BRACKETS = re.compile(r"<[^<>]*>|\([^()]*\)")


class Member(NamedTuple):
    offset: int
    name: str  # empty for a base class, and for an anonymous struct or union
    shape: "Shape"
    declared: Node | None  # its type, with the typedefs


class Shape:
    """A type without its typedefs and qualifiers. Copies of it in other units share one object."""

    def __init__(self, shapes: "Shapes", name: str, node: Node | None) -> None:
        self._shapes, self.name, self._node = shapes, name, node

    @cached_property
    def role(self) -> Role:
        if self._node is None or self._node.tag not in dt.STRUCT_TAGS:
            return Role.USER
        if self._node.name:
            return role_of(self.name)
        is_users = role_of(f"{self._shapes.names.qualified(self._node)}::") == Role.USER
        return Role.USER if is_users else Role.WRAPPER

    @cached_property
    def _definition(self) -> Node | None:
        if self._node is None or (string_size(self.name) and dt.AT_declaration in self._node.slots):
            return None  # a search of all units for a string's definition is slow, and needless
        return self._shapes.names.definition(self._node)

    @cached_property
    def kind(self) -> Kind:
        if self._node is None:
            return "scalar"
        if (tag := self._node.tag) in dt.STRUCT_TAGS:
            if self._definition is None:
                return "undefined"
            return "union" if tag == dt.TAG_union_type else "struct"
        if tag in POINTER_SIGNS and tag != dt.TAG_ptr_to_member_type:
            return "pointer" if tag == dt.TAG_pointer_type else "reference"
        return "array" if tag == dt.TAG_array_type else "scalar"

    @cached_property
    def size(self) -> int:
        """0 for void, for a type that is only declared, and for an array of unknown length."""
        if self.kind in ("pointer", "reference"):
            return ADDRESS_SIZE
        if (node := self._definition) is None:
            return string_size(self.name)
        if self.kind == "array":
            return self.item.size * prod(count or 0 for count in dimensions(node))
        return max(node.constant(dt.AT_byte_size) or 0, 0)

    @cached_property
    def item(self) -> "Shape":
        """What a pointer points to, or what an array holds."""
        return self._shapes.of(self._node and self._node.type)

    @cached_property
    def members(self) -> list[Member]:
        """The data members and bases of a struct or a union, by offset."""
        node = self._definition
        children = node.children(dt.TAG_member, dt.TAG_inheritance) if node else []
        skipped = (dt.AT_declaration, dt.AT_virtuality, dt.AT_bit_size)
        members = [
            Member(member_offset(child), child.name, self._shapes.of(child.type), child.type)
            for child in children
            if not any(attribute in child.slots for attribute in skipped)
        ]
        return sorted(members, key=lambda member: member.offset)

    @cached_property
    def stored(self) -> "Shape | None":
        """The type that the library builds in this one's raw bytes."""
        for holder in (self._node, *self._node.ancestors()) if self._node else ():
            for parameter in (plain(holder) or holder).children(dt.TAG_template_type_parameter):
                return self._shapes.of(parameter.type)
        return None

    @cached_property
    def label(self) -> str:
        """The name without scopes and template arguments; empty for an anonymous type."""
        return _without_brackets(self.name).rpartition("::")[2].strip()


class Shapes:
    """The types of all the binaries of a run."""

    def __init__(self) -> None:
        self.names = TypeNames()
        self._by_node: dict[Node | None, Shape] = {}
        self._by_name: dict[tuple[str, object], Shape] = {}
        self._found: dict[tuple[Tree, str, int], Shape | None] = {}

    def of(self, node: Node | None) -> Shape:
        if node not in self._by_node:
            name, inner = self.names.spelled(node, keeps_typedefs=False), plain(node)
            size = inner and inner.constant(dt.AT_byte_size)
            is_ambiguous = len(name) >= MAX_NAME_LENGTH or _LOCAL_NAME.search(name)
            key = name, inner if is_ambiguous else size
            if key not in self._by_name:
                self._by_name[key] = Shape(self, name, inner)
            self._by_node[node] = self._by_name[key]
        return self._by_node[node]

    def named(self, tree: Tree, name: str, size: int = 0) -> Shape | None:
        """Returns a binary's type with this qualified name and, unless it is 0, this size."""
        if (tree, name, size) not in self._found:
            if name.endswith("*"):
                item = self.named(tree, name[:-1].strip())
                found: Shape | None = self._pointer_to(item or self.of(None), name)
            else:
                shapes = (each for each in self._all_named(tree, name) if each.size)
                found = next((each for each in shapes if size in (0, each.size)), None)
            self._found[tree, name, size] = found
        return self._found[tree, name, size]

    def _all_named(self, tree: Tree, name: str) -> Iterator[Shape]:
        scopes = _without_brackets(name, keep_length=True).rfind("::")
        for node in tree.types_anywhere(name[scopes + 2 :] if scopes >= 0 else name):
            if self.names.qualified(node) == name:
                yield self.of(node)

    def _pointer_to(self, item: Shape, name: str) -> Shape:
        shape = Shape(self, name, None)
        vars(shape).update(kind="pointer", item=item)
        return shape


def _without_brackets(name: str, keep_length: bool = False) -> str:
    for _ in range(MAX_TYPE_DEPTH):
        name, count = _BRACKETS.subn(lambda match: " " * len(match[0]) * keep_length, name)
        if not count:
            return name
    raise TypeLimitError
