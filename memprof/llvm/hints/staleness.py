"""Find how much of an index still matches the source lines of a newer binary."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.sites.names import readable, shortened
from memprof.analysis.tables.hotness import COLD, Thresholds, classify
from memprof.base.arrays import Array, Index, Mask, sum_by
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.errors import MemprofError
from memprof.formats.indexed.guids import source_name
from memprof.formats.indexed.profile import number_tuples
from memprof.formats.indexed.reader import IndexFile
from memprof.model.mibs import Mibs
from memprof.symbols.binaries import Binaries
from memprof.symbols.guid.calls import Wanted
from memprof.symbols.guid.places import UNKNOWN_CALLEE, Place, SourceMap

_MAX_LINE_OFFSET = 0xFFFF  # clang cuts an offset to this, so a call without a line never matches


class Staleness(NamedTuple):
    """Bytes of an index. The `other` sizes are allocated outside the binaries, and not checked."""

    cold_size: int
    matching_cold_size: int
    total_size: int
    matching_size: int
    stale_functions: list[str]  # by the cold bytes that each loses, then by all bytes
    other_cold_size: int = 0
    other_size: int = 0
    names_late_parts: bool = False  # by GUIDs that clang never looks up


def stale_hints(file: IndexFile, binaries: Binaries, thresholds: Thresholds) -> Staleness:
    """How many of an index's bytes keep their hint in the source that the binaries were built from.

    A context does if each frame that clang needs of it is still a call at that line and column.
    What a library allocates is not judged, unless that library is given.
    """
    profile = file.profile
    calls = _Calls(profile.frames, binaries, file.name)
    if not calls.source.has_dwarf:
        raise MemprofError(
            "no binary with DWARF was given to compare it with",
            path=file.name,
            remedy="give the new build, made with -gmlt -fdebug-info-for-profiling, as "
            "--profiled-binary",
        )
    sites = profile.counted_once()
    mibs, numbers = profile.mibs.take(sites), profile.alloc_sites.values[sites]
    stacks, cold = profile.stacks.take(numbers), classify(mibs, thresholds) == COLD
    depths = _telling_depths(stacks.lookup(profile.places()), cold)
    depths = np.maximum(depths, profile.leaf_depths()[numbers])

    is_foreign = calls.in_other_code(stacks)
    judged = ~is_foreign[stacks.starts]
    if not judged.any():  # it is the index of another program
        judged[:], is_foreign[:] = True, False
    has_no_line = profile.frames["LineOffset"] > _MAX_LINE_OFFSET
    judged &= ~has_no_line[stacks.column(0, 0)]
    needed = Ragged.gather(stacks.values, stacks.starts, depths)
    is_stale = calls.is_stale(needed) & ~Ragged.gather(is_foreign, stacks.starts, depths).values
    first_stale = Ragged(is_stale.view(np.int8), needed.offsets).first_where(
        np.array([False, True])
    )
    stale = judged & (first_stale < depths)
    culprits = profile.frames["Function"][needed.column(first_stale, 0)[stale]]
    blamed = set(culprits.tolist())
    if absent := blamed.difference(calls.source.functions):
        warn(
            f"{file.name}: {plural(len(absent), 'function is', 'functions are')} in no binary "
            "that was given, and counted as stale; if a shared library has such code, give it "
            "with --profiled-binary too"
        )
    return Staleness(
        mibs.total("total_size", judged & cold),
        mibs.total("total_size", judged & cold & ~stale),
        mibs.total("total_size", judged),
        mibs.total("total_size", judged & ~stale),
        _by_loss(culprits, mibs.take(stale), cold[stale], calls.source),
        mibs.total("total_size", ~judged & cold),
        mibs.total("total_size", ~judged),
        not blamed.isdisjoint(calls.late_parts),
    )


class _Calls:
    """The calls that clang will see when it looks for the frames of an index."""

    def __init__(self, frames: Array, binaries: Binaries, index_path: str) -> None:
        self._places: list[Place] = [frame[:3] for frame in frames.tolist()]
        guids = frames["Function"]
        wanted = Wanted(set(guids.tolist()), set(guids[frames["IsInlineFrame"] == 0].tolist()))
        self.source = SourceMap(binaries, set(self._places), wanted, index_path)
        names = {guid: self.source.name_of(guid) for guid in self.source.functions}
        self.late_parts = {guid for guid, name in names.items() if source_name(name) != name}
        has_columns = frames["Column"].any()  # or clang ignores them
        self._callees: dict[Place, set[int]] = {}
        for guid in names.keys() - self.late_parts:
            for function in self.source.functions[guid].values():
                for (_, offset, column), called in function.callees.items():
                    place = guid, offset, column if has_columns else 0
                    self._callees.setdefault(place, set()).update(callee for callee, _ in called)
        self._links = {
            (place[0], guid) for place, called in self._callees.items() for guid in called
        }

    def in_other_code(self, stacks: Ragged) -> Mask:
        """For each frame of the stacks, whether it belongs to a library that was not given.

        Its function is then in no binary, and the call that reached it leaves the binaries. That
        tells it from a function that was renamed or removed.
        """
        places, called = self._places, {callee for _, callee in self._links}
        is_known = np.array([place[0] in self.source.functions for place in places], bool)
        leaves = np.array([UNKNOWN_CALLEE in self._callees.get(p, ()) for p in places], bool)
        # If other code calls such a frame, it is that code's own static function, and no callback.
        is_namesake = np.array([p[0] in called and p not in self._callees for p in places], bool)
        is_absent: Mask = stacks.lookup(~is_known).values
        is_root = np.zeros(len(is_absent), bool)
        is_root[stacks.offsets[1:] - 1] = True
        while True:
            absent = np.flatnonzero(is_absent)
            outermost = np.flatnonzero(is_root[absent] | (np.diff(absent, append=-1) != 1))
            callers = stacks.values.take(absent[outermost] + 1, mode="clip")
            is_outside = is_root[absent[outermost]] | leaves[callers]
            foreign = absent[np.repeat(is_outside, np.diff(outermost, prepend=-1))]
            inner = foreign[~is_root[foreign - 1] & ~is_absent[foreign - 1]] - 1
            if not len(namesakes := inner[is_namesake[stacks.values[inner]]]):
                break
            is_absent[namesakes] = True
        is_foreign = np.zeros(len(is_absent), bool)
        is_foreign[foreign] = True
        return is_foreign

    def is_stale(self, stacks: Ragged) -> Mask:
        """For each frame of the stacks, whether the binaries no longer have that call."""
        inner = np.roll(stacks.values, 1) + 1  # the frame that each one calls, counted from 1
        inner[stacks.starts] = 0
        pairs, codes = factorize(stacks.values.astype(np.int64) << 32 | inner)
        places, guids = self._places, [UNKNOWN_CALLEE, *(place[0] for place in self._places)]
        fits = [self._fits(places[pair >> 32], guids[pair % 2**32]) for pair in pairs.tolist()]
        return ~np.array(fits, bool)[codes]

    def _fits(self, place: Place, callee: int) -> bool:
        if place not in self._callees:
            return False
        # If the function now makes this call elsewhere, the call at this place is another one.
        is_possible = callee == UNKNOWN_CALLEE or self._callees[place] & {callee, UNKNOWN_CALLEE}
        return bool(is_possible) or (place[0], callee) not in self._links


def _telling_depths(stacks: Ragged, cold: Mask) -> Index:
    """Return how many frames clang keeps of each context: enough to tell cold from not cold."""
    depths = np.zeros(len(stacks), np.int64)
    rows, groups, depth = np.arange(len(stacks)), np.zeros(len(stacks), np.int32), 0
    while len(rows):
        groups = number_tuples(groups, stacks.values[stacks.starts[rows] + depth])
        depths[rows] = depth = depth + 1
        members = np.bincount(groups)
        colds = np.bincount(groups[cold[rows]], minlength=len(members))
        goes_on = ((colds > 0) & (colds < members))[groups] & (stacks.lengths[rows] > depth)
        rows, groups = rows[goes_on], groups[goes_on]
    return depths


def _by_loss(culprits: Array, mibs: Mibs, cold: Mask, source: SourceMap) -> list[str]:
    guids, groups = factorize(culprits)
    sizes = mibs["total_size"]
    losses = (sum_by(groups, part, len(guids)).tolist() for part in (sizes * cold, sizes))
    return [
        shortened(readable(source.name_of(guid))) if guid in source.functions else f"{guid:#x}"
        for *_, guid in sorted(zip(*losses, guids.tolist(), strict=True), reverse=True)
    ]
