"""Find an index's functions and source positions in binaries, profiled or newer."""

import os
from collections.abc import Iterable, Set
from itertools import chain, pairwise
from pathlib import Path
from typing import NamedTuple

from memprof.base.notices import warn
from memprof.formats.indexed.guids import identify, source_name
from memprof.model.frames import Frame
from memprof.model.modules import Module
from memprof.symbols.binaries import Binaries, Match, files_in, sound_binaries
from memprof.symbols.guid.calls import BinaryCall, Wanted, calls_in

Place = tuple[int, int, int]  # a function's GUID, a line's offset in it, and a column
Home = tuple[str, int]  # where a function starts, which tells static functions of one name apart
UNKNOWN_CALLEE = 0


class Function(NamedTuple):
    """The calls that one function makes."""

    frames: dict[Place, Frame]
    callees: dict[Place, set[tuple[int, Home | None]]]


_Functions = dict[int, dict[Home, Function]]  # by GUID


class SourceMap:
    """The functions and source positions that some binaries have for an index's places.

    An index has no build ids. Of two builds of one binary, the one with more of the index's places
    is used; then the one in the nearer directory; then the last one built before the index.
    """

    def __init__(
        self, binaries: Binaries, places: Set[Place], wanted: Wanted, index_path: str
    ) -> None:
        found = {
            match.binary.path: _functions(calls, wanted.guids)
            for match in match_all(binaries)
            if (calls := calls_in(binaries, match, wanted)) is not None
        }
        self.has_dwarf = bool(found)
        self.functions: _Functions = {}
        fits = {
            path: (len(places & _places(functions)), _shared_folders(path, index_path))
            for path, functions in found.items()
        }
        ranked = sorted(found, key=lambda p: (fits[p], _time_before(p, index_path)), reverse=True)
        for path in ranked:
            self._add(found[path])
        for used, other in pairwise(ranked):
            if fits[used] == fits[other] and _differ_in_lines(found[used], found[other]):
                warn(
                    f"{index_path}: fits {used} and {other} equally well, and has no build id; its "
                    "lines are those of the first, so keep each index in its build's folder"
                )

    def _add(self, functions: _Functions) -> None:
        is_rival = _is_other_build(self.functions, functions)
        for guid, homes in functions.items():
            if guid not in self.functions:
                self.functions[guid] = homes
            elif not is_rival:
                self.functions[guid] = homes | self.functions[guid]

    def name_of(self, guid: int) -> str:
        return any_frame(next(iter(self.functions[guid].values()))).function


def any_frame(function: Function) -> Frame:
    return next(iter(function.frames.values()))


def place_of(frame: Frame) -> Place:
    guid = frame.guid or identify(frame.function)[0]
    return guid, (frame.line - frame.decl_line) % 2**32, frame.column


def match_all(binaries: Binaries) -> list[Match]:
    """Returns every binary that was given, since an index has no build ids to choose by."""
    found = sound_binaries(chain.from_iterable(map(files_in, binaries.folders)))
    modules = {
        Module(binary.build_id, () if binary.build_id else binary.ranges, name="given"): None
        for binary in (*binaries.named, *found)
    }
    return [match for match in binaries.match(list(modules)) if match]


def _functions(calls: Iterable[BinaryCall], guids: Set[int]) -> _Functions:
    """Returns the functions by the GUID of their source name.

    A part of a coroutine is also listed under its own name, which LLVM's indexes use.
    """
    links: dict[Frame, set[Frame | None]] = {}
    for frames, callee in calls:
        links.setdefault(frames[0], set()).add(callee)
        for inlined, caller in pairwise(frames):
            links.setdefault(caller, set()).add(inlined)
    functions: _Functions = {}
    for frame in sorted(links):
        for name in _names(frame):
            guid = identify(name)[0]
            if guid not in guids:
                continue
            function = functions.setdefault(guid, {}).setdefault(home_of(frame), Function({}, {}))
            place = guid, (frame.line - frame.decl_line) % 2**32, frame.column
            if place not in function.frames:
                function.frames[place] = (
                    frame if name == frame.function else frame._replace(function=name)
                )
            called = function.callees.setdefault(place, set())
            for callee in links[frame]:
                if callee is None:
                    called.add((UNKNOWN_CALLEE, None))
                else:
                    called.update((identify(own)[0], home_of(callee)) for own in _names(callee))
    return functions


def _names(frame: Frame) -> set[str]:
    return {identify(frame.function)[1], source_name(frame.function)}


def home_of(frame: Frame) -> Home:
    return frame.decl_file or frame.file, frame.decl_line


def _places(functions: _Functions) -> set[Place]:
    return {
        place for homes in functions.values() for each in homes.values() for place in each.frames
    }


def _is_other_build(known: _Functions, functions: _Functions) -> bool:
    return 2 * len(known.keys() & functions.keys()) > len(functions)


def _differ_in_lines(one: _Functions, other: _Functions) -> bool:
    def starts(homes: Iterable[Home]) -> set[Home]:
        return {(os.path.basename(file), line) for file, line in homes}

    shared = one.keys() & other.keys()
    return _is_other_build(one, other) and any(starts(one[g]) != starts(other[g]) for g in shared)


def _shared_folders(path: str, index_path: str) -> int:
    return len(set(Path(path).absolute().parents) & set(Path(index_path).absolute().parents))


def _time_before(path: str, index_path: str) -> float:
    """When a binary was written, or 0 if that was after the index."""
    try:
        written = os.path.getmtime(path)
        return written if written <= os.path.getmtime(index_path) else 0
    except OSError:  # the index came through a pipe
        return 0
