"""What `check` asks of an index: who can read it, and whether it still fits the source."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.hotness import COLD, Thresholds, classify
from memprof.analysis.names import readable
from memprof.base.arrays import Array, Index, Mask, sum_by
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.errors import MemprofError
from memprof.formats.indexed.profile import number_tuples
from memprof.formats.indexed.reader import IndexFile
from memprof.model.mibs import Mibs
from memprof.symbols.binaries import Binaries
from memprof.symbols.index_names import UNKNOWN_CALLEE, Place, SourceMap


class Staleness(NamedTuple):
    cold_size: int
    matching_cold_size: int
    total_size: int
    matching_size: int
    stale_functions: list[str]  # by the cold bytes that each loses, then by all bytes


def stale_hints(file: IndexFile, binaries: Binaries, thresholds: Thresholds) -> Staleness:
    """How many of an index's bytes keep their hint in the source that the binaries were built from.

    A context does if each frame that clang needs of it is still a call at that line and column.
    """
    profile, calls = file.profile, SourceMap(binaries)
    if not calls.functions:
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
    needed = Ragged.gather(stacks.values, stacks.starts, depths)

    first_stale = _first_stale(needed, profile.frames, calls)
    stale = first_stale < depths
    culprits = profile.frames["Function"][needed.column(first_stale, 0)[stale]]
    if absent := set(np.unique(culprits).tolist()).difference(calls.functions):
        warn(
            f"{file.name}: {plural(len(absent), 'function is', 'functions are')} in no binary "
            "that was given, and counted as stale; if a shared library has such code, give it "
            "with --profiled-binary too"
        )
    return Staleness(
        mibs.total("total_size", cold),
        mibs.total("total_size", cold & ~stale),
        mibs.total("total_size"),
        mibs.total("total_size", ~stale),
        _by_loss(culprits, mibs.take(stale), cold[stale], calls),
    )


def _telling_depths(stacks: Ragged, cold: Mask) -> Index:
    """How many frames tell each context from all of the other kind. clang keeps no more."""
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


def _first_stale(stacks: Ragged, frames: Array, calls: SourceMap) -> Index:
    """The depth of each stack's first frame that no longer fits; else its length."""
    inner = np.roll(stacks.values, 1) + 1  # the frame that each one calls, counted from 1
    inner[stacks.starts] = 0
    pairs, codes = factorize(stacks.values.astype(np.int64) << 32 | inner)
    places: list[Place] = [frame[:3] for frame in frames.tolist()]
    guids = [UNKNOWN_CALLEE, *(place[0] for place in places)]
    callees: dict[Place, set[int]] = calls.callees
    if not frames["Column"].any():  # clang then ignores columns
        callees = {}
        for (guid, offset, _), called in calls.callees.items():
            callees.setdefault((guid, offset, 0), set()).update(called)
    links = {(place[0], guid) for place, called in callees.items() for guid in called}

    def fits(place: Place, callee: int) -> bool:
        if place not in callees:
            return False
        # Another call has slid into the place, if the function now makes this one elsewhere.
        is_possible = callee == UNKNOWN_CALLEE or callees[place] & {callee, UNKNOWN_CALLEE}
        return bool(is_possible) or (place[0], callee) not in links

    is_stale = [not fits(places[pair >> 32], guids[pair % 2**32]) for pair in pairs.tolist()]
    return Ragged(codes, stacks.offsets).first_where(np.array(is_stale, bool))


def _by_loss(culprits: Array, mibs: Mibs, cold: Mask, calls: SourceMap) -> list[str]:
    guids, groups = factorize(culprits)
    sizes = mibs["total_size"]
    losses = (sum_by(groups, part, len(guids)).tolist() for part in (sizes * cold, sizes))
    return [
        readable(calls.functions[guid].function) if guid in calls.functions else f"{guid:#x}"
        for *_, guid in sorted(zip(*losses, guids.tolist(), strict=True), reverse=True)
    ]
