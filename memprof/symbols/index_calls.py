"""The calls in a binary, with their source positions: all that an index's frames can refer to.

The code is not disassembled. Each byte that could start an x86-64 call or tail call is taken for
one, so no call is missed, and the few that are not calls only add positions that do exist.
"""

from collections.abc import Iterable, Iterator, Mapping, Set
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index, Mask
from memprof.base.arrays.records import read_record, read_table, size_of, text_at
from memprof.base.notices import warn
from memprof.formats.indexed.guids import guids_of, identify, is_unique, source_name
from memprof.model.frames import Frame, InlineChain
from memprof.schemas import elf as schema
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.cached_chains import cached_chains
from memprof.symbols.elf import ElfFile

_X86_64 = 62
_CALL, _JUMP, _SHORT_JUMP, _INDIRECT, _ESCAPE = 0xE8, 0xE9, 0xEB, 0xFF, 0x0F
_INDIRECT_CALL, _INDIRECT_JUMP = 2, 4  # in bits 3 to 5 of the next byte
_DIRECT_BYTES = 5
_HIGHEST = 2**62  # keeps arithmetic on damaged addresses from wrapping
_ALLOCATORS = ("malloc", "calloc", "realloc", "strdup", "_Znwm", "_Znam")


class Wanted(NamedTuple):
    """The functions of an index. Looking all their calls up is slow. So with `inlined`, which says
    what each outermost one holds, there are only the calls from one of them to another, and as many
    more as show each function."""

    guids: Set[int]
    outermost: Set[int]
    inlined: Mapping[int, Set[int]] | None = None


class Call(NamedTuple):
    chain: InlineChain
    callee: Frame | None  # None if the call is indirect, or leaves the code that has DWARF


class _Branches(NamedTuple):
    sources: Index
    targets: Index  # -1: indirect
    is_jump: Mask


class _Functions:
    """The extents in a symbol table, and the GUIDs that each may bear."""

    def __init__(self, elf: ElfFile) -> None:
        with elf.reading("symbol table"):
            symbols = read_table(schema.SYMBOL, elf.section(".symtab") or b"")
            is_function = symbols["st_info"] & 0xF == schema.STT_FUNC
            symbols = symbols[is_function & (symbols["st_size"] > 0)]
            strings = elf.section(".strtab") or b""
            names = [text_at(strings, offset) for offset in symbols["st_name"].tolist()]
        starts = np.append(symbols["st_value"] % _HIGHEST, np.uint64(_HIGHEST)).astype(np.int64)
        self._starts, numbers = np.unique(starts, return_inverse=True)
        self._ends = self._starts.copy()  # the last extent is empty, and stands for none
        sizes = (symbols["st_size"] % _HIGHEST).astype(np.int64)
        np.maximum.at(self._ends, numbers[:-1], starts[:-1] + sizes)
        self.by_guid: dict[int, list[int]] = {}
        for name, number in zip(names, numbers.tolist(), strict=False):
            for guid in guids_of(name):
                self.by_guid.setdefault(guid, []).append(number)

    def covering(self, addresses: Index) -> Index:
        """Each address's function, or -1."""
        nearest = np.searchsorted(self._starts, addresses, side="right") - 1
        return np.where(addresses < self._ends[nearest], nearest, -1)

    def are_in(self, addresses: Index, guids: Iterable[int]) -> Mask:
        is_wanted = np.zeros(len(self._starts), bool)
        is_wanted[[number for guid in guids for number in self.by_guid.get(guid, ())]] = True
        return is_wanted[self.covering(addresses)]


def calls_in(binaries: Binaries, match: Match, wanted: Wanted) -> set[Call] | None:
    """None, with a warning if the binary was named, when it cannot tell."""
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
        with elf.reading("code"):
            parts = [_branches(elf.read(s.offset, s.file_size), s.vaddr) for s in binary.code]
        functions = _Functions(dwarf)
        branches = _Branches(*map(np.concatenate, zip(*parts, strict=True)))
        sources, targets = _calls(branches, functions)
        calls: set[Call] = set()
        is_unread = np.ones(len(sources), bool)
        for chosen in _rounds(wanted, calls, functions, sources, targets, dwarf):
            rows = chosen & is_unread
            calls |= _named(binaries, match, dwarf, sources[rows], targets[rows])
            is_unread &= ~chosen
    return calls


def _rounds(
    wanted: Wanted,
    found: set[Call],
    functions: _Functions,
    sources: Index,
    targets: Index,
    dwarf: ElfFile,
) -> Iterator[Mask]:
    """Ever more calls to look up, while those `found` so far leave functions without a name."""
    guids = wanted.guids
    is_inside = functions.are_in(sources, guids)
    if wanted.inlined is None:
        yield is_inside
    else:
        stays_inside = functions.are_in(targets, guids)
        allocates = functions.are_in(targets, (identify(name)[0] for name in _ALLOCATORS))
        leaves = functions.covering(targets) < 0
        targets[~stays_inside] = -1  # their names are of no use
        yield is_inside & (stays_inside | allocates)
        yield functions.are_in(sources, _with_unseen_frames(wanted.inlined, found)) & leaves
        yield functions.are_in(sources, _with_unseen_frames(wanted.inlined, found))
    # The rest is for a function that has no symbol of its name, and is in none of its old callers.
    names = {frame.function for call in found for frame in call.chain}
    seen = {guid for name in names for guid in guids_of(name)}
    if _mentions(dwarf, wanted.outermost - functions.by_guid.keys() - seen):
        yield np.ones(len(sources), bool)


def _with_unseen_frames(by_outermost: Mapping[int, Set[int]], found: set[Call]) -> list[int]:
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


def _named(
    binaries: Binaries, match: Match, dwarf: ElfFile, sources: Index, targets: Index
) -> set[Call]:
    from memprof.symbols.dwarf import symbolize

    addresses, folders = sorted({*sources.tolist(), *targets.tolist()}), binaries.folders_for(match)
    found = cached_chains(
        binaries.cache,
        dwarf,
        "calls",
        addresses,
        lambda new: symbolize(dwarf, new, folders=folders, skip_dead=True),
    )
    chains = dict(zip(addresses, found, strict=True))
    return {
        Call(chains[source], chains[target][-1] if chains[target] else None)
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


def _branches(code: bytes, address: int) -> _Branches:
    padded = np.frombuffer(code + bytes(_DIRECT_BYTES), np.uint8)
    opcodes = padded[: len(code)]

    def operands(starts: Index, dtype: str) -> Index:
        width = np.dtype(dtype).itemsize
        distances = padded[starts[:, None] + np.arange(1, 1 + width)].view(dtype)[:, 0]
        targets: Index = starts + 1 + width + distances
        return targets

    conditional = np.flatnonzero((opcodes[:-1] == _ESCAPE) & (opcodes[1:] >> 4 == 8)) + 1
    near = np.append(np.flatnonzero((opcodes == _CALL) | (opcodes == _JUMP)), conditional)
    targets = operands(near, "<i4")
    is_inside = (targets >= 0) & (targets < len(code))
    near, targets = near[is_inside], targets[is_inside]

    is_free = np.ones(len(padded), bool)
    is_free[near[opcodes[near] == _CALL, None] + np.arange(_DIRECT_BYTES)] = False
    short = np.flatnonzero((opcodes == _SHORT_JUMP) & is_free[: len(code)])
    indirect = np.flatnonzero((opcodes == _INDIRECT) & is_free[: len(code)])
    indirect = indirect[np.isin(padded[indirect + 1] >> 3 & 7, (_INDIRECT_CALL, _INDIRECT_JUMP))]

    sources = np.concatenate((near, short, indirect))
    base = np.int64(address % _HIGHEST)
    direct = np.append(targets, operands(short, "i1")) + base
    is_jump = ~np.isin(opcodes[sources], (_CALL, _INDIRECT))
    return _Branches(sources + base, np.append(direct, np.full(len(indirect), -1)), is_jump)


def _calls(branches: _Branches, functions: _Functions) -> tuple[Index, Index]:
    """The sources and targets, without the jumps that stay inside their function."""
    sources, targets, is_jump = branches
    here, there = functions.covering(sources), functions.covering(targets)
    is_local = is_jump & (here == there) & (here >= 0)
    return sources[~is_local], targets[~is_local]
