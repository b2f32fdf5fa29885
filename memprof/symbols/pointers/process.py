"""The binaries that a process had mapped, and where."""

import os
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

from memprof.base.notices import muted
from memprof.errors import MemprofError
from memprof.model.dump import Segment
from memprof.model.heap_graph import CodeArea
from memprof.model.modules import PAGE, Module
from memprof.symbols.dwarf.sections import reading_dwarf
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debugfiles import find_debug_file, folders_of
from memprof.symbols.pointers.binary import TypedBinary
from memprof.symbols.pointers.shapes import Shapes
from memprof.symbols.provenance import is_system_library
from memprof.symbols.types.program import Program


class OpenBinaries:
    """Opens each file once for all the graphs of a run."""

    def __init__(self, files: ExitStack, with_types: bool) -> None:
        self._files, self._with_types = files, with_types
        self._opened: dict[str, TypedBinary | None] = {}
        self.shapes = Shapes()

    def open(self, path: str, build_id: bytes) -> TypedBinary | None:
        """Returns None if the file has gone, or is no longer the one with this build id."""
        if path not in self._opened:
            try:
                self._opened[path] = self._read(path) if os.path.isfile(path) else None
            except MemprofError:  # naming the stacks has said what is wrong with it
                self._opened[path] = None
        binary = self._opened[path]
        return binary if binary and build_id in (b"", binary.file.build_id) else None

    def _read(self, path: str) -> TypedBinary:
        files = [self._files.enter_context(ElfFile(path))]
        with muted():
            if not files[0].has_dwarf and (debug := find_debug_file(files[0])):
                files.append(self._files.enter_context(debug))
        program = None
        is_systems = is_system_library(os.path.basename(path))
        if self._with_types and files[-1].has_dwarf and not is_systems:
            with reading_dwarf(files[-1].path):
                program = Program(files[-1], files[0], folders_of(path))
                program = program if program.has_types else None
        return TypedBinary(files, program, self.shapes)


class LoadedBinary(NamedTuple):
    start: int
    end: int
    bias: int
    binary: TypedBinary


class ProcessBinaries:
    def __init__(
        self, code: Sequence[CodeArea], recorded: Sequence[Segment], binaries: OpenBinaries
    ) -> None:
        """The `recorded` segments tell the build ids of the modules that allocated."""
        self.shapes = binaries.shapes
        self.loaded = sorted(
            {
                each[:2]: each for area in code if (each := _loaded(area, recorded, binaries))
            }.values(),
            key=lambda each: each.start,
        )
        self._starts = [each.start for each in self.loaded]

    def at(self, address: int) -> LoadedBinary | None:
        row = bisect_right(self._starts, address) - 1
        return self.loaded[row] if row >= 0 and address < self.loaded[row].end else None

    def with_types(self, modules: Sequence[Module]) -> dict[int, TypedBinary]:
        """Returns the binaries that have types, by their position among a heap's modules."""
        typed = {b.file.build_id or b.name: b for *_, b in self.loaded if b.program}
        keys = enumerate(module.build_id or module.name for module in modules)
        return {number: typed[key] for number, key in keys if key in typed}


def _loaded(
    area: CodeArea, recorded: Sequence[Segment], binaries: OpenBinaries
) -> LoadedBinary | None:
    ids = (each.build_id for each in recorded if area.start <= each.start < area.end)
    if (binary := binaries.open(area.path, next(ids, b""))) is None:
        return None
    segments = binary.file.segments
    for segment in segments:
        distance = area.file_offset - segment.offset
        if segment.executable and -PAGE < distance < segment.file_size:
            bias = area.start - segment.vaddr - distance
            end = max(each.vaddr + each.memory_size for each in segments)
            return LoadedBinary(
                bias + min(each.vaddr for each in segments), bias + end, bias, binary
            )
    return None
