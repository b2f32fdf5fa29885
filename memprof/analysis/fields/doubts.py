"""How much of a profile has no type, and whether its access counts can be trusted."""

from memprof.base.arrays import sum_by
from memprof.base.notices import warn
from memprof.base.units import share_of_bytes
from memprof.model.heap import Heap
from memprof.model.types import UNTYPED, AllocationType

_SMALL_SHARE = 0.01

REMEDIES = {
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
    "without the probe, a block whose size is no multiple of 8 has earlier blocks' counts in its "
    "last bytes; record with `memprof run`"
)


def answers_of(heap: Heap) -> list[AllocationType]:
    """The heap's table, and last what stands for the code -1."""
    return [*(heap.types.table if heap.types else ()), AllocationType(untyped="no binary")]


def untyped_sizes(heap: Heap) -> dict[str, int]:
    """Bytes by the reason, a key of `UNTYPED`; the largest first."""
    answers = answers_of(heap)
    sizes = [heap.total_size]
    if heap.types:
        codes = heap.types.codes % len(answers)
        sizes = sum_by(codes, heap.mibs["total_size"], len(answers)).tolist()
    found: dict[str, int] = {}
    for answer, size in zip(answers, sizes, strict=True):
        if size and not answer.name:
            found[answer.untyped] = found.get(answer.untyped, 0) + size
    return dict(sorted(found.items(), key=lambda pair: -pair[1]))


def explained(reason: str) -> str:
    return f"{UNTYPED[reason]}; {REMEDIES[reason]}" if reason in REMEDIES else UNTYPED[reason]


def warn_untyped(heap: Heap) -> None:
    if sizes := untyped_sizes(heap):
        total, reason = sum(sizes.values()), next(iter(sizes))
        cause = f"{'mostly, ' if len(sizes) > 1 else ''}{explained(reason)}"
        warn(
            f"{share_of_bytes(total, heap.total_size)} has no type: "
            + ("an index keeps no types; use a raw profile" if heap.origin.is_index else cause),
            "untyped",
            is_minor=total < _SMALL_SHARE * heap.total_size,
        )


def count_doubts(heap: Heap) -> list[str]:
    """Why the heap's histograms cannot be trusted. Empty if they can, or if it has none."""
    mibs = heap.mibs
    has_cells = mibs.histograms.lengths > 0
    if not has_cells.any():
        return []
    answers = answers_of(heap)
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
            "`memprof flags --fields` (clang 20 or later)",
            "counts",
        )
