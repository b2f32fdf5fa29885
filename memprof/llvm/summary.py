"""LLVM's MemProfSummary, which `show` prints and V4 stores."""

import numpy as np

from memprof.analysis.tables.hotness import COLD, HOT, NOT_COLD, Thresholds, classify
from memprof.base.arrays import U64, Index
from memprof.base.arrays.interning import hash_rows
from memprof.formats.indexed.profile import IndexedProfile, hash_places
from memprof.llvm.records import RecordSet
from memprof.model.mibs import Mibs

# llvm-profdata calls nothing hot, unless it is given -memprof-use-hot-hints.
NEVER_HOT = Thresholds(hot_density=float("inf"))
_BASE = np.uint64(0x9E3779B97F4A7C15)


def summarize(ids: U64, mibs: Mibs, rows: Index, thresholds: Thresholds) -> tuple[int, ...]:
    """How many contexts there are, how many are cold and hot, and the largest of each kind.

    `ids` tell the contexts of the `rows` apart. Of equal ones, the first counts.
    """
    counted = rows[np.unique(ids, return_index=True)[1]]
    kinds = classify(mibs, thresholds)[counted]
    kinds[kinds < 0] = NOT_COLD
    sizes = mibs["total_size"][counted]
    counts = (int(np.count_nonzero(kinds == kind)) for kind in (COLD, HOT))
    largest = (int(sizes[kinds == kind].max(initial=0)) for kind in (COLD, NOT_COLD, HOT))
    return len(counted), *counts, *largest


def summarize_index(profile: IndexedProfile, thresholds: Thresholds) -> tuple[int, ...]:
    """Return the summary of an index."""
    ids = hash_rows(profile.stacks, hash_places(profile.frames))[profile.alloc_sites.values]
    return summarize(ids, profile.mibs, np.arange(len(ids)), thresholds)


def summarize_records(records: RecordSet, thresholds: Thresholds) -> tuple[int, ...]:
    """Return the summary of a raw profile's records.

    LLVM identifies a context by a hash of its frames, regardless of how they are split among PCs.
    A polynomial hash has that property, and can be computed from the hashes of the PCs.
    """
    hashes = np.zeros(len(records.chains), np.uint64)
    places = hash_places(records.frame_table())
    powers = np.cumprod(np.full(records.chains.lengths.max(initial=0) + 1, _BASE))
    for locations, frames in records.chains.blocks():
        hashes[locations] = places[frames] @ powers[: frames.shape[1]]
    shifts = powers[records.chains.lengths - 1]
    ids = np.zeros(len(records.stacks), np.uint64)
    for contexts, stacks in records.stacks.blocks():
        terms = hashes.take(stacks, mode="clip")
        terms[:, 1:] *= np.cumprod(shifts.take(stacks[:, :-1], mode="clip"), axis=1)
        ids[contexts] = terms.sum(axis=1)
    printed = records.contexts_by_record().values
    return summarize(ids[printed], records.mibs, printed, thresholds)


def summary_lines(figures: tuple[int, ...]) -> bytes:
    """Format a summary as the YAML comment that llvm-profdata prints."""
    names = [f"Total {kind}contexts" for kind in ("", "cold ", "hot ")]
    names += (f"Maximum {kind} context total size" for kind in ("cold", "warm", "hot"))
    lines = (f"#   {name}: {figure}\n" for name, figure in zip(names, figures, strict=True))
    return ("---\n# MemProfSummary:\n" + "".join(lines)).encode()
