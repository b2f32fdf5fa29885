"""The type that a name or a simple expression has at one place in a program."""

import re
from collections.abc import Iterable, Sequence

from memprof.model.types import Layout
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.encoding import ADDRESS_SIZE
from memprof.symbols.dwarf.types.layouts import Layouts, UndefinedTypeError
from memprof.symbols.dwarf.types.names import MAX_TYPE_DEPTH, POINTER_SIGNS, plain, pointee
from memprof.symbols.dwarf.types.tree import Node
from memprof.symbols.types.source_text import Mention

_NOISE = re.compile(r"\b(const|volatile|typename)\b")
_KEYWORD = re.compile(r"(struct|class|union|enum) ")
_EXPRESSION = re.compile(r"(\**)([A-Za-z_]\w*)((?:(?:\.|->)\w+|\[[^\[\]]*\])*)")
_STEP = re.compile(r"(\.|->)(\w+)|\[[^\]]*\]")
_SCOPE_PREFIX = re.compile(r"[^<]*::")
_SPELLINGS = {"unsigned": "unsigned int", "long int": "long", "short int": "short"}


class Lookup:
    """Resolves names at one place. `scopes` are its blocks, innermost first, and then its
    function."""

    def __init__(self, layouts: Layouts, scopes: Sequence[Node]) -> None:
        self._layouts, self._scopes = layouts, scopes

    def layout(self, mention: Mention) -> Layout | None:
        text = " ".join(_NOISE.sub("", mention.text).split())
        value = self._value(text.replace(" ", "")) if mention.role != "type" else None
        if mention.role == "pointer":
            value = pointee(value)
        if value is None and mention.role != "pointer":
            return self.named(text, anywhere=mention.role != "argument")
        return self._layouts.of(value) if value and mention.role != "argument" else None

    def named(self, text: str, anywhere: bool) -> Layout | None:
        """Returns the layout of the type with this name, or None if there is none or several."""
        name = text.rstrip("* ")
        stars = text[len(name) :].count("*")
        found = [] if name == "void" else self._types(name, anywhere)
        if stars:
            spelled = {self._layouts.names.spelled(each, keeps_typedefs=False) for each in found}
            if len(spelled) != 1 and name != "void":
                return None
            base = min(spelled, default=name)
            gap = "" if base.endswith("*") else " "
            return Layout(f"{base}{gap}{'*' * stars}", ADDRESS_SIZE, ADDRESS_SIZE)
        layouts = {self._layouts.of(each)[:2]: each for each in found if plain(each)}
        return self._layouts.of(*layouts.values()) if len(layouts) == 1 else None

    def _types(self, name: str, anywhere: bool) -> list[Node]:
        function = self._scopes[-1]
        for node in function.origins():
            for holder in (node, *node.ancestors()):
                if holder.tag != dt.TAG_namespace:
                    for parameter in holder.children(dt.TAG_template_type_parameter):
                        if parameter.name == name:
                            return list(filter(None, [parameter.type]))
        is_tagged = bool(_KEYWORD.match(name))
        name = _KEYWORD.sub("", _SPELLINGS.get(name, name)).removeprefix("::")
        own = _SCOPE_PREFIX.sub("", name, count=1)
        found = self._visible(function.tree.types_in(function.unit, own), name)
        if not found and anywhere:
            found = self._visible(function.tree.types_anywhere(own), name)
        # In C, a tag and a typedef of one name may be different types.
        return [each for each in found if (each.tag != dt.TAG_typedef) == is_tagged] or found

    def _visible(self, candidates: Iterable[Node], name: str) -> list[Node]:
        """Returns the candidates in the nearest scope around the function, or else in any
        namespace."""
        qualified = self._layouts.names.qualified
        function = _visible_name(qualified(self._scopes[-1]))
        enclosing = set(self._scopes[-1].origins())
        ranked: dict[int, list[Node]] = {}
        for node in candidates:
            full = _visible_name(qualified(node))
            if full != name and not full.endswith(f"::{name}"):
                continue
            scope, holders = full.removesuffix(name), list(node.ancestors())
            if any(each.tag not in (dt.TAG_namespace, *dt.STRUCT_TAGS) for each in holders):
                if not enclosing.isdisjoint(holders):
                    ranked.setdefault(len(function) + 1, []).append(node)
            elif function.startswith(scope):
                ranked.setdefault(len(scope), []).append(node)
            elif "::" in name or all(each.tag == dt.TAG_namespace for each in holders):
                ranked.setdefault(-1, []).append(node)
        return ranked[max(ranked)] if ranked else []

    def _value(self, text: str) -> Node | None:
        """The type of an expression such as `*table->rows[i].cells`."""
        match = _EXPRESSION.fullmatch(text)
        if match is None:
            return None
        node = self._variable(match[2])
        for step in _STEP.finditer(match[3]):
            node = node if step[1] == "." else _item(node)
            node = self._member(node, step[2]) if step[2] else node
        for _ in match[1]:
            node = _item(node)
        return node

    def _variable(self, name: str) -> Node | None:
        known = {}
        for scope in reversed(self._scopes):
            for holder in scope.origins():  # one that was optimised out is only in the origin
                for each in holder.children(dt.TAG_variable, dt.TAG_formal_parameter):
                    known[each.name] = each
        if name in known:
            return known[name].type
        if "this" in known and (member := self._member(_item(known["this"].type), name)):
            return member
        unit = self._scopes[-1].unit
        statics = self._scopes[-1].tree.node(unit, unit.root_offset).children(dt.TAG_variable)
        return next((each.type for each in statics if each.name == name), None)

    def _member(self, node: Node | None, name: str) -> Node | None:
        pending = [node]
        for _ in range(MAX_TYPE_DEPTH):
            holder = plain(pending.pop()) if pending else None
            if holder is None or holder.tag not in dt.STRUCT_TAGS:
                return None
            if (holder := self._layouts.names.definition(holder)) is None:
                raise UndefinedTypeError
            for member in holder.children(dt.TAG_member, dt.TAG_inheritance):
                if member.name == name:
                    return member.type
                if not member.name:
                    pending.append(member.type)
        return None


def _item(node: Node | None) -> Node | None:
    node = plain(node)
    return node.type if node and node.tag in (*POINTER_SIGNS, dt.TAG_array_type) else None


def _visible_name(name: str) -> str:
    return name.replace("(anonymous namespace)::", "")
