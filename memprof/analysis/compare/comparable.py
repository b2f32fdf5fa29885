"""Compare a profile from memprof's recorder with one from LLVM's runtime, on what both can see."""

from dataclasses import replace

import numpy as np

from memprof.analysis.compare.matching import aligned, match_contexts
from memprof.analysis.sites.attribution import Attribution
from memprof.base.arrays import Array, Index, Mask, sum_by
from memprof.base.units import human_bytes
from memprof.model.mibs import Mibs

# LLVM's runtime leaves out any larger block that is live at the end, unless it is an aligned one.
LARGEST_SEEN = 131_040


def comparable(base: Attribution, new: Attribution) -> tuple[Attribution, Attribution, str]:
    """Return both sides, and a note if one had to drop its large live blocks to match the other.

    The sides keep their contexts, and a second call changes nothing.
    """
    has_probe = [
        not side.heap.origin.lacks_probe and bool(side.heap.mibs.has("live_size").any())
        for side in (base, new)
    ]
    if has_probe[0] and new.heap.origin.lacks_probe:
        base, note = _as_without_probe(base, new, "baseline", "new profile")
    elif has_probe[1] and base.heap.origin.lacks_probe:
        new, note = _as_without_probe(new, base, "new profile", "baseline")
    else:
        note = ""
    return base, new, note


def _as_without_probe(
    probed: Attribution, plain: Attribution, probed_name: str, plain_name: str
) -> tuple[Attribution, str]:
    """Return `probed` without the large live blocks that `plain` cannot have recorded.

    Where that is uncertain, a site loses only as much as it has more than on the other side.
    """
    heap, mibs, other = probed.heap, probed.heap.mibs, plain.heap.mibs
    count, sites, other_sites = match_contexts(aligned(probed, plain), "function")
    at_most = _large_live_blocks(mibs)
    sees_large = np.zeros(count, bool)
    sees_large[other_sites[other["max_size"] > LARGEST_SEEN]] = True
    all_large = (mibs["min_size"] > LARGEST_SEEN) | (mibs["live_count"] == 1)
    is_certain = all_large & ~sees_large[sites]

    columns = dict(mibs.columns)
    for name, unseen in at_most.items():
        expected = sum_by(other_sites, other[name], count).astype(object) * heap.runs
        excess = sum_by(sites, mibs[name], count).astype(object) - expected // plain.heap.runs
        columns[name] = mibs[name] - _removed(unseen, is_certain, sites, excess)
    mibs = replace(mibs, columns=columns)

    note = f"the {plain_name} is from LLVM's runtime, so peak and live bytes are not compared"
    if size := heap.total_size - mibs.total("total_size"):
        note = (
            f"the {plain_name} is from LLVM's runtime, so {human_bytes(size / heap.runs)} "
            f"of large live blocks in the {probed_name} are left out"
        )
    heap = replace(heap, mibs=mibs, origin=heap.origin._replace(lacks_probe=True))
    return replace(probed, heap=heap), f"{note}; record both with `memprof run`"


def _large_live_blocks(mibs: Mibs) -> dict[str, Array]:
    """Return upper bounds on each context's bytes and blocks that are both large and live."""
    size = np.minimum(mibs["live_size"], mibs["total_size"])
    blocks = np.minimum(mibs["live_count"], mibs["alloc_count"])
    large = np.minimum(blocks, size // (LARGEST_SEEN + 1)) * (mibs["max_size"] > LARGEST_SEEN)
    in_small_ones = np.minimum((blocks - large) * mibs["min_size"], size)
    return {"total_size": (size - in_small_ones) * (large > 0), "alloc_count": large}


def _removed(unseen: Array, is_certain: Mask, sites: Index, excess: Array) -> Array:
    removed: Array = unseen * is_certain
    left = excess - sum_by(sites, removed, len(excess)).astype(object)
    doubtful = np.flatnonzero((unseen > 0) & ~is_certain)  # few: each holds over 128 KiB
    for context in doubtful[np.argsort(unseen[doubtful])[::-1]].tolist():
        removed[context] = part = min(int(unseen[context]), max(left[sites[context]], 0))
        left[sites[context]] -= part
    return removed
