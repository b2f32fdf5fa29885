"""Where the pointer that a call returns goes, by following the x86-64 code after the call."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from memprof.schemas.dwarf_types import REGISTERS
from memprof.symbols.dwarf.types.locations import Slot, Storage
from memprof.symbols.x86.machine_code import WHOLE_REGISTERS, Instruction, MachineCode, number_of

MAX_STEPS = 1500  # instructions, over all paths from one call

# For each place that holds a pointer into the block, its distance from the block's start.
Copies = dict[Storage, int]

_STACK_REGISTERS = ("rbp", "rsp")
_SCRATCH_REGISTERS = frozenset(("rax", "rcx", "rdx", "rsi", "rdi", "r8", "r9", "r10", "r11"))
_SLOT = re.compile(r"(?:(\w+) ptr )?\[(\w+)(?: ([+-]) (0x[0-9a-f]+|\d+))?\]")
_WRITES_NOTHING = ("cmp", "test", "push", "nop", "bt", "endbr64")
_WRITES_RAX_AND_RDX = ("mul", "div", "idiv", "cdq", "cqo", "cdqe", "cwde", "syscall", "rdtsc")


@dataclass
class BlockFlow:
    """What happens to a block if its allocation succeeds."""

    copies: dict[int, Copies] = field(default_factory=dict)  # before each instruction reached
    calls: list[tuple[int, int]] = field(default_factory=list)  # with it as first argument: target
    stores: list[tuple[int, Slot | None, int]] = field(default_factory=list)  # outside the stack
    returned: set[int] = field(default_factory=set)  # the distances at which it is returned


def follow(code: MachineCode, return_address: int, function: list[tuple[int, int]]) -> BlockFlow:
    """Each instruction is visited once, by the first path that still has the pointer."""
    flow = BlockFlow()
    paths: list[tuple[int, Copies, bool]] = [(return_address, {"rax": 0}, False)]
    while paths and len(flow.copies) < MAX_STEPS:
        address, copies, is_null_test = paths.pop(0)
        if address in flow.copies or not any(low <= address < high for low, high in function):
            continue
        instruction = code.at(address)
        if instruction is None or instruction.following == return_address:
            continue
        flow.copies[address] = copies
        after = _copies_after(instruction, copies, flow)
        if after:
            tested = _tests_for_null(instruction, copies, is_null_test)
            paths += [(to, after, tested) for to in _successors(instruction, is_null_test)]
    return flow


def _successors(instruction: Instruction, is_null_test: bool) -> Iterator[int]:
    mnemonic, target = instruction.operation, number_of(instruction.operands[0])
    if mnemonic in ("ret", "ud2", "int3", "hlt"):
        return
    if mnemonic != "jmp" and not (is_null_test and mnemonic == "jne"):
        yield instruction.following
    if mnemonic[0] == "j" and target is not None and not (is_null_test and mnemonic == "je"):
        yield target


def _tests_for_null(instruction: Instruction, copies: Copies, did_before: bool) -> bool:
    """Whether the flags, after this instruction, say if the pointer is null."""
    mnemonic, operands = instruction.operation, instruction.operands
    if mnemonic in ("test", "cmp") and _storage(operands[0]) in copies:
        return operands[-1] == ("0" if mnemonic == "cmp" else operands[0])
    return did_before and mnemonic in ("mov", "lea")


def _copies_after(instruction: Instruction, copies: Copies, flow: BlockFlow) -> Copies:
    address, _, mnemonic, operands = instruction
    if mnemonic == "ret":
        flow.returned.update([copies["rax"]] if "rax" in copies else [])
        return {}
    if mnemonic == "call":
        if copies.get("rdi") == 0 and (target := number_of(operands[0])) is not None:
            flow.calls.append((address, target))
        return {place: at for place, at in copies.items() if place not in _SCRATCH_REGISTERS}
    if mnemonic in _WRITES_NOTHING or mnemonic[0] == "j":
        return copies
    if mnemonic in _WRITES_RAX_AND_RDX:
        return {place: at for place, at in copies.items() if place not in ("rax", "rdx")}
    written, distance = _storage(operands[0]), _distance_written(instruction, copies)
    if "[" in operands[0] and not (isinstance(written, tuple) and written[0] in _STACK_REGISTERS):
        slot = written if isinstance(written, tuple) else None
        if distance is not None and not (slot and slot[0] in copies):
            flow.stores.append((address, slot, distance))
        return copies
    if written is None or (distance is None and written not in copies):
        return copies
    after = {place: at for place, at in copies.items() if place != written}
    return after if distance is None else after | {written: distance}


def _distance_written(instruction: Instruction, copies: Copies) -> int | None:
    """Of the value that the instruction writes, if that points into the block."""
    mnemonic, operands = instruction.operation, instruction.operands
    if len(operands) != 2 or not (operands[0] in REGISTERS or operands[0].startswith("qword")):
        return None
    written, source = _storage(operands[0]) or "", _storage(operands[1]) or ""
    if mnemonic == "mov":
        return copies.get(source)
    if mnemonic.startswith("cmov"):
        return copies.get(source, copies.get(written))
    if mnemonic == "lea" and isinstance(source, tuple) and source[0] in copies:
        return copies[source[0]] + source[1]
    if mnemonic in ("add", "sub") and written in copies:
        number = number_of(operands[1])
        return (
            None if number is None else copies[written] + (number if mnemonic == "add" else -number)
        )
    return None


def _storage(operand: str) -> Storage | None:
    if match := _SLOT.fullmatch(operand):
        return match[2], int(f"{match[3]}{match[4]}", 0) if match[3] else 0
    return operand if operand in REGISTERS else WHOLE_REGISTERS.get(operand)
