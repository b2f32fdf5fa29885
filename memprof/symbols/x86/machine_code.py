"""x86-64 instructions by address, and their operands as capstone prints them."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import capstone

from memprof.symbols.elf.file import ElfFile

_CHUNK_BYTES = 48

# Each name of a part of a register, and the whole.
WHOLE_REGISTERS = {
    **{part: f"r{x}x" for x in "abcd" for part in (f"r{x}x", f"e{x}x", f"{x}x", f"{x}l", f"{x}h")},
    **{part: f"r{x}" for x in ("si", "di", "bp") for part in (f"r{x}", f"e{x}", x, f"{x}l")},
    **{f"r{n}{size}": f"r{n}" for n in range(8, 16) for size in ("", "d", "w", "b")},
}
_ADDRESS = re.compile(r"\[(\w+)?(?: ?\+? ?([a-z]\w+)(?:\*\d)?)?(?: ([-+]) (\w+))?\]")
_NUMBER = re.compile(r"-?(0x[0-9a-f]+|\d+)")


class Instruction(NamedTuple):
    address: int
    following: int
    mnemonic: str
    operands: list[str]

    @property
    def operation(self) -> str:
        """The mnemonic without a prefix such as `notrack`."""
        return self.mnemonic.rpartition(" ")[2]


class MachineCode:
    def __init__(self, read: Callable[[int, int], bytes]) -> None:
        """`read(address, size)` gives the bytes of code there; fewer or none at its end."""
        self._read = read
        self._decoder = capstone.Cs(capstone.CS_ARCH_X86, capstone.CS_MODE_64)
        self._instructions: dict[int, Instruction] = {}

    @classmethod
    def of(cls, elf: ElfFile) -> "MachineCode":
        def read(address: int, size: int) -> bytes:
            for segment in elf.segments:
                if segment.executable and 0 <= (at := address - segment.vaddr) < segment.file_size:
                    return elf.read(segment.offset + at, min(size, segment.file_size - at))
            return b""

        return cls(read)

    def at(self, address: int) -> Instruction | None:
        if address not in self._instructions:
            chunk = self._read(address, _CHUNK_BYTES)
            for start, size, mnemonic, text in self._decoder.disasm_lite(chunk, address):
                self._instructions[start] = Instruction(
                    start, start + size, mnemonic, text.split(", ")
                )
        return self._instructions.get(address)


def number_of(operand: str) -> int | None:
    """None if the operand is no constant."""
    return int(operand, 0) if _NUMBER.fullmatch(operand) else None


@cache
def place_of(operand: str) -> str:
    """The register or the stack slot that an operand is; else empty."""
    if "[" not in operand:
        return WHOLE_REGISTERS.get(operand, "")
    slot = operand[operand.index("[") :]
    return slot if slot.startswith(("[rbp -", "[rsp")) else ""


@cache
def address_parts(operand: str) -> tuple[str, str, int]:
    """A memory operand's base register, index register and displacement."""
    match = _ADDRESS.search(operand)
    base, index, sign, number = match.groups("") if match else ("",) * 4
    return base, index, int(sign + number, 0) if number else 0
