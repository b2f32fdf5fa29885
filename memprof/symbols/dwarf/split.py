"""Split DWARF: the half of a unit that was left in a .dwo file or gathered into a .dwp package."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from glob import escape, glob

from memprof.base.arrays.records import DamageError, read_record, read_table, size_of
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.sections import Sections, reading_dwarf
from memprof.symbols.dwarf.units import DebugInfo, Unit
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debugfiles import existing, folders_of

_SPLIT_SECTIONS = (
    "info",
    "abbrev",
    "str",
    "str_offsets",
    "rnglists",
    "line_str",
    "loc",
    "loclists",
)
_MOVED_DEPTH = 16  # how many trailing parts of a recorded path are tried under each folder


def dwo_name(unit: Unit) -> str | None:
    """Returns the path of a skeleton unit's .dwo file, or None if the unit is not split."""
    return unit.root.string(dw.AT_dwo_name) or unit.root.string(dw.AT_GNU_dwo_name)


class SplitFiles:
    """Finds the split units of one binary. Only a unit with the skeleton's id is taken."""

    def __init__(self, elf: ElfFile, folders: Sequence[str]) -> None:
        self._elf, self._folders = elf, folders
        self._places = [*folders_of(elf.path), *folders]

    def find(self, skeleton: Unit) -> Unit | None:
        for package in self.packages:
            if sections := package.sections_of(skeleton.dwo_id):
                return _split_unit(sections, skeleton)
        for path in existing(self._dwo_paths(skeleton)):
            if unit := _split_unit(_read_dwo(path), skeleton):
                return unit
        return None

    def complaint(self, skeleton: Unit) -> str:
        """Returns why `find` found nothing, for a warning."""
        paths = list(self._dwo_paths(skeleton))
        if stale := next(existing(paths), None):
            return f"{stale} is from another build"
        if self.packages:
            return f"{paths[0]} is missing, and is not in {self.packages[0].path}"
        return f"{paths[0]} is missing"

    @cached_property
    def packages(self) -> list["Package"]:
        """The .dwp files of the binary. A debug file also has that of its stripped binary."""
        names = [os.path.basename(p) for p in (self._elf.path, os.path.realpath(self._elf.path))]
        names += [os.path.splitext(name)[0] for name in names]
        paths = [os.path.join(place, f"{name}.dwp") for place in self._places for name in names]
        for folder in self._folders:  # a debug file named by build id lacks the binary's name
            if ".build-id" in self._elf.path.split(os.sep):
                paths += sorted(glob(os.path.join(escape(folder), "*.dwp")))
        return [Package(path) for path in existing(paths)]

    def _dwo_paths(self, skeleton: Unit) -> Iterator[str]:
        name = dwo_name(skeleton) or ""
        recorded = os.path.join(skeleton.root.string(dw.AT_comp_dir) or "", name)
        yield recorded
        parts = os.path.normpath(recorded).lstrip("/").split("/")
        for place in self._places:  # the build may have been moved, whole or in part
            yield os.path.join(place, name)
            for first in range(len(parts))[-_MOVED_DEPTH:]:
                yield os.path.join(place, *parts[first:])


def _read_dwo(path: str) -> Sections:
    """Returns copies of a .dwo file's sections, as there can be too many files to keep open."""
    with ElfFile(path) as file:
        sections = Sections(file, ".dwo")
        for name in _SPLIT_SECTIONS:
            sections[name] = bytes(sections[name])
        return sections


def _split_unit(sections: Sections, skeleton: Unit) -> Unit | None:
    with reading_dwarf(sections.elf.path):
        info = DebugInfo(sections, skeleton=skeleton)
        units = map(info.unit, range(len(info.extents)))
        return next((u for u in units if not u.holds_types and u.dwo_id == skeleton.dwo_id), None)


class Package:
    """A .dwp file, whose index gives each unit's slice of each section."""

    def __init__(self, path: str, index: str = ".debug_cu_index") -> None:
        self.path = path
        self._sections = Sections(ElfFile(path), ".dwo")
        self._rows: dict[int | None, int] = {}
        if table := self._sections.elf.section(index):
            with reading_dwarf(path):
                self._read_index(bytes(table))

    def _read_index(self, index: bytes) -> None:
        header = read_record(dw.PACKAGE_INDEX_HEADER, index)
        if header["version"] not in dw.PACKAGE_COLUMNS:
            raise DamageError(f"its unit index has the unknown version {header['version']}")
        slots, units, columns = (header[f"{part}_count"] for part in ("slot", "unit", "section"))
        at = size_of(dw.PACKAGE_INDEX_HEADER)
        ids = read_table(dw.PACKAGE_SIGNATURE, index, at, slots)["value"]
        count = slots + (1 + 2 * units) * columns
        words = read_table(dw.PACKAGE_WORD, index, at + ids.nbytes, count)["value"]
        rows, kinds = words[:slots].tolist(), words[slots : slots + columns].tolist()
        if max(rows, default=0) > units:
            raise DamageError("its unit index points past its last row")
        self._rows = {id_: row - 1 for id_, row in zip(ids.tolist(), rows, strict=True) if row}
        self._offsets, self._sizes = words[slots + columns :].reshape(2, units, columns)
        names = dw.PACKAGE_COLUMNS[header["version"]]
        self._columns = {names[kind]: i for i, kind in enumerate(kinds) if kind in names}

    def sections_of(self, dwo_id: int | None) -> Sections | None:
        """The sections as they would be in that unit's .dwo file."""
        if (row := self._rows.get(dwo_id)) is None:
            return None
        sections = Sections(self._sections.elf, ".dwo")
        sections["str"] = self._sections["str"]
        for name, column in self._columns.items():
            offset, size = int(self._offsets[row, column]), int(self._sizes[row, column])
            sections[name] = memoryview(self._sections[name])[offset : offset + size]
        return sections
