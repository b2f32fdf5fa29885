"""A function's name, for places that have little room."""

from typing import NamedTuple

from memprof.analysis.names import shortened, tails


class Label(NamedTuple):
    scope: str  # which is the first to be cut
    own: str  # the function's own name and what follows it; a call operator keeps its class


def label_of(function: str) -> Label:
    short = shortened(function)
    named = [tail for tail in tails(short) if tail and not tail.startswith("operator()")]
    own = named[-1] if named and "::" in short else short
    return Label(short.removesuffix(own), own)
