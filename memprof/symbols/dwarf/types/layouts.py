"""Build a type's `Layout` from its debugging entries."""

import posixpath
import re
from collections import Counter
from math import prod
from typing import NamedTuple

from memprof.base.arrays.records import DamageError
from memprof.model.types import ENDINGS, MAX_DEPTH, MAX_FIELDS, MAX_SIZE, SYNC_KINDS, Field, Layout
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
)
from memprof.symbols.dwarf.types.traits import (
    declares_destructor,
    is_c,
    is_surely_not_pod,
    sync_of,
    wrappers_of,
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
_STRING = re.compile(r"(const )?std::(\w+::)?basic_string<.*>$")
_STRING_SIZES = (24, 32)  # in libc++ and in libstdc++
_VIRTUAL_BASES = "(virtual bases)"


class UndefinedTypeError(Exception):
    """The type is only declared."""


class _Facts(NamedTuple):
    """The properties of a type that do not depend on where it is used."""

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
    ends_in: str = ""
    sync: str = ""
    tail_padding: int = 0
    lent_padding: int = 0  # as a base
    empty_classes: frozenset[str] = frozenset()  # the names of those within it, and its own
    is_guessed: bool = False  # it is only declared, and its size and alignment are not certain

    @property
    def is_empty(self) -> bool:
        return self.tail_padding == self.size > 0


_Member = tuple[Field, _Facts]


class Layouts:
    def __init__(self) -> None:
        self.names = TypeNames()
        self._layouts: dict[Node, Layout] = {}
        self._facts: dict[object, _Facts] = {}

    def of(self, node: Node) -> Layout:
        """Returns the layout of a type other than void. For an array, that of its items."""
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
        if (inner := plain(node)) is None:
            return _Facts(0, 1)
        if inner not in self._facts:
            facts = self._read(inner, depth)
            if not 0 <= facts.size <= MAX_SIZE:
                raise DamageError(f"a type has {facts.size:,} bytes")
            self._facts[inner] = facts
        facts = self._facts[inner]
        for wrapper in reversed(list(wrappers_of(node))):
            alignment = _alignment(wrapper, facts.alignment)
            if wrapper.tag == dt.TAG_atomic_type and facts.size in (2, 4, 8, 16):
                alignment = max(alignment, facts.size)
            sync = max(facts.sync, sync_of(wrapper), key=SYNC_KINDS.index)
            if (alignment, sync) != (facts.alignment, facts.sync):
                facts = facts._replace(alignment=alignment, sync=sync)
        return facts

    def _read(self, node: Node, depth: int) -> _Facts:
        size = node.constant(dt.AT_byte_size)
        if node.tag in dt.STRUCT_TAGS:
            return self._struct(node, depth)
        if node.tag == dt.TAG_array_type:
            item = self._facts_of(node.type, depth + 1)
            counts = [count or 0 for count in dimensions(node)[:MAX_TYPE_DEPTH]]
            size = item.size * prod(counts)
            alignment = max(size, 1) if dt.AT_GNU_vector in node.slots else item.alignment
            ends_in = "flexible" if not size else "one item" if counts[:1] == [1] else "array"
            return _Facts(
                size,
                alignment,
                "array",
                item.is_library,
                is_foreign=item.is_foreign,
                has_destructor=item.has_destructor,
                ends_in=ends_in,
                sync=item.sync,
                empty_classes=item.empty_classes,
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
        listed = [(field, of) for field, of in members if not _is_empty_base(field, of)]
        fields = tuple(field for field, _ in listed)
        if is_union and len(fields) > 1:
            fields = tuple(field._replace(fields=()) for field in fields)
        else:
            is_union = False  # libc++ wraps a node's value in a union of one member
        virtual = any(dt.AT_virtuality in child.slots for child in children)
        virtual = virtual or any(f.kind == "base" and of.has_virtual_bases for f, of in members)
        natural = max((field.alignment for field, _ in members), default=1)
        is_packed = bool(size % natural) or any(
            f.offset % f.alignment for f in fields if not f.bit_size
        )
        opened = [of for field, of in members if field.fields]
        alignment = _packed_alignment(fields, size) if is_packed else natural
        tail_padding = 0 if virtual or is_c(node) else size - _data_end(fields, is_least=True)
        lends = tail_padding and (
            any(field.kind == "vptr" for field in fields) or is_surely_not_pod(node, children)
        )
        empty_classes = frozenset[str]().union(*(of.empty_classes for _, of in members))
        facts = _Facts(
            size,
            max(alignment, _alignment(node, 1), ADDRESS_SIZE if virtual else 1),
            "union" if is_union else "struct",
            is_library,
            is_packed or virtual or _is_unpredictable(members),
            (is_library and not is_standard)
            or bool(_COMPILED_IN_LIBRARY.match(name))
            or any(of.is_foreign for _, of in members),
            virtual,
            any(of.has_destructor for _, of in members) or declares_destructor(node),
            fields,
            len(fields) + sum(of.field_count for of in opened),
            1 + max((of.depth for of in opened), default=0),
            ends_in="" if is_standard else _ending(fields, is_union),
            sync=max((sync_of(node), *(field.sync for field in fields)), key=SYNC_KINDS.index),
            tail_padding=tail_padding,
            lent_padding=size - _data_end(fields, is_least=False) if lends else 0,
            empty_classes=empty_classes | {name} if tail_padding == size > 0 else empty_classes,
            is_guessed=any(of.is_guessed for _, of in members),
        )
        return _within_limits(facts)

    def _member(self, node: Node, room: int, in_library: bool, depth: int) -> _Member:
        type_ = self._stored_type(node.type, depth) if in_library else node.type
        bit_offset, bit_size = 0, node.constant(dt.AT_bit_size) or 0
        offset = member_offset(node)
        try:
            facts = self._facts_of(type_, depth)
        except UndefinedTypeError:
            name = self.names.spelled(type_, keeps_typedefs=False)
            facts = _declared_only(name, room_after(node, offset, room))
        size = facts.size
        if bit_size:
            offset, bit_offset = divmod(first_bit(node, offset, size), 8)
            size = (bit_offset + bit_size + 7) // 8
        kind, name = "field", node.name
        if node.tag == dt.TAG_inheritance:
            kind, size = "base", min(size, room - offset)
            if facts.kind == "struct" and not facts.fields and not facts.has_virtual_bases:
                return Field("", "", offset, 0, facts.alignment, kind), facts
        elif name.startswith("_vptr") and dt.AT_artificial in node.slots:
            kind, name = "vptr", "(vptr)"
        if not (0 <= offset <= offset + size <= room and 0 <= bit_size <= MAX_SIZE):
            raise DamageError(f"the member {name!r} lies outside its type")
        spelled = self.names.spelled(type_) if kind != "vptr" else "void **"
        is_open = facts.kind == "struct" and (
            not facts.is_library
            or (in_library and (kind == "base" or _PAIR.match(spelled) or _holds_users(facts)))
        )
        fields = facts.fields if kind == "base" else _with_virtual_bases(facts)
        cut = 0 if bit_size else facts.size - size
        field = Field(
            *(
                name,
                spelled,
                offset,
                size,
                max(_alignment(node, 1), facts.alignment),
                kind,
                facts.kind,
            ),
            *(bit_offset, bit_size, facts.is_library, facts.is_fixed, facts.is_foreign),
            tuple(each for each in fields if each.offset + each.size <= size) if is_open else (),
            *(facts.ends_in, facts.sync, facts.has_destructor),
            tail_padding=0 if bit_size else max(facts.tail_padding - cut, 0),
            lent_padding=max(facts.lent_padding - cut, 0) if kind == "base" else 0,
        )
        return field, facts

    def _stored_type(self, type_: Node | None, depth: int) -> Node | None:
        """Returns the type that a container constructs in a member declared as raw bytes."""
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


def _declared_only(name: str, room: int) -> _Facts:
    """Returns facts for a member whose type is not defined, from the room up to the next one."""
    is_known = bool(_STRING.match(name)) and room in _STRING_SIZES
    return _Facts(
        room,
        ADDRESS_SIZE if is_known else 1,
        is_library=True,
        is_foreign=True,
        has_destructor=True,
        is_guessed=not is_known,
    )


def _is_empty_base(field: Field, facts: _Facts) -> bool:
    return field.kind == "base" and not field.size and not facts.fields


def _data_end(fields: tuple[Field, ...], is_least: bool) -> int:
    """Returns the lowest or the highest offset at which a derived class's members may start."""
    if is_least:
        ends = (f.offset + f.size - f.tail_padding for f in fields if f.tail_padding < f.size)
    else:
        ends = (f.offset + f.size - f.lent_padding for f in fields)
    return max(ends, default=0)


def _packed_alignment(fields: tuple[Field, ...], size: int) -> int:
    """Returns the smallest N of `#pragma pack(N)` that leaves the holes that the struct has."""
    starts = [*(field.offset for field in fields[1:]), size]
    holes = (start - f.offset - f.size for f, start in zip(fields, starts, strict=False))
    return 1 << max([0, *holes]).bit_length()


def _is_unpredictable(members: list[_Member]) -> bool:
    """Whether offsets depend on what DWARF omits.

    Two empty objects of one class cannot share an address, and where the second one goes depends
    on `[[no_unique_address]]`.
    """
    counts = Counter(name for _, facts in members for name in facts.empty_classes)
    for field, facts in members:
        if facts.is_guessed:
            return True
        if _is_empty_base(field, facts):
            if field.offset:
                return True
        elif facts.is_empty and any(counts[name] > 1 for name in facts.empty_classes):
            return True
    return False


def _ending(fields: tuple[Field, ...], is_union: bool) -> str:
    last = fields if is_union else fields[-1:]
    return max((field.ends_in for field in last), key=ENDINGS.index, default="")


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
    """Adds one field for all virtual bases, whose offsets are known only at run time."""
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
