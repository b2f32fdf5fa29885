"""Blind spots: the bytes whose stacks are cut off, lost or nameless, and how to mend each."""

import re
from typing import NamedTuple

import numpy as np

from memprof.analysis.coverage import module_table
from memprof.analysis.names import is_system_library
from memprof.analysis.sites import Attribution
from memprof.base.arrays import Mask
from memprof.base.notices import warn
from memprof.base.units import human_bytes, plural, share_of_bytes, some_of
from memprof.model.heap import Heap

LOST = "lost stacks"
DEFAULT_DEPTH = 30  # the runtime's malloc_context_size
DEEPEST = 255  # and the most that it can be set to

_ROOT = re.compile(
    r"_start$|__libc_start|(__GI_)?_*clone3?$|start_thread$|_dl_start|.*[tT]hread_?[sS]tart"
)


class BlindSpot(NamedTuple):
    kind: str
    total_size: int
    message: str
    is_minor: bool = False  # about so few bytes that it cannot change the answer


def blind_spots(attribution: Attribution) -> list[BlindSpot]:
    heap = attribution.heap
    if heap.origin.is_index:  # it has no modules, and its stacks were filtered
        return []
    lost = _lost(heap)
    cut = _cut_off(heap) & ~lost
    depth = int(heap.stacks.lengths[cut].max(initial=0))
    deeper = (
        f"record with MEMPROF_OPTIONS=malloc_context_size={DEEPEST}, or with `memprof run`"
        if depth < DEEPEST
        else "the runtime can record no more"
    )
    site_owners = np.array([frame.module_number for frame in attribution.frames])[attribution.sites]
    lacks_binary = np.array(
        [module.is_real and not module.name for module in heap.modules] + [True]
    )
    is_stray = np.array([not module.is_real for module in heap.modules] + [False])[site_owners]
    nameless = ~attribution.flags("named")[attribution.sites] & ~lacks_binary[site_owners] & ~lost
    stripped = [heap.modules[n].label for n in np.unique(site_owners[nameless & ~is_stray])]
    found = {
        "cut-off stacks": (
            cut,
            f"lie in stacks cut off at the runtime's limit of {depth} frames, so their outer "
            f"callers are missing; {deeper}",
        ),
        LOST: (
            lost,
            "lie in stacks that end inside a system library, which has no frame pointers; record "
            "with MEMPROF_OPTIONS=fast_unwind_on_malloc=0, or with `memprof run`",
        ),
        "unnamed bytes": (
            nameless & ~is_stray,
            f"have a site with no name, in stripped code of {some_of(stripped)}; install the debug "
            "symbols, or give the debug file with --profiled-binary too",
        ),
        "unloaded code": (
            nameless & is_stray,
            "were allocated by code that was no longer loaded at the dump, so it has no name and "
            "matches in no other run; keep plug-ins loaded, as dlopen's RTLD_NODELETE does",
        ),
    }
    spots = missing_binaries(heap)
    for kind, (contexts, advice) in found.items():
        if size := heap.mibs.total("total_size", contexts):
            spots.append(BlindSpot(kind, size, f"{share_of_bytes(size, heap.total_size)} {advice}"))
    return spots


def warn_of_blind_spots(attribution: Attribution, prefix: str = "") -> None:
    for spot in blind_spots(attribution):
        warn(prefix + spot.message)


def missing_binaries(heap: Heap) -> list[BlindSpot]:
    """The modules that stacks pass through, and whose binary was not given."""
    table = module_table(heap)
    own, through = table.numbers("total_size").tolist(), table.numbers("cumulative_size").tolist()
    missing = [
        number
        for number in table.order_by("total_size", "cumulative_size").tolist()
        if through[number] and heap.modules[number].is_real and not heap.modules[number].name
    ]
    if not missing:
        return []
    wanted = [
        f"{'the program, ' * heap.modules[n].program}"
        f"{'build id' if heap.modules[n].build_id else 'code at'} {heap.modules[n].identity} "
        f"(allocates {human_bytes(own[n])}, in the stacks of {human_bytes(through[n])})"
        for n in missing
    ]
    size = sum(own[number] for number in missing)
    share = share_of_bytes(size, heap.total_size)
    message = (
        f"no binary for {plural(len(missing), 'module')}, so {share} have no name: "
        f"{some_of(wanted, 4)}; give each, or its folder, with --profiled-binary"
        + (" (`memprof info` lists all)" if len(missing) > 4 else "")
    )
    return [BlindSpot("missing binaries", size, message)]


def _own_code(heap: Heap) -> Mask:
    """The locations in the program, or in a library of the user's that has DWARF."""
    owners = heap.locations.modules
    in_program = np.array([module.program for module in heap.modules], bool)[owners]
    in_system = np.array([is_system_library(module.name) for module in heap.modules], bool)[owners]
    has_dwarf = np.array([bool(c) and c[0].from_dwarf for c in heap.locations.chains], bool)
    own: Mask = in_program | (has_dwarf & ~in_system)
    return own


def _lost(heap: Heap) -> Mask:
    """Unwinding by frame pointer stops within two frames of entering a system library."""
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
    at_limit = (lengths == DEFAULT_DEPTH) | (lengths == lengths.max(initial=0))
    outermost = heap.stacks.column(np.maximum(lengths - 1, 0), -1)
    chains = heap.locations.chains
    is_root = np.array([bool(c and _ROOT.match(c[-1].function)) for c in chains] + [True])
    is_root[outermost[~at_limit]] = True
    is_usual_limit = (lengths == DEFAULT_DEPTH) | (lengths >= DEEPEST)
    ends_in_own_code = np.append(_own_code(heap), False)[outermost]
    cut: Mask = at_limit & ~is_root[outermost] & (is_usual_limit | ends_in_own_code)
    return cut
