"""Find the calls in a binary's code, and their targets.

The code is not disassembled. Every byte that could start an x86-64 call or tail call is treated as
one. No call is missed, and a false one only adds a source position that does exist.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index, Mask
from memprof.base.arrays.records import text_at
from memprof.formats.indexed.guids import guids_of
from memprof.schemas import elf as schema
from memprof.symbols.binaries import Binary
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import read_symbols

_CALL, _JUMP, _SHORT_JUMP, _INDIRECT, _ESCAPE = 0xE8, 0xE9, 0xEB, 0xFF, 0x0F
_INDIRECT_CALL, _INDIRECT_JUMP = 2, 4  # in bits 3 to 5 of the next byte
_DIRECT_BYTES = 5
_HIGHEST = 2**62  # keeps arithmetic on damaged addresses from wrapping


class _Branches(NamedTuple):
    sources: Index
    targets: Index  # -1: indirect
    is_jump: Mask


class FunctionExtents:
    """The address ranges of a symbol table's functions, and the GUIDs that each may have."""

    def __init__(self, elf: ElfFile) -> None:
        with elf.reading("symbol table"):
            symbols, _ = read_symbols(elf, ".symtab")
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

    def extent(self, function: int) -> tuple[int, int]:
        """Return the start and the end of a function that `covering` found."""
        return int(self._starts[function]), int(self._ends[function])

    def are_in(self, addresses: Index, guids: Iterable[int]) -> Mask:
        is_wanted = np.zeros(len(self._starts), bool)
        is_wanted[[number for guid in guids for number in self.by_guid.get(guid, ())]] = True
        return is_wanted[self.covering(addresses)]


def call_instructions(
    elf: ElfFile, binary: Binary, functions: FunctionExtents
) -> tuple[Index, Index]:
    """Returns the addresses and targets of calls, including jumps that leave their function."""
    with elf.reading("code"):
        parts = [_branches(elf.read(s.offset, s.file_size), s.vaddr) for s in binary.code]
    sources, targets, is_jump = map(np.concatenate, zip(*parts, strict=True))
    here, there = functions.covering(sources), functions.covering(targets)
    is_local = is_jump & (here == there) & (here >= 0)
    return sources[~is_local], targets[~is_local]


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
