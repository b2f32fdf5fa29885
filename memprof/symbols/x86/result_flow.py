"""Whether the code after a call returns the new block, lends it, or uses it.

That tells an allocation wrapper from the function that the block is for.
"""

from typing import NamedTuple

from memprof.model.frames import BlockUse
from memprof.symbols.x86.machine_code import WHOLE_REGISTERS, Instruction, MachineCode, number_of
from memprof.symbols.x86.tracker import ARGUMENTS, LOOK_AHEAD, Path, Pointer, Tracker

_MOST_STEPS = 400  # instructions, over all paths from one call
_STEPS_AFTER_USE = 40  # in which a write can still turn out to be to a header
_LARGEST_HEADER = 64


class Flow(NamedTuple):
    is_returned: bool
    uses: list[tuple[int, BlockUse]]  # the instructions that lend or use the block
    is_stored: bool  # its address is, outside the stack and its own header


def follow_result(code: MachineCode, return_address: int) -> Flow:
    """Follows the code after a call until it is clear that the block is used."""
    tracker, loans, steps_since_use = Tracker(code), [], 0
    seen: set[tuple[int, frozenset[str]]] = set()

    def is_new(path: Path, instruction: Instruction) -> bool:
        if instruction.mnemonic == "endbr64" or instruction[2:] == ("push", ["rbp"]):
            return False  # the next function: the call before it does not return
        count = len(seen)
        seen.add((path.address, frozenset(path.pointers)))
        return len(seen) > count

    for path in tracker.walk(return_address, is_new):
        if len(seen) > _MOST_STEPS:  # what becomes of the block further on is unknown
            loans.append(path.address)
            break
        if tracker.calls:
            use = _use_by_call(code, *tracker.calls.pop())
            if use == BlockUse.USED:
                tracker.touches.append((path.address, path.pointers["rdi"]))
            elif use == BlockUse.LENT:
                loans.append(path.address)
        steps_since_use += bool(tracker.touches or tracker.stores)
        if tracker.touches and not _may_be_header(tracker.touches[-1][1]):
            break
        if (
            steps_since_use == _STEPS_AFTER_USE
            and BlockUse.USED in dict(_uses(tracker, loans)).values()
        ):
            break
    is_stored = bool(_outside_header(tracker.stores, tracker.returned))
    return Flow(bool(tracker.returned), _uses(tracker, loans), is_stored)


def _uses(tracker: Tracker, loans: list[int]) -> list[tuple[int, BlockUse]]:
    stored = BlockUse.LENT if tracker.returned else BlockUse.USED
    uses = [(at, BlockUse.USED) for at in _outside_header(tracker.touches, tracker.returned)]
    uses += [(at, stored) for at in _outside_header(tracker.stores, tracker.returned)]
    return uses + [(at, BlockUse.LENT) for at in loans]


def _outside_header(events: list[tuple[int, Pointer]], returned: set[Pointer]) -> list[int]:
    """Returns the instructions whose pointer is not in front of the one that is returned."""
    return [address for address, at in events if not any(_is_before(at, end) for end in returned)]


def _use_by_call(code: MachineCode, path: Path, call: Instruction) -> BlockUse | None:
    given, arguments = ARGUMENTS & path.pointers.keys(), path.arguments
    if "rdi" in given and "rsi" in arguments and "rdx" in arguments:
        # As memcpy(p, from, n). But memset(p, 0, n) is only what calloc does.
        return None if arguments["rsi"] else BlockUse.USED
    is_query = given == {"rdi"} and "rsi" not in arguments and _takes_number(code, call.following)
    return BlockUse.LENT if given and not is_query else None


def _takes_number(code: MachineCode, address: int) -> bool:
    """Whether a call's result is kept or added up, as that of malloc_usable_size is. A status
    is tested."""
    for _ in range(LOOK_AHEAD):
        instruction = code.at(address)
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


def _may_be_header(at: Pointer) -> bool:
    """It is at the block's start, or near an address that was rounded for alignment."""
    return bool(at.base) or at.offset < _LARGEST_HEADER


def _is_before(at: Pointer, end: Pointer) -> bool:
    """Whether `at` is in front of `end`. Code may compute an aligned address in two ways."""
    if at.base == end.base:
        return at.offset < end.offset
    return bool(at.base and end.base) and at.offset < 0
