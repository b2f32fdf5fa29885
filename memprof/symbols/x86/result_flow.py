"""What x86-64 code does with the pointer that a call has just returned to it.

Every path from the return address is followed, with the registers and stack slots that hold the
pointer. The code is only read, never run.
"""

from collections import deque
from typing import NamedTuple

from memprof.model.frames import BlockUse
from memprof.symbols.x86.machine_code import (
    WHOLE_REGISTERS,
    Instruction,
    MachineCode,
    address_parts,
    number_of,
    place_of,
)

_MOST_STEPS = 400  # instructions, over all paths from one call
_STEPS_AFTER_USE = 40  # in which a write can still turn out to be to a header
_LARGEST_HEADER = 64
_LOOK_AHEAD = 24

_ARGUMENTS = frozenset(("rdi", "rsi", "rdx", "rcx", "r8", "r9"))
_CLOBBERED = _ARGUMENTS | {"rax", "r10", "r11"}
# Padding, or the next function: the call before it does not return.
_DEAD_ENDS = ("int3", "ud2", "hlt", "endbr64")
_READ_ONLY = ("cmp", "test", "bt", "push")


class Pointer(NamedTuple):
    offset: int = 0
    base: int = 0  # 0: the block's start. Else it stands for the unknown amount that was added


class Flow(NamedTuple):
    is_returned: bool
    uses: list[tuple[int, BlockUse]]  # the instructions that lend or use the block
    is_stored: bool  # its address is, outside the stack and its own header


class _Path(NamedTuple):
    address: int
    pointers: dict[str, Pointer]  # by register or stack slot
    arguments: dict[str, bool]  # those set since the last call, and whether to zero
    tested: str = ""  # the place that the flags compare with null


def follow_result(code: MachineCode, return_address: int) -> Flow:
    return _Walk(code).run(return_address)


class _Walk:
    def __init__(self, code: MachineCode) -> None:
        self._code = code
        self._returned: set[Pointer] = set()
        self._touches: list[tuple[int, Pointer]] = []
        self._stores: list[tuple[int, Pointer]] = []
        self._loans: list[int] = []

    def run(self, start: int) -> Flow:
        """The nearest instructions first, until it is plain that the block is used."""
        pending = deque([_Path(start, {"rax": Pointer()}, {})])
        seen: set[tuple[int, frozenset[str]]] = set()
        steps_since_use = 0
        while pending:
            path = pending.popleft()
            if len(seen) == _MOST_STEPS:  # what becomes of the block further on is in doubt
                self._loans.append(path.address)
                break
            key = (path.address, frozenset(path.pointers))
            if not path.pointers or key in seen or not (instruction := self._code.at(path.address)):
                continue
            seen.add(key)
            pending += self._step(path, instruction)
            steps_since_use += bool(self._touches or self._stores)
            if self._touches and not _may_be_header(self._touches[-1][1]):
                break
            if steps_since_use == _STEPS_AFTER_USE and BlockUse.USED in dict(self._uses()).values():
                break
        is_stored = bool(self._outside_header(self._stores))
        return Flow(bool(self._returned), self._uses(), is_stored)

    def _uses(self) -> list[tuple[int, BlockUse]]:
        stored = BlockUse.LENT if self._returned else BlockUse.USED
        uses = [(address, BlockUse.USED) for address in self._outside_header(self._touches)]
        uses += [(address, stored) for address in self._outside_header(self._stores)]
        return uses + [(address, BlockUse.LENT) for address in self._loans]

    def _outside_header(self, events: list[tuple[int, Pointer]]) -> list[int]:
        return [
            address
            for address, at in events
            if not any(_is_before(at, end) for end in self._returned)
        ]

    def _step(self, path: _Path, instruction: Instruction) -> list[_Path]:
        """The paths that lead on from the instruction."""
        _, following, name, operands = instruction
        if name in _DEAD_ENDS or (name, operands) == ("push", ["rbp"]):
            return []
        if name.endswith("ret"):
            self._returned.update([path.pointers["rax"]] if "rax" in path.pointers else [])
            return []
        onward = _Path(following, path.pointers, path.arguments, path.tested)
        if name.startswith(("nop", "prefetch")):
            return [onward]
        if name in ("call", "jmp") and "rdi" in path.pointers and self._is_identity(operands[0]):
            if name == "jmp":
                self._returned.add(path.pointers["rdi"])
                return []
            return [_Path(following, _preserved(path) | {"rax": path.pointers["rdi"]}, {})]
        if name.startswith("j"):
            return _branches(onward, name, operands[0])
        if name == "call":
            return [self._call(path, onward)]
        return [self._compute(path.address, onward, name, operands)]

    def _call(self, path: _Path, onward: _Path) -> _Path:
        given, arguments = _ARGUMENTS & path.pointers.keys(), path.arguments
        if "rdi" in given and "rsi" in arguments and "rdx" in arguments:
            if not arguments["rsi"]:  # as memcpy(p, from, n); memset(p, 0, n) is what calloc does
                self._touches.append((path.address, path.pointers["rdi"]))
        elif given and (
            given != {"rdi"} or "rsi" in arguments or not self._takes_number(onward.address)
        ):
            self._loans.append(path.address)
        return _Path(onward.address, _preserved(path), {})

    def _is_identity(self, operand: str) -> bool:
        """Whether the code at this target only returns its first argument. Redis passes each block
        through such a function, to tell the compiler its usable size."""
        address, holders = number_of(operand), {"rdi"}
        for _ in range(_LOOK_AHEAD):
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

    def _takes_number(self, address: int) -> bool:
        """Whether a call's result is kept or added up, as that of malloc_usable_size is. A status
        is tested."""
        for _ in range(_LOOK_AHEAD):
            instruction = self._code.at(address)
            if not instruction or instruction.mnemonic.startswith(("call", "ret")):
                break
            _, address, name, operands = instruction
            if name == "jmp":
                address = -1 if (target := number_of(operands[0])) is None else target
            registers = [WHOLE_REGISTERS.get(operand) for operand in operands]
            if name == "cdqe" or "rax" in registers:
                only_writes = name.startswith(("mov", "lea", "pop")) and "rax" not in registers[1:]
                return not only_writes and name not in ("test", "cmp", "xor")
        return False

    def _compute(self, address: int, path: _Path, name: str, operands: list[str]) -> _Path:
        pointers = path.pointers
        places = list(map(place_of, operands))
        target, source = places[0], pointers.get(places[-1]) if len(places) > 1 else None
        aim = None
        for operand in operands:
            if "[" in operand and not aim:
                aim = _aim(operand, pointers)
        if aim and name != "lea":
            self._touches.append((address, aim))
        elif source and not target and name not in _READ_ONLY:
            self._stores.append((address, source))

        if name in _READ_ONLY or not target:
            is_null_test = operands[1:] == (operands[:1] if name == "test" else ["0"])
            tested = target if is_null_test and target in pointers else ""
            keeps_flags = name.startswith("mov")
            return path._replace(tested=path.tested if keeps_flags else tested)

        result = (
            aim if name == "lea" else _result(name, pointers.get(target), source, operands, address)
        )
        if result:
            pointers = {**pointers, target: result}
        elif target in pointers:
            pointers = {place: at for place, at in pointers.items() if place != target}
        arguments = path.arguments
        if target in _ARGUMENTS:
            is_zero = operands[-1] == (operands[0] if name == "xor" else "0")
            arguments = {**arguments, target: is_zero}
        tested = path.tested if name.startswith(("mov", "lea")) else ""
        return _Path(path.address, pointers, arguments, tested)


def _preserved(path: _Path) -> dict[str, Pointer]:
    """The pointers that survive a call."""
    return {place: at for place, at in path.pointers.items() if place not in _CLOBBERED}


def _may_be_header(at: Pointer) -> bool:
    """It is at the block's start, or near an address that was rounded for alignment."""
    return bool(at.base) or at.offset < _LARGEST_HEADER


def _is_before(at: Pointer, end: Pointer) -> bool:
    """Whether `at` is in front of `end`. Code may compute an aligned address in two ways."""
    if at.base == end.base:
        return at.offset < end.offset
    return bool(at.base and end.base) and at.offset < 0


def _plus(at: Pointer, register: str) -> Pointer:
    """The pointer plus a register's value, which is the same whichever instruction adds them."""
    return Pointer(at.offset, hash((at.base, *register.encode())) | 1)


def _branches(path: _Path, name: str, operand: str) -> list[_Path]:
    """Where there is no block, as the pointer is null, there is nothing to follow."""
    if (target := number_of(operand)) is None:
        return []
    taken = path._replace(address=target)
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
