"""Choose among the clues to a block's type. The block's size can reject a type, but not suggest
one."""

from collections.abc import Sequence
from typing import NamedTuple

from memprof.model.types import EVIDENCE, SHAPES, AllocationType, Layout, flexible_tail

ONE = frozenset({"object"})
MANY = frozenset({"object", "array"})
EXTENDED = frozenset({"object", "flexible", "header"})
NO_HEADER = frozenset({"object", "flexible", "array"})
ANY = frozenset(SHAPES)

_ROUNDING = 16  # a wrapper may round a size up to this


class Sizes(NamedTuple):
    """The sizes of some blocks. Each is `smallest` plus a multiple of `step`."""

    smallest: int
    largest: int
    step: int


class Clue(NamedTuple):
    layout: Layout
    evidence: str
    site: str = ""
    shapes: frozenset[str] = ANY  # those that it leaves possible
    is_spelled: bool = False  # the code itself says what the shapes are
    distance: int = 0  # of the object from the pointer that the call returns
    is_sure: bool = True  # False: it may be about another block, so only an exact size counts


class Call(NamedTuple):
    """What is known of a call's block from the frames below it."""

    prefix: int = 0
    is_sure: bool = True  # that the call returns the block, and not a piece of it
    is_counted: bool = False  # it comes from calloc or new[]


def choose(
    clues: Sequence[Clue], sizes: Sizes, call: Call, is_passed_on: bool = False
) -> AllocationType | None:
    """The best clue that fits. Where types differ, the others are its base or first member.

    In a function that passes the block on, a type that does not fill it may be only a header
    which many types share; then the caller must confirm it.
    """
    # A pointer further into the block than a struct points to its member or its payload.
    starts = (c.distance for c in clues if c.layout.kind != "scalar" and "header" in c.shapes)
    furthest, found = min(starts, default=sizes.largest), []
    for clue in clues:
        if clue.distance <= furthest and (shape := shape_of(clue, sizes, call, is_passed_on)):
            rank = (clue.distance, shape != "object", -clue.layout.size, not clue.is_spelled)
            found.append((rank, shape, clue))
    if not found:
        return None
    _, shape, best = min(found, key=lambda each: each[0])
    agreeing = (clue for _, _, clue in found if clue.layout.name == best.layout.name)
    strongest = min(agreeing, key=lambda clue: EVIDENCE.index(clue.evidence))
    prefix = call.prefix + best.distance
    return AllocationType(best.layout, shape, strongest.evidence, prefix, strongest.site)


def shape_of(clue: Clue, sizes: Sizes, call: Call, is_passed_on: bool = False) -> str:
    """Returns how blocks of these sizes hold the clue's type, or "" if they cannot."""
    layout, shapes = clue.layout, clue.shapes
    smallest = sizes.smallest - call.prefix - clue.distance
    is_constant = sizes.smallest == sizes.largest
    if is_constant and smallest == layout.size:
        return "object"
    if not (call.is_sure and clue.is_sure):
        return ""
    tail = flexible_tail(layout)
    if tail and "flexible" in shapes and smallest >= tail.offset:
        return "flexible"
    if smallest < layout.size:
        return ""
    if shapes == ONE:
        is_rounded = is_constant and smallest < layout.size + _ROUNDING and not smallest % 8
        return "header" if is_rounded and clue.is_spelled and layout.kind != "scalar" else ""
    is_trusted = clue.is_spelled or not is_passed_on
    if "array" in shapes and not smallest % layout.size and not sizes.step % layout.size:
        looks_like_array = clue.is_spelled or call.is_counted or not is_constant
        if layout.kind == "scalar" or (looks_like_array and is_trusted):
            return "array"
    return "header" if "header" in shapes and layout.kind != "scalar" and is_trusted else ""
