"""What clang will make of an index, said while there is still time to mend it."""

import re

import numpy as np

from memprof.analysis.findings.findings import NO_ACCESSES
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, COLD, Thresholds, classify
from memprof.base.arrays import Mask
from memprof.base.arrays.interning import hash_rows
from memprof.base.notices import warn
from memprof.base.units import human_bytes, human_time, plural, share_of_bytes
from memprof.formats.indexed.profile import IndexedProfile, hash_places
from memprof.llvm.records import RecordSet
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs

LIFETIME_FLAG = "-memprof-ave-lifetime-cold-threshold"
DENSITY_FLAG = "-memprof-lifetime-access-density-cold-threshold"
_OPERATOR_NEW = re.compile(r"_Zn[wa][mj]|operator new|__size_returning_new")


def forecast(contexts: Mibs, thresholds: Thresholds, name: str) -> str:
    """How much of the contexts is cold. Warns if nothing is."""
    cold = classify(contexts, thresholds) == COLD
    count, size = int(np.count_nonzero(cold)), contexts.total("total_size", cold)
    if not count:
        reason = _why_none_is_cold(contexts, thresholds)
        warn(f"{name}: no context is cold, so clang will give no cold hint: {reason}")
    flags = " ".join(_clang_flags(thresholds))
    condition = f", if clang is given {flags}" if flags else ""
    return (
        f"{count:,} of {plural(len(contexts), 'context')} {'is' if count == 1 else 'are'} cold, "
        f"{share_of_bytes(size, contexts.total('total_size'))}{condition}"
    )


def _clang_flags(thresholds: Thresholds) -> list[str]:
    flags = []
    if (lifetime := thresholds.cold_lifetime) != CLANG_THRESHOLDS.cold_lifetime:
        flags.append(f"-mllvm {LIFETIME_FLAG}={lifetime:.10g}")
        if lifetime % 1:
            warn(f"clang takes only whole seconds for {LIFETIME_FLAG}, and {lifetime:g} is not")
    if thresholds.cold_density != CLANG_THRESHOLDS.cold_density:
        flags.append(f"-mllvm {DENSITY_FLAG}={thresholds.cold_density:g}")
    return flags


def _why_none_is_cold(contexts: Mibs, thresholds: Thresholds) -> str:
    if not len(contexts):
        return "the profile holds no allocations; record a run that does the program's real work"
    lifetimes = contexts["total_lifetime"] / np.maximum(contexts["alloc_count"], 1)
    if lifetimes.max() < thresholds.cold_lifetime * 1000:
        return (
            f"cold blocks live {thresholds.cold_lifetime:g} s on average, and the longest mean "
            f"is {human_time(lifetimes.max())}; record a longer run, or compile with -mllvm "
            f"{LIFETIME_FLAG}=SECONDS and give the same as --cold-lifetime"
        )
    return (
        f"all blocks that live long enough are accessed too often; compile with a lower -mllvm "
        f"{LIFETIME_FLAG} or a higher -mllvm {DENSITY_FLAG}, and give the same as --cold-lifetime "
        "and --cold-density"
    )


def warn_of_rival_copies(profile: IndexedProfile, thresholds: Thresholds, name: str) -> None:
    """Two contexts can have the same lines: an unrolled loop, or frames that were left out."""
    cold = classify(profile.mibs, thresholds) == COLD
    if not cold.any():
        return
    stacks = hash_rows(profile.stacks, hash_places(profile.frames))[profile.alloc_sites.values]
    if count := len(set(stacks[cold].tolist()).intersection(stacks[~cold].tolist())):
        warn(
            f"{name}: {plural(count, 'stack is', 'stacks are')} shared by cold and not-cold "
            "contexts; up to 21, clang calls such a stack not cold, and from 22 the largest decides"
        )


def warn_of_lost_hints(heap: Heap, records: RecordSet, thresholds: Thresholds, name: str) -> None:
    """Say which of a heap's contexts do not reach the index, or will get no hint from it."""
    if heap.origin.is_index:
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
    cold = (classify(mibs, thresholds) == COLD) & ~hidden
    if cold.any() and not mibs["total_access_count"].any():
        warn(f"{name}: {NO_ACCESSES}")
    if (unhintable := cold & ~_calls_new(heap, records)).any():
        warn(
            f"{name}: {np.count_nonzero(unhintable):,} of the cold contexts "
            f"({human_bytes(mibs.total('total_size', unhintable))}) will get no hint: clang hints "
            "only calls of operator new, and they call malloc or its kin, or allocate in a library "
            "whose binary was not given"
        )


def _calls_new(heap: Heap, records: RecordSet) -> Mask:
    """The contexts whose first frame in the index calls operator new, for all that is known."""
    is_kept = records.is_kept
    callees = heap.stacks.column(np.maximum(heap.stacks.first_where(is_kept) - 1, 0), -1)
    is_leaf = np.zeros(len(is_kept) + 1, bool)
    is_leaf[heap.stacks.column(0, -1)] = True
    names = [chain[-1].function if chain else "" for chain in heap.locations.chains] + [""]
    is_new = np.array([bool(_OPERATOR_NEW.match(name)) for name in names])
    calls_new: Mask = (is_new | (is_leaf & np.array([not name for name in names])))[callees]
    return calls_new
