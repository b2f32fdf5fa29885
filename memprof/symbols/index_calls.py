"""Every call in a binary, with its source position: all that an index's frames can refer to.

The code is not disassembled. Each byte that could start an x86-64 call or tail call is taken for
one, so no call is missed, and the few that are not calls only add positions that do exist.
"""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.base.arrays.records import read_record, size_of
from memprof.base.notices import warn
from memprof.model.frames import InlineChain
from memprof.schemas.elf import HEADER
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.dwarf import symbolize
from memprof.symbols.elf import ElfFile
from memprof.symbols.symtab import symbol_names

_X86_64 = 62
_CALL, _JUMP, _SHORT_JUMP, _INDIRECT, _ESCAPE = 0xE8, 0xE9, 0xEB, 0xFF, 0x0F
_INDIRECT_CALL, _INDIRECT_JUMP = 2, 4  # in bits 3 to 5 of the next byte
_DIRECT_BYTES = 5


class Call(NamedTuple):
    chain: InlineChain
    callee: str  # empty if the call is indirect, or leaves the code that has DWARF


class _Branches(NamedTuple):
    sources: Index
    targets: Index  # -1: indirect
    is_jump: Array


def calls_in(binaries: Binaries, match: Match) -> set[Call]:
    """Empty, with a warning if the binary was named, when it cannot tell."""
    binary, dwarf = match.binary, binaries.open_dwarf(match)
    if dwarf is None:
        return _cannot_tell(
            binaries, match, "has no DWARF; build with -gmlt, or give its debug file"
        )
    with dwarf, ElfFile(binary.path) as elf:
        if binary.is_debug_file:
            return _cannot_tell(binaries, match, "holds no code; give the binary itself too")
        if read_record(HEADER, elf.read(0, size_of(HEADER)))["e_machine"] != _X86_64:
            return _cannot_tell(binaries, match, "is not x86-64 code; give the profiled program")
        with elf.reading("code"):
            parts = [_branches(elf.read(s.offset, s.file_size), s.vaddr) for s in binary.code]
        sources, targets = _calls(_Branches(*map(np.concatenate, zip(*parts, strict=True))), dwarf)
        addresses = sorted({*sources, *targets})
        found = symbolize(dwarf, addresses, folders=binaries.folders_for(match))
    chains = dict(zip(addresses, found, strict=True))
    return {
        Call(chains[source], chains[target][-1].function if chains[target] else "")
        for source, target in zip(sources, targets, strict=True)
        if chains[source]
    }


def _cannot_tell(binaries: Binaries, match: Match, why: str) -> set[Call]:
    if set(match.files) & set(binaries.named):
        warn(f"{match.binary.path}: not used for the index, as it {why}")
    return set()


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
    base = np.int64(address % 2**62)
    direct = np.append(targets, operands(short, "i1")) + base
    is_jump = ~np.isin(opcodes[sources], (_CALL, _INDIRECT))
    return _Branches(sources + base, np.append(direct, np.full(len(indirect), -1)), is_jump)


def _calls(branches: _Branches, elf: ElfFile) -> tuple[list[int], list[int]]:
    """The sources and targets, without the jumps that stay inside their function."""
    sources, targets, is_jump = branches
    jumps = np.flatnonzero(is_jump)
    here, there = (
        np.array(symbol_names(elf, np.maximum(ends[jumps], 0).tolist()), object)
        for ends in (sources, targets)
    )
    local = jumps[(here == there) & (here != "")]
    return np.delete(sources, local).tolist(), np.delete(targets, local).tolist()
