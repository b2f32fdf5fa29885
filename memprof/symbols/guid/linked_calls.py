"""The calls of a linked binary: which copy of a function each reaches, and which hint it passes."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from memprof.formats.indexed.guids import identify, is_operator_new, source_name
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names
from memprof.symbols.guid.branches import FunctionExtents, call_instructions
from memprof.symbols.guid.calls import chains_of_calls
from memprof.symbols.guid.places import Place
from memprof.symbols.x86.callees import Callees
from memprof.symbols.x86.machine_code import (
    WHOLE_REGISTERS,
    Instruction,
    number_of,
)

# What a call passes, where that is not a hint from 0 to 255.
NOT_NEW, PLAIN_NEW, UNREADABLE = -1, -2, -3

_OPERATOR_NEW = re.compile(r"_Zn[wa]m(St11align_val_t)?(RKSt9nothrow_t)?(12__hot_cold_t)?(@.*)?")
_READS_ONLY = ("cmp", "test", "push")


class LinkedCall(NamedTuple):
    """One call instruction. Functions are numbered within their binary."""

    places: tuple[Place, ...]  # the call, then each call that was inlined on the way to it
    function: tuple[str, int]  # the binary's path, and the function that holds the instruction
    symbol: str  # of that function
    target: tuple[str, int] | None  # None if the call is indirect or leaves the binary
    hint: int

    @property
    def is_in_clone(self) -> bool:
        """Whether ThinLTO made its function as a copy, for callers that need other hints."""
        return ".memprof." in self.symbol


def linked_calls(binaries: Binaries, match: Match, guids: Set[int]) -> list[LinkedCall]:
    """Return the calls in the functions that have these GUIDs; none if the binary has no DWARF."""
    binary = match.binary
    dwarf = None if binary.is_debug_file else binaries.open_dwarf(match)
    if dwarf is None:
        return []
    with dwarf, ElfFile(binary.path) as elf:
        functions = FunctionExtents(dwarf)
        sources, targets = call_instructions(elf, binary, functions)
        is_wanted = functions.are_in(sources, guids)
        sources, targets = sources[is_wanted], targets[is_wanted]
        addresses = sources.tolist()
        chains = chains_of_calls(binaries, match, dwarf, addresses)
        hints = _Hints(Callees(elf, dwarf), functions, targets.tolist())
        rows = zip(
            addresses,
            targets.tolist(),
            functions.covering(sources).tolist(),
            functions.covering(targets).tolist(),
            symbol_names(dwarf, addresses),
            strict=True,
        )
        return [
            LinkedCall(
                tuple(
                    (identify(source_name(f.function))[0], (f.line - f.decl_line) % 2**32, f.column)
                    for f in chains[source]
                ),
                (binary.path, function),
                symbol,
                (binary.path, callee) if callee >= 0 else None,
                hints.passed_by(source, target, function),
            )
            for source, target, function, callee, symbol in rows
            if chains[source]
        ]


def calls_of_other_functions(binaries: Binaries, match: Match, ends: Sequence[int]) -> list[bool]:
    """For each call, given by its last byte: whether it is known not to call operator new."""
    dwarf = None if match.binary.is_debug_file else binaries.open_dwarf(match)
    if dwarf is None:
        return [False] * len(ends)
    with dwarf, ElfFile(match.binary.path) as elf:
        callees = Callees(elf, dwarf)
        targets = [callees.target_before(end + 1) for end in ends]
        named = callees.at_targets([target for target in targets if target])
        names = [
            named.get(target or 0) or callees.import_before(end + 1)
            for target, end in zip(targets, ends, strict=True)
        ]
    return [bool(name) and not is_operator_new(name) for name in names]


class _Hints:
    """Reads the last argument of the calls of operator new from the machine code."""

    def __init__(self, callees: Callees, functions: FunctionExtents, targets: list[int]) -> None:
        self._callees, self._functions = callees, functions
        self._names = callees.at_targets([target for target in set(targets) if target >= 0])
        self._bodies: dict[int, list[Instruction]] = {}

    def passed_by(self, source: int, target: int, function: int) -> int:
        """Return the hint of the call at `source`, or NOT_NEW, PLAIN_NEW or UNREADABLE."""
        name = self._names[target] if target >= 0 else self._callees.through_got(source)
        if not (new := _OPERATOR_NEW.fullmatch(name)):
            return NOT_NEW
        is_aligned, is_nothrow, is_hinted, _ = map(bool, new.groups())
        if not is_hinted:
            return PLAIN_NEW
        if function not in self._bodies:
            self._bodies[function] = list(self._instructions(*self._functions.extent(function)))
        register = ("rsi", "rdx", "rcx")[is_aligned + is_nothrow]
        return _constant_before(self._bodies[function], source, register)

    def _instructions(self, address: int, end: int) -> Iterator[Instruction]:
        while address < end and (instruction := self._callees.code.at(address)):
            yield instruction
            address = instruction.following


def _constant_before(body: list[Instruction], call: int, register: str) -> int:
    """Return the constant that the call's basic block puts in the register, or UNREADABLE."""
    labels = {number_of(each.operands[0]) for each in body if each.operation.startswith("j")}
    value, pushed = None, None
    for instruction in body:
        operation, (first, *others) = instruction.operation, instruction.operands
        if instruction.address in labels:
            value = None
        if instruction.following > call:
            break
        if operation == "call":
            value = None
        elif operation == "push":  # -Oz loads a constant with push and pop
            pushed = number_of(first)
        elif WHOLE_REGISTERS.get(first) == register and operation not in _READS_ONLY:
            is_zero = operation == "xor" and others == [first]
            loaded = {"mov": number_of(others[0]) if others else None, "pop": pushed}
            value = 0 if is_zero else loaded.get(operation)
    return UNREADABLE if value is None else value & 0xFF
