"""An ELF file's identity, segments and sections."""

import mmap
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, Self

from construct import Struct

from memprof.base.arrays.records import DamageError, Data, read_record, read_table, size_of, text_at
from memprof.base.units import human_bytes
from memprof.errors import MemprofError
from memprof.schemas import elf
from memprof.symbols.elf.compression import MAX_SECTION_BYTES, compression_of, decompress
from memprof.symbols.elf.identity import build_id_in, check_identity, map_elf


class LoadSegment(NamedTuple):
    offset: int
    vaddr: int
    file_size: int
    memory_size: int
    executable: bool


class _Section(NamedTuple):
    """The leading fields of `SECTION_HEADER`."""

    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    info: int
    alignment: int


class _Segment(NamedTuple):
    """The fields of `PROGRAM_HEADER`."""

    type: int
    flags: int
    offset: int
    vaddr: int
    paddr: int
    file_size: int
    memory_size: int
    alignment: int


class ElfFile:
    """A 64-bit little-endian ELF file, mapped into memory. Opening it reads only headers."""

    def __init__(self, path: str | os.PathLike[str], contents: bytes | None = None) -> None:
        """Opens `path`, or reads `contents` if they are given: an ELF file embedded in that one."""
        self.path = os.fspath(path)
        self._map: mmap.mmap | bytes
        self.version: tuple[int, ...] = ()  # differs after any change, even with the same build id
        if contents is None:
            self._map, status = map_elf(self.path)
            self.version = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        else:
            check_identity(self.path, contents[: size_of(elf.HEADER)])
            self._map = contents
        self._data = memoryview(self._map)
        self._decompressed: dict[str, bytes] = {}
        try:
            with self.reading("headers"):
                self._read_headers()
        except MemprofError:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"ElfFile({self.path!r})"

    def close(self) -> None:
        """Closes the file. It stays mapped until its sections are no longer in use."""
        self._decompressed.clear()
        with suppress(BufferError):
            self._data.release()
            if isinstance(self._map, mmap.mmap):
                self._map.close()

    @property
    def size(self) -> int:
        return len(self._data)

    @property
    def has_dwarf(self) -> bool:
        return any(self._holds(name) for name in (".debug_info", ".zdebug_info"))

    @property
    def dwarf_size(self) -> int:
        """The stored size of all its debug sections."""
        return sum(s.size for name, s in self._sections.items() if "debug_" in name)

    @property
    def code_start(self) -> int:
        """The lowest address of code."""
        code = (s.address for s in self._sections.values() if s.flags & elf.SHF_EXECINSTR)
        return min(code, default=0)

    def section(self, name: str) -> Data | None:
        """A section's decompressed contents, or None if the file does not hold them."""
        if name in self._decompressed:
            return self._decompressed[name]
        stored_name = name if self._holds(name) else name.replace(".debug_", ".zdebug_", 1)
        if not self._holds(stored_name):
            return None
        contents = self._contents(stored_name, self._sections[stored_name])
        if isinstance(contents, bytes):
            self._decompressed[name] = contents
        return contents

    def sections_named(self, name: str) -> list[Data]:
        """The contents of each section of that name. A .dwo file has one for each type unit."""
        return [
            self._contents(stored_name, section)
            for stored_name, section in self._every_section
            if stored_name in (name, name.replace(".debug_", ".zdebug_", 1))
            and section.type != elf.SHT_NOBITS
        ]

    def _contents(self, stored_name: str, section: _Section) -> Data:
        stored = self._data[section.offset : section.offset + section.size]
        gnu_style = stored_name.startswith(".zdebug_")
        if not gnu_style and not section.flags & elf.SHF_COMPRESSED:
            return stored
        with self.reading(f"section {stored_name}"):
            method, size, stream = compression_of(stored, gnu_style)
            if size > MAX_SECTION_BYTES:
                raise MemprofError(
                    f"section {stored_name} decompresses to {human_bytes(size)}, over the limit "
                    f"of {human_bytes(MAX_SECTION_BYTES)}",
                    path=self.path,
                    remedy="store it uncompressed with `objcopy --decompress-debug-sections`",
                )
            return decompress(method, size, stream)

    def section_address(self, name: str) -> int | None:
        section = self._sections.get(name)
        return section.address if section else None

    def dynamic_strings(self, tag: int) -> list[str]:
        """The text of each entry of the dynamic section that has this tag."""
        table = dict(self._dynamic).get(elf.DT_STRTAB, -1)
        home = next((s for s in self.segments if 0 <= table - s.vaddr < s.file_size), None)
        if home is None:
            return []
        start = home.offset + table - home.vaddr
        with self.reading("dynamic section"):
            return [text_at(self._data, start + at) for each, at in self._dynamic if each == tag]

    def read(self, offset: int, size: int) -> bytes:
        """Exactly `size` bytes of the file."""
        with self.reading("contents"):
            return bytes(self._slice(offset, size))

    @contextmanager
    def reading(self, part: str) -> Iterator[None]:
        """Turns damage that is found in a `part` of this file into a `MemprofError`."""
        try:
            yield
        except DamageError as error:
            raise MemprofError(
                f"damaged or cut-off ELF file ({part}: {error})",
                path=self.path,
                remedy="copy or build it again",
            ) from error
        except MemoryError as error:
            raise MemprofError(
                f"out of memory while reading its {part}",
                path=self.path,
                remedy="allow more memory",
            ) from error

    def _holds(self, name: str) -> bool:
        section = self._sections.get(name)
        return section is not None and section.type != elf.SHT_NOBITS and section.size > 0

    def _slice(self, offset: int, size: int) -> memoryview:
        if offset < 0 or size < 0 or offset + size > self.size:
            raise DamageError(
                f"{size:,} bytes at offset {offset:#x} lie outside the file's {self.size:,}"
            )
        return self._data[offset : offset + size]

    def _read_headers(self) -> None:
        header = read_record(elf.HEADER, self._data[: size_of(elf.HEADER)].tobytes())
        sections = self._section_table(header)
        count = header["e_phnum"]
        if count == elf.PN_XNUM and sections:
            count = sections[0].info
        rows = self._rows(elf.PROGRAM_HEADER, header["e_phoff"], count, header["e_phentsize"])
        segments = [_Segment(*row) for row in rows]
        self._check_extents(sections, segments)
        self._every_section = self._named(sections, header["e_shstrndx"])
        # Of equal names the last wins: in a .dwo, type units precede the compile unit's section.
        self._sections = dict(self._every_section)
        self.segments = [
            LoadSegment(s.offset, s.vaddr, s.file_size, s.memory_size, bool(s.flags & elf.PF_X))
            for s in segments
            if s.type == elf.PT_LOAD
        ]
        self.build_id = self._find_build_id(sections, segments)
        self._dynamic = self._dynamic_entries(segments)
        self.position_independent: bool = header["e_type"] == elf.ET_DYN
        self.is_program: bool = header["e_type"] == elf.ET_EXEC or (
            self.position_independent and self._is_pie(segments)
        )

    def _rows(self, layout: Struct, offset: int, count: int, entry_size: int) -> list[Any]:
        if not count:
            return []
        if entry_size != size_of(layout):
            raise DamageError(f"the table at offset {offset:#x} has entries of {entry_size} bytes")
        return list(read_table(layout, self._slice(offset, count * entry_size)).tolist())

    def _section_table(self, header: dict[str, Any]) -> list[_Section]:
        def first(count: int) -> list[_Section]:
            rows = self._rows(elf.SECTION_HEADER, header["e_shoff"], count, header["e_shentsize"])
            return [_Section(*row[:-1]) for row in rows]

        # A count that does not fit the file header is kept in section 0.
        return first(header["e_shnum"] or first(1)[0].size) if header["e_shoff"] else []

    def _check_extents(self, sections: list[_Section], segments: list[_Segment]) -> None:
        for section in sections:
            if section.size and section.type not in (elf.SHT_NULL, elf.SHT_NOBITS):
                self._slice(section.offset, section.size)
        if not sections:  # otherwise it may be a debug file, whose segments describe another file
            for segment in segments:
                self._slice(segment.offset, segment.file_size)

    def _named(self, sections: list[_Section], names_index: int) -> list[tuple[str, _Section]]:
        if not sections or names_index == elf.SHN_UNDEF:
            return []
        if names_index == elf.SHN_XINDEX:
            names_index = sections[0].link
        if names_index >= len(sections):
            raise DamageError(f"the section names are in section {names_index}, which is missing")
        names = self._slice(sections[names_index].offset, sections[names_index].size)
        return [(text_at(names, s.name), s) for s in sections if s.type != elf.SHT_NULL]

    def _find_build_id(self, sections: list[_Section], segments: list[_Segment]) -> bytes:
        notes = [(s.offset, s.size, s.alignment) for s in sections if s.type == elf.SHT_NOTE]
        notes += [(s.offset, s.file_size, s.alignment) for s in segments if s.type == elf.PT_NOTE]
        for offset, size, alignment in notes:
            if found := build_id_in(self._data[offset : offset + size], max(alignment, 4)):
                return found
        return b""

    def _dynamic_entries(self, segments: list[_Segment]) -> list[tuple[int, int]]:
        dynamic = next((s for s in segments if s.type == elf.PT_DYNAMIC), None)
        if dynamic is None or (self._sections and not self._holds(".dynamic")):
            return []
        entries = self._data[dynamic.offset : dynamic.offset + dynamic.file_size]
        return list(read_table(elf.DYNAMIC_ENTRY, entries).tolist())

    def _is_pie(self, segments: list[_Segment]) -> bool:
        """Some libraries (libc) have an interpreter too, but they also have a soname."""
        tags = dict(self._dynamic)
        if tags.get(elf.DT_FLAGS_1, 0) & elf.DF_1_PIE:
            return True
        if elf.DT_SONAME in tags or ".gnu.version_d" in self._sections:
            return False
        return any(segment.type == elf.PT_INTERP for segment in segments)
