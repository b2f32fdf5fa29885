"""Pair up what has no stable name in two builds: a function's lines, and its lambdas."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence

from memprof.analysis.sites.attribution import NamedFrame


class PairedPlace:
    """A line or a function on one side. Two that are paired up have one `key`."""

    def __init__(self, frame: NamedFrame) -> None:
        self.frame, self.column, self.offset = frame, frame.column, frame.line - frame.decl_line
        self.size = 0.0  # per run
        self.key: Hashable = self


Places = Sequence[PairedPlace]

_LIKENESSES: tuple[Callable[[PairedPlace], Hashable], ...] = (
    lambda place: (place.column, place.size),
    lambda place: (place.column, place.offset),
    lambda place: place.column,
    lambda place: place.offset,
)


def pair_lines(old: Places, new: Places) -> tuple[Places, Places]:
    """Pair the old and the new lines of one function, and return those that are left.

    Edits move lines but seldom reorder them. So equally many lines pair up in order; otherwise the
    most similar ones are paired first.
    """
    for likeness in _LIKENESSES:
        if len(old) == len(new):
            break
        old, new = _pair_alike(old, new, likeness)
    return _pair_alike(old, new, lambda _: 0) if len(old) == len(new) else (old, new)


def pair_namesakes(old: Places, new: Places) -> None:
    """Pair functions whose names differ only in compiler-made numbers.

    Lambdas are often reordered, so those with equal bytes are paired first, and the rest like
    lines. Any that are still left on both sides count as one function.
    """
    old, new = (sorted(side, key=_source_order) for side in (old, new))
    old, new = _pair_alike(old, new, lambda place: place.size or place)
    old, new = pair_lines(old, new)
    if old and new:
        for place in (*old, *new):
            place.key = old[0]


def _source_order(place: PairedPlace) -> tuple[int, list[tuple[int, str]]]:
    numbers = re.findall(r"\d+", place.frame.function)
    return place.frame.decl_line, [(len(number), number) for number in numbers]


def _pair_alike(
    old: Places, new: Places, likeness: Callable[[PairedPlace], Hashable]
) -> tuple[Places, Places]:
    waiting: dict[Hashable, list[PairedPlace]] = defaultdict(list)
    for place in reversed(old):
        waiting[likeness(place)].append(place)
    for place in new:
        if alike := waiting[likeness(place)]:
            place.key = alike.pop()
    taken = {place.key for place in new}
    return [each for each in old if each not in taken], [each for each in new if each.key is each]
