"""LLVM's view of a profile: a record for each function, with allocation sites and call sites."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index, Mask, first_positions
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.guids import identify
from memprof.model.frames import InlineChain, SourcePath
from memprof.model.mibs import Mibs
from memprof.schemas.releases import RUNTIME_FILES, Release


class LlvmFrame(NamedTuple):
    guid: int
    line_offset: int
    column: int
    inline: bool
    name: str = ""


LlvmChain = tuple[LlvmFrame, ...]  # the frames of one PC; empty if LLVM drops that PC


class FunctionRecord(NamedTuple):
    guid: int
    alloc_sites: Index  # contexts
    call_sites: list[int]  # locations


@dataclass(frozen=True, eq=False)
class RecordSet:
    chains: Sequence[LlvmChain]  # for each location
    stacks: Ragged  # of locations, for each context. Empty: LLVM drops the context
    mibs: Mibs
    records: list[FunctionRecord]

    def frame_stacks(self) -> tuple[list[LlvmFrame], Ragged, Ragged]:
        """The distinct frames, then the chains and the stacks as numbers into them."""
        numbers: dict[LlvmFrame, int] = {}
        rows = [[numbers.setdefault(f, len(numbers)) for f in chain] for chain in self.chains]
        chains = Ragged.from_lists(rows, np.int32)
        return list(numbers), chains, self.stacks.expand(chains)


def build_records(
    stacks: Ragged, chains: Sequence[InlineChain], mibs: Mibs, release: Release
) -> RecordSet:
    """Arrange contexts, whose stacks index `chains`, as this release's llvm-profdata does."""
    llvm_chains = [llvm_chain(chain, release) for chain in chains]
    kept = np.array([bool(chain) for chain in llvm_chains], bool)
    stacks = stacks.keep(stacks.lookup(kept).values)

    alloc_sites = _alloc_sites(stacks, llvm_chains)
    call_sites = _call_sites(stacks, llvm_chains)
    callers = dense_map_order(call_sites) if release.orders_callers_by_hash else call_sites
    none = np.zeros(0, np.int32)
    records = [
        FunctionRecord(guid, alloc_sites.get(guid, none), list(call_sites.get(guid, ())))
        for guid in dict.fromkeys([*alloc_sites, *callers])
    ]
    return RecordSet(llvm_chains, stacks, mibs, records)


def llvm_chain(chain: InlineChain, release: Release) -> LlvmChain:
    """LLVM names a PC from DWARF alone, and leaves out the runtime's own."""
    if not chain or not chain[0].from_dwarf or _in_runtime(chain[0].file, release):
        return ()
    frames = []
    for depth, frame in enumerate(chain, start=1):
        guid, name = identify(frame.function or "<invalid>", release.cuts_name_suffixes)
        line_offset = (frame.line - frame.decl_line) % 2**32
        frames.append(
            LlvmFrame(frame.guid or guid, line_offset, frame.column, depth < len(chain), name)
        )
    return tuple(frames)


def _in_runtime(path: str, release: Release) -> bool:
    if release.knows_runtime_by_file_name:
        return path.rpartition("/")[2] in RUNTIME_FILES
    return "memprof/memprof_" in (path.entry if isinstance(path, SourcePath) else path)


def _alloc_sites(stacks: Ragged, chains: Sequence[LlvmChain]) -> dict[int, Index]:
    """A context belongs to every function of its first PC. Functions come as first seen."""
    contexts = np.flatnonzero(stacks.lengths)
    leaves = stacks.values[stacks.starts[contexts]]
    numbers: dict[int, int] = {}
    functions: list[list[int]] = [[] for _ in chains]
    for leaf in _as_first_seen(leaves, len(chains)):
        functions[leaf] = [numbers.setdefault(frame.guid, len(numbers)) for frame in chains[leaf]]
    owners = Ragged.from_lists(functions, np.int32).take(leaves)
    groups = Ragged.from_groups(owners.values, np.repeat(contexts, owners.lengths), len(numbers))
    return {guid: groups[number] for guid, number in numbers.items()}


def _as_first_seen(codes: Index, count: int) -> list[int]:
    first = first_positions(codes, count)
    return list(np.argsort(first)[: np.count_nonzero(first < len(codes))].tolist())


def _call_sites(stacks: Ragged, chains: Sequence[LlvmChain]) -> dict[int, dict[int, None]]:
    """Each function's distinct PCs, as first seen. The frame that allocates is no call site."""
    # Sighting 2 * location + 1 is that location as a leaf, and 2 * location is it as a caller.
    sightings = stacks.values * 2
    is_filled: Mask = stacks.lengths > 0
    sightings[stacks.starts[is_filled]] += 1
    sites: dict[int, dict[int, None]] = {}
    for sighting in _as_first_seen(sightings, 2 * len(chains)):
        location, is_leaf = divmod(sighting, 2)
        for frame in chains[location][is_leaf:]:
            sites.setdefault(frame.guid, {})[location] = None
    return sites


def dense_map_order(keys: Iterable[int]) -> list[int]:
    """The order in which LLVM 15's DenseMap iterates after these insertions."""

    def place(key: int, table: list[int | None]) -> None:
        slot, step = key * 37 % len(table), 0
        while table[slot] is not None:
            step += 1
            slot = (slot + step) % len(table)
        table[slot] = key

    slots: list[int | None] = [None] * 64
    for count, key in enumerate(keys, start=1):
        if count * 4 >= len(slots) * 3:
            old, slots = slots, [None] * (2 * len(slots))
            for moved in old:
                if moved is not None:
                    place(moved, slots)
        place(key, slots)
    return [key for key in slots if key is not None]
