"""Merge any number of dumps and heaps into one heap. The result does not depend on their order."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from memprof.base.arrays import U64, Index, grown
from memprof.base.arrays.interning import RowIndex, hash_rows, scramble
from memprof.base.arrays.pages import in_parts
from memprof.base.arrays.ragged import Ragged
from memprof.model.dump import Dump
from memprof.model.frames import Frame, InlineChain
from memprof.model.heap import Heap, Locations
from memprof.model.holders import HolderTree, joined_trees
from memprof.model.known_stacks import KnownStacks
from memprof.model.mibs import Mibs, MibSums
from memprof.model.modules import (
    ENTRY_POINTS,
    NO_MODULE,
    Mapping,
    Module,
    ModuleKey,
    locate,
    mappings_of,
)
from memprof.model.origin import HeapOrigin
from memprof.model.pc_stacks import PcStacks
from memprof.model.processes import RecordedProcess
from memprof.model.run_extremes import with_run_extremes
from memprof.model.run_figures import KeptRuns, figures_of_one_run
from memprof.model.share_merge import ShareSums, sole_name
from memprof.model.type_merge import BestTypes

FEWEST_TO_RECOGNIZE = 1000  # stacks of a dump; for fewer, the set-up costs more than it saves
MOST_TIMELINES = 32  # processes whose live bytes stay by context; of the others, only in total


class Merger:
    """Keeps one row for each distinct context, so its memory does not follow the input's size."""

    def __init__(self) -> None:
        self._origin = HeapOrigin()
        self._modules: list[Module] = []
        self._module_numbers: dict[ModuleKey, int] = {}
        self._module_hashes: list[int] = []
        self._location_numbers: dict[tuple[int, int], int] = {}
        self._location_hashes = np.zeros(0, np.uint64)
        self._chains: dict[int, InlineChain] = {}
        self._contexts = RowIndex()
        self._known = KnownStacks()
        self._context_hashes = np.zeros(0, np.uint64)
        self._sums = MibSums()
        self._shares = ShareSums(self._sums)
        self._types = BestTypes()
        self._runs = KeptRuns()
        self._holders: dict[str, HolderTree] = {}
        self._processes: list[RecordedProcess] = []
        self._smaller_processes: list[RecordedProcess] = []

    def add_dump(self, dump: Dump, weight: int = 1) -> U64:
        """Add a dump, but not to the count of runs. Returns the hash of each MIB's context."""
        mappings = mappings_of(dump)
        stacks = dump.pc_stacks if dump.is_in_step else dump.pc_stacks.take(dump.stack_of_mib)
        rows = self._known_contexts(stacks, mappings)
        modules = [*(mapping.module for mapping in mappings), NO_MODULE]  # so that -1 is none
        numbered = np.array([self._number_module(module) for module in modules], np.int32)
        for part in stacks.parts():
            new = np.flatnonzero(rows[part] < 0) + part.start
            pcs, positions = stacks.take(new).numbered()
            owners, addresses = locate(mappings, pcs)
            locations = self._number_locations(numbered[owners], addresses)
            rows[new] = self._number_contexts(positions.lookup(locations))
        origin = HeapOrigin(
            dump.version,
            lacks_probe=not dump.is_probed,
            sampled=dump.sampled,
            mixes_sampling=dump.mixes_sampling,
            commands=dump.commands,
        )
        self._origin = self._origin.joined(origin)
        mibs = with_run_extremes(Mibs.of_dump(dump))
        name = sole_name(dump.processes, origin.lacks_probe)
        self._shares.add(rows, mibs, weight, dump.shares, name)
        self._sums.add(rows, mibs, weight)
        if not dump.note or dump.note.runs == 1:
            self._runs.add(rows, self._context_hashes[rows], figures_of_one_run(mibs))
        self._add_processes(dump.processes, rows)
        return self._context_hashes[rows]

    def add_heap(self, heap: Heap, weight: int = 1) -> None:
        """Add a heap. It need not be sorted or distinct, and its ids are not read."""
        table = heap.locations
        numbered = np.array([self._number_module(module) for module in heap.modules], np.int32)
        locations = self._number_locations(numbered[table.modules], table.addresses)
        for number, frames in zip(locations.tolist(), table.chains, strict=True):
            if frames:
                self._chains[number] = better_chain(frames, self._chains.get(number, ()))
        self._origin = self._origin.joined(heap.origin, weight)
        rows = self._number_contexts(heap.stacks.lookup(locations))
        mibs = with_run_extremes(heap.mibs)
        name = sole_name(heap.processes, heap.origin.lacks_probe)
        self._shares.add(rows, mibs, weight, heap.shares, name)
        self._sums.add(rows, mibs, weight)
        self._add_processes(heap.processes, rows)
        self._holders = joined_trees(self._holders, heap.holders, weight)
        self._runs.add(rows, self._context_hashes[rows], heap.run_figures)
        if heap.types:
            self._types.add(rows, heap.types)

    def result(self) -> Heap:
        """Return the merged heap. The merger cannot be used afterwards: its arrays are reused."""
        stacks = self._contexts.rows
        del self._contexts, self._known
        modules, locations, renumbered = self._sorted_locations(stacks)
        stacks = stacks.lookup(renumbered)
        order, ids = _order_by_id(stacks, self._context_hashes[: len(stacks)])
        stacks = stacks.take(order)
        mibs = self._sums.result(order)
        ranks = np.argsort(order) if self._processes else order
        ranked = _ranked(self._processes + self._smaller_processes)
        processes = tuple(process.renumbered(ranks) for process in ranked)
        types = self._types.result(order)
        return Heap(
            *(self._origin, modules, locations, ids, stacks, mibs, processes, types),
            holders=self._holders,
            shares=self._shares.result(order),
            run_figures=self._runs.result(order, mibs, self._origin.runs),
        )

    def add_runs(self, runs: int) -> None:
        """Add to the count of runs, which `add_dump` leaves to its caller."""
        self._origin = self._origin.joined(HeapOrigin(runs=runs))

    def _number_module(self, module: Module) -> int:
        number = self._module_numbers.setdefault(module.key, len(self._modules))
        if number < len(self._modules):
            self._modules[number] = self._modules[number].joined(module)
        else:
            digest = hashlib.blake2b(module.identity.encode(), digest_size=8).digest()
            self._modules.append(module)
            self._module_hashes.append(int.from_bytes(digest, "little"))
        return number

    def _number_locations(self, modules: Index, addresses: U64) -> Index:
        known = self._location_numbers
        pairs = zip(modules.tolist(), addresses.tolist(), strict=True)
        numbers = np.array([known.setdefault(pair, len(known)) for pair in pairs], np.int32)
        module_hashes = np.array(self._module_hashes, np.uint64)
        self._location_hashes = grown(self._location_hashes, len(known))
        self._location_hashes[numbers] = scramble(module_hashes[modules] + addresses)
        return numbers

    def _known_contexts(self, stacks: PcStacks, mappings: Sequence[Mapping]) -> Index:
        """Return the row of each known stack, or -1. As a shortcut, it may miss some."""
        modules = np.array([*(self._module_numbers.get(m.module.key, -1) for m in mappings), -1])
        if not len(self._contexts) or len(stacks) < FEWEST_TO_RECOGNIZE or modules[0] < 0:
            return np.full(len(stacks), -1)
        modules[-1] = self._module_numbers.get(NO_MODULE.key, -1)
        owners, addresses = self._locations()
        biases = np.zeros(len(self._modules) + 1, np.uint64)
        biases[modules] = np.array([*(mapping.bias for mapping in mappings), 0], np.uint64)
        pcs = addresses + biases[owners]
        found_in, found_at = locate(mappings, pcs)
        is_mapped = (modules[found_in] == owners) & (found_at == addresses)
        contexts = self._contexts.rows
        self._known.learn(contexts, addresses)
        return self._known.find(stacks, contexts, pcs, is_mapped)

    def _number_contexts(self, stacks: Ragged) -> Index:
        hashes = hash_rows(stacks, self._location_hashes)
        rows = self._contexts.add(stacks, hashes)
        self._context_hashes = grown(self._context_hashes, len(self._contexts))
        self._context_hashes[rows] = hashes
        return rows

    def _add_processes(self, processes: Sequence[RecordedProcess], rows: Index) -> None:
        self._processes += (process.renumbered(rows) for process in processes)
        if len(self._processes) > 2 * MOST_TIMELINES:
            ranked = _ranked(self._processes)
            self._processes = ranked[:MOST_TIMELINES]
            self._smaller_processes += ranked[MOST_TIMELINES:]

    def _locations(self) -> tuple[Index, U64]:
        """The module and the address of each."""
        pairs = np.fromiter(chain.from_iterable(self._location_numbers), np.uint64)
        return pairs[::2].astype(np.int32), pairs[1::2]

    def _sorted_locations(self, stacks: Ragged) -> tuple[tuple[Module, ...], Locations, Index]:
        """The modules, the locations that are in use, and the new number of each old location."""
        used = np.zeros(len(self._location_numbers), bool)
        for part in in_parts(len(stacks.values), 1 << 16, stacks.values):
            used[stacks.values[part]] = True
        owners, addresses = self._locations()
        owners, addresses = owners[used], addresses[used]

        kept = [n for n, module in enumerate(self._modules) if module.is_real or n in owners]
        kept.sort(key=lambda number: self._modules[number].key)
        ranks = np.zeros(len(self._modules), np.int32)
        ranks[kept] = np.arange(len(kept))

        order = np.lexsort((addresses, ranks[owners]))
        old_numbers = np.flatnonzero(used)[order]
        renumbered = np.zeros(len(used), np.int32)
        renumbered[old_numbers] = np.arange(len(order))
        for address, function in ENTRY_POINTS.items():
            place = (self._module_numbers.get(NO_MODULE.key, -1), address)
            if place in self._location_numbers:
                self._chains[self._location_numbers[place]] = (Frame(function),)
        chains = tuple(self._chains.get(number, ()) for number in old_numbers.tolist())
        locations = Locations(ranks[owners][order], addresses[order], chains)
        return tuple(self._modules[number] for number in kept), locations, renumbered


def merge_heaps(*heaps: Heap) -> Heap:
    """Return the sum of the heaps, with its contexts sorted and distinct."""
    merger = Merger()
    for heap in heaps:
        merger.add_heap(heap)
    return merger.result()


def _ranked(processes: list[RecordedProcess]) -> list[RecordedProcess]:
    """Sort by peak, largest first, and drop the per-context timelines past MOST_TIMELINES."""
    ranked = sorted(
        processes,
        key=lambda p: (-p.peak_size, p.pid, p.name, p.times.tobytes(), p.changes is None),
    )
    return ranked[:MOST_TIMELINES] + [replace(p, changes=None) for p in ranked[MOST_TIMELINES:]]


def better_chain(one: InlineChain, other: InlineChain) -> InlineChain:
    """Return the better of two chains: DWARF's, else a symbol table's, else an empty one."""
    return max(one, other, key=lambda frames: (bool(frames) and frames[0].from_dwarf, frames))


def context_ids(hashes: U64) -> U64:
    """The ids of contexts whose hashes do not collide. An id is also a valid int64."""
    return hashes >> np.uint64(1)


def _order_by_id(stacks: Ragged, hashes: U64) -> tuple[Index, U64]:
    """Sort contexts by hash. Stacks that share one are told apart by content, and take the
    next free ids."""
    hashes = context_ids(hashes)
    order = np.argsort(hashes)
    ids = hashes[order]
    if np.any(ids[1:] == ids[:-1]):
        keys = list(zip(hashes.tolist(), stacks.to_lists(), strict=True))
        order = np.array(sorted(range(len(keys)), key=keys.__getitem__))
        steps = np.arange(len(ids))
        ids = (np.maximum.accumulate(ids.astype(np.int64) - steps) + steps).astype(np.uint64)
    return order, ids
