"""The function names and source positions of one address."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple


class SourcePath(str):
    """The full path of a source file, with what else DWARF's line table says about the file."""

    # The part of the path that the table's own entry holds. It differs between compilers, and
    # llvm-profdata 15 and 16 look only at it to recognize the runtime's files.
    entry: str
    # The file's MD5 in hex: none before DWARF 5 or from GCC, and several if builds disagree.
    checksums: tuple[str, ...]

    @classmethod
    def of(cls, path: str, entry: str, checksums: Iterable[str] = ()) -> "SourcePath":
        made = cls(path)
        made.entry, made.checksums = entry, tuple(checksums)
        return made


class BlockUse(IntEnum):
    """What a function's machine code does with the block that a call returns to it."""

    UNKNOWN = 0
    RETURNED = 1  # it returns the block, having at most zeroed it or written a header
    LENT = 2  # it returns it, after passing its address to a function or storing it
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


def source_checksums(chains: Iterable[InlineChain]) -> dict[str, list[str]]:
    """Return the sorted checksums of each source file of these frames that has any."""
    found: dict[str, set[str]] = {}
    for path in (frame.file for chain in chains for frame in chain):
        if isinstance(path, SourcePath) and path.checksums:
            found.setdefault(path, set()).update(path.checksums)
    return {path: sorted(found[path]) for path in sorted(found)}
