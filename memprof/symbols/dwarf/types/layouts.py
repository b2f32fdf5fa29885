"""From a type's debugging entries to its `Layout`."""

import posixpath
import re
from math import prod
from typing import NamedTuple

from memprof.base.arrays.records import DamageError
from memprof.model.types import MAX_DEPTH, MAX_FIELDS, MAX_SIZE, Field, Layout
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.encoding import ADDRESS_SIZE
from memprof.symbols.dwarf.types.members import first_bit, member_offset, room_after
from memprof.symbols.dwarf.types.names import (
    MAX_TYPE_DEPTH,
    POINTER_SIGNS,
    TypeLimitError,
    TypeNames,
    dimensions,
    plain,
    unwrapped,
)
from memprof.symbols.dwarf.types.tree import Node

_STANDARD_NAME = re.compile(r"(std|__gnu_cxx|__cxxabiv1)::")
_SYSTEM_FILE = re.compile(r"/usr/(local/)?(include|lib)/|/rustc/|.*/sysroot/usr/include/")
# These have their code in the C++ library's own binary, which is not instrumented.
_COMPILED_IN_LIBRARY = re.compile(
    r"std::(\w+::)?(basic_(string|\w*stream|\w+buf|ios)<|ios_base|locale|filesystem::|\w+_error"
    r"|random_device|thread$)"
)
# Raw bytes in which the standard library builds its first template argument.
_STORAGE = re.compile(r"__gnu_cxx::__aligned_(membuf|buffer)<|std::.*_emplace<.*>::_Storage$")
_PAIR = re.compile(r"std::(\w+::)?pair<")
_VIRTUAL_BASES = "(virtual bases)"


class UndefinedTypeError(Exception):
    """The type is only declared."""


class _Facts(NamedTuple):
    """What holds of a type wherever it is used."""

    size: int
    alignment: int
    kind: str = "scalar"
    is_library: bool = False
    is_fixed: bool = False
    is_foreign: bool = False
    has_virtual_bases: bool = False
    has_destructor: bool = False
    fields: tuple[Field, ...] = ()
    field_count: int = 0  # with the nested ones
    depth: int = 0


class Layouts:
    def __init__(self) -> None:
        self.names = TypeNames()
        self._layouts: dict[Node, Layout] = {}
        self._facts: dict[object, _Facts] = {}

    def of(self, node: Node) -> Layout:
        """Of a type that is not void; of an array, that of its items."""
        if node not in self._layouts:
            self._layouts[node] = self._layout(node)
        return self._layouts[node]

    def _layout(self, node: Node | None) -> Layout:
        for _ in range(MAX_TYPE_DEPTH):
            inner = plain(node)
            if inner is None or inner.tag != dt.TAG_array_type:
                break
            node = inner.type
        facts = self._facts_of(node, 0)
        if inner is None or not facts.size:
            raise UndefinedTypeError
        name = self.names.spelled(node, keeps_typedefs=False)
        layout = Layout(name, facts.size, facts.alignment, facts.kind, facts.is_library)
        defined = self.names.definition(inner)
        if facts.kind != "scalar" and not facts.is_library and defined:
            line = max(defined.constant(dw.AT_decl_line) or 0, 0) % MAX_SIZE
            layout = layout._replace(file=_file_of(defined), line=line)
            if name.endswith(")") and layout.file:  # anonymous, as a lambda's class is
                place = f"{posixpath.basename(layout.file)}:{line}"
                layout = layout._replace(name=f"{name[:-1]} at {place})")
        return layout._replace(
            is_fixed=facts.is_fixed,
            has_destructor=facts.has_destructor,
            fields=_with_virtual_bases(facts),
        )

    def _facts_of(self, node: Node | None, depth: int) -> _Facts:
        if depth > MAX_TYPE_DEPTH:
            raise TypeLimitError
        inner, alias = unwrapped(node)
        if inner is None:
            return _Facts(0, 1)
        if inner not in self._facts:
            facts = self._read(inner, depth)
            if not 0 <= facts.size <= MAX_SIZE:
                raise DamageError(f"a type has {facts.size:,} bytes")
            self._facts[inner] = facts
        facts = self._facts[inner]
        return facts._replace(alignment=_alignment(alias, facts.alignment)) if alias else facts

    def _read(self, node: Node, depth: int) -> _Facts:
        size = node.constant(dt.AT_byte_size)
        if node.tag in dt.STRUCT_TAGS:
            return self._struct(node, depth)
        if node.tag == dt.TAG_array_type:
            item = self._facts_of(node.type, depth + 1)
            size = item.size * prod(count or 0 for count in dimensions(node)[:MAX_TYPE_DEPTH])
            alignment = max(size, 1) if dt.AT_GNU_vector in node.slots else item.alignment
            return _Facts(
                size,
                alignment,
                "array",
                item.is_library,
                is_foreign=item.is_foreign,
                has_destructor=item.has_destructor,
            )
        if node.tag in POINTER_SIGNS or node.tag == dt.TAG_unspecified_type:
            to = plain(node.type) if node.tag == dt.TAG_ptr_to_member_type else None
            is_method = to is not None and to.tag == dt.TAG_subroutine_type
            return _Facts(size or ADDRESS_SIZE * (2 if is_method else 1), ADDRESS_SIZE)
        if size is None and node.tag == dt.TAG_enumeration_type:
            return self._facts_of(node.type, depth + 1)
        parts = 2 if node.constant(dt.AT_encoding) == dt.ATE_complex_float else 1
        return _Facts(size or 0, max((size or 0) // parts, 1))

    def _struct(self, declared: Node, depth: int) -> _Facts:
        name = self.names.qualified(declared) if declared.name else ""
        node = self.names.definition(declared)
        if node is None:
            raise UndefinedTypeError
        size = node.constant(dt.AT_byte_size) or 0
        # Every unit repeats the standard library's types. A unit's own may have equal names.
        is_shared = _STANDARD_NAME.match(name) and not re.search(r"\((anon|lambda|unnamed)", name)
        key = (name, size) if is_shared else node
        if key not in self._facts:
            self._facts[key] = self._defined_struct(node, name, size, depth)
        return self._facts[key]

    def _defined_struct(self, node: Node, name: str, size: int, depth: int) -> _Facts:
        is_standard = bool(_STANDARD_NAME.match(name or self.names.qualified(node) + "::"))
        is_library = is_standard or bool(_SYSTEM_FILE.match(_file_of(node)))
        children = node.children(dt.TAG_member, dt.TAG_inheritance, dt.TAG_variant_part)
        if any(child.tag == dt.TAG_variant_part for child in children):
            return _Facts(size, 1, is_library=is_library)
        is_union = node.tag == dt.TAG_union_type
        members = [
            self._member(child, size, is_library, depth + 1)
            for child in children
            if dt.AT_declaration not in child.slots and dt.AT_virtuality not in child.slots
        ]
        fields = tuple(field for field, _ in members if field)
        if is_union and len(fields) > 1:
            fields = tuple(field._replace(fields=()) for field in fields)
        else:
            is_union = False  # libc++ wraps a node's value in a union of one member
        virtual = any(dt.AT_virtuality in child.slots for child in children)
        virtual = virtual or any(
            f and f.kind == "base" and of.has_virtual_bases for f, of in members
        )
        natural = max((field.alignment for field in fields), default=1)
        is_packed = bool(size % natural) or any(
            f.offset % f.alignment for f in fields if not f.bit_size
        )
        opened = [of for field, of in members if field and field.fields]
        facts = _Facts(
            size,
            _alignment(node, 1 if is_packed else max(natural, ADDRESS_SIZE if virtual else 1)),
            "union" if is_union else "struct",
            is_library,
            is_packed or virtual,
            (is_library and not is_standard)
            or bool(_COMPILED_IN_LIBRARY.match(name))
            or any(of.is_foreign for _, of in members),
            virtual,
            any(of.has_destructor for _, of in members) or _declares_destructor(node),
            fields,
            len(fields) + sum(of.field_count for of in opened),
            1 + max((of.depth for of in opened), default=0),
        )
        return _within_limits(facts)

    def _member(
        self, node: Node, room: int, in_library: bool, depth: int
    ) -> tuple[Field | None, _Facts]:
        type_ = self._stored_type(node.type, depth) if in_library else node.type
        bit_offset, bit_size = 0, node.constant(dt.AT_bit_size) or 0
        try:
            facts = self._facts_of(type_, depth)
        except UndefinedTypeError:  # its size is found from its neighbours
            facts = _Facts(-1, 1, is_library=True, is_foreign=True)
        offset, size = member_offset(node), facts.size
        if bit_size:
            offset, bit_offset = divmod(first_bit(node, offset, size), 8)
            size = (bit_offset + bit_size + 7) // 8
        kind, name = "field", node.name
        if node.tag == dt.TAG_inheritance:
            kind, size = "base", min(size, room - offset)
            if facts.kind == "struct" and not facts.fields and not facts.has_virtual_bases:
                return None, facts
        elif name.startswith("_vptr") and dt.AT_artificial in node.slots:
            kind, name = "vptr", "(vptr)"
        if facts.size < 0:
            size = room_after(node, offset, room)
        if not (0 <= offset <= offset + size <= room and 0 <= bit_size <= MAX_SIZE):
            raise DamageError(f"the member {name!r} lies outside its type")
        spelled = self.names.spelled(type_) if kind != "vptr" else "void **"
        is_open = facts.kind == "struct" and (
            not facts.is_library
            or (in_library and (kind == "base" or _PAIR.match(spelled) or _holds_users(facts)))
        )
        fields = facts.fields if kind == "base" else _with_virtual_bases(facts)
        field = Field(
            *(name, spelled, offset, size, _alignment(node, facts.alignment), kind, facts.kind),
            *(bit_offset, bit_size, facts.is_library, facts.is_fixed, facts.is_foreign),
            tuple(each for each in fields if each.offset + each.size <= size) if is_open else (),
        )
        return field, facts

    def _stored_type(self, type_: Node | None, depth: int) -> Node | None:
        """The type that a container keeps in a member, where it declares only bytes."""
        node = plain(type_)
        if node is None or node.tag not in dt.STRUCT_TAGS:
            return type_
        if not _STORAGE.match(self.names.qualified(node)):
            return type_
        for holder in (node, *node.ancestors()):
            holder = plain(holder) or holder
            for parameter in holder.children(dt.TAG_template_type_parameter)[:1]:
                try:
                    size = self._facts_of(parameter.type, depth).size
                except UndefinedTypeError:
                    return type_
                return parameter.type if size == node.constant(dt.AT_byte_size) else type_
        return type_


def _declares_destructor(node: Node) -> bool:
    """One that does something. Only a class that is passed by reference can have that."""
    if node.constant(dt.AT_calling_convention) == dt.CC_pass_by_value:
        return False
    return any(method.name.startswith("~") for method in node.children(dw.TAG_subprogram))


def _holds_users(facts: _Facts) -> bool:
    """Whether a struct of the program's own is among the fields that are shown."""

    def holds(fields: tuple[Field, ...]) -> bool:
        return any(f.fields and (not f.is_library or holds(f.fields)) for f in fields)

    return holds(facts.fields)


def _within_limits(facts: _Facts) -> _Facts:
    """A type that is too large to list in full shows its members, each as one piece."""
    if facts.field_count < MAX_FIELDS and facts.depth < MAX_DEPTH:
        return facts
    if len(facts.fields) >= MAX_FIELDS:
        raise DamageError(f"a type has more members than the limit of {MAX_FIELDS:,}")
    fields = tuple(field._replace(fields=()) for field in facts.fields)
    return facts._replace(fields=fields, field_count=len(fields), depth=1)


def _with_virtual_bases(facts: _Facts) -> tuple[Field, ...]:
    """Where they lie is computed at run time, so all that follows the members stands for them."""
    end = max((_end_of(field) for field in facts.fields), default=0)
    if not facts.has_virtual_bases or end >= facts.size:
        return facts.fields
    return (*facts.fields, Field(_VIRTUAL_BASES, "", end, facts.size - end, kind="base"))


def _end_of(field: Field) -> int:
    inner = field.fields if field.kind == "base" else ()
    return field.offset + max(map(_end_of, inner), default=field.size)


def _alignment(node: Node, natural: int) -> int:
    stated = node.constant(dt.AT_alignment) or 0
    return stated if 0 < stated <= MAX_SIZE else natural


def _file_of(node: Node) -> str:
    if node.unit.holds_types and node.unit.linked is not node.unit:
        return ""  # its file numbers are those of a line table that is not read
    path = node.unit.file_path(node.constant(dw.AT_decl_file))
    return posixpath.normpath(path) if path else ""
