"""Contexts by the name of the process that allocated: for `--by process` and `--process`."""

from collections.abc import Sequence
from dataclasses import replace
from fnmatch import fnmatchcase

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.table import Labels, number_distinct
from memprof.base.arrays import Index
from memprof.base.units import some_of
from memprof.errors import MemprofError
from memprof.model.heap import Heap
from memprof.model.merge import merge_heaps
from memprof.model.share_merge import member_mibs, sole_name
from memprof.model.shares import UNKNOWN_PROCESS

NO_NAME = "(unknown)"


def split_by_process(attribution: Attribution) -> Attribution:
    """Return the profile with a separate context for each process name that shares a stack."""
    heap = _split(attribution.heap)
    return attribution if heap is attribution.heap else replace(attribution, heap=heap)


def process_labels(*heaps: Heap) -> tuple[Labels, list[Index]]:
    """The process names of all the heaps, and for each heap the name of each context. The heaps
    must have been split by process."""
    tables = [_names_of_contexts(heap) for heap in heaps]
    names, numbers = number_distinct(name for table, _ in tables for name in table)
    starts = np.cumsum([0, *(len(table) for table, _ in tables)])
    members = [numbers[start + codes] for start, (_, codes) in zip(starts, tables, strict=False)]
    return Labels(np.arange(len(names)), names), members


def chosen_processes(heaps: Sequence[Heap], patterns: Sequence[str]) -> list[Heap]:
    """Return the heaps with only the processes whose name matches one of the shell patterns.
    A pattern that matches no process of any heap is refused."""
    if not patterns:
        return list(heaps)
    heaps = [_split(heap) for heap in heaps]
    labels, members = process_labels(*heaps)
    used = {labels.names[code] for codes in members for code in np.unique(codes).tolist()}
    known = sorted(used | {process.name for heap in heaps for process in heap.processes})
    chosen: set[str] = set()
    for pattern in patterns:
        found = {name for name in known if name == pattern or fnmatchcase(name, pattern)}
        if not found:
            raise MemprofError(
                f"no process is named {pattern!r}", remedy=f"choose from {some_of(known, 12)}"
            )
        chosen |= found
    is_chosen = np.array([name in chosen for name in labels.names], bool)
    return [
        merge_heaps(
            replace(heap, processes=tuple(p for p in heap.processes if p.name in chosen)).only(
                is_chosen[codes]
            )
        )
        for heap, codes in zip(heaps, members, strict=True)
    ]


def _split(heap: Heap) -> Heap:
    shares = heap.shares
    if shares is None or not len(shares.figures):
        return heap
    members = shares.members
    contexts = members.row_of_values()
    rows_by_name: dict[str, Index] = {}

    def rows_of(name: str) -> Index:
        """The new row of each context for this name; for a name that lacks it, the first one."""
        if name not in rows_by_name:
            rows_by_name[name] = rows = members.starts.copy()
            own = np.flatnonzero(np.array([each == name for each in shares.names])[members.values])
            rows[contexts[own]] = own
        return rows_by_name[name]

    one_each = replace(members, offsets=np.arange(len(contexts) + 1))
    return replace(
        heap,
        ids=heap.ids[contexts],
        stacks=heap.stacks.take(contexts),
        mibs=member_mibs(shares, heap.mibs),
        processes=tuple(process.renumbered(rows_of(process.name)) for process in heap.processes),
        types=heap.types and replace(heap.types, codes=heap.types.codes[contexts]),
        # A shared context's figures by run cannot be divided.
        run_figures={
            name: runs[:, contexts] * ~shares.is_shared for name, runs in heap.run_figures.items()
        },
        shares=replace(shares, members=one_each, figures=shares.figures[:0]),
    )


def _names_of_contexts(heap: Heap) -> tuple[list[str], Index]:
    """Where the recording has no process name, as in LLVM's files, the program's file names it."""
    if heap.shares:
        names, codes = list(heap.shares.names), heap.shares.members.values.astype(np.int64)
    else:
        names = [sole_name(heap.processes, heap.origin.lacks_probe)]
        codes = np.zeros(len(heap), np.int64)
    if UNKNOWN_PROCESS not in names:
        return names, codes
    programs = [number for number, module in enumerate(heap.modules) if module.program]
    numbers = np.zeros(len(heap.modules), np.int32)
    numbers[programs] = np.arange(len(programs)) + 1
    in_stack = heap.stacks.lookup(numbers[heap.locations.modules]).reduce(np.maximum, 0)
    guesses = [heap.modules[number].label for number in programs]
    guesses.insert(0, guesses[0] if len(guesses) == 1 else NO_NAME)
    codes = np.where(codes == names.index(UNKNOWN_PROCESS), len(names) + in_stack, codes)
    return names + guesses, codes
