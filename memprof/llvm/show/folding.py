"""Combine the dumps of one file exactly as llvm-profdata does. Only `show` uses this."""

from collections.abc import Sequence

import numpy as np

from memprof.base.arrays import Array, first_positions
from memprof.base.arrays.interning import factorize, number_rows
from memprof.base.arrays.ragged import Ragged
from memprof.model.dump import Dump
from memprof.model.pc_stacks import PcStacks
from memprof.schemas.raw import RAW_FORMATS
from memprof.schemas.releases import Release

_FROM_THE_LATER = ("alloc_timestamp", "dealloc_timestamp", "alloc_cpu_id", "dealloc_cpu_id")
_FROM_THE_FIRST = ("num_migrated_cpu", "data_type_id", "access_histogram_size", "access_histogram")


class NotFoldableError(Exception):
    """llvm-profdata refuses these dumps, or crashes on them. The message says why."""


def fold_like_llvm(dumps: Sequence[Dump], release: Release) -> Dump:
    """Return one dump with a MIB for each stack id, in the order first seen."""
    last = dumps[-1]
    if len(dumps) == 1 and np.bincount(last.stack_of_mib).max(initial=0) <= 1:
        return last
    if any(dump.version not in release.reads for dump in dumps):
        raise NotFoldableError("its dumps have versions that no one release reads")
    if any(dump.segments != last.segments for dump in dumps):
        raise NotFoldableError("its dumps have different segments, as those of two runs do")

    stack_ids, pcs, stacks, stack_of_mib = _join_stacks(dumps)
    histograms = Ragged.stacked([dump.histograms for dump in dumps])
    sightings = np.bincount(stack_of_mib, minlength=len(stacks))
    if np.any((sightings[stack_of_mib] > 1) & (histograms.lengths > 0)):
        raise NotFoldableError("two of its dumps have a histogram for one context")

    fields = RAW_FORMATS[release.writes].fields
    columns = {field.column: _joined_column(dumps, field.column) for field in fields}
    by_stack = Ragged.from_groups(stack_of_mib, np.arange(len(stack_of_mib)), len(stacks))
    firsts = np.sort(by_stack.values[by_stack.starts[sightings > 0]])
    by_stack = by_stack.take(stack_of_mib[firsts])
    folded = {name: values[firsts] for name, values in columns.items()}
    rows, turn = np.flatnonzero(by_stack.lengths > 1), 1
    while len(rows):
        later = by_stack.values[by_stack.starts[rows] + turn]
        old = {name: values[rows] for name, values in folded.items()}
        new = {name: values[later] for name, values in columns.items()}
        for name, values in _fold_pairs(old, new, release).items():
            folded[name][rows] = values
        turn += 1
        rows = rows[by_stack.lengths[rows] > turn]
    kept = stack_of_mib[firsts], folded, histograms.take(firsts)
    return Dump(last.version, last.segments, stack_ids, PcStacks.of_numbered(pcs, stacks), *kept)


def _join_stacks(dumps: Sequence[Dump]) -> tuple[Array, Array, Ragged, Array]:
    """The distinct ids, the distinct PCs, the ids' stacks, and the stack of every MIB."""
    pcs = np.unique(np.concatenate([dump.pcs for dump in dumps]))
    stacks = Ragged.stacked(
        [dump.stacks.lookup(np.searchsorted(pcs, dump.pcs).astype(np.int32)) for dump in dumps]
    )
    ids, id_numbers = factorize(np.concatenate([dump.stack_ids for dump in dumps]))
    _, contents = number_rows(stacks)
    firsts = first_positions(id_numbers, len(ids))
    if np.any(contents != contents[firsts][id_numbers]):
        raise NotFoldableError("its dumps give one stack id to different stacks, as two runs do")
    bases = np.cumsum([0, *(len(dump.stacks) for dump in dumps)])
    rows = np.concatenate([d.stack_of_mib + base for d, base in zip(dumps, bases, strict=False)])
    return ids, pcs, stacks.take(firsts), id_numbers[rows]


def _joined_column(dumps: Sequence[Dump], name: str) -> Array:
    return np.concatenate(
        [dump.columns.get(name, np.zeros(len(dump.stack_of_mib), np.uint64)) for dump in dumps]
    )


def _fold_pairs(old: dict[str, Array], new: dict[str, Array], release: Release) -> dict[str, Array]:
    # These counters grow by one comparison, and the later MIB's own counts are discarded.
    steps = {
        "num_lifetime_overlaps": new["alloc_timestamp"] < old["dealloc_timestamp"],
        "num_same_alloc_cpu": new["alloc_cpu_id"] == old["alloc_cpu_id"],
        "num_same_dealloc_cpu": new["dealloc_cpu_id"] == old["dealloc_cpu_id"],
    }
    as_minima = ("max_access_count", "max_size") if release.merges_maxima_as_minima else ()
    folded = {}
    for field in RAW_FORMATS[release.writes].fields:
        name = field.column
        if name in _FROM_THE_LATER:
            folded[name] = new[name]
        elif name in _FROM_THE_FIRST:
            folded[name] = old[name]
        elif field.rule == "sum":
            wrap = np.uint64(field.largest)
            folded[name] = (old[name] + steps.get(name, new[name])) & wrap
        elif field.rule == "min" or name in as_minima:
            folded[name] = np.minimum(old[name], new[name])
        else:
            folded[name] = np.maximum(old[name], new[name])
    return folded
