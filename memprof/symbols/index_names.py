"""Find an index's functions and source positions in binaries, profiled or newer."""

from dataclasses import replace
from functools import cache
from itertools import chain, pairwise

from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.formats.indexed.guids import identify
from memprof.model.frames import Frame
from memprof.model.heap import Heap
from memprof.model.modules import Module
from memprof.symbols.binaries import Binaries, Match, files_in, sound_binaries
from memprof.symbols.index_calls import calls_in

Place = tuple[int, int, int]  # a function's GUID, a line's offset in it, and a column
UNKNOWN_CALLEE = 0


class SourceMap:
    """The calls that some binaries make, in an index's terms."""

    def __init__(self, binaries: Binaries) -> None:
        self.functions: dict[int, Frame] = {}  # any frame of each
        self.frames: dict[Place, Frame] = {}
        self.callees: dict[Place, set[int]] = {}
        links: set[tuple[Frame, str]] = set()
        for match in match_all(binaries):
            for frames, callee in calls_in(binaries, match):
                links.add((frames[0], callee))
                links.update((caller, inlined.function) for inlined, caller in pairwise(frames))
        for frame, callee in sorted(links):
            frame = frame._replace(function=_source_name(frame.function))
            place = place_of(frame)
            self.functions.setdefault(place[0], frame)
            self.frames.setdefault(place, frame)
            guid = identify(_source_name(callee))[0] if callee else UNKNOWN_CALLEE
            self.callees.setdefault(place, set()).add(guid)

    def named(self, frame: Frame) -> Frame:
        """The frame with its name, file and line, if its function is known."""
        guid, offset, column = place = place_of(frame)
        if place in self.frames or guid not in self.functions:
            return self.frames.get(place, frame)
        other = self.functions[guid]
        line = (other.decl_line + offset) % 2**32
        return other._replace(file=other.decl_file or other.file, line=line, column=column)


def place_of(frame: Frame) -> Place:
    guid = frame.guid or identify(frame.function)[0]
    return guid, (frame.line - frame.decl_line) % 2**32, frame.column


@cache
def _source_name(name: str) -> str:
    """The name that clang matches by: without the suffixes of later passes' clones."""
    return identify(name.partition(".memprof.")[0])[1]


def match_all(binaries: Binaries) -> list[Match]:
    """An index has no build ids, so every binary that was given may be of use."""
    found = sound_binaries(chain.from_iterable(map(files_in, binaries.folders)))
    modules = {
        Module(binary.build_id, () if binary.build_id else binary.ranges, name="given"): None
        for binary in (*binaries.named, *found)
    }
    return [match for match in binaries.match(list(modules)) if match]


def mark_all_used(binaries: Binaries) -> None:
    """Any binary may hold an index's functions, so none is to be reported as unused."""
    match_all(binaries)


def name_index(heap: Heap, binaries: Binaries, with_names: bool) -> Heap:
    """`attach_binaries` for a heap that was read from an index."""
    if not with_names:
        mark_all_used(binaries)
        return heap
    named = cache(SourceMap(binaries).named)
    chains = tuple(tuple(map(named, frames)) for frames in heap.locations.chains)
    before = {frame.guid for frames in heap.locations.chains for frame in frames}
    if nameless := {frame.guid for frames in chains for frame in frames if not frame.function}:
        cause = (
            f"{len(nameless):,} of the index's {plural(len(before), 'function')} are in no binary "
            "that was given, and"
            if binaries
            else "an index holds no names, so functions"
        )
        warn(
            f"{cause} go by their GUIDs; give the program and its libraries with --profiled-binary"
        )
    return replace(heap, locations=replace(heap.locations, chains=chains))
