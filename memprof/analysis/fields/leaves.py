"""A layout as one flat list of its innermost fields and its holes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memprof.model.types import Field, Layout, flexible_tail


class Leaf(NamedTuple):
    """An innermost field, or a hole, with its offset from the start of the type."""

    path: str
    field_type: str
    offset: int
    size: int
    kind: str = "field"  # or hole, base, vptr
    bit_offset: int = 0
    bit_size: int = 0
    is_foreign: bool = False  # code that is not instrumented may use it
    is_tail: bool = False  # its items run on to the end of the block
    route: tuple[int, ...] = ()  # to it in the layout's tree

    @property
    def end(self) -> int:
        return self.offset + self.size


def leaves_of(layout: Layout) -> list[Leaf]:
    """Returns a layout's innermost fields and its holes, in order of offset."""
    found = list(_flattened(layout.fields, Leaf("", "", 0, 0), layout.is_library))
    if flexible_tail(layout):
        found[-1] = found[-1]._replace(is_tail=True)
    # A member that another one hides is known by its base's name.
    counts = Counter(leaf.path for leaf in found)
    for number, leaf in enumerate(found):
        outer = layout.fields[leaf.route[0]]
        if counts[leaf.path] > 1 and outer.kind == "base":
            found[number] = leaf._replace(path=f"{outer.type}::{leaf.path}")
    return with_holes(found, layout.size) if found else []


def with_holes(leaves: Sequence[Leaf], size: int) -> list[Leaf]:
    """Returns the leaves by offset, with holes between. Spare bits of a byte are not a hole."""
    filled, end = [], 0
    for leaf in sorted(leaves, key=lambda leaf: (leaf.offset, leaf.bit_offset)):
        if leaf.offset > end:
            filled.append(_hole(end, leaf.offset))
        filled.append(leaf)
        end = size if leaf.is_tail else max(end, leaf.end)
    return [*filled, _hole(end, size)] if end < size else filled


def _hole(start: int, end: int) -> Leaf:
    return Leaf("(padding)", "", start, end - start, "hole")


def _flattened(fields: Sequence[Field], outer: Leaf, in_library: bool) -> Iterator[Leaf]:
    for number, field in enumerate(fields):
        name = field.name or ("" if field.fields else f"({field.type.strip('()')})")
        leaf = Leaf(
            ".".join(filter(None, (outer.path, name))),
            field.type,
            outer.offset + field.offset,
            field.size,
            field.kind,
            field.bit_offset,
            field.bit_size,
            field.is_foreign or in_library,
            route=(*outer.route, number),
        )
        if field.fields:
            # A container's links are the library's. The value that it holds is the program's.
            stays = in_library and field.kind == "base" and field.is_library
            yield from _flattened(field.fields, leaf, stays)
        else:
            yield leaf
