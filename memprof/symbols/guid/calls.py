"""List a binary's calls with their source positions, which an index's frames refer to."""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index, Mask
from memprof.base.arrays.records import read_record, size_of
from memprof.base.notices import warn
from memprof.formats.indexed.guids import guids_of, identify, is_unique, source_name
from memprof.model.frames import Frame, InlineChain
from memprof.schemas import elf as schema
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.cached_chains import cached_chains
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.guid.branches import FunctionExtents, call_instructions

_X86_64 = 62
_ALLOCATORS = ("malloc", "calloc", "realloc", "strdup", "_Znwm", "_Znam")


class Wanted(NamedTuple):
    """The functions of an index, whose calls are to be found.

    Looking up all their calls is slow. `inlined` lists what is inlined in each outermost function.
    If it is given, only the calls among them are looked up, and enough others to name each one.
    """

    guids: Set[int]
    outermost: Set[int]
    inlined: Mapping[int, Set[int]] | None = None


class BinaryCall(NamedTuple):
    chain: InlineChain
    callee: Frame | None  # None if the call is indirect, or leaves the code that has DWARF


def calls_in(binaries: Binaries, match: Match, wanted: Wanted) -> set[BinaryCall] | None:
    """Returns the wanted calls, or None if the binary cannot tell. Warns if the user named it."""
    binary, dwarf = match.binary, binaries.open_dwarf(match)
    if dwarf is None:
        _cannot_tell(binaries, match, "has no DWARF; build with -gmlt, or give its debug file")
        return None
    with dwarf, ElfFile(binary.path) as elf:
        if binary.is_debug_file:
            _cannot_tell(binaries, match, "holds no code; give the binary itself too")
            return None
        if read_record(schema.HEADER, elf.read(0, size_of(schema.HEADER)))["e_machine"] != _X86_64:
            _cannot_tell(binaries, match, "is not x86-64 code; give the profiled program")
            return None
        functions = FunctionExtents(dwarf)
        sources, targets = call_instructions(elf, binary, functions)
        is_named = functions.are_in(targets, wanted.guids) | (wanted.inlined is None)
        callees = np.where(is_named, targets, -1)
        calls: set[BinaryCall] = set()
        is_unread = np.ones(len(sources), bool)
        for chosen in _rounds(wanted, calls, functions, sources, targets, dwarf):
            if (rows := chosen & is_unread).any():
                calls |= _named(binaries, match, dwarf, sources[rows], callees[rows])
            is_unread &= ~chosen
    return calls


def _rounds(
    wanted: Wanted,
    found: set[BinaryCall],
    functions: FunctionExtents,
    sources: Index,
    targets: Index,
    dwarf: ElfFile,
) -> Iterator[Mask]:
    """Yields wider and wider sets of calls to look up, while some functions still lack a name."""
    guids = wanted.guids
    is_inside = functions.are_in(sources, guids)
    if wanted.inlined is None:
        yield is_inside
    else:
        stays_inside = functions.are_in(targets, guids)
        allocates = functions.are_in(targets, (identify(name)[0] for name in _ALLOCATORS))
        leaves = functions.covering(targets) < 0
        yield is_inside & (stays_inside | allocates)
        yield functions.are_in(sources, _with_unseen_frames(wanted.inlined, found)) & leaves
        yield functions.are_in(sources, _with_unseen_frames(wanted.inlined, found))
    # The rest is for a function that has no symbol of its name, and is in none of its old callers.
    names = {frame.function for call in found for frame in call.chain}
    seen = {guid for name in names for guid in guids_of(name)}
    if _mentions(dwarf, wanted.outermost - functions.by_guid.keys() - seen):
        yield np.ones(len(sources), bool)


def _with_unseen_frames(by_outermost: Mapping[int, Set[int]], found: set[BinaryCall]) -> list[int]:
    """A name that no other function can bear need be seen only once, in any function."""
    seen: dict[int, set[int]] = {}
    unique: set[int] = set()
    for chain, _ in found:
        guids = seen.setdefault(identify(source_name(chain[-1].function))[0], set())
        for frame in chain:
            name = source_name(frame.function)
            (unique if is_unique(name) else guids).add(identify(name)[0])
    return [guid for guid, inner in by_outermost.items() if inner - unique - seen.get(guid, set())]


def _cannot_tell(binaries: Binaries, match: Match, why: str) -> None:
    if set(match.files) & set(binaries.named):
        warn(f"{match.binary.path}: not used for the index, as it {why}")


def chains_of_calls(
    binaries: Binaries, match: Match, dwarf: ElfFile, wanted: Iterable[int]
) -> dict[int, InlineChain]:
    """Returns the frames at each of these addresses of instructions."""
    from memprof.symbols.dwarf import symbolize

    addresses, folders = sorted(set(wanted)), binaries.folders_for(match)
    found = cached_chains(
        binaries.cache,
        dwarf,
        "calls",
        addresses,
        lambda new: symbolize(dwarf, new, folders=folders, skip_dead=True),
    )
    return dict(zip(addresses, found, strict=True))


def _named(
    binaries: Binaries, match: Match, dwarf: ElfFile, sources: Index, targets: Index
) -> set[BinaryCall]:
    chains = chains_of_calls(binaries, match, dwarf, [*sources.tolist(), *targets.tolist()])
    return {
        BinaryCall(chains[source], chains[target][-1] if chains[target] else None)
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True)
        if chains[source]
    }


def _mentions(dwarf: ElfFile, guids: Set[int]) -> bool:
    """Whether the DWARF may name one of these functions."""
    if not guids:
        return False
    strings = dwarf.section(".debug_str")
    if strings is None or dwarf.section(".symtab") is None:
        return True
    names = bytes(strings).decode("utf-8", "surrogateescape").split("\0")
    return any(not guids.isdisjoint(guids_of(name)) for name in names)
