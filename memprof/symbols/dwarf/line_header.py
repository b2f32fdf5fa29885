"""The header of a line table: the parameters of its program, and its files."""

import re
from collections.abc import Callable
from functools import cached_property, lru_cache
from typing import Any

from memprof.base.arrays.records import DamageError, Data, read_record, size_of
from memprof.model.frames import SourcePath
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.encoding import read_extent, read_uleb
from memprof.symbols.dwarf.forms import CONSTANTS, Encoding, EntryLayout, Spec

_ABSOLUTE = re.compile(r"/|[A-Za-z]:[/\\]|\\\\")  # the build may have run on Windows

# Before version 5 the tables have one shape, and end in an empty name.
_OLD_FOLDER = [Spec(dw.LNCT_path, dw.FORM_string)]
_OLD_FILE = [
    *_OLD_FOLDER,
    Spec(dw.LNCT_directory_index, dw.FORM_udata),
    Spec(0, dw.FORM_udata),  # time
    Spec(0, dw.FORM_udata),  # size
]

_Row = tuple[int, Any, int]  # the form and the value of a name, and the index of its folder


class LineHeader:
    """A line table's parameters, and the paths and checksums of its files."""

    def __init__(
        self, section: Data, offset: int, build_folder: str, string: Callable[[int, Any], str]
    ) -> None:
        extent = read_extent(section, offset)
        self._encoding = Encoding(extent.version, extent.offset_size)
        self._build_folder, self._string = build_folder, string
        self._paths: dict[int, str | None] = {}
        layout = dw.line_header_start(*self._encoding)
        start = extent.body + size_of(layout)
        end = start + read_record(layout, section, extent.body)["header_length"]
        if end > extent.end:
            raise DamageError(f"the line table at offset {offset:#x} is shorter than its header")
        self.program = section[end : extent.end]
        self._read(bytes(section[start:end]))

    def _read(self, header: bytes) -> None:
        layout = dw.line_parameters(self._encoding.version)
        parameters = read_record(layout, header)
        self.instruction_length: int = parameters["minimum_instruction_length"]
        self.line_base: int = parameters["line_base"]
        self.line_range: int = parameters["line_range"]
        self.opcode_base: int = parameters["opcode_base"]
        if not self.line_range or not self.opcode_base:
            raise DamageError("its line table has a line range or an opcode base of 0")
        at = size_of(layout) + self.opcode_base - 1
        self.operand_counts = header[size_of(layout) : at]  # of opcodes 1 and up
        self._folders, at = self._read_rows(header, at, _OLD_FOLDER)
        self._files, at = self._read_rows(header, at, _OLD_FILE)

    def _read_rows(self, header: bytes, at: int, old: list[Spec]) -> tuple["_Rows", int]:
        specs, count = old, None
        if self._encoding.version >= 5:
            specs, at = _read_format(header, at)
            count, at = read_uleb(header, at)
            if count > len(header) - at:
                raise DamageError(f"its line table claims {count:,} files or folders")
        layout, starts = _layout_of(tuple(specs), self._encoding), list[int]()
        while header[at] if count is None else len(starts) < count:
            starts.append(at)
            for size, reader in layout.strides:
                at = reader(header, at + size)[1]
            at += layout.tail_size
        return _Rows(header, layout, starts), at + (count is None)

    def path(self, index: int) -> str | None:
        """The full path of a file, joined as LLVM joins it. None if there is no such file."""
        if index not in self._paths:
            self._paths[index] = self._full_path(index)
        return self._paths[index]

    @cached_property
    def checksums(self) -> dict[str, bytes]:
        """The MD5 of each file by its full path, where the table has them."""
        return {
            path: checksum
            for index in range(len(self._files))
            if (checksum := self._files.checksum(index)) and (path := self.path(index))
        }

    def _full_path(self, index: int) -> str | None:
        first = 1 if self._encoding.version < 5 else 0
        if not 0 <= index - first < len(self._files):
            return None
        form, value, folder_index = self._files[index - first]
        name = self._string(form, value)
        checksums = [md5.hex()] if (md5 := self._files.checksum(index - first)) else []
        if _ABSOLUTE.match(name):
            return SourcePath.of(name, name, checksums)
        folder = ""
        if 0 <= folder_index - first < len(self._folders):
            folder = self._string(*self._folders[folder_index - first][:2])
        is_build_folder = first == 0 and folder_index == 0
        if not is_build_folder and not _ABSOLUTE.match(folder):
            folder = _join(self._build_folder, folder)
        return SourcePath.of(_join(folder, name), name, checksums)


def _read_format(header: bytes, at: int) -> tuple[list[Spec], int]:
    specs, count, at = [], header[at], at + 1
    for _ in range(count):
        content, at = read_uleb(header, at)
        form, at = read_uleb(header, at)
        specs.append(Spec(content, form))
    return specs, at


_layout_of = lru_cache(maxsize=64)(EntryLayout)


class _Rows:
    """A table of files or directories. A row is decoded only when it is asked for."""

    def __init__(self, header: bytes, layout: EntryLayout, starts: list[int]) -> None:
        self._header, self._layout, self._starts = header, layout, starts

    def __len__(self) -> int:
        return len(self._starts)

    def checksum(self, index: int) -> bytes:
        """Return a file's MD5, or nothing. Assemblers write zeros for one that they lack."""
        place, form = self._layout.slots.get(dw.LNCT_MD5, (0, 0))
        if form != dw.FORM_data16:
            return b""
        md5 = bytes(self._layout.read(self._header, self._starts[index])[0][place])
        return md5 if any(md5) else b""

    def __getitem__(self, index: int) -> _Row:
        slots = self._layout.slots
        name, folder = slots.get(dw.LNCT_path), slots.get(dw.LNCT_directory_index)
        if name is None or (folder and folder[1] not in CONSTANTS):
            raise DamageError("its line table has a file with no name or no sound folder")
        values = self._layout.read(self._header, self._starts[index])[0]
        return name[1], values[name[0]], values[folder[0]] if folder else 0


def _join(folder: str, name: str) -> str:
    return folder + name if not folder or folder.endswith("/") else f"{folder}/{name}"
