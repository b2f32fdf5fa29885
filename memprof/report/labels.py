"""The names of functions and types, for places that have little room."""

from typing import NamedTuple

from memprof.analysis.sites.names import shortened, tails


class PageLabel(NamedTuple):
    scope: str  # which is the first to be cut
    own: str  # its own name and what follows that; a call operator keeps its class


def label_of(function: str) -> PageLabel:
    return type_label(shortened(function))


def type_label(name: str) -> PageLabel:
    """Its template arguments stay, as they are what tells one container's node from another's."""
    labels = [PageLabel(name.removesuffix(tail), tail) for tail in tails(name)]
    scoped = [
        label
        for label in labels
        if label.scope.endswith("::") and label.own and not label.own.startswith("operator()")
    ]
    return scoped[-1] if scoped else PageLabel("", name)
