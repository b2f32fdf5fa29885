"""Walk a copy of a thread's stack, and find the local variables of its frames."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from memprof.model.heap_graph import ThreadStack
from memprof.schemas import dwarf_types as dt
from memprof.schemas.heap_graph import SAVED_REGISTERS
from memprof.symbols.dwarf.types.locations import Location, Slot, Storage, frame_base, locations_of
from memprof.symbols.pointers.binary import TypedBinary, Variable
from memprof.symbols.pointers.process import LoadedBinary, ProcessBinaries

_BP, _SP, _WORD = 6, 7, 8
_FRAME = "the frame's address"
_LONGEST_PROLOGUE = 96  # bytes


class StackFrame(NamedTuple):
    loaded: LoadedBinary
    address: int  # in the binary, inside the call that the frame is making
    sp: int
    end: int  # the frame's address: the stack pointer of its caller
    bp: int | None
    saved: dict[int, int]  # by DWARF's number, where a callee keeps each of its registers


class StackWalker:
    def __init__(self, binaries: ProcessBinaries) -> None:
        self._binaries = binaries
        self._locals = cache(_locals_at)

    def frames(self, stack: ThreadStack) -> Iterator[StackFrame]:
        """Yields them from the innermost, as far as the unwind tables lead."""

        def word(address: int) -> int | None:
            row = (address - stack.sp) // _WORD
            return int(stack.words[row]) if 0 <= row < len(stack.words) else None

        places = range(stack.saved_registers, stack.end, _WORD) if stack.saved_registers else ()
        saved, pc, sp = dict(zip(SAVED_REGISTERS, places, strict=False)), stack.pc, stack.sp
        while loaded := self._binaries.at(pc):
            address = pc - 1 - loaded.bias
            rule, bp = loaded.binary.frame_rule(address), word(saved.get(_BP, 0))
            if rule is None or rule.register not in (_BP, _SP):
                return
            if rule.register == _BP and bp is None:  # no callee has saved it
                bp = sp + _frame_size(loaded.binary, rule.function) - _WORD
            end = (bp or 0 if rule.register == _BP else sp) + rule.offset
            if not sp < end <= stack.end:
                return
            yield StackFrame(loaded, address, sp, end, bp, saved)
            saved = saved | {register: end + offset for register, offset in rule.saved.items()}
            pc, sp = word(end - _WORD) or 0, end

    def variables(self, frame: StackFrame) -> Iterator[Variable]:
        """Yields the frame's variables, each at the address where its value now is."""
        bases = {_FRAME: frame.end, "rsp": frame.sp, "rbp": frame.bp}
        for variable, storage in self._locals(frame.loaded.binary, frame.address):
            if isinstance(storage, str):
                number = dt.REGISTERS.index(storage)
                if number in frame.saved and variable.size == _WORD:
                    yield variable._replace(start=frame.saved[number])
            elif (base := bases.get(storage[0])) is not None:
                yield variable._replace(start=base + storage[1])


def _locals_at(binary: TypedBinary, address: int) -> list[tuple[Variable, Storage]]:
    """Returns the variables at an address, with those of inlined calls first."""
    frames = binary.program.scopes_at(address) if binary.program else []
    if not frames:
        return []
    function = frames[-1][-1]
    is_cfa = function.block(dt.AT_frame_base) == bytes([dt.OP_call_frame_cfa])
    base = (_FRAME, 0) if is_cfa else frame_base(function)
    nodes = (
        node
        for scopes in frames
        for scope in scopes
        for node in scope.children(dt.TAG_variable, dt.TAG_formal_parameter)
    )
    found = []
    for node in nodes:
        if not node.name or node.name.startswith("__"):  # the standard library's own
            continue
        places = [each for each in locations_of(node, base) if each.start <= address]
        if places and (
            place := _place(variable := binary.described(node, 0), places, address, base)
        ):
            found.append((variable, place))
    return found


def _place(
    variable: Variable, places: list[Location], address: int, base: Slot | None
) -> Storage | None:
    """An object keeps its place in the frame, though clang may list that only where it is built."""
    current = (each.storage for each in places if address < each.end and not each.addend)
    homes = (
        each.storage
        for each in places
        if variable.size > _WORD
        and base
        and isinstance(each.storage, tuple)
        and each.storage[0] == base[0]
    )
    return next((place for place in (*current, *homes) if place != _FRAME), None)


def _frame_size(binary: TypedBinary, function: int) -> int:
    """Returns by how much a function's prologue lowers the stack pointer."""
    import capstone

    segment = next(s for s in binary.file.segments if 0 <= function - s.vaddr < s.memory_size)
    code = binary.file.read(segment.offset + function - segment.vaddr, _LONGEST_PROLOGUE)
    size = 0
    decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
    for _, _, mnemonic, operands in decoder.disasm_lite(code, 0):
        if mnemonic.startswith(("j", "call", "ret")):
            break
        if mnemonic == "push":
            size += _WORD
        elif mnemonic == "sub" and operands.startswith("rsp, ") and operands[5].isdigit():
            size += int(operands[5:], 0)
    return size
