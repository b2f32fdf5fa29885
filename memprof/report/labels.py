"""A function's name, for places that have little room."""

import re
from typing import NamedTuple

from memprof.analysis.names import shortened, tails

_NAMELESS = re.compile(r"operator\(\)|\$_\d|['{]lambda|\{unnamed|\{\{?closure|h[0-9a-f]{16}$")


class Label(NamedTuple):
    scope: str  # which is the first to be cut
    own: str  # the function's own name and what follows it; a lambda's starts at its owner


def label_of(function: str) -> Label:
    short = shortened(function)
    named = [tail for tail in tails(short) if tail and not _NAMELESS.match(tail)]
    is_scoped = "::" in short and named
    own = named[-1] if is_scoped else short
    return Label(short.removesuffix(own), own)
