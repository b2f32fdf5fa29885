"""Blind spots: the bytes whose stacks are cut off, lost or nameless, and how to mend each."""

import re
from typing import NamedTuple

import numpy as np

from memprof.analysis.findings.coverage import calling_modules
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.reserve import reserve_contexts
from memprof.base.arrays import Mask, sum_by
from memprof.base.notices import warn
from memprof.base.units import percent, share_of_bytes, some_of
from memprof.model.heap import Heap
from memprof.symbols.provenance import is_system_library

LOST, CUT_OFF, UNNAMED = "lost stacks", "cut-off stacks", "unnamed bytes"
DEFAULT_DEPTH = 30  # the runtime's malloc_context_size
DEEPEST = 255  # and the most that it can be set to

_ROOT = re.compile(r"_start$|__libc_start|_*clone3?$|start_thread$|_dl_start|.*[tT]hread_?[sS]tart")


class BlindSpot(NamedTuple):
    """Bytes whose stacks are incomplete or unnamed, with a message that says how to fix it."""

    kind: str
    total_size: int
    message: str
    is_minor: bool = False  # about so few bytes that it cannot change the answer


def blind_spots(attribution: Attribution) -> list[BlindSpot]:
    """Return a blind spot for each reason why some of the profile's bytes lack a proper site."""
    heap = attribution.heap
    if not heap.origin.has_addresses:  # it has no modules, and its stacks were filtered
        return []
    is_reserve = reserve_contexts(heap)
    lost = _lost(heap) & ~is_reserve
    cut = _cut_off(heap) & ~lost & ~is_reserve
    depth = int(heap.stacks.lengths[cut].max(initial=0))
    if depth >= DEEPEST:
        deeper = "no more can be recorded"
    elif depth == DEFAULT_DEPTH:
        deeper = f"use `memprof run` without --fast, or malloc_context_size={DEEPEST}"
    else:
        deeper = "raise malloc_context_size"
    unwinding = (
        "its callers have no unwind tables"
        if _is_fully_unwound(heap)
        else "use `memprof run`, or fast_unwind_on_malloc=0"
    )
    frames, sites = attribution.frames, attribution.sites
    site_owners = np.array([frame.module_number for frame in frames])[sites]
    lacks_binary = np.array(
        [module.is_real and not module.name for module in heap.modules] + [True]
    )
    is_stray = np.array([not module.is_real for module in heap.modules] + [False])[site_owners]
    nameless = ~attribution.flags("named")[sites] & ~lacks_binary[site_owners] & ~lost
    stripped = [
        heap.modules[n].label for n in sorted(set(site_owners[nameless & ~is_stray].tolist()))
    ]
    found = {
        CUT_OFF: (cut, f"lie in stacks cut off at {depth} frames; {deeper}"),
        LOST: (lost, f"lie in stacks that end inside a system library; {unwinding}"),
        UNNAMED: (
            nameless & ~is_stray,
            f"have a site with no name, in stripped code of {some_of(stripped, 1)}; give its "
            "debug file with -b",
        ),
        "unloaded code": (
            nameless & is_stray,
            "were allocated by code that was no longer loaded; record with `memprof run`"
            if heap.origin.lacks_probe
            else "were allocated by generated code, which has no name",
        ),
        "folded functions": (
            attribution.flags("folded_with")[sites],
            "come from identical functions that the linker folded into one; link with "
            "-Wl,--icf=none to tell which",
        ),
    }
    spots = missing_binaries(heap)
    for kind, (contexts, advice) in found.items():
        if size := heap.mibs.total("total_size", contexts):
            message = f"{share_of_bytes(size, heap.total_size)} {advice}"
            spots.append(BlindSpot(kind, size, message, _is_minor(heap, contexts)))
    return spots


def warn_of_blind_spots(attribution: Attribution, prefix: str = "") -> None:
    """Give a warning for each blind spot."""
    for spot in blind_spots(attribution):
        warn(prefix + spot.message, spot.kind, is_minor=spot.is_minor)


def missing_binaries(heap: Heap) -> list[BlindSpot]:
    """Return one blind spot if any stack passes through a module whose binary was not found."""
    modules, count = heap.modules, len(heap.modules)
    is_used = np.bincount(heap.locations.modules, minlength=count) > 0
    is_missing = is_used & np.array(
        [module.is_real and not module.name for module in modules], bool
    )
    if not is_missing.any():
        return []
    owners = calling_modules(heap)
    contexts = np.append(is_missing, False)[owners] & ~reserve_contexts(heap)
    own = sum_by(owners[contexts], heap.mibs["total_size"][contexts], count).tolist()
    missing = np.flatnonzero(is_missing).tolist()
    first = modules[max(missing, key=lambda number: (modules[number].program, own[number]))]
    which = f"{'build id' if first.build_id else 'code at'} {first.identity}"
    if len(missing) > 1:
        which += f" and {len(missing) - 1:,} more"
    message = (
        f"no binary for {'the program, ' if first.program else ''}{which}: "
        f"{percent(sum(own), heap.total_size)} of bytes have no name; use --profiled-binary"
    )
    is_minor = not first.program and _is_minor(heap, contexts)
    return [BlindSpot("missing binaries", sum(own), message, is_minor)]


def _is_minor(heap: Heap, contexts: Mask) -> bool:
    """Whether these contexts have under 1% of all bytes, and of the bytes at the peak."""
    mibs = heap.mibs
    return all(
        100 * mibs.total(name, contexts) < max(mibs.total(name), 1)
        for name in ("total_size", "peak_size")
    )


def _is_fully_unwound(heap: Heap) -> bool:
    """Whether `memprof run` recorded the stacks, with the recorder's own unwinder."""
    return bool(heap.origin.commands) and not heap.origin.lacks_probe


def _own_code(heap: Heap) -> Mask:
    """The locations in the program, or in a library of the user's that has DWARF."""
    owners = heap.locations.modules
    in_program = np.array([module.program for module in heap.modules], bool)[owners]
    in_system = np.array([is_system_library(module.name) for module in heap.modules], bool)[owners]
    has_dwarf = np.array([bool(c) and c[0].from_dwarf for c in heap.locations.chains], bool)
    own: Mask = in_program | (has_dwarf & ~in_system)
    return own


def _lost(heap: Heap) -> Mask:
    """Return the contexts whose stack ends just inside a system library, as it does when a library
    without frame pointers is unwound by them."""
    own = np.append(_own_code(heap), False)
    in_module = np.array([module.is_real for module in heap.modules], bool)[heap.locations.modules]
    leaves, callers, next_callers = (heap.stacks.column(depth, -1) for depth in range(3))
    is_short = (heap.stacks.lengths > 1) & (heap.stacks.lengths <= 3) & (leaves >= 0)
    lost: Mask = (
        is_short & np.append(in_module, False)[callers] & ~own[callers] & ~own[next_callers]
    )
    return lost


def _cut_off(heap: Heap) -> Mask:
    """A profile does not hold its depth limit. A stack is cut if it is as long as the default or
    as the longest, and does not end where stacks end."""
    lengths = heap.stacks.lengths
    at_limit = lengths == lengths.max(initial=0)
    if not _is_fully_unwound(heap):
        at_limit |= lengths == DEFAULT_DEPTH
    outermost, next_outermost = (heap.stacks.column(np.maximum(lengths - n, 0), -1) for n in (1, 2))
    chains = heap.locations.chains
    is_root = np.array([bool(c and _ROOT.match(c[-1].function)) for c in chains] + [True])
    is_root[outermost[is_root[next_outermost]]] = True  # a stripped program's _start has no name
    is_root[outermost[~at_limit]] = True
    is_usual_limit = (lengths == DEFAULT_DEPTH) | (lengths >= DEEPEST)
    ends_in_own_code = np.append(_own_code(heap), False)[outermost]
    cut: Mask = at_limit & ~is_root[outermost] & (is_usual_limit | ends_in_own_code)
    return cut
