"""Note in the frames near the allocator what their machine code does with a new block.

That tells a function that only hands the block on from one that fills it, which no stack and no
size can. A snapshot keeps the notes with its names.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from memprof.errors import MemprofError
from memprof.model.frames import BlockUse, InlineChain
from memprof.model.heap import Heap
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.elf import ElfFile
from memprof.symbols.provenance import is_allocator, is_standard, is_system_library

if TYPE_CHECKING:
    from memprof.symbols.result_flow import Flow, MachineCode

MOST_WRAPPERS = 16  # calls in a row that hand one block on


def with_block_uses(heap: Heap, binaries: Binaries, matches: Sequence[Match | None]) -> Heap:
    flows = _flows(heap, matches)
    chains = list(heap.locations.chains)
    for module, match in enumerate(matches):
        rows = [row for row in flows if heap.locations.modules[row] == module]
        # An instruction's own chain says which of the inlined functions it belongs to.
        wanted = {at for row in rows if len(chains[row]) > 1 for at, _ in flows[row].uses}
        chain_at = _chains_at(binaries, match, sorted(wanted)) if match and wanted else {}
        for row in rows:
            chains[row] = _noted(chains[row], flows[row], chain_at)
    return replace(heap, locations=replace(heap.locations, chains=tuple(chains)))


def _flows(heap: Heap, matches: Sequence[Match | None]) -> "dict[int, Flow]":
    """By location: from the allocator's callers outwards, for as long as they return the block."""
    locations, stacks = heap.locations, heap.stacks
    codes: dict[int, MachineCode] = {}
    flows: dict[int, Flow] = {}
    hands_on, is_seen = np.zeros((2, len(locations)), bool)
    contexts = np.arange(len(heap))
    for depth in range(1, MOST_WRAPPERS + 1):
        contexts = contexts[stacks.lengths[contexts] > depth]
        callers = stacks.values[stacks.starts[contexts] + depth]
        fresh = np.flatnonzero((np.bincount(callers, minlength=len(locations)) > 0) & ~is_seen)
        is_seen[fresh] = True
        for row in fresh.tolist():
            module, chain = int(locations.modules[row]), locations.chains[row]
            match, name = matches[module], heap.modules[module].name
            if chain and is_allocator(chain[-1]):
                hands_on[row] = True
            elif match and chain and not (is_system_library(name) or is_standard(chain[0])):
                if module not in codes:
                    codes[module] = _code_of(match)
                # A location is the last byte of its call.
                flow = flows[row] = codes[module].follow_result(int(locations.addresses[row]) + 1)
                hands_on[row] = flow.is_returned and BlockUse.USED not in dict(flow.uses).values()
        contexts = contexts[hands_on[callers]]
    return flows


def _code_of(match: Match) -> "MachineCode":
    from memprof.symbols.result_flow import MachineCode

    elf = ElfFile(match.binary.path)

    def read(address: int, size: int) -> bytes:
        for segment in match.binary.code:
            if 0 <= (start := address - segment.vaddr) < segment.file_size:
                return elf.read(segment.offset + start, min(size, segment.file_size - start))
        return b""

    return MachineCode(read)


def _chains_at(binaries: Binaries, match: Match, addresses: list[int]) -> dict[int, InlineChain]:
    with suppress(MemprofError):  # damage that no frame of the profile lies in is no fault
        if dwarf := binaries.open_dwarf(match):
            with dwarf:
                return dict(
                    zip(addresses, binaries.symbolize(match, dwarf, addresses), strict=True)
                )
    return {}


def _noted(chain: InlineChain, flow: "Flow", chain_at: dict[int, InlineChain]) -> InlineChain:
    """A use counts against the innermost frame that it lies in, and against all outside that."""
    owners = [(_owner(chain, chain_at.get(address, ())), use) for address, use in flow.uses]
    last_seen = len(chain) if flow.is_returned else max((owner for owner, _ in owners), default=0)
    # Code that was merged from several inlined copies has no line, and may belong to any frame.
    is_blurred = any(
        use == BlockUse.USED and (other := chain_at.get(address)) and not other[0].line
        for address, use in flow.uses
    )
    noted = []
    for depth, frame in enumerate(chain):
        use = max((use for owner, use in owners if owner <= depth), default=BlockUse.UNKNOWN)
        if depth < last_seen and (use or not is_blurred):  # the block comes out of this frame
            use = max(use, BlockUse.RETURNED)
        elif use:
            use = BlockUse.USED
        noted.append(frame._replace(block_use=int(use)))
    return tuple(noted)


def _owner(call: InlineChain, other: InlineChain) -> int:
    """The depth of the innermost frame of a call's chain that another address lies in too."""
    if not other:
        return 0
    depth = len(call) - 1
    for level in range(1, min(len(call), len(other))):
        same_call = call[-level][:4] == other[-level][:4]  # function, file, line and column
        if not same_call or call[-level - 1].function != other[-level - 1].function:
            break
        depth -= 1
    return depth
