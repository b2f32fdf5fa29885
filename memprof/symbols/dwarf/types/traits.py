"""What a type's declaration says beyond its members' places: the traits that limit a new layout."""

import re
from collections.abc import Iterator

from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.types.names import MAX_TYPE_DEPTH, plain
from memprof.symbols.dwarf.types.tree import Node

_WRAPPERS = (
    *(dt.TAG_typedef, dt.TAG_template_alias, dt.TAG_const_type),
    *(dt.TAG_volatile_type, dt.TAG_restrict_type, dt.TAG_atomic_type),
)
_ATOMIC_NAME = re.compile(r"_*atomic", re.IGNORECASE)
_LOCK_NAME = re.compile(r"[^<]*(mutex|spin_?lock|rw_?lock|^mtx_t$)", re.IGNORECASE)
_REFERENCES = (dt.TAG_reference_type, dt.TAG_rvalue_reference_type)


def wrappers_of(node: Node | None) -> Iterator[Node]:
    """Yields the typedefs and qualifiers around a type, the outermost first."""
    for _ in range(MAX_TYPE_DEPTH):
        if node is None or node.tag not in _WRAPPERS:
            return
        yield node
        node = node.type


def sync_of(node: Node) -> str:
    """Returns one of `SYNC_KINDS` for a struct, typedef or qualifier, from its tag and name."""
    if node.tag == dt.TAG_atomic_type or _ATOMIC_NAME.match(node.name):
        return "atomic"
    if _LOCK_NAME.match(node.name):
        return "lock"
    return "volatile" if node.tag == dt.TAG_volatile_type else ""


def is_c(node: Node) -> bool:
    return node.unit.root.number(dt.AT_language) in dt.C_LANGUAGES


def is_surely_not_pod(struct: Node, children: list[Node]) -> bool:
    """Whether the declaration proves that a class is not plain data in the sense of the C++ ABI.

    Only such a class lends its tail padding to a derived class. False proves nothing: DWARF omits
    default member initialisers, and clang does not mark a constructor as `= default`.
    """
    default_access = dt.ACCESS_private if struct.tag == dt.TAG_class_type else dt.ACCESS_public
    for child in children:
        access = child.constant(dt.AT_accessibility) or default_access
        is_hidden = (
            access != dt.ACCESS_public and child.name and dt.AT_declaration not in child.slots
        )
        if is_hidden or child.tag == dt.TAG_inheritance:
            return True
    name = struct.name.partition("<")[0]
    constructors = (each for each in struct.children(dw.TAG_subprogram) if each.name == name)
    return any(map(_takes_a_value, constructors))


def _takes_a_value(constructor: Node) -> bool:
    """Whether it cannot be a default, copy or move constructor, and so must be the user's."""
    types = (plain(each.type) for each in constructor.children(dt.TAG_formal_parameter)[1:])
    is_deleted = dt.AT_deleted in constructor.slots
    return not is_deleted and any(each and each.tag not in _REFERENCES for each in types)


def declares_destructor(struct: Node) -> bool:
    """Whether a class declares a destructor that is not trivial."""
    if struct.constant(dt.AT_calling_convention) == dt.CC_pass_by_value:
        return False
    return any(method.name.startswith("~") for method in struct.children(dw.TAG_subprogram))
