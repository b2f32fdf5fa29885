"""One process's live blocks at one moment, and every word that points into one."""

from dataclasses import dataclass
from typing import NamedTuple

from memprof.base.arrays import U64, Array


class CodeArea(NamedTuple):
    """An executable mapping of a file."""

    start: int
    end: int
    file_offset: int
    path: str


class ThreadStack(NamedTuple):
    start: int
    end: int
    thread_pointer: int
    pc: int  # these three are 0 if they are not known
    sp: int
    saved_registers: int  # the address of the registers that a call keeps
    words: U64  # from `sp` on


@dataclass(frozen=True, eq=False)
class HeapGraph:
    """The arrays have the fields of `schemas.heap_graph`. Blocks are known by their position."""

    blocks: Array  # sorted by address
    untouched_sizes: U64 | None  # None if accesses were not counted
    pointers: Array  # in blocks, sorted by source and offset
    root_pointers: Array
    code: list[CodeArea]
    stacks: list[ThreadStack]
    freed: int  # the address of the block that was about to be freed, or 0
    newest: int  # and that of the last block made
