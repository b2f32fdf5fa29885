"""The calls of a linked binary: which copy of a function each reaches, and which hint it passes."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple

from memprof.base.arrays.records import read_table, text_at
from memprof.formats.indexed.guids import identify, is_operator_new, source_name
from memprof.schemas import elf as schema
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import read_symbols, symbol_names
from memprof.symbols.guid.branches import FunctionExtents, call_instructions
from memprof.symbols.guid.calls import chains_of_calls
from memprof.symbols.guid.places import Place
from memprof.symbols.x86.machine_code import (
    WHOLE_REGISTERS,
    Instruction,
    MachineCode,
    address_parts,
    number_of,
)

# What a call passes, where that is not a hint from 0 to 255.
NOT_NEW, PLAIN_NEW, UNREADABLE = -1, -2, -3

_OPERATOR_NEW = re.compile(r"_Zn[wa]m(St11align_val_t)?(RKSt9nothrow_t)?(12__hot_cold_t)?(@.*)?")
_DIRECT_CALL_BYTES, _GOT_CALL_BYTES = 5, 6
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
        hints = _Hints(_Callees(elf, dwarf), functions, targets.tolist())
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
        callees = _Callees(elf, dwarf)
        direct = [callees.code.at(end + 1 - _DIRECT_CALL_BYTES) for end in ends]
        targets = [number_of(c.operands[0]) if c and c.mnemonic == "call" else None for c in direct]
        named = callees.at_targets([target for target in targets if target and target < 2**63])
        names = [
            named.get(target or 0) or callees.through_got(end + 1 - _GOT_CALL_BYTES)
            for target, end in zip(targets, ends, strict=True)
        ]
    return [bool(name) and not is_operator_new(name) for name in names]


class _Callees:
    """Names the functions that calls reach: directly, through the PLT or through the GOT."""

    def __init__(self, elf: ElfFile, dwarf: ElfFile) -> None:
        self.code, self._dwarf = MachineCode.of(elf), dwarf
        self._imports = _imported_names(elf)

    def at_targets(self, targets: list[int]) -> dict[int, str]:
        """Return the name of the function or PLT entry at each address; "" if there is none."""
        names = zip(targets, symbol_names(self._dwarf, targets), strict=True)
        return {target: name or self.through_got(target) for target, name in names}

    def through_got(self, address: int) -> str:
        """Return the symbol whose GOT slot the jump or call at this address uses, or ""."""
        branch = self.code.at(address)
        if branch and branch.mnemonic == "endbr64":
            branch = self.code.at(branch.following)
        if not branch or branch.operation not in ("jmp", "call"):
            return ""
        base, _, distance = address_parts(branch.operands[0])
        return self._imports.get(branch.following + distance, "") if base == "rip" else ""


class _Hints:
    """Reads the last argument of the calls of operator new from the machine code."""

    def __init__(self, callees: _Callees, functions: FunctionExtents, targets: list[int]) -> None:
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


def _imported_names(elf: ElfFile) -> dict[int, str]:
    """Return the symbol that the dynamic loader puts in each GOT slot."""
    with elf.reading("relocations"):
        symbols, strings = read_symbols(elf, ".dynsym")
        names: dict[int, int] = {}
        for section in (".rela.dyn", ".rela.plt"):
            rows = read_table(schema.RELOCATION, elf.section(section) or b"")
            rows = rows[(rows["r_sym"] > 0) & (rows["r_sym"] < len(symbols))]
            offsets = symbols["st_name"][rows["r_sym"]].tolist()
            names.update(zip(rows["r_offset"].tolist(), offsets, strict=True))
        return {slot: text_at(strings, offset) for slot, offset in names.items()}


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
