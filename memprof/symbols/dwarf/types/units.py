"""Type units: a type that is kept once, and is referred to by its signature."""

from collections.abc import Iterator

from memprof.base.arrays.records import Data, read_record, size_of
from memprof.schemas.dwarf_types import type_unit_tail
from memprof.symbols.dwarf.sections import Sections
from memprof.symbols.dwarf.split import Package
from memprof.symbols.dwarf.units import DebugInfo, Unit
from memprof.symbols.elf.file import ElfFile

EntryPlace = tuple[Unit, int]  # a unit, and an offset in it


class _OldTypeUnit(Unit):
    """Before version 5, only its section says that a unit holds a type."""

    def _read_header(self) -> None:
        super()._read_header()
        self.holds_types = True
        self.root_offset += size_of(type_unit_tail(self.extent.offset_size))


class TypeUnits:
    """The type units of one binary and its split files. Each file is listed on first use."""

    def __init__(self) -> None:
        self._by_file: dict[str, dict[int, EntryPlace]] = {}
        self._packages: dict[str, Package] = {}

    def find(self, signature: int, referrer: Unit) -> EntryPlace | None:
        known = self.beside(referrer)
        package = self._packages.get(referrer.sections.elf.path)
        if package and signature not in known and (sections := package.sections_of(signature)):
            is_old = referrer.extent.version < 5
            data = sections["types" if is_old else "info"]
            known.update(_listed(sections, data, referrer, is_old))
        return known.get(signature)

    def beside(self, unit: Unit) -> dict[int, EntryPlace]:
        """The types in a unit's file, by signature. Of a package, those found so far."""
        path = unit.sections.elf.path
        if path not in self._by_file:
            self._by_file[path] = dict(self._in_file(unit))
        return self._by_file[path]

    def _in_file(self, unit: Unit) -> Iterator[tuple[int, EntryPlace]]:
        sections = unit.sections
        if unit.linked is unit:
            yield from _listed(sections, sections["info"], unit, is_old=False)
            yield from _listed(sections, sections["types"], unit, is_old=True)
            return
        with ElfFile(sections.elf.path) as file:
            if file.section(".debug_cu_index"):
                self._packages[file.path] = Package(file.path, ".debug_tu_index")
                return
            for name in ("info", "types"):
                for data in file.sections_named(f".debug_{name}.dwo"):
                    yield from _listed(sections, bytes(data), unit, is_old=name == "types")


def _listed(
    others: Sections, data: Data, near: Unit, is_old: bool
) -> Iterator[tuple[int, EntryPlace]]:
    """The type units in `data`, which share their other sections with the unit `near`."""
    sections = Sections(others.elf, others.suffix)
    sections.update(others, info=data)
    info = DebugInfo(sections, near.info.supplement, near.info.skeleton)
    for extent in info.extents:
        unit = (_OldTypeUnit if is_old else Unit)(info, extent)
        if unit.holds_types:
            layout = type_unit_tail(extent.offset_size)
            tail = read_record(layout, unit.data, unit.root_offset - size_of(layout))
            yield tail["type_signature"], (unit, tail["type_offset"])
