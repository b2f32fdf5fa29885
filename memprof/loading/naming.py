"""Match a heap's modules to binaries, and symbolize its addresses."""

import os
import shutil
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace

import numpy as np

from memprof.base.files.mapped import watching_inputs
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.loading.block_uses import with_block_uses
from memprof.model.frames import Frame, InlineChain
from memprof.model.heap import Heap
from memprof.model.merge import merge_heaps
from memprof.model.modules import Module
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names


@watching_inputs()
def attach_binaries(heap: Heap, binaries: Binaries, with_names: bool = True) -> Heap:
    """Return the heap with each module matched to its binary and, `with_names`, symbolized."""
    if not heap.origin.has_addresses:
        from memprof.symbols.guid.names import name_index

        return name_index(heap, binaries, with_names)
    hints = recorded_paths(heap)
    matches = binaries.find(heap.modules, _lacking_names(heap), hints, download=with_names)
    modules = list(heap.modules)
    addresses = heap.locations.addresses.copy()
    chains = list(heap.locations.chains)
    for number, match in enumerate(matches):
        if match is None:
            continue
        modules[number] = match.completed(modules[number])
        rows = heap.locations_of(number)
        addresses[rows] += np.uint64(match.shift % 2**64)
        if with_names and len(rows):
            found = _names_if_sound(binaries, match, addresses[rows].tolist())
            for row, chain in zip(rows.tolist(), found, strict=True):
                # Keep a snapshot's names if they are better than the binary's.
                if _quality(chain) >= _quality(chains[row]):
                    chains[row] = chain

    locations = replace(heap.locations, addresses=addresses, chains=tuple(chains))
    named = replace(heap, modules=tuple(modules), locations=locations)
    if with_names and binaries.reads_code:
        named = with_block_uses(named, binaries, matches)
    # A module that had no build id now has another key, and with it other context ids.
    rekeyed = any(new.key != old.key for new, old in zip(modules, heap.modules, strict=True))
    return merge_heaps(named) if rekeyed else named


def recorded_paths(heap: Heap) -> list[str]:
    """Return where the heap's modules were when they ran.

    The kernel reports a program's own file, and names the process after the link that started it.
    So the likely places of that link come first, and the program goes by the name that users know.
    """
    started = {(each.name, each.module_paths[0]) for each in heap.processes if each.module_paths}
    links = [
        link
        for name, program in sorted(started)
        for link in (os.path.join(os.path.dirname(program), name), shutil.which(name))
        if link and os.path.realpath(link) == program
    ]
    return [*dict.fromkeys([*links, *(p for each in heap.processes for p in each.module_paths)])]


def _lacking_names(heap: Heap) -> list[Module]:
    """Return the modules in stacks that have no names from DWARF yet."""
    owners = heap.locations.modules.tolist()
    pairs = zip(owners, heap.locations.chains, strict=True)
    named = {owner for owner, chain in pairs if chain and chain[0].from_dwarf}
    return [heap.modules[number] for number in sorted(set(owners) - named)]


def _names_if_sound(binaries: Binaries, match: Match, addresses: list[int]) -> list[InlineChain]:
    """Symbolize addresses. Damage is only a warning in a file that the user did not name."""
    try:
        return name_addresses(binaries, match, addresses)
    except MemprofError as error:
        if binaries.was_given(match):
            raise
        warn(f"took no names from {error}")
        return [()] * len(addresses)


def name_addresses(binaries: Binaries, match: Match, addresses: Sequence[int]) -> list[InlineChain]:
    """Name sorted addresses from DWARF, and the rest from the symbol tables."""
    with ExitStack() as files:
        chains: list[InlineChain] = [()] * len(addresses)
        tables = [files.enter_context(ElfFile(binary.path)) for binary in match.files[:2]]
        if dwarf := binaries.open_dwarf(match):
            tables.insert(0, files.enter_context(dwarf))
            chains = binaries.symbolize(match, dwarf, addresses)
        elif match.binary.is_program and match.binary in binaries.named:
            warn(
                f"{match.binary.path}: has no DWARF, so names come from its symbol table, without "
                "lines or inlined calls; build with `memprof flags`, or give its debug file too"
            )
        for table in tables:
            rows = [row for row, chain in enumerate(chains) if not chain]
            names = symbol_names(table, [addresses[row] for row in rows]) if rows else []
            for row, name in zip(rows, names, strict=True):
                chains[row] = (Frame(name),) if name else ()
    return chains


def _quality(chain: InlineChain) -> int:
    return 1 + chain[0].from_dwarf if chain else 0
