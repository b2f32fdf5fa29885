"""Which frames count as one function, line, file or module."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

import numpy as np

from memprof.analysis.sites.attribution import Attribution, NamedFrame
from memprof.base.arrays import Array, Index
from memprof.base.arrays.interning import factorize

GROUPINGS = ("context", "function", "line", "file", "module", "type", "process")


class Grouping(NamedTuple):
    """How frames are put into rows: a key that is equal within a row, and the row's name."""

    key: Callable[[NamedFrame], Hashable]
    name: Callable[[NamedFrame], str]


def _line_name(frame: NamedFrame) -> str:
    return f"{frame.file}:{frame.line}" if frame.file else frame.function


def _file_name(frame: NamedFrame) -> str:
    return frame.file or (f"[{frame.module}]" if frame.module else frame.function)


def _module_name(frame: NamedFrame) -> str:
    return frame.module or frame.function


BY_FRAME = {
    "function": Grouping(lambda frame: frame.identity, lambda frame: frame.function),
    "line": Grouping(lambda f: (f.file, f.line) if f.file else f.identity, _line_name),
    "file": Grouping(_file_name, _file_name),
    "module": Grouping(_module_name, _module_name),
}


def group_frames(attribution: Attribution, by: str) -> tuple[int, Index]:
    """How many groups there are, and the group of each frame."""
    keys, groups = attribution.numbered(f"by {by}", BY_FRAME[by].key)
    return len(keys), groups


def largest_frames(
    attribution: Attribution, groups: Index, count: int, sites: Index, sizes: Array
) -> Index:
    """Return the site that represents each group, or -1 for a group without contexts.

    It is on the line that allocates most. A template's line belongs to many functions, and the one
    that allocates most there is chosen.
    """
    frame_count = len(attribution.frames)
    pairs, of_context = factorize(groups.astype(np.int64) * frame_count + sites)
    owners, frames = np.divmod(pairs.astype(np.int64), frame_count)
    weights = np.bincount(of_context, sizes.astype(float), len(pairs))
    parts, ranks = owners, []
    for by in ("line", "function"):
        _, parts = factorize(
            parts.astype(np.int64) << 32 | group_frames(attribution, by)[1][frames]
        )
        ranks.append(np.bincount(parts, weights)[parts])
    order = np.lexsort((frames, -ranks[1], -ranks[0], owners))
    firsts = order[np.flatnonzero(np.diff(owners[order], prepend=-1))]
    largest = np.full(count, -1)
    largest[owners[firsts]] = frames[firsts]
    return largest
