"""Line programs, run as array operations instead of one instruction at a time.

Instructions vary in length, so first every byte is asked "where would the next instruction be if
one started here?", and the chain of answers from byte 0 is followed in long strides. The address
and line registers are then running sums; the file and column are their last assignments.
"""

from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays import U64
from memprof.base.arrays.records import DamageError
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.bulk import Bytes, read_integers, read_lebs
from memprof.symbols.dwarf.encoding import ADDRESS_SIZE
from memprof.symbols.dwarf.line_header import LineHeader

Indexes = NDArray[np.intp]

_MAX_DOUBLINGS = 4  # a stride is up to 16 instructions
_PADDING = 32  # lets operands be read before it is known whether they lie inside


class Position(NamedTuple):
    file: str = ""
    line: int = 0
    column: int = 0


def positions(
    header: LineHeader | None, addresses: Sequence[int], code_start: int = 0
) -> list[Position]:
    """The source position of each address; an empty one where the table has none.

    A sequence that starts below `code_start` is of code that the linker discarded.
    """
    found = [Position()] * len(addresses)
    if header is None or not len(header.program) or not addresses:
        return found
    program = _Program(header)
    covered, rows = program.rows_at(addresses, code_start)
    files = program.register(dw.LNS_set_file, rows, initial=1).tolist()
    columns = (program.register(dw.LNS_set_column, rows, initial=0) & 0xFFFF).tolist()  # as LLVM
    lines = program.lines(rows).tolist()
    for index, file, line, column in zip(covered, files, lines, columns, strict=True):
        if (path := header.path(file)) is not None:
            found[index] = Position(path, line, column)
    return found


class _Program:
    """A decoded line program. Instructions are numbered, and a "row" is one that emits a line."""

    def __init__(self, header: LineHeader) -> None:
        self._header = header
        self._size = len(header.program)
        self._bytes = np.frombuffer(bytes(header.program) + bytes(_PADDING), np.uint8)
        self._offsets = _follow(self._successors(), self._size)
        self._opcodes = self._bytes.take(self._offsets)
        self._opcode_indexes = self._opcodes.astype(np.intp)  # `take` would convert each time
        extended = self._instructions(dw.LNS_extended)
        lengths, operands = read_lebs(self._bytes, self._offsets[extended] + 1)
        kinds = np.where(lengths > 0, self._bytes[operands], 0)
        self._ends = extended[kinds == dw.LNE_end_sequence]
        is_set = kinds == dw.LNE_set_address
        if (lengths[is_set] != 1 + ADDRESS_SIZE).any():
            raise DamageError("its line program sets an address that is not 8 bytes long")
        self._sets = extended[is_set]
        self._set_addresses = read_integers(self._bytes, operands[is_set] + 1, ADDRESS_SIZE)

    def rows_at(self, addresses: Sequence[int], code_start: int) -> tuple[list[int], Indexes]:
        """Returns which of the addresses are covered, and the last row at or before each of
        those."""
        emits = (self._opcodes >= self._header.opcode_base) | (self._opcodes == dw.LNS_copy)
        emits[self._ends] = True
        rows = np.flatnonzero(emits)
        row_addresses = self._addresses()[rows]
        lasts = np.searchsorted(rows, self._ends)
        firsts = np.append(0, lasts + 1)[:-1]
        starts = row_addresses[firsts]
        valid = np.flatnonzero((starts >= code_start) & (starts < row_addresses[lasts]))
        order = valid[np.argsort(row_addresses[lasts[valid]], kind="stable")]
        sequence_ends = row_addresses[lasts[order]].tolist()
        bounds = list(zip(firsts[order].tolist(), lasts[order].tolist(), strict=True))
        table, covered, chosen = row_addresses.data, [], []
        for index, address in enumerate(addresses):
            sequence = bisect_right(sequence_ends, address)
            if sequence < len(bounds) and table[bounds[sequence][0]] <= address:
                first, last = bounds[sequence]
                covered.append(index)
                chosen.append(bisect_right(table, address, first + 1, last) - 1)
        return covered, rows[chosen]

    def lines(self, rows: Indexes) -> U64:
        header = self._header
        by_opcode = np.zeros(256, np.int64)
        special = np.arange(256 - header.opcode_base)
        by_opcode[header.opcode_base :] = header.line_base + special % header.line_range
        steps = by_opcode.view(np.uint64).take(self._opcode_indexes)
        advances = self._instructions(dw.LNS_advance_line)
        steps[advances] = read_lebs(self._bytes, self._offsets[advances] + 1, signed=True)[0]
        sums = np.cumsum(steps)
        reset = _last_before(self._ends, rows)
        return (1 + sums[rows] - sums[reset] * (reset >= 0)) & np.uint64(0xFFFFFFFF)

    def register(self, opcode: int, rows: Indexes, initial: int) -> U64:
        """At each row, the operand of the last such instruction in its sequence."""
        assignment = _last_before(self._instructions(opcode), rows)
        values = read_lebs(self._bytes, self._offsets[assignment] + 1)[0]
        values[assignment <= _last_before(self._ends, rows)] = initial
        return values

    def _addresses(self) -> U64:
        """The address register after each instruction."""
        header = self._header
        by_opcode = np.zeros(256, np.uint64)
        by_opcode[dw.LNS_const_add_pc] = (255 - header.opcode_base) // header.line_range
        by_opcode[header.opcode_base :] = np.arange(256 - header.opcode_base) // header.line_range
        steps = (by_opcode * header.instruction_length).take(self._opcode_indexes)
        advances = self._instructions(dw.LNS_advance_pc)
        steps[advances] = (
            read_lebs(self._bytes, self._offsets[advances] + 1)[0] * header.instruction_length
        )
        advances = self._instructions(dw.LNS_fixed_advance_pc)
        steps[advances] = read_integers(self._bytes, self._offsets[advances] + 1, 2)
        sums = np.zeros(len(steps) + 1, np.uint64)  # before each instruction
        steps.cumsum(out=sums[1:])
        # The register is 0 at the start and after a sequence, unless it is set right there.
        zeroed = np.append(0, self._ends + 1)
        resets = np.append(zeroed, self._sets)
        values = np.append(np.zeros(len(zeroed), np.uint64), self._set_addresses)
        order = np.argsort(resets, kind="stable")
        spans = np.diff(resets[order], append=len(steps))
        addresses: U64 = sums[1:] + np.repeat((values - sums[resets])[order], spans)
        return addresses

    def _instructions(self, opcode: int) -> Indexes:
        """Returns where a standard opcode is used. Opcodes from the opcode base up are special
        ones."""
        if opcode >= self._header.opcode_base:
            return np.empty(0, np.intp)
        return np.flatnonzero(self._opcodes == opcode)

    def _successors(self) -> Indexes:
        """For each byte, the end of the instruction that would start there."""
        size, data = self._size, self._bytes
        pairs = data[1 : size + 1].astype(np.uint16) << 8 | data[:size]
        sizes = _sizes_by_pair(self._header.operand_counts).take(pairs)
        following = np.arange(size + 2)
        following[:size] += sizes
        starts = (sizes == 0).nonzero()[0]
        opcodes = data.take(starts)
        counts = _operand_counts(self._header.operand_counts).take(opcodes)
        lengths, ends = read_lebs(data, starts + 1)
        is_extended = opcodes == dw.LNS_extended
        ends[is_extended] += np.minimum(lengths[is_extended], size).astype(np.intp)
        for operand in range(1, counts.max(initial=0)):
            more = (counts > operand).nonzero()[0]
            ends[more] = read_lebs(data, ends[more])[1]
        following[starts] = ends
        # The end, and size + 1 for "past the end", lead to themselves.
        return np.minimum(following, size + 1, out=following)


def _operand_counts(of_standard_opcodes: bytes) -> Bytes:
    return np.frombuffer((b"\0" + of_standard_opcodes).ljust(256, b"\0"), np.uint8)


@lru_cache(maxsize=16)
def _sizes_by_pair(operand_counts: bytes) -> Bytes:
    """An instruction's size by its first two bytes, or 0 where they do not tell."""
    counts = _operand_counts(operand_counts)
    sizes = np.tile((counts == 0).astype(np.uint8), (256, 1))  # by the second byte, then the first
    sizes[:0x80, counts == 1] = 2
    sizes[:, dw.LNS_extended] = np.append(2 + np.arange(0x80), [0] * 0x80)
    if len(operand_counts) >= dw.LNS_fixed_advance_pc:
        sizes[:, dw.LNS_fixed_advance_pc] = 3
    return sizes.ravel()


def _follow(following: Indexes, size: int) -> Indexes:
    """0, following[0], following[following[0]] and so on, up to `size`."""
    doublings = min(max(size.bit_length() // 2 - 3, 0), _MAX_DOUBLINGS)
    stride = following
    for _ in range(doublings):
        stride = stride.take(stride, mode="wrap")  # in bounds anyway; the mode is the quickest
    table, milestones, offset = stride.data, [], 0
    while offset < size:
        milestones.append(offset)
        offset = table[offset]
    if offset > size:
        raise DamageError("its line program ends inside an instruction")
    steps = np.empty((2**doublings, len(milestones)), np.intp)
    steps[0] = milestones
    for done, step in pairwise(steps):
        following.take(done, out=step, mode="wrap")
    offsets = steps.T.ravel()
    return offsets[: offsets.searchsorted(size)]


def _last_before(instructions: Indexes, rows: Indexes) -> Indexes:
    """For each row, the last of the instructions that precedes it, or -1."""
    return np.append(-1, instructions)[np.searchsorted(instructions, rows)]
