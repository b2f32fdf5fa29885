"""What a symbolizer knows about one address."""

from enum import IntEnum
from typing import NamedTuple


class SourcePath(str):
    """A full path that remembers how much of it the line table's own entry holds. That differs
    between compilers, and llvm-profdata 15 and 16 look for the runtime's files in it alone."""

    entry: str

    @classmethod
    def of(cls, path: str, entry: str) -> "SourcePath":
        made = cls(path)
        made.entry = entry
        return made


class BlockUse(IntEnum):
    """What a function's machine code does with the block that a call returns to it."""

    UNKNOWN = 0
    RETURNED = 1  # it hands the block on, untouched but for a header in front or zeroing
    LENT = 2  # it hands it on, after giving another function or a table its address
    USED = 3  # it reads or writes the block, or keeps it


class Frame(NamedTuple):
    """One function at an address. Unknown text is empty and an unknown number is 0."""

    function: str  # the linkage name, still mangled
    file: str = ""
    line: int = 0
    column: int = 0
    decl_file: str = ""
    decl_line: int = 0
    from_dwarf: bool = False  # False: the name is a symbol table's
    guid: int = 0  # of an index's function that no binary has named
    folded_with: tuple[str, ...] = ()  # the other functions that the linker gave this same code
    block_use: int = 0  # a BlockUse; known only near the allocator


# The frames of one address, innermost first. All but the last were inlined. Empty: no name.
InlineChain = tuple[Frame, ...]
