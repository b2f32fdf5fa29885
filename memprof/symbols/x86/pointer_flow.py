"""Where a function keeps the pointer that a call returned, to match it with DWARF's variables."""

from dataclasses import dataclass, field
from functools import cache

from memprof.symbols.dwarf.types.locations import Slot, Storage
from memprof.symbols.x86.machine_code import Instruction, MachineCode, address_parts, number_of
from memprof.symbols.x86.tracker import Path, Pointer, Tracker

MAX_STEPS = 1500  # instructions, over all paths from one call

# For each place that holds a pointer into the block, its distance from the block's start.
Copies = dict[Storage, int]


@dataclass
class BlockFlow:
    """What happens to a block if its allocation succeeds."""

    copies: dict[int, Copies] = field(default_factory=dict)  # before each instruction reached
    calls: list[tuple[int, int]] = field(default_factory=list)  # with it as first argument: target
    stores: list[tuple[int, Slot | None, int]] = field(default_factory=list)  # outside the stack
    returned: set[int] = field(default_factory=set)  # the distances at which it is returned


def follow(code: MachineCode, return_address: int, function: list[tuple[int, int]]) -> BlockFlow:
    """Returns the flow within the `function`'s address ranges, of pointers at a known distance.

    Each instruction is visited once, by the first path that still has such a pointer.
    """
    flow, tracker = BlockFlow(), Tracker(code)
    pointers: dict[str, Pointer] = {}
    copies: Copies = {}

    def admits(path: Path, instruction: Instruction) -> bool:
        nonlocal pointers, copies
        address = path.address
        if address in flow.copies or not any(low <= address < high for low, high in function):
            return False
        if instruction.following == return_address:  # the call, in a loop
            return False
        if path.pointers is not pointers:  # most instructions leave them as they are
            pointers = path.pointers
            copies = {_storage(place): at.offset for place, at in pointers.items() if not at.base}
        if copies:
            flow.copies[address] = copies
        return bool(copies)

    for _ in tracker.walk(return_address, admits):
        if len(flow.copies) == MAX_STEPS:
            break
    flow.returned = {at.offset for at in tracker.returned if not at.base}
    for path, call in tracker.calls:
        if (
            path.pointers.get("rdi") == Pointer()
            and (to := number_of(call.operands[0])) is not None
        ):
            flow.calls.append((path.address, to))
    for address, at in tracker.stores:
        if not at.base and (store := code.at(address)) and "[" in store.operands[0]:
            base, index, displacement = address_parts(store.operands[0])
            flow.stores.append((address, None if index else (base, displacement), at.offset))
    return flow


@cache
def _storage(place: str) -> Storage:
    """Returns one of the tracker's places in the form that DWARF's locations have."""
    base, _, displacement = address_parts(place)
    return (base, displacement) if base else place
