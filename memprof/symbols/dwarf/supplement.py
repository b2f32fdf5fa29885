"""The supplementary file into which `dwz` moves what several debug files share."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property

from memprof.base.arrays.records import DamageError, read_c_string, read_record, size_of
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.encoding import read_uleb
from memprof.symbols.dwarf.sections import Sections, reading_dwarf
from memprof.symbols.dwarf.units import DebugInfo, MissingSupplementError
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debugfiles import build_id_paths, first_match, folders_of
from memprof.symbols.find.system import DEBUG_FOLDER, under_root


class Supplement:
    """Call it for the supplementary file's units. The file is looked for once."""

    def __init__(self, elf: ElfFile, folders: Sequence[str]) -> None:
        self._elf, self._folders = elf, folders
        self.name, self.identity = _link_of(elf)

    def __call__(self) -> DebugInfo:
        if not self.name:
            raise DamageError("it refers to a supplementary file, but names none")
        if self.info is None:
            raise MissingSupplementError
        return self.info

    @cached_property
    def info(self) -> DebugInfo | None:
        if not self.name or (file := first_match(self._paths(), self._belongs)) is None:
            return None
        with reading_dwarf(file.path):
            return DebugInfo(Sections(file))

    def _belongs(self, file: ElfFile) -> bool:
        name, checksum = _link_of(file)
        return not name and self.identity in (file.build_id, checksum)

    def _paths(self) -> Iterator[str]:
        homes = folders_of(self._elf.path)
        yield from (os.path.join(home, under_root(self.name)) for home in homes)
        yield from build_id_paths(self.identity, self._folders)
        inside = self.name.removeprefix(DEBUG_FOLDER).lstrip("/")
        # A debug package may be unpacked anywhere: its root is above .build-id/xx.
        for place in (*self._folders, *homes, *(os.path.join(home, "..", "..") for home in homes)):
            for tail in (inside, self.name.lstrip("/"), os.path.basename(self.name)):
                yield os.path.join(place, tail)


def _link_of(elf: ElfFile) -> tuple[str, bytes]:
    """The name and identity of a file's supplement. A supplement has only its own identity."""
    with reading_dwarf(elf.path):
        if link := elf.section(".gnu_debugaltlink"):
            name, at = read_c_string(link, 0)
            return os.fsdecode(name), bytes(link[at:])
        if link := elf.section(".debug_sup"):
            is_supplement = read_record(dw.SUPPLEMENT_HEADER, link)["is_supplementary"]
            name, at = read_c_string(link, size_of(dw.SUPPLEMENT_HEADER))
            size, at = read_uleb(link, at)
            return "" if is_supplement else os.fsdecode(name), bytes(link[at : at + size])
    return "", b""
