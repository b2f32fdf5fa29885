"""The inlined calls and lexical blocks that surround an address in a function."""

from functools import cache

from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.ranges import ranges_of
from memprof.symbols.dwarf.types.tree import Node


class Blocks:
    """Reads the address ranges of each scope's blocks once."""

    def __init__(self) -> None:
        self.inside = cache(_blocks_in)

    def at(self, function: Node | None, address: int) -> list[list[Node]]:
        """Returns, for each frame from the innermost, its blocks from the innermost and then
        itself."""
        scope = function
        frames: list[list[Node]] = []
        while scope:
            if scope.tag != dt.TAG_lexical_block:
                frames.append([])
            frames[-1].append(scope)
            scope = next((b for low, high, b in self.inside(scope) if low <= address < high), None)
        return [frame[::-1] for frame in reversed(frames)]


def _blocks_in(scope: Node) -> list[tuple[int, int, Node]]:
    blocks = scope.children(dw.TAG_inlined_subroutine, dt.TAG_lexical_block)
    return [(*span, block) for block in blocks for span in ranges_of(block)]
