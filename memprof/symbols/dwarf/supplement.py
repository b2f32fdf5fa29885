"""The units of the supplementary file, where `dwz` puts what several debug files share."""

from collections.abc import Sequence
from functools import cached_property

from memprof.base.arrays.records import DamageError
from memprof.symbols.dwarf.sections import Sections, reading_dwarf
from memprof.symbols.dwarf.units import DebugInfo, MissingSupplementError
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.supplement import find_supplement, supplement_link


class Supplement:
    """A callable that returns the supplementary file's units. It searches for the file once."""

    def __init__(self, elf: ElfFile, folders: Sequence[str]) -> None:
        self._elf, self._folders = elf, folders
        self.link = supplement_link(elf)

    def __call__(self) -> DebugInfo:
        if not self.link.name:
            raise DamageError("it refers to a supplementary file, but names none")
        if self._info is None:
            raise MissingSupplementError
        return self._info

    @cached_property
    def _info(self) -> DebugInfo | None:
        if (file := find_supplement(self._elf, self.link, self._folders)) is None:
            return None
        with reading_dwarf(file.path):
            return DebugInfo(Sections(file))
