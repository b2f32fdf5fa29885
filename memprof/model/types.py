"""The type that each context allocates, as plain data that a snapshot can keep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, get_type_hints

import numpy as np

from memprof.base.arrays import Index

MAX_FIELDS = 1 << 14  # of one layout, nested ones included
MAX_DEPTH = 48  # of fields within fields
MAX_SIZE = 1 << 48

# What told the type, the strongest first.
EVIDENCE = (
    *("stated", "compiler", "allocator", "string", "library"),
    *("constructor", "variable", "return type", "source"),
)
# How a block holds its type, the most general last: exactly one; one and then the items of its
# last field; any number; one and then bytes that are not described.
SHAPES = ("object", "flexible", "array", "header")
FIELD_KINDS = ("field", "base", "vptr")
TYPE_KINDS = ("scalar", "struct", "union", "array")
# What a type ends in, at any depth, from the least to the most likely to run past its end:
# no array; any array; `x[1]`; `x[]` or `x[0]`.
ENDINGS = ("", "array", "one item", "flexible")
# The strongest sign, at any depth, that threads share a member.
SYNC_KINDS = ("", "volatile", "lock", "atomic")

# Why a context has no type, from the best look at it to the poorest.
UNTYPED = {
    "size": "the type that the code names does not fit the size of the blocks",
    "undefined": "the type is declared, but no unit of the binary defines it",
    "no evidence": "nothing at the site names a type",
    "no source": "nothing in the DWARF names a type, and the source file is missing or has changed",
    "foreign": "allocated inside a library that has no debug information",
    "damaged": "the DWARF is damaged",
    "no types": "the binary has no type information",
    "no binary": "the binary was not found",
}
# Whether the program's histograms can be trusted. Only "sound" ones can.
COUNTS = ("clang 19", "misplaced", "sound", "unchecked")


class Field(NamedTuple):
    """A member of a struct. Holes are not listed."""

    name: str  # empty for an anonymous struct or union, and for a base
    type: str
    offset: int  # from the start of what holds it
    size: int
    alignment: int = 1
    kind: str = "field"  # one of FIELD_KINDS
    type_kind: str = "scalar"  # one of TYPE_KINDS
    bit_offset: int = 0  # of a bit field, from `offset`
    bit_size: int = 0  # 0: no bit field
    is_library: bool = False  # its type belongs to the standard library or a system header
    is_fixed: bool = False  # DWARF does not tell how its type would be laid out after a change
    is_foreign: bool = False  # code that is not instrumented may use it: a mutex, a string
    fields: tuple["Field", ...] = ()  # none where its type is shown as one piece
    ends_in: str = ""  # one of ENDINGS
    sync: str = ""  # one of SYNC_KINDS
    has_destructor: bool = False
    # Bytes at its end in which the C++ ABI may place what follows: all of an empty class.
    tail_padding: int = 0
    lent_padding: int = 0  # of a base: the part of those bytes that is certain to be used so


class Layout(NamedTuple):
    name: str = ""  # qualified, or its typedef's
    size: int = 0
    alignment: int = 1
    kind: str = "scalar"  # one of TYPE_KINDS
    is_library: bool = False
    is_fixed: bool = False
    has_destructor: bool = False
    file: str = ""  # where it is defined
    line: int = 0
    fields: tuple[Field, ...] = ()


def flexible_tail(layout: Layout) -> Field | None:
    """Returns the last field, at any depth, if its items run on to the end of the block.

    That is a field such as `char text[]` or `text[1]`. Its offset is from the start of `layout`.
    """
    fields = layout.fields if layout.kind == "struct" else ()
    offset, follows_something = 0, False
    while fields:
        last = fields[-1]
        offset += last.offset
        follows_something |= len(fields) > 1
        if not (fields := last.fields):
            is_open = last.ends_in in ENDINGS[2:] or (
                last.type_kind == "array" and (not last.size or last.type.endswith("[1]"))
            )
            return last._replace(offset=offset) if is_open and follows_something else None
    return None


class AllocationType(NamedTuple):
    """The answer for one context. Without a layout's name, it says why there is no type."""

    layout: Layout = Layout()
    shape: str = ""  # one of SHAPES
    evidence: str = ""  # one of EVIDENCE
    prefix: int = 0  # bytes of a block before the first object: an allocator's, or an array's count
    site: str = ""  # the `file:line` that the evidence was found at
    untyped: str = ""  # a key of UNTYPED
    counts: str = "unchecked"  # one of COUNTS
    links_libraries: bool = False  # the program needs libraries other than the system's

    @property
    def name(self) -> str:
        return self.layout.name


class Statements(NamedTuple):
    """What the user knows. A site is a function's name or `file:line`."""

    types: tuple[tuple[str, str], ...] = ()  # a site, and the type that is allocated there
    prefixes: tuple[tuple[str, int], ...] = ()  # an allocator, and the bytes before each object


@dataclass(frozen=True, eq=False)
class ContextTypes:
    codes: Index  # for each context, its row of the table; -1: it was not looked at
    table: tuple[AllocationType, ...]

    @classmethod
    def of(cls, codes: Index, table: Sequence[AllocationType]) -> "ContextTypes":
        """With a sorted table of the answers in use, so that equal content is equal arrays."""
        used = np.unique(codes[codes >= 0]).tolist()
        kept = sorted({table[code] for code in used})
        numbers = {answer: number for number, answer in enumerate(kept)}
        renumbered = np.full(len(table) + 1, -1, np.int32)
        renumbered[used] = [numbers[table[code]] for code in used]
        return cls(renumbered[codes], tuple(kept))


def preference(answer: AllocationType) -> tuple[Any, ...]:
    """A key that sorts the better of two answers for one context first. No two answers tie."""
    if answer.name:
        strength = EVIDENCE.index(answer.evidence)
        rank = (0, strength > 0, -answer.prefix, strength, -SHAPES.index(answer.shape))
    else:
        rank = (1, False, 0, list(UNTYPED).index(answer.untyped), 0)
    return (*rank, COUNTS.index(answer.counts), answer)


def better(one: AllocationType, other: AllocationType) -> AllocationType:
    return min(one, other, key=preference)


def encode_table(table: Sequence[AllocationType]) -> dict[str, Any]:
    """Data for `json.dumps`. Each layout stands once, and default values are left out."""
    numbers = {layout: n for n, layout in enumerate(dict.fromkeys(a.layout for a in table))}
    return {
        "layouts": list(map(_encoded, numbers)),
        "answers": [_encoded(each, layout=numbers[each.layout]) for each in table],
    }


def decode_table(data: Any) -> tuple[AllocationType, ...]:
    """The reverse of `encode_table`, after a trip through JSON. Raises ValueError on damage."""
    try:
        layouts = dict(enumerate(map(_layout, data["layouts"])))
        return tuple(_answer(layouts[row["layout"]], row) for row in data["answers"])
    except (TypeError, LookupError, AttributeError) as error:
        raise ValueError("the table of types has the wrong shape") from error


def _encoded(item: Field | Layout | AllocationType, **others: int) -> dict[str, Any]:
    values: dict[str, Any] = item._asdict() | others
    defaults = item._field_defaults
    if values.get("fields"):
        values["fields"] = list(map(_encoded, values["fields"]))
    return {key: value for key, value in values.items() if value != defaults.get(key)}


_PLAIN_KEYS: dict[type, dict[str, type]] = {
    kind: {key: hint for key, hint in get_type_hints(kind).items() if hint in (str, int, bool)}
    for kind in (Field, Layout, AllocationType)
}


def _plain(kind: type, row: dict[str, Any]) -> dict[str, Any]:
    """The texts, numbers and flags of a row. Keys that a later release added are passed over."""
    keys = _PLAIN_KEYS[kind]
    values = {key: value for key, value in row.items() if key in keys}
    _require(all(type(values[key]) is keys[key] for key in values), "has a value of the wrong kind")
    numbers = (value for value in values.values() if type(value) is int)
    _require(all(0 <= number <= MAX_SIZE for number in numbers), "has an impossible number")
    return values


def _layout(row: dict[str, Any]) -> Layout:
    left = MAX_FIELDS

    def fields(holder: dict[str, Any], room: int, depth: int) -> tuple[Field, ...]:
        nonlocal left
        rows = holder.get("fields", ())
        left -= len(rows)
        _require(left >= 0, f"has a type of more than {MAX_FIELDS:,} fields")
        _require(depth <= MAX_DEPTH or not rows, f"nests deeper than {MAX_DEPTH}")
        found = []
        for each in rows:
            field = Field(**_plain(Field, each))
            is_known = field.kind in FIELD_KINDS and field.type_kind in TYPE_KINDS
            is_known &= field.ends_in in ENDINGS and field.sync in SYNC_KINDS
            _require(is_known and field.alignment > 0, "has a field of an unknown kind")
            _require(field.lent_padding <= field.tail_padding <= field.size, "has too much padding")
            _require(field.offset + field.size <= room, "has a field outside its type")
            found.append(field._replace(fields=fields(each, field.size, depth + 1)))
        return tuple(found)

    layout = Layout(**_plain(Layout, row))
    _require(layout.kind in TYPE_KINDS and layout.alignment > 0, "has a type of an unknown kind")
    _require(bool(layout.name) == bool(layout.size), "has a type without a name or a size")
    return layout._replace(fields=fields(row, layout.size, 1))


def _answer(layout: Layout, row: dict[str, Any]) -> AllocationType:
    answer = AllocationType(layout, **_plain(AllocationType, row))
    if answer.name:
        is_known = answer.shape in SHAPES and answer.evidence in EVIDENCE
    else:
        is_known = answer.untyped in UNTYPED
    _require(is_known and answer.counts in COUNTS, "has an answer of an unknown kind")
    return answer


def _require(condition: bool, complaint: str) -> None:
    if not condition:
        raise ValueError(f"the table of types {complaint}")
