"""What only MemProf knows: cold memory, memory never touched, and churn."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.grouping import group_frames
from memprof.analysis.hotness import CLANG_THRESHOLDS, COLD, UNKNOWN, Thresholds, classify
from memprof.analysis.sites import Attribution
from memprof.analysis.table import require_choice
from memprof.base.arrays import Mask, sum_by

FINDINGS = ("cold", "untouched", "churn")
UNTOUCHED_CAVEAT = (
    "code that was not instrumented (system libraries, the kernel) counts no accesses, so memory "
    "that only it uses looks untouched too"
)
NO_ACCESSES = (
    "the profile counts no accesses at all, so it cannot tell what is untouched or cold; compile "
    "the code, not only link it, with -fmemory-profile (`memprof flags`)"
)


class Criteria(NamedTuple):
    thresholds: Thresholds = CLANG_THRESHOLDS
    churn_lifetime: float = 10  # churn lives at most this many ms on average ...
    churn_count: int = 100  # ... and its line makes at least this many such blocks in a run


def select(attribution: Attribution, finding: str, criteria: Criteria) -> Mask:
    """The contexts of a finding."""
    require_choice(finding, FINDINGS, "finding")
    heap = attribution.heap
    mibs = heap.mibs
    if finding == "cold":
        cold: Mask = classify(mibs, criteria.thresholds) == COLD
        return cold
    if finding == "untouched":
        untouched: Mask = mibs.has("total_access_count") & (mibs["total_access_count"] == 0)
        return untouched & counts_accesses(attribution)
    counts = mibs["alloc_count"]
    short = mibs.has("total_lifetime") & (
        mibs["total_lifetime"] <= counts * float(criteria.churn_lifetime)
    )
    count, lines = group_frames(attribution, "line")
    lines = lines[attribution.sites]
    many = (
        sum_by(lines[short], counts[short], count).astype(float) >= criteria.churn_count * heap.runs
    )
    churn: Mask = short & many[lines]
    return churn


def counts_accesses(attribution: Attribution) -> bool:
    """Whether any block was seen in use. If not, the code was not instrumented."""
    mibs = attribution.heap.mibs
    return bool(mibs["total_access_count"].any() or mibs["total_lifetime_access_density"].any())


def caveats(attribution: Attribution, finding: str, criteria: Criteria) -> list[str]:
    """What limits the meaning of a finding, or explains why there is none."""
    mibs = attribution.heap.mibs
    if finding == "churn" or not len(mibs):
        return []
    if finding == "untouched" and not mibs.has("total_access_count").any():
        return ["the profile holds no access counts, so it cannot tell what is untouched"]
    notes = [] if counts_accesses(attribution) else [NO_ACCESSES]
    if finding == "untouched":
        return notes or [UNTOUCHED_CAVEAT]
    hotness = classify(mibs, criteria.thresholds)
    if np.any(hotness == UNKNOWN):
        notes.append(
            "raw v1 holds no access density, so its contexts are never cold; use clang 16 or later"
        )
    elif not np.any(hotness == COLD) and mibs.has("max_lifetime").all():
        longest, needed = int(mibs["max_lifetime"].max()) / 1000, criteria.thresholds.cold_lifetime
        if longest < needed:
            notes.append(
                f"nothing is cold: that takes a mean lifetime of {needed:g} s, and no block lived "
                f"over {longest:g} s; record a longer run, or lower --cold-lifetime"
            )
    return notes
