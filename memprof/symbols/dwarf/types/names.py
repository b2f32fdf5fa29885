"""What a type is called, and the type behind a typedef or a declaration."""

from functools import cache

from memprof.base.arrays.records import DamageError
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.types.tree import Node

MAX_TYPE_DEPTH = 100  # of typedefs, pointers and members within each other
MAX_NAME_LENGTH = 1 << 12

POINTER_SIGNS = {
    dt.TAG_pointer_type: "*",
    dt.TAG_reference_type: "&",
    dt.TAG_rvalue_reference_type: "&&",
    dt.TAG_ptr_to_member_type: "::*",
}
_QUALIFIERS = {
    dt.TAG_const_type: "const",
    dt.TAG_volatile_type: "volatile",
    dt.TAG_restrict_type: "restrict",
    dt.TAG_atomic_type: "_Atomic",
}
_ALIASES = (dt.TAG_typedef, dt.TAG_template_alias)
_SCOPES = (*dt.STRUCT_TAGS, dt.TAG_namespace, dw.TAG_subprogram)


class TypeLimitError(DamageError):
    """A type holds itself, or nests too deeply."""

    def __init__(self) -> None:
        super().__init__(f"a type holds itself, or nests deeper than the limit of {MAX_TYPE_DEPTH}")


def plain(node: Node | None) -> Node | None:
    """Returns the type without its typedefs and qualifiers."""
    return unwrapped(node)[0]


def unwrapped(node: Node | None) -> tuple[Node | None, Node | None]:
    """The plain type, and the last typedef on the way to it."""
    alias = None
    for _ in range(MAX_TYPE_DEPTH):
        if node is None:
            return None, alias
        if node.tag in _ALIASES:
            alias, node = node, node.type
        elif node.tag in _QUALIFIERS:
            node = node.type
        elif dt.AT_signature in node.slots:
            node = node.target(dt.AT_signature)
        else:
            return node, alias
    raise TypeLimitError


def is_pointer(node: Node | None) -> bool:
    node = plain(node)
    return node is not None and node.tag == dt.TAG_pointer_type


def pointee(node: Node | None) -> Node | None:
    """What a pointer points to, with its typedefs. None for `void *` and for what is no pointer."""
    node = plain(node)
    if node is None or node.tag != dt.TAG_pointer_type or plain(node.type) is None:
        return None
    return node.type


def dimensions(array: Node) -> list[int | None]:
    counts: list[int | None] = []
    for bounds in array.children(dt.TAG_subrange_type):
        count, last = bounds.constant(dt.AT_count), bounds.constant(dt.AT_upper_bound)
        counts.append(count if last is None else (last + 1) % 2**64)
    return counts


class TypeNames:
    """Spells the names of types, and finds the definitions of declared ones."""

    def __init__(self) -> None:
        self.qualified = cache(self._qualified)
        self.definition = cache(self._definition)
        self._definitions: dict[str, Node | None] = {}

    def _qualified(self, node: Node) -> str:
        """Returns the qualified name of a type, namespace or function, without anonymous scopes."""
        parts = []
        for _ in range(MAX_TYPE_DEPTH):
            node = node.target(dt.AT_signature) or node
            *_, node = node.origins()
            unnamed = "(anonymous namespace)" if node.tag == dt.TAG_namespace else ""
            parts.append(node.name or unnamed)
            outer = next((each for each in node.ancestors() if each.tag in _SCOPES), None)
            # A type that is local to a function goes by its own name, as in the source.
            if outer is None or outer.tag == dw.TAG_subprogram:
                return "::".join(filter(None, reversed(parts)))[:MAX_NAME_LENGTH]
            node = outer
        raise TypeLimitError

    def spelled(self, node: Node | None, keeps_typedefs: bool = True) -> str:
        """Returns the type as a declaration would write it, without the declared name."""
        before, after = "", ""
        for _ in range(MAX_TYPE_DEPTH):
            alias = None
            if not keeps_typedefs:
                node, alias = unwrapped(node)
            if node is None:
                return f"{before}void {after}".strip()
            if node.tag in _QUALIFIERS:
                inner = node.type
                is_leading = inner is None or inner.tag not in POINTER_SIGNS
                before += f"{_QUALIFIERS[node.tag]} " if is_leading else ""
            elif node.tag in POINTER_SIGNS:
                after = POINTER_SIGNS[node.tag] + after
            elif node.tag == dt.TAG_array_type:
                sizes = "".join(f"[{'' if n is None else n}]" for n in dimensions(node))
                after = (f"({after})" if after else "") + sizes
            elif node.tag == dt.TAG_subroutine_type:
                after = f"({after})(...)"
            else:
                gap = " " if after and after[0] != "[" else ""
                return f"{before}{self._own_name(node, alias)}{gap}{after}"[:MAX_NAME_LENGTH]
            node = node.type
        raise TypeLimitError

    def _own_name(self, node: Node, alias: Node | None) -> str:
        node = node.target(dt.AT_signature) or node
        if node.name:
            return self.qualified(node)
        if alias:
            return self.qualified(alias)
        kind = {dt.TAG_union_type: "union", dt.TAG_enumeration_type: "enum"}.get(node.tag, "struct")
        return f"(anonymous {kind})"

    def _definition(self, node: Node) -> Node | None:
        """Returns a type's definition, which may be in another unit, or None if there is none."""
        if node.tag not in dt.STRUCT_TAGS or dt.AT_declaration not in node.slots:
            return node
        name = self.qualified(node)
        if name not in self._definitions:
            found = (
                each
                for each in node.tree.types_anywhere(node.name)
                if each.tag in dt.STRUCT_TAGS
                and dt.AT_declaration not in each.slots
                and self.qualified(each) == name
            )
            self._definitions[name] = next(found, None) if node.name else None
        return self._definitions[name]
