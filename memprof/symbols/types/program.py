"""One binary's functions, types and code, each read when it is first needed."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import TYPE_CHECKING

import numpy as np

from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.symbolizer import UnitReader
from memprof.symbols.dwarf.types.blocks import Blocks
from memprof.symbols.dwarf.types.layouts import Layouts
from memprof.symbols.dwarf.types.tree import Node, Tree, has_types
from memprof.symbols.dwarf.unit_map import unit_ranges
from memprof.symbols.dwarf.units import Unit
from memprof.symbols.elf.file import ElfFile

if TYPE_CHECKING:  # these load the disassembler, which `has_types` does not need
    from memprof.symbols.types.variables import Variables
    from memprof.symbols.x86.callees import Callees


class Program:
    """The debug information and machine code of one binary."""

    def __init__(self, dwarf: ElfFile, binary: ElfFile, folders: Sequence[str]) -> None:
        self.path = dwarf.path
        self._binary, self._code_start = binary, dwarf.code_start
        self._reader = UnitReader(dwarf, folders, self._code_start)
        self.tree, self.layouts = Tree(self._reader), Layouts()
        self._has_types = cache(has_types)
        self._blocks = Blocks()
        self.allocated_types = cache(_allocated_types)
        self.variables = cache(self._variables)

    @property
    def has_types(self) -> bool:
        units = map(self.tree.unit, range(len(self._reader.info.extents)))
        return any(map(self._has_types, units))

    @cached_property
    def callees(self) -> "Callees":
        from memprof.symbols.x86.callees import Callees

        return Callees(self._binary, self._binary)

    def unit_at(self, address: int) -> Unit | None:
        """Returns the unit that covers an address, or None if there is none or it has no types."""
        lows, highs, indexes = self.unit_ranges
        at = int(lows.searchsorted(np.uint64(address % 2**64), "right")) - 1
        if at < 0 or address >= highs[at]:
            return None
        unit = self.tree.unit(int(indexes[at]))
        return unit if self._has_types(unit) else None

    def prepare(self, addresses: Iterable[int]) -> None:
        self.tree.read_together(list(dict.fromkeys(filter(None, map(self.unit_at, addresses)))))

    def function_at(self, address: int) -> Node | None:
        unit = self.unit_at(address)
        return self.tree.function_at(unit, address, self._code_start) if unit else None

    def scopes_at(self, address: int) -> list[list[Node]]:
        """Returns, for each frame from the innermost, its blocks from the innermost and then
        itself."""
        return self._blocks.at(self.function_at(address), address)

    @cached_property
    def unit_ranges(self) -> np.ndarray:
        """Starts, ends and units, by start. Of ranges that overlap, the longest one counts."""
        ranges = unit_ranges(self._reader.info)
        ranges = ranges[ranges[:, 0] >= self._code_start]
        ranges = ranges[np.argsort(ranges[:, 0], kind="stable")]
        reaches_further = np.diff(np.maximum.accumulate(ranges[:, 1]), prepend=np.uint64(0)) > 0
        return np.ascontiguousarray(ranges[reaches_further].T)

    def _variables(self, function: Node) -> "Variables":
        from memprof.symbols.types.variables import Variables

        return Variables(function, self.layouts.names, self._blocks.inside)


def _allocated_types(function: Node) -> dict[int | None, Node]:
    """What the compiler says that a function's `new` expressions allocate, by return address."""
    return {
        call.address(dt.AT_call_return_pc) or call.address(dw.AT_low_pc): allocated
        for call in function.descendants_with(dt.AT_LLVM_alloc_type)
        if (allocated := call.target(dt.AT_LLVM_alloc_type))
    }
