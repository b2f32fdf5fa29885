"""Follow the pointer that a call has just returned, through the x86-64 code after the call.

Every path from the return address is followed, with the registers and stack slots that hold the
pointer. The code is only read, never run. `result_flow` and `pointer_flow` interpret the walk.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

from memprof.symbols.x86.machine_code import (
    Instruction,
    MachineCode,
    address_parts,
    number_of,
    place_of,
)

ARGUMENTS = frozenset(("rdi", "rsi", "rdx", "rcx", "r8", "r9"))
LOOK_AHEAD = 24  # instructions, to see what a callee or a call's result is

_CLOBBERED = ARGUMENTS | {"rax", "r10", "r11"}
_DEAD_ENDS = ("int3", "ud2", "hlt")
_READ_ONLY = ("cmp", "test", "bt", "push")
_SCALES_RAX = ("mul", "div", "idiv")
_IMPLICIT_TARGETS = {
    **dict.fromkeys((*_SCALES_RAX, "cdq", "cqo"), ("rdx",)),
    **dict.fromkeys(("cdqe", "cwde", "syscall"), ("rax",)),
    "rdtsc": ("rax", "rdx"),
}


class Pointer(NamedTuple):
    offset: int = 0
    base: int = 0  # 0: the block's start. Else it stands for the unknown amount that was added


class Path(NamedTuple):
    """The state of one path through the code, before the instruction at `address`."""

    address: int
    pointers: dict[str, Pointer]  # by register or stack slot
    arguments: dict[str, bool]  # those set since the last call, and whether to zero
    tested: str = ""  # the place that the flags compare with null


class Tracker:
    """Walks the code after one call, and lists what the instructions do with the block."""

    def __init__(self, code: MachineCode) -> None:
        self._code = code
        self.returned: set[Pointer] = set()
        self.touches: list[tuple[int, Pointer]] = []  # instructions that read or write the block
        self.stores: list[tuple[int, Pointer]] = []  # those that put its address outside the stack
        self.calls: list[tuple[Path, Instruction]] = []

    def walk(self, start: int, admits: Callable[[Path, Instruction], bool]) -> Iterator[Path]:
        """Yields each state after following its instruction, the nearest to `start` first.

        A path ends where `admits` refuses it, which is also how loops end.
        """
        pending = deque([Path(start, {"rax": Pointer()}, {})])
        while pending:
            path = pending.popleft()
            if (
                path.pointers
                and (instruction := self._code.at(path.address))
                and admits(path, instruction)
            ):
                pending += self._step(path, instruction)
                yield path

    def _step(self, path: Path, instruction: Instruction) -> list[Path]:
        """Returns the paths that lead on from the instruction."""
        following, name, operands = (
            instruction.following,
            instruction.operation,
            instruction.operands,
        )
        if name in _DEAD_ENDS:
            return []
        if name == "ret":
            self.returned.update([path.pointers["rax"]] if "rax" in path.pointers else [])
            return []
        onward = Path(following, path.pointers, path.arguments, path.tested)
        if name.startswith(("nop", "prefetch", "endbr")):
            return [onward]
        if name in ("call", "jmp") and "rdi" in path.pointers and self._is_identity(operands[0]):
            if name == "jmp":
                self.returned.add(path.pointers["rdi"])
                return []
            return [Path(following, _preserved(path) | {"rax": path.pointers["rdi"]}, {})]
        if name.startswith("j"):
            return _branches(onward, name, operands[0])
        if name == "call":
            self.calls.append((path, instruction))
            return [Path(following, _preserved(path), {})]
        if overwritten := _IMPLICIT_TARGETS.get(name):
            kept = {place: at for place, at in path.pointers.items() if place not in overwritten}
            if "rax" in kept and name in _SCALES_RAX:  # as in rounding an address by division
                kept["rax"] = Pointer(base=path.address)
            return [Path(following, kept, path.arguments)]
        return [self._compute(path.address, onward, name, operands)]

    def _is_identity(self, operand: str) -> bool:
        """Whether the code at this target only returns its first argument. Redis passes each block
        through such a function, to tell the compiler its usable size."""
        address, holders = number_of(operand), {"rdi"}
        for _ in range(LOOK_AHEAD):
            if address is None or not (instruction := self._code.at(address)):
                break
            _, address, name, operands = instruction
            if name.endswith("ret"):
                return "rax" in holders
            if name == "mov" and (target := place_of(operands[0])):
                is_copy = place_of(operands[1]) in holders
                holders = holders | {target} if is_copy else holders - {target}
            elif name not in ("endbr64", "nop") and operands[0] != "rbp":
                break
        return False

    def _compute(self, address: int, path: Path, name: str, operands: list[str]) -> Path:
        pointers = path.pointers
        places = list(map(place_of, operands))
        target, source = places[0], pointers.get(places[-1]) if len(places) > 1 else None
        aim = None
        for operand in operands:
            if "[" in operand and not aim:
                aim = _aim(operand, pointers)
        if aim and name != "lea":
            self.touches.append((address, aim))
        elif source and not target and name not in _READ_ONLY:
            self.stores.append((address, source))

        if name in _READ_ONLY or not target:
            is_null_test = operands[1:] == (operands[:1] if name == "test" else ["0"])
            tested = target if is_null_test and target in pointers else ""
            keeps_flags = name.startswith("mov")
            return Path(
                path.address, pointers, path.arguments, path.tested if keeps_flags else tested
            )

        result = (
            aim if name == "lea" else _result(name, pointers.get(target), source, operands, address)
        )
        if result:
            pointers = {**pointers, target: result}
        elif target in pointers:
            pointers = {place: at for place, at in pointers.items() if place != target}
        arguments = path.arguments
        if target in ARGUMENTS:
            is_zero = operands[-1] == (operands[0] if name == "xor" else "0")
            arguments = {**arguments, target: is_zero}
        tested = path.tested if name.startswith(("mov", "lea")) else ""
        return Path(path.address, pointers, arguments, tested)


def _preserved(path: Path) -> dict[str, Pointer]:
    """The pointers that survive a call."""
    return {place: at for place, at in path.pointers.items() if place not in _CLOBBERED}


def _plus(at: Pointer, register: str) -> Pointer:
    """The pointer plus a register's value, which is the same whichever instruction adds them."""
    return Pointer(at.offset, hash((at.base, *register.encode())) | 1)


def _branches(path: Path, name: str, operand: str) -> list[Path]:
    """Returns the sides of a branch, except one on which the pointer is null."""
    if (target := number_of(operand)) is None:
        return []
    taken = Path(target, path.pointers, path.arguments, path.tested)
    if name == "jmp" or (path.tested and name == "jne"):
        return [taken]
    return [path] if path.tested and name == "je" else [taken, path]


def _aim(operand: str, pointers: dict[str, Pointer]) -> Pointer | None:
    """Where in the block a memory operand points, if it does."""
    base, index, displacement = address_parts(operand)
    base, index = (index, base) if index in pointers and base not in pointers else (base, index)
    if base not in pointers:
        return None
    at = _plus(pointers[base], index) if index else pointers[base]
    return Pointer(at.offset + displacement, at.base)


def _result(
    name: str, old: Pointer | None, source: Pointer | None, operands: list[str], address: int
) -> Pointer | None:
    """The pointer in an instruction's first operand afterwards."""
    if name == "mov":
        return source
    if name.startswith("cmov"):
        return source or old
    if name in ("add", "sub") and old and (step := number_of(operands[1])) is not None:
        return old._replace(offset=old.offset + (step if name == "add" else -step))
    if name == "inc" and old:
        return old._replace(offset=old.offset + 1)
    if name == "add" and (either := old or source):
        return _plus(either, operands[1 if old else 0])
    if name == "or" and (old or source):  # the last byte before a boundary
        return Pointer(-1, address)
    moves = name in ("and", "imul") or (name == "sub" and not source)
    return Pointer(base=address) if moves and (old or source) else None
