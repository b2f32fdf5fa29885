"""Note in the frames near the allocator what their machine code does with a new block.

That tells a function that only hands the block on from one that fills it, which no stack and no
size can. A snapshot keeps the notes with its names.
"""

from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from memprof.errors import MemprofError
from memprof.model.frames import BlockUse, InlineChain
from memprof.model.heap import Heap
from memprof.model.modules import POOL_PC
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.provenance import is_allocator, is_standard, is_system_library

if TYPE_CHECKING:
    from memprof.symbols.x86.machine_code import MachineCode
    from memprof.symbols.x86.result_flow import Flow

MOST_WRAPPERS = 16  # consecutive callers that return the same block
_TOPIC = "block-uses-8"  # in the cache; raise the number when any answer changes


def with_block_uses(heap: Heap, binaries: Binaries, matches: Sequence[Match | None]) -> Heap:
    """Looks at the allocator's callers, and then outwards for as long as they return the block."""
    locations, stacks = heap.locations, heap.stacks
    with ExitStack() as files:
        readers = [
            _Reader(binaries, match, files)
            if match and not is_system_library(module.name)
            else None
            for module, match in zip(heap.modules, matches, strict=True)
        ]
        hands_on, is_seen = np.zeros((2, len(locations)), bool)
        contexts, read = np.arange(len(heap)), []
        # A pool reports an object with a call that returns nothing, so its code tells nothing.
        in_pools = np.append(locations.addresses, 0)[stacks.column(0, -1)] == POOL_PC
        reporters = np.setdiff1d(stacks.column(1, -1)[in_pools], [-1]).tolist()
        is_seen[reporters] = True
        hands_on[reporters] = [len(locations.chains[row]) == 1 for row in reporters]
        for depth in range(1, MOST_WRAPPERS + 1):
            contexts = contexts[stacks.lengths[contexts] > depth]
            callers = stacks.values[stacks.starts[contexts] + depth]
            fresh = np.flatnonzero((np.bincount(callers, minlength=len(locations)) > 0) & ~is_seen)
            is_seen[fresh] = True
            for row in fresh.tolist():
                reader, chain = readers[locations.modules[row]], locations.chains[row]
                if chain and is_allocator(chain[-1]):
                    hands_on[row] = True
                elif reader and chain and not is_standard(chain[0]):
                    hands_on[row] = reader.hands_on(int(locations.addresses[row]), chain)
                    read.append((row, reader))
            contexts = contexts[hands_on[callers]]

        chains = list(locations.chains)
        for row in filter(chains.__getitem__, reporters):
            chains[row] = (chains[row][0]._replace(block_use=BlockUse.RETURNED), *chains[row][1:])
        for row, reader in read:
            uses = zip(chains[row], reader.uses(int(locations.addresses[row])), strict=True)
            chains[row] = tuple(frame._replace(block_use=use) for frame, use in uses)
    return replace(heap, locations=replace(locations, chains=tuple(chains)))


class _Reader:
    """One module's answers: from the cache, or else from its code."""

    def __init__(self, binaries: Binaries, match: Match, files: ExitStack) -> None:
        self._binaries, self._match, self._files = binaries, match, files
        self._pending: dict[int, tuple[InlineChain, Flow]] = {}

    def hands_on(self, address: int, chain: InlineChain) -> bool:
        if len(known := self._known.get(address, [])) == len(chain):
            return known[-1] in (BlockUse.RETURNED, BlockUse.LENT)
        from memprof.symbols.x86.result_flow import follow_result

        flow = follow_result(self._code, address + 1)  # a location is the last byte of its call
        if flow.is_stored and "realloc" in chain[-1].function.lower():
            # A container's `list_realloc` returns nothing, though rax may still hold the block.
            flow = flow._replace(is_returned=False)
        self._pending[address] = (chain, flow)
        return flow.is_returned and all(use != BlockUse.USED for _, use in flow.uses)

    def uses(self, address: int) -> list[int]:
        """For each frame at an address that `hands_on` was asked about."""
        if pending := self._pending:
            self._pending = {}
            # An instruction's own chain says which of the inlined functions it belongs to.
            wanted = {at for chain, flow in pending.values() if chain[1:] for at, _ in flow.uses}
            chain_at = _chains_at(self._binaries, self._match, sorted(wanted)) if wanted else {}
            self._known.update({at: _uses(*each, chain_at) for at, each in pending.items()})
            self._binaries.cache.write(self._elf, _TOPIC, list(self._known.items()))
        return self._known[address]

    @cached_property
    def _elf(self) -> ElfFile:
        return self._files.enter_context(ElfFile(self._match.binary.path))

    @cached_property
    def _known(self) -> dict[int, list[int]]:
        return dict(self._binaries.cache.read(self._elf, _TOPIC) or ())

    @cached_property
    def _code(self) -> "MachineCode":
        from memprof.symbols.x86.machine_code import MachineCode

        return MachineCode.of(self._elf)


def _chains_at(binaries: Binaries, match: Match, addresses: list[int]) -> dict[int, InlineChain]:
    with suppress(MemprofError):  # ignore damage outside the profile's frames
        if dwarf := binaries.open_dwarf(match):
            with dwarf:
                return dict(
                    zip(addresses, binaries.symbolize(match, dwarf, addresses), strict=True)
                )
    return {}


def _uses(chain: InlineChain, flow: "Flow", chain_at: dict[int, InlineChain]) -> list[int]:
    """A use counts against the innermost frame that it lies in, and against all outside that."""
    owners = [(_owner(chain, chain_at.get(address, ())), use) for address, use in flow.uses]
    last_seen = len(chain) if flow.is_returned else max((owner for owner, _ in owners), default=0)
    # Code that was merged from several inlined copies has no line, and may belong to any frame.
    is_blurred = any(
        use == BlockUse.USED and (other := chain_at.get(address)) and not other[0].line
        for address, use in flow.uses
    )
    uses = []
    for depth in range(len(chain)):
        use = max((use for owner, use in owners if owner <= depth), default=BlockUse.UNKNOWN)
        if depth < last_seen and (use or not is_blurred):  # the block comes out of this frame
            use = max(use, BlockUse.RETURNED)
        elif use:
            use = BlockUse.USED
        uses.append(int(use))
    return uses


def _owner(call: InlineChain, other: InlineChain) -> int:
    """The depth of the innermost frame of a call's chain that another address lies in too. Lines
    are not compared, as the optimiser merges the code of two copies of an inlined function."""
    shared = 0
    for ours, theirs in zip(reversed(call), reversed(other), strict=False):
        if ours.function != theirs.function:
            break
        shared += 1
    return len(call) - shared if shared else 0
