"""How much of a profile has no type, and whether its access counts can be trusted."""

from collections import Counter

import numpy as np

from memprof.analysis.sites.reserve import reserve_contexts
from memprof.base.arrays import sum_by
from memprof.base.notices import warn
from memprof.base.units import share_of_bytes
from memprof.model.heap import Heap
from memprof.model.types import UNTYPED, AllocationType

_SMALL_SHARE = 0.01
_RESERVE = "reserve"
_REMEDIES = {
    "size": "see --prefix and --site-type of `memprof fields`",
    "undefined": "build with -fstandalone-debug",
    "no evidence": "state it with `memprof fields --site-type`",
    "no source": "run memprof where the sources are",
    "no types": "build with `memprof flags --fields`, or with -g after the other flags",
    "no binary": "give it with -b",
}
_COUNT_DOUBTS = {
    "clang 19": "clang 19 mixes up the counts of blocks of different sizes; use clang 20 or later",
    "misplaced": "the program counts memcpy, memset and copies of structs at the wrong offsets; "
    "compile and link it with `memprof flags --fields` or `--histogram`",
    "unchecked": "without the program's symbols, it is unknown whether it was linked with `memprof "
    "flags --histogram` and is not from clang 19; give the program with -b",
}
_STALE_CELLS = (
    "in LLVM's runtime, a block whose size is no multiple of 8 has earlier blocks' counts in its "
    "last bytes; record with `memprof run`"
)


def _answers_of(heap: Heap) -> list[AllocationType]:
    """Returns the heap's table of types, and a last row that stands for the code -1."""
    return [*(heap.types.table if heap.types else ()), AllocationType(untyped="no binary")]


def untyped_sizes(heap: Heap) -> dict[str, int]:
    """Returns the bytes that have no type, by reason, the largest first. See `explained`."""
    answers = [*_answers_of(heap), AllocationType(untyped=_RESERVE)]
    codes = heap.types.codes % (len(answers) - 1) if heap.types else np.zeros(len(heap), np.int32)
    codes = np.where(reserve_contexts(heap), len(answers) - 1, codes)
    sizes = sum_by(codes, heap.mibs["total_size"], len(answers)).tolist()
    found: Counter[str] = Counter()
    for answer, size in zip(answers, sizes, strict=True):
        if size and not answer.name:
            found[answer.untyped] += size
    return dict(found.most_common())


def explained(reason: str) -> str:
    if reason == _RESERVE:
        return "it is libstdc++'s reserve for exceptions"
    return f"{UNTYPED[reason]}; {_REMEDIES[reason]}" if reason in _REMEDIES else UNTYPED[reason]


def warn_untyped(heap: Heap) -> None:
    """Warns how much of the heap has no type, and gives the main reason."""
    sizes = {reason: size for reason, size in untyped_sizes(heap).items() if reason != _RESERVE}
    if not sizes:
        return
    total = sum(sizes.values())
    cause = f"{'mostly, ' if len(sizes) > 1 else ''}{explained(next(iter(sizes)))}"
    if not heap.origin.has_addresses:
        cause = "an index keeps no types; use a raw profile or a snapshot"
    message = f"{share_of_bytes(total, heap.total_size)} has no type: {cause}"
    warn(message, "untyped", is_minor=total < _SMALL_SHARE * heap.total_size)


def count_doubts(heap: Heap) -> list[str]:
    """Why the heap's histograms cannot be trusted. Empty if they can, or if it has none."""
    mibs = heap.mibs
    has_cells = mibs.has_capped_counts()  # only LLVM's runtime has these faults
    if not has_cells.any():
        return []
    answers = _answers_of(heap)
    codes = set(heap.types.codes[has_cells].tolist()) if heap.types else {-1}
    kinds = {answers[code].counts for code in codes}
    doubts = [
        f"the access counts cannot be trusted: {text}"
        for kind, text in _COUNT_DOUBTS.items()
        if kind in kinds
    ]
    is_odd = (mibs["min_size"] | mibs["max_size"] | mibs["total_size"]) % 8 != 0
    if heap.origin.lacks_probe and (is_odd & has_cells).any() and not doubts:
        doubts.append(_STALE_CELLS)
    return doubts


def warn_counts(heap: Heap) -> None:
    for doubt in count_doubts(heap):
        warn(doubt, "counts")


def warn_without_histograms(heap: Heap) -> None:
    if len(heap) and not len(heap.mibs.histograms.values):
        warn(
            "the profile has no access histograms, so the use of fields is unknown; build with "
            "`memprof flags --fields`",
            "counts",
        )
