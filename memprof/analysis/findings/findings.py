"""Contexts worth a look: cold, never touched, churn, and what is live or grows."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.findings.growth import FEWEST_SAMPLES, busy_samples, gained_sizes, has_settled
from memprof.analysis.findings.timeline import without_site_timelines
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.grouping import group_frames
from memprof.analysis.table import require_choice
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, COLD, UNKNOWN, Thresholds, classify
from memprof.base.arrays import Mask, sum_by
from memprof.base.units import human_time, plural, share_of_bytes
from memprof.errors import MemprofError
from memprof.model.heap import Heap

FINDINGS = ("cold", "untouched", "churn")
# The findings that need memprof's recorder, and the column that ranks each.
HEAP_FINDINGS = {
    "peak": "peak_size",
    "live": "live_size",
    "growing": "gained_size",
    "mapped": "mapped_size",
    "pinned": "pinned_size",
    "leaked": "leaked_size",
}
UNTOUCHED_CAVEAT = (
    "code that was not instrumented (system libraries, the kernel) counts no accesses, so memory "
    "that only it uses looks untouched too"
)
NO_ACCESSES = (
    "the profile counts no accesses at all, so it cannot tell what is untouched or cold; compile "
    "the code with `memprof flags`, not only link it"
)
_SHARE_OF_RUN, _LONGEST_CHURN = 0.01, 1000.0
_NEAR_THE_LIMIT = 2
_NEEDS = {
    "cold": "total_lifetime_access_density",
    "untouched": "total_access_count",
    "churn": "total_lifetime",
    "mapped": "mapped_size",
    "pinned": "pinned_size",
    "leaked": "leaked_size",
}
# For the measures that a recording may lack, what to do about it.
_TO_RECORD = {
    "mapped_size": "record it again with `memprof run`, where /proc can be read",
    "pinned_size": "record the plain build with `memprof run` and no --sample: an instrumented "
    "build pads its blocks",
    "leaked_size": "record it with `memprof run` and no --sample, and let the program exit",
}


class Criteria(NamedTuple):
    """The limits that make a context cold, hot or churn."""

    thresholds: Thresholds = CLANG_THRESHOLDS
    churn_lifetime: float = 10  # churn lives at most this many ms on average ...
    churn_count: int = 100  # ... and its line makes at least this many such blocks in a run
    churn_scales: bool = True  # a long run raises the lifetime: see `short_life`


def select(attribution: Attribution, finding: str, criteria: Criteria) -> Mask:
    """Return which contexts belong to a finding, such as `cold` or `peak`."""
    require_choice(finding, (*FINDINGS, *HEAP_FINDINGS), "finding")
    mibs = attribution.heap.mibs
    chosen: Mask
    if finding == "cold":
        chosen = classify(mibs, criteria.thresholds) == COLD
    elif finding == "untouched":
        chosen = mibs.has("total_access_count") & (mibs["total_access_count"] == 0)
        chosen &= counts_accesses(attribution) & ~for_library_use(attribution)
    elif finding == "churn":
        chosen = _churn(attribution, short_life(attribution.heap, criteria), criteria.churn_count)
    elif finding == "growing":
        chosen = gained_sizes(attribution) > 0
    elif finding in ("mapped", "pinned"):
        chosen = mibs[HEAP_FINDINGS[finding]] > 0
    else:
        chosen = mibs[f"{finding}_count"] > 0
    return chosen


def short_life(heap: Heap, criteria: Criteria) -> float:
    """Return the longest mean lifetime that counts as churn, in ms.

    It is a share of the run, because a busy machine stretches lifetimes and the run alike.
    """
    run = int(heap.mibs["max_lifetime"].max(initial=0)) if criteria.churn_scales else 0
    return max(float(criteria.churn_lifetime), min(run * _SHARE_OF_RUN, _LONGEST_CHURN))


def nearly_churn(attribution: Attribution, criteria: Criteria) -> Mask:
    """Return the contexts that are churn at twice the limit, as they may be in another run."""
    limit = _NEAR_THE_LIMIT * short_life(attribution.heap, criteria)
    return _churn(attribution, limit, criteria.churn_count)


def _churn(attribution: Attribution, limit: float, least_count: int) -> Mask:
    heap = attribution.heap
    mibs, counts = heap.mibs, heap.mibs["alloc_count"]
    if heap.origin.run_count is None:
        return np.zeros(len(heap), bool)
    # Of many blocks, one often lives to the end and would dominate the mean, so it is left out.
    longest = np.minimum(mibs["max_lifetime"], mibs["total_lifetime"]) * (counts >= least_count)
    others = counts - ((longest > 0) & (counts > 1))
    lifetimes = mibs["total_lifetime"] - longest * (counts > 1)
    short = mibs.has("total_lifetime") & (lifetimes <= others * limit)
    count, lines = group_frames(attribution, "line")
    lines = lines[attribution.sites]
    many = sum_by(lines[short], counts[short], count).astype(float) >= least_count * heap.runs
    churn: Mask = short & many[lines]
    return churn


def for_library_use(attribution: Attribution) -> Mask:
    """Return the contexts that an uninstrumented library allocates for its own use, such as a
    stream's buffer. A string's characters count as the program's, whoever allocates them."""
    modules = attribution.heap.modules
    takes_own = np.array(
        [
            (frame.system or not (frame.file or modules[frame.module_number].program))
            and "basic_string<" not in frame.function
            for frame in attribution.frames[1:]
        ],
        bool,
    )
    if not attribution.heap.origin.has_addresses:  # it has neither modules nor, by itself, files
        takes_own[:] = False
    _, callers = attribution.below_sites()
    own: Mask = np.append(False, takes_own)[callers]
    return own


def can_tell(attribution: Attribution, finding: str) -> bool:
    """Whether the profile has the figures that a finding needs, so that an empty result is real."""
    heap = attribution.heap
    if finding == "churn" and heap.origin.run_count is None:
        return False
    if finding == "untouched" and not counts_accesses(attribution):
        return not len(heap)
    return not len(heap) or bool(heap.mibs.has(_NEEDS.get(finding, "live_size")).any())


def require_probe(heap: Heap) -> None:
    """Raise an error if the profile has no live bytes, as an empty table would suggest no leak."""
    if not heap.processes and not heap.mibs.has("live_size").any():
        raise MemprofError(
            "the profile is not from memprof's recorder, so it does not say what was live",
            remedy="record it with `memprof run`",
        )


def require_measure(heap: Heap, column: str) -> None:
    """Refuse a question about a measure that was not recorded: no rows would read as no bytes."""
    require_probe(heap)
    column = column.replace("_count", "_size")
    if column in _TO_RECORD and len(heap) and not heap.mibs.has(column).any():
        what = column.removesuffix("_size")
        raise MemprofError(f"the profile has no figures of {what} bytes", remedy=_TO_RECORD[column])


def counts_accesses(attribution: Attribution) -> bool:
    """Whether any block was seen in use. If not, the code was not instrumented."""
    mibs = attribution.heap.mibs
    return bool(mibs["total_access_count"].any() or mibs["total_lifetime_access_density"].any())


def caveats(attribution: Attribution, finding: str, criteria: Criteria) -> list[str]:
    """Return the warnings that limit a finding's meaning, or explain why it is empty."""
    heap = attribution.heap
    mibs = heap.mibs
    if not len(mibs):
        return []
    if finding in HEAP_FINDINGS:
        return _heap_caveats(heap, finding)
    if finding == "churn":
        return _churn_caveats(attribution, criteria)
    if not mibs.has("total_access_count").any() and (
        finding == "untouched" or not mibs.has("total_lifetime_access_density").any()
    ):
        return [f"the profile holds no access counts, so it cannot tell what is {finding}"]
    notes = [] if counts_accesses(attribution) else [NO_ACCESSES]
    if finding == "untouched":
        return notes or [UNTOUCHED_CAVEAT]
    hotness = classify(mibs, criteria.thresholds)
    if np.any(hotness == UNKNOWN):
        notes.append(
            "raw v1 and uninstrumented programs give no access density, so their contexts are "
            "never cold; build with `memprof flags`"
        )
    elif not np.any(hotness == COLD) and mibs.has("max_lifetime").all():
        longest, needed = int(mibs["max_lifetime"].max()) / 1000, criteria.thresholds.cold_lifetime
        if longest < needed:
            notes.append(
                f"nothing is cold: that takes a mean lifetime of {needed:g} s, and no block lived "
                f"over {longest:g} s; record a longer run, or lower --cold-lifetime"
            )
    return notes


def _churn_caveats(attribution: Attribution, criteria: Criteria) -> list[str]:
    heap = attribution.heap
    if heap.origin.run_count is None:
        return ["an index does not say how many runs it sums, so it cannot tell what is churn"]
    near = nearly_churn(attribution, criteria) & ~select(attribution, "churn", criteria)
    size = heap.mibs.total("total_size", near)
    if size * 10 <= heap.total_size:
        return []
    limit = short_life(heap, criteria)
    return [
        f"{share_of_bytes(size, heap.total_size)} more live just over the limit of "
        f"{human_time(limit)}; list them too with --churn-lifetime {_NEAR_THE_LIMIT * limit:.0f}"
    ]


def _heap_caveats(heap: Heap, finding: str) -> list[str]:
    if (column := HEAP_FINDINGS[finding]) in _TO_RECORD:
        lacking = int(np.count_nonzero(~heap.mibs.has(column)))
        note = f"{finding} bytes were not measured for {plural(lacking, 'context')}"
        return [f"{note}, so the list may be incomplete"] if lacking else []
    if finding != "growing":
        size = heap.mibs.total("total_size", ~heap.mibs.has("peak_size", "live_size"))
        share = share_of_bytes(size, heap.total_size)
        return (
            [f"{share} are left out: they come from runs without memprof's recorder"]
            if size
            else []
        )
    if note := without_site_timelines(heap):
        return [note]
    if all(len(busy_samples(process)) < FEWEST_SAMPLES for process in heap.processes):
        return ["the profile has too few samples to tell what grows; record a longer run"]
    if not any(map(has_settled, heap.processes)):
        return [
            "the whole heap was still rising when this short run ended, so a growing site may only "
            "be building its data; record a longer run"
        ]
    return []
