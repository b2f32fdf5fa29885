"""LLVM's view of a profile: a record for each function, with allocation sites and call sites."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Array, Index, Mask, first_positions
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.guids import identify, source_name
from memprof.formats.indexed.profile import FRAME_DTYPE
from memprof.model.frames import InlineChain, SourcePath
from memprof.model.mibs import Mibs
from memprof.schemas.releases import RUNTIME_FILES, Release

_BATCH = 1 << 11  # stacks


class LlvmFrame(NamedTuple):
    """A source position as an index stores it. The line counts from the function's first."""

    guid: int
    line_offset: int
    column: int
    inline: bool
    name: str = ""


class FunctionRecord(NamedTuple):
    guid: int
    alloc_sites: Index  # contexts
    call_sites: list[int]  # locations


@dataclass(frozen=True, eq=False)
class RecordSet:
    """The contexts of a profile, arranged into LLVM's record for each function."""

    frames: list[LlvmFrame]  # the distinct ones
    chains: Ragged  # of frames, for each location. Empty: LLVM drops that PC
    stacks: Ragged  # of locations, for each context. Empty: LLVM drops the context
    mibs: Mibs
    records: list[FunctionRecord]

    @property
    def is_kept(self) -> Mask:
        """For each location, whether LLVM keeps it in the stacks."""
        return self.chains.lengths > 0

    def frame_table(self) -> Array:
        """Return the frames as an array of FRAME_DTYPE."""
        rows = [(f.guid, f.line_offset, f.column % 2**32, f.inline) for f in self.frames]
        return np.array(rows, FRAME_DTYPE)

    def contexts_by_record(self) -> Ragged:
        lists = [record.alloc_sites for record in self.records]
        lengths = np.array(list(map(len, lists)), np.int64)
        return Ragged.from_lengths(np.concatenate([np.zeros(0, np.int64), *lists]), lengths)

    def locations_by_record(self) -> Ragged:
        return Ragged.from_lists([record.call_sites for record in self.records], np.int64)


def build_records(
    stacks: Ragged,
    chains: Sequence[InlineChain],
    mibs: Mibs,
    release: Release,
    for_clang: bool = False,
) -> RecordSet:
    """Arrange contexts, whose stacks index `chains`, as this release's llvm-profdata does.

    LLVM gives a coroutine's part a GUID that clang never asks for. `for_clang` corrects that.
    """
    frames, rows = _number_frames(chains, release, for_clang)
    numbered = Ragged.from_lists(rows, np.int32)
    stacks = stacks.keep(stacks.lookup(numbered.lengths > 0).values)
    guids = numbered.lookup(np.array([frame.guid for frame in frames], np.uint64)).to_lists()

    alloc_sites = _alloc_sites(stacks, guids)
    call_sites = _call_sites(stacks, guids)
    callers = dense_map_order(call_sites) if release.orders_callers_by_hash else call_sites
    none = np.zeros(0, np.int32)
    records = [
        FunctionRecord(guid, alloc_sites.get(guid, none), list(call_sites.get(guid, ())))
        for guid in dict.fromkeys([*alloc_sites, *callers])
    ]
    return RecordSet(frames, numbered, stacks, mibs, records)


def _number_frames(
    chains: Sequence[InlineChain], release: Release, for_clang: bool
) -> tuple[list[LlvmFrame], list[list[int]]]:
    """Return the distinct frames, and their numbers for each location.

    Like LLVM, this leaves out locations that have no DWARF, and those of the MemProf runtime.
    """
    numbers: dict[tuple[str, int, int, int, bool], int] = {}
    rows = [
        [
            numbers.setdefault(
                (f.function, f.guid, f.line - f.decl_line, f.column, depth < len(chain)),
                len(numbers),
            )
            for depth, f in enumerate(chain, start=1)
        ]
        if chain and chain[0].from_dwarf and not _in_runtime(chain[0].file, release)
        else []
        for chain in chains
    ]
    frames: dict[LlvmFrame, int] = {}
    final = []
    for function, given_guid, offset, column, inline in numbers:
        function = source_name(function) if for_clang else function
        guid, name = identify(function or "<invalid>", release.cuts_name_suffixes)
        frame = LlvmFrame(given_guid or guid, offset % 2**32, column, inline, name)
        final.append(frames.setdefault(frame, len(frames)))
    return list(frames), [[final[number] for number in row] for row in rows]


def _in_runtime(path: str, release: Release) -> bool:
    if release.knows_runtime_by_file_name:
        return path.rpartition("/")[2] in RUNTIME_FILES
    return "memprof/memprof_" in (path.entry if isinstance(path, SourcePath) else path)


def _alloc_sites(stacks: Ragged, chains: list[list[int]]) -> dict[int, Index]:
    """Return each function's contexts. A context belongs to every function of its first PC.

    Here and below, `chains` are the GUIDs of each location.
    """
    contexts = np.flatnonzero(stacks.lengths)
    leaves = stacks.values[stacks.starts[contexts]]
    numbers: dict[int, int] = {}
    functions: list[list[int]] = [[] for _ in chains]
    for leaf in _as_first_seen(leaves, len(chains)):
        functions[leaf] = [numbers.setdefault(guid, len(numbers)) for guid in chains[leaf]]
    owners = Ragged.from_lists(functions, np.int32).take(leaves)
    groups = Ragged.from_groups(owners.values, np.repeat(contexts, owners.lengths), len(numbers))
    return {guid: groups[number] for guid, number in numbers.items()}


def _as_first_seen(codes: Index, count: int) -> list[int]:
    first = first_positions(codes, count)
    return list(np.argsort(first)[: np.count_nonzero(first < len(codes))].tolist())


def _call_sites(stacks: Ragged, chains: list[list[int]]) -> dict[int, dict[int, None]]:
    """Each function's distinct PCs, as first seen. The allocating frame is not a call site."""
    # Sighting 2 * location + 1 is that location as a leaf, and 2 * location is it as a caller.
    is_seen = np.zeros(2 * len(chains), bool)
    first_seen: dict[int, None] = {}
    for start in range(0, len(stacks), _BATCH):
        batch = stacks.section(start, start + _BATCH)
        sightings = batch.values * 2
        sightings[batch.starts[batch.lengths > 0]] += 1
        new = sightings[~is_seen.take(sightings, mode="clip")]
        is_seen[new] = True
        first_seen.update(dict.fromkeys(new.tolist()))
    sites: dict[int, dict[int, None]] = {}
    for sighting in first_seen:
        location, is_leaf = divmod(sighting, 2)
        for guid in chains[location][is_leaf:]:
            sites.setdefault(guid, {})[location] = None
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
