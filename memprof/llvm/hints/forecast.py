"""Predict which hints clang will take from an index, and warn about those that it will miss."""

import shlex

import numpy as np

from memprof.analysis.findings.findings import NO_ACCESSES
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, COLD, Thresholds, classify
from memprof.base.arrays import Mask
from memprof.base.arrays.interning import hash_rows
from memprof.base.notices import warn
from memprof.base.units import human_bytes, human_time, plural, share_of_bytes
from memprof.formats.indexed.guids import is_operator_new
from memprof.formats.indexed.profile import IndexedProfile, hash_places
from memprof.llvm.hints.request import IndexRequest
from memprof.llvm.records import RecordSet
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs
from memprof.symbols.binaries import Binaries


def forecast(contexts: Mibs, thresholds: Thresholds, name: str) -> str:
    """Return a line that says how much is cold, and how to build with the index."""
    warn_if_none_is_cold(contexts, thresholds, name)
    cold = classify(contexts, thresholds) == COLD
    count, size = int(np.count_nonzero(cold)), contexts.total("total_size", cold)
    options = "".join(
        f" --{field.replace('_', '-')} {value:.10g}"
        for field in ("cold_lifetime", "cold_density")
        if (value := getattr(thresholds, field)) != getattr(CLANG_THRESHOLDS, field)
    )
    if thresholds.cold_lifetime % 1:
        warn(f"clang takes only whole seconds as a cold lifetime, not {thresholds.cold_lifetime:g}")
    return (
        f"{count:,} of {plural(len(contexts), 'context')} {'is' if count == 1 else 'are'} cold, "
        f"{share_of_bytes(size, contexts.total('total_size'))}"
        + (f"; build with `memprof flags --use {shlex.quote(name)}{options}`" if count else "")
    )


def warn_if_none_is_cold(contexts: Mibs, thresholds: Thresholds, name: str) -> None:
    """Warn if clang will give no cold hint, and say which threshold prevents it."""
    if np.any(classify(contexts, thresholds) == COLD):
        return
    lifetimes = contexts["total_lifetime"] / np.maximum(contexts["alloc_count"], 1)
    if not len(contexts):
        reason = "the profile holds no allocations; record a run that does the program's real work"
    elif lifetimes.max() < thresholds.cold_lifetime * 1000:
        reason = (
            f"cold blocks must live {thresholds.cold_lifetime:g} s on average, and the longest "
            f"mean is {human_time(lifetimes.max())}; record a longer run, or lower --cold-lifetime"
        )
    else:
        reason = (
            "all blocks that live long enough are accessed too often; lower --cold-lifetime or "
            "raise --cold-density"
        )
    warn(f"{name}: no context is cold, so clang will give no cold hint: {reason}")


def warn_of_rival_copies(profile: IndexedProfile, thresholds: Thresholds, name: str) -> None:
    """Warn about cold and not-cold contexts that have the same lines, as in an unrolled loop."""
    cold = classify(profile.mibs, thresholds) == COLD
    if not cold.any():
        return
    stacks = hash_rows(profile.stacks, hash_places(profile.frames))[profile.alloc_sites.values]
    if count := len(set(stacks[cold].tolist()).intersection(stacks[~cold].tolist())):
        warn(
            f"{name}: {plural(count, 'stack is', 'stacks are')} shared by cold and not-cold "
            "contexts; up to 21, clang calls such a stack not cold, and from 22 the largest decides"
        )


def warn_of_lost_hints(
    heap: Heap, records: RecordSet, has_own_new: Mask, request: IndexRequest, name: str
) -> None:
    """Warn about the contexts that are left out of the index, or will get no hint from it."""
    if not heap.origin.has_addresses:
        return
    mibs, hidden = heap.mibs, records.stacks.lengths == 0
    if hidden.any():
        share = share_of_bytes(mibs.total("total_size", hidden), heap.total_size)
        warn(
            f"{name}: left out {np.count_nonzero(hidden):,} of {plural(len(heap), 'context')}, "
            f"{share}, as no frame of theirs has debug info in the binaries that were given"
        )
    pairs = zip(heap.locations.chains, records.is_kept.tolist(), strict=True)
    used = [chain for chain, kept in pairs if kept]
    if used and not any(frame.decl_line for chain in used for frame in chain):
        warn(
            f"{name}: the debug info does not say where functions start, so clang will match no "
            "hint; record a build with -fdebug-info-for-profiling (`memprof flags`)"
        )
    cold = (classify(mibs, request.thresholds) == COLD) & ~hidden
    if not cold.any():
        return
    if not mibs["total_access_count"].any():
        warn(f"{name}: {NO_ACCESSES}")
    cold &= ~has_own_new[records.stacks.column(0, 0)]
    if (unhintable := _cannot_be_hinted(heap, records, cold, request.binaries)).any():
        warn(
            f"{name}: {np.count_nonzero(unhintable):,} of the cold contexts "
            f"({human_bytes(mibs.total('total_size', unhintable))}) will get no hint: clang hints "
            "only calls of operator new, and they call malloc or the like, or allocate in a "
            "library whose binary was not given"
        )


def _cannot_be_hinted(
    heap: Heap, records: RecordSet, chosen: Mask, binaries: Binaries | None
) -> Mask:
    """Return those chosen contexts whose first frame in the index does not call operator new.

    The machine code of that call tells. A snapshot without binaries only has the frames below it.
    """
    from memprof.symbols.guid.linked_calls import calls_of_other_functions

    locations, leaves = heap.locations, records.stacks.column(0, 0)
    calls_other = np.zeros(len(locations), bool)
    asked = np.unique(leaves[chosen])
    for module, match in enumerate(binaries.match(heap.modules) if binaries else ()):
        if binaries and match and len(rows := asked[locations.modules[asked] == module]):
            ends = locations.addresses[rows].tolist()
            calls_other[rows] = calls_of_other_functions(binaries, match, ends)

    names = [chain[-1].function if chain else "" for chain in locations.chains]
    is_other = np.array([bool(name) and not is_operator_new(name) for name in names])
    depths = heap.stacks.first_where(records.is_kept)
    callees = heap.stacks.column(np.maximum(depths - 1, 0), 0)
    unhintable: Mask = chosen & (calls_other[leaves] | ((depths > 0) & is_other[callees]))
    return unhintable
