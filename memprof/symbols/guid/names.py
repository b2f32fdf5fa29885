"""Give the frames of an index their names, files and lines."""

import os
from dataclasses import replace

import numpy as np

from memprof.base.arrays import Mask
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.base.units import plural, some_of
from memprof.formats.indexed.guids import is_unique
from memprof.model.frames import Frame, InlineChain
from memprof.model.heap import Heap, Locations
from memprof.symbols.binaries import Binaries
from memprof.symbols.guid.calls import Wanted
from memprof.symbols.guid.places import (
    Home,
    Place,
    SourceMap,
    any_frame,
    home_of,
    match_all,
    place_of,
)

_NO_CALLER = 2**31 - 1


def name_index(heap: Heap, binaries: Binaries, with_names: bool) -> Heap:
    """Returns a heap that was read from an index, with names from the binaries."""
    if not with_names:
        match_all(binaries)  # any binary may hold an index's functions, so none counts as unused
        return heap
    places = {place_of(frame) for frames in heap.locations.chains for frame in frames}
    guids = {guid for guid, _, _ in places}
    if binaries:
        by_outermost: dict[int, set[int]] = {}
        for frames in heap.locations.chains:
            inner = [place_of(frame)[0] for frame in frames]
            by_outermost.setdefault(inner[-1], set()).update(inner)
        wanted = Wanted(guids, set(by_outermost), by_outermost)
        heap = _Namer(
            heap, SourceMap(binaries, places, wanted, heap.origin.index_path)
        ).named_heap()
    if nameless := {f.guid for frames in heap.locations.chains for f in frames if not f.function}:
        functions = plural(len(guids), "function")
        cause = (
            f"{len(nameless):,} of the index's {functions} are in no binary that was given, and"
            if binaries
            else "an index holds no names, so functions"
        )
        warn(
            f"{cause} go by their GUIDs; give the program and its libraries with --profiled-binary"
        )
    return heap


class _Namer:
    """Names an index's frames.

    Static functions with one name share a GUID. The caller shows which of them a frame is in, so
    one location can become several.
    """

    def __init__(self, heap: Heap, source: SourceMap) -> None:
        self._heap, self._functions = heap, source.functions
        self._chains = [self._named_chain(chain, None) for chain in heap.locations.chains]
        self._origins = list(range(len(self._chains)))
        self._variants: dict[tuple[int, InlineChain], int] = {}

    def named_heap(self) -> Heap:
        heap = self._heap
        is_open = np.array([any(map(self._is_open, chain)) for chain in self._chains], bool)
        if not is_open.any():
            return replace(heap, locations=replace(heap.locations, chains=tuple(self._chains)))
        stacks = self._told_apart(heap.stacks, is_open)
        is_used = np.zeros(len(self._chains), bool)
        is_used[stacks.values] = True
        # Variants take the addresses after their location's, which is a hash.
        origins = np.array(self._origins)[is_used]
        order = np.argsort(origins, kind="stable")
        origins, kept = origins[order], np.flatnonzero(is_used)[order]
        steps = np.arange(len(kept)) - np.searchsorted(origins, origins)
        addresses = heap.locations.addresses[origins] + steps.astype(np.uint64)
        chains = tuple(self._chains[number] for number in kept.tolist())
        numbers = np.zeros(len(is_used), np.int32)
        numbers[kept] = np.arange(len(kept))
        self._warn_of_open_frames(chains)
        locations = Locations(heap.locations.modules[origins], addresses, chains)
        return replace(heap, locations=locations, stacks=stacks.lookup(numbers))

    def _told_apart(self, stacks: Ragged, is_open: Mask) -> Ragged:
        """Returns the stacks with shared GUIDs resolved, working from the root to the leaf."""
        values = np.append(stacks.values, np.int32(_NO_CALLER))
        is_pending = np.append(stacks.lookup(is_open).values, False)
        is_root = np.zeros(len(values), bool)
        is_root[stacks.offsets[1:] - 1] = True
        ready = np.flatnonzero(is_pending[:-1] & (is_root[:-1] | ~is_pending[1:]))
        while len(ready):
            callers = np.where(is_root[ready], _NO_CALLER, values[ready + 1])
            pairs, codes = factorize(values[ready].astype(np.int64) << 32 | callers)
            variants = [self._variant(*divmod(pair, 2**32)) for pair in pairs.tolist()]
            values[ready] = np.array(variants, np.int32)[codes]
            ready -= 1
            ready = ready[is_pending[ready] & ~is_root[ready]]
        return Ragged(values[:-1], stacks.offsets)

    def _variant(self, location: int, caller: int) -> int:
        calling = None if caller == _NO_CALLER else self._chains[caller][0]
        chain = self._named_chain(self._heap.locations.chains[location], calling)
        number = self._variants.setdefault((location, chain), len(self._chains))
        if number == len(self._chains):
            self._chains.append(chain)
            self._origins.append(location)
        return number

    def _named_chain(self, chain: InlineChain, caller: Frame | None) -> InlineChain:
        frames = []
        for frame in reversed(chain):
            frames.append(caller := self._named(frame, caller))
        return tuple(reversed(frames))

    def _named(self, frame: Frame, caller: Frame | None) -> Frame:
        """Returns the frame with the name, file and line that are known for it."""
        guid, offset, column = place = place_of(frame)
        if guid not in self._functions:
            return frame
        homes = self._homes(place, caller)
        function = self._functions[guid][homes[0]]
        other = function.frames.get(place) or any_frame(function)
        starts = {(os.path.basename(file), line) for file, line in homes}
        if len(starts) > 1 and not is_unique(other.function):
            return frame._replace(function=other.function)
        if place in function.frames:
            return other
        line = (other.decl_line + offset) % 2**32
        return other._replace(file=other.decl_file or other.file, line=line, column=column)

    def _homes(self, place: Place, caller: Frame | None) -> list[Home]:
        """Returns the functions that have this place, narrowed to those that the caller calls."""
        namesakes = self._functions[place[0]]
        homes = [home for home in namesakes if place in namesakes[home].frames] or list(namesakes)
        if len(homes) == 1 or caller is None:
            return homes
        call = place_of(caller)
        calling = self._functions.get(call[0], {}).get(home_of(caller))
        callees = calling.callees.get(call, set()) if calling else set()
        called = [home for home in homes if (place[0], home) in callees]
        return called or homes

    def _is_open(self, frame: Frame) -> bool:
        """Whether it is still unknown which function the frame is in, so that it keeps its GUID."""
        return frame.guid in self._functions

    def _warn_of_open_frames(self, chains: tuple[InlineChain, ...]) -> None:
        from memprof.symbols.demangle import demangle

        if names := {frame.function for chain in chains for frame in chain if self._is_open(frame)}:
            warn(
                f"{some_of(sorted(map(demangle, names)))}: several static functions have that "
                "name, and an index does not tell which was called through a pointer, so the file "
                "is missing; build with -funique-internal-linkage-names"
            )
