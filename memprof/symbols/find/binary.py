"""A program, library or debug file, and its match with a module of a profile."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from memprof.base.files.source import read_source
from memprof.errors import MemprofError
from memprof.formats.readers import is_profile
from memprof.model.modules import Module, Ranges, page_range
from memprof.schemas import elf as schema
from memprof.schemas.raw import BUILD_ID_BYTES
from memprof.symbols.elf.file import ElfFile, LoadSegment

_TYPE = slice(16, 18)  # e_type in the file's header


class Binary(NamedTuple):
    """The facts about an ELF file that matching needs, so that the file can be closed."""

    path: str
    build_id: bytes
    is_program: bool
    has_dwarf: bool
    code: tuple[LoadSegment, ...]

    @classmethod
    def read(cls, path: str) -> "Binary":
        with ElfFile(path) as elf:
            code = tuple(segment for segment in elf.segments if segment.executable)
            return cls(path, elf.build_id[:BUILD_ID_BYTES], elf.is_program, elf.has_dwarf, code)

    @property
    def is_debug_file(self) -> bool:
        return not any(segment.file_size for segment in self.code)

    @property
    def ranges(self) -> Ranges:
        return tuple(sorted((s.vaddr, s.vaddr + s.memory_size) for s in self.code))

    @property
    def identity(self) -> bytes | str:
        return self.build_id or os.path.realpath(self.path)

    @property
    def name(self) -> str:
        """The file's name, or "" if it is stored under its build id."""
        folder, name = os.path.split(self.path)
        place, hex_id = os.path.basename(folder), self.build_id.hex()
        return "" if hex_id and hex_id in (place, place + name.removesuffix(".debug")) else name

    def shift_if_alike(self, module: Module) -> int | None:
        """Returns the shift from a module's addresses to this file's, or None if their code
        differs.

        This is for a module without a build id. Raw v1 and v2 round its code to whole pages.
        """
        if not self.build_id and not module.by_offset and module.ranges == self.ranges:
            return 0 if module.is_real else None
        for segment in self.code:
            start = segment.offset if module.by_offset else segment.vaddr
            if module.ranges == (page_range(start, start + segment.memory_size),):
                return segment.vaddr - start
        return None


class Match(NamedTuple):
    """The files of one module. The first is the best source of DWARF."""

    files: tuple[Binary, ...]
    shift: int = 0  # from the module's addresses to the binary's

    @classmethod
    def of(cls, files: Iterable[Binary], shift: int = 0) -> "Match":
        ranked = sorted(files, key=lambda file: (not file.has_dwarf, os.path.basename(file.path)))
        return cls(tuple(ranked), shift)

    @property
    def binary(self) -> Binary:
        return min(self.files, key=lambda file: file.is_debug_file)

    def completed(self, module: Module) -> Module:
        """Returns the module with what its binary adds, such as the name and the build id."""
        binary = self.binary
        names: tuple[str, ...] = (binary.name, module.name, *(file.name for file in self.files))
        if module.program and module.name != module.build_id[:4].hex():
            names = (module.name, *names)  # the name that it was started under may be a link's
        known = replace(module, name=next(filter(None, names), module.label))
        if not module.build_id:
            known = replace(known, build_id=binary.build_id, ranges=binary.ranges, by_offset=False)
            known = replace(known, twin=0, file_offsets=())
        if known.ranges != binary.ranges or binary.is_debug_file:
            return known
        in_order = sorted(binary.code, key=lambda segment: segment.vaddr)
        return replace(known, file_offsets=tuple(segment.offset for segment in in_order))


def read_named(path: str) -> Binary:
    """Reads a file that the user named, and raises an error if it is not a binary."""
    try:
        return Binary.read(path)
    except MemprofError:
        if os.path.isfile(path) and is_profile(read_source(path).data):
            raise MemprofError(
                "is a profile, not an ELF binary",
                path=path,
                remedy="if the arguments are swapped, give the program with --profiled-binary "
                "and the profile without it",
            ) from None
        raise


def files_in(folder: str) -> Iterator[str]:
    """Yields a directory's files, the least nested first. Links to directories are not followed."""
    waiting = deque([folder])
    while waiting:
        with suppress(OSError), os.scandir(waiting.popleft()) as listing:
            entries = sorted(listing, key=lambda entry: entry.name)
            waiting += (entry.path for entry in entries if entry.is_dir(follow_symlinks=False))
            yield from (entry.path for entry in entries if not entry.is_dir(follow_symlinks=False))


def sound_binaries(paths: Iterable[str]) -> Iterator[Binary]:
    """Yields the valid programs and libraries among the files."""
    for path in paths:
        try:
            if os.path.isfile(path) and _is_linked(path) and (binary := Binary.read(path)).code:
                yield binary
        except (OSError, MemprofError):
            continue


def _is_linked(path: str) -> bool:
    """Whether the file is linked. This skips object files, whose many sections are slow to read."""
    with open(path, "rb", buffering=0) as file:
        start = file.read(_TYPE.stop)
    kind = int.from_bytes(start[_TYPE], "little")
    return start.startswith(schema.MAGIC) and kind in (schema.ET_EXEC, schema.ET_DYN)
