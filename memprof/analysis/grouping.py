"""Which frames count as one function, line, file or module."""

from collections.abc import Callable, Hashable
from typing import NamedTuple

from memprof.analysis.sites import Attribution, NamedFrame
from memprof.analysis.table import number_distinct
from memprof.base.arrays import Index

GROUPINGS = ("context", "function", "line", "file", "module")


class Grouping(NamedTuple):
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
    keys, groups = number_distinct(map(BY_FRAME[by].key, attribution.frames))
    return len(keys), groups
