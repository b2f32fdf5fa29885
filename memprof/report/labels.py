"""Short labels for the names of functions and types."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from typing import NamedTuple

from memprof.analysis.sites.names import shortened, tails

# How much of a label is safe from being cut off in a table or a card.
_VISIBLE_SCOPE, _VISIBLE_NAME = 16, 28
_LONGEST_VARIANT = 36
_ARGUMENTS = re.compile(r"<.*>")
_WORD = re.compile(r"-?[\w:$'#]+|[*&]")
_STD_SCOPE = re.compile(r"^(std::|__gnu_cxx::)(__\w+::)?")


class PageLabel(NamedTuple):
    scope: str  # cut first when there is little room
    own: str  # the name itself and its arguments; a call operator keeps its class


@cache
def label_of(function: str) -> PageLabel:
    """Return a function's label, with long argument lists abridged."""
    return type_label(shortened(function))


def type_label(name: str) -> PageLabel:
    """Split a name into its scope and the rest. Template arguments are kept."""
    labels = [PageLabel(name.removesuffix(tail), tail) for tail in tails(name)]
    scoped = [
        label
        for label in labels
        if label.scope.endswith("::") and label.own and not label.own.startswith("operator()")
    ]
    return scoped[-1] if scoped else PageLabel("", name)


def variants_of(names: Iterable[str], label: Callable[[str], PageLabel]) -> dict[str, str]:
    """For each name whose label looks like another's, return a few words that tell it apart.

    For instances of one template, those are the arguments in which they differ.
    """
    look_alikes = defaultdict(list)
    for name in sorted(set(names)):
        scope, own = label(name)
        scope = scope if len(scope) <= _VISIBLE_SCOPE else _ARGUMENTS.sub("", scope)
        look_alikes[scope, own[:_VISIBLE_NAME]].append(name)
    variants: dict[str, str] = {}
    for group in look_alikes.values():
        if len(group) > 1:
            variants |= _numbered_if_equal(_differences(group))
    return variants


def _differences(names: list[str]) -> dict[str, str]:
    """Return each name's words at the places where it parts from some other name."""
    words = {name: _WORD.findall(name) for name in names}
    found: dict[str, list[str]] = {name: [] for name in names}
    pending = [(names, 0)]
    while pending:
        group, start = pending.pop()
        rests = [words[name][start:] for name in group]
        at = start + _shared_length(min(rests), max(rests))
        branches = defaultdict(list)
        for name in group:
            branches["".join(words[name][at : at + 1])].append(name)
        for word, branch in branches.items():
            for name in branch if word else ():
                found[name].append(_STD_SCOPE.sub("", word))
            if word and len(branch) > 1:
                pending.append((branch, at + 1))
    return {name: _clipped(", ".join(some)) for name, some in found.items()}


def _shared_length(first: list[str], last: list[str]) -> int:
    pairs = enumerate(zip(first, last, strict=False))
    return next((at for at, (one, other) in pairs if one != other), len(first))


def _clipped(text: str) -> str:
    """Keep the end, which is what tells the most similar names apart."""
    return text if len(text) <= _LONGEST_VARIANT else f"…{text[1 - _LONGEST_VARIANT :]}"


def _numbered_if_equal(variants: dict[str, str]) -> dict[str, str]:
    names_by_text = defaultdict(list)
    for name, text in variants.items():
        names_by_text[text].append(name)
    return {
        name: f"{text} #{number}".lstrip() if len(names) > 1 else text
        for text, names in names_by_text.items()
        for number, name in enumerate(names, start=1)
    }
