"""Check that a file is 64-bit little-endian ELF, and read its build id."""

import mmap
import os
import stat

from memprof.base.arrays.records import Data, read_record, size_of
from memprof.base.files.mapped import map_file
from memprof.errors import MemprofError, file_error
from memprof.schemas import elf


def map_elf(path: str) -> tuple[mmap.mmap, os.stat_result]:
    """Maps a file into memory, and returns it with its status."""
    try:
        mode = os.stat(path).st_mode
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):  # opening a pipe could block
            raise MemprofError(
                "not a regular file", path=path, remedy="save the binary to a file first"
            )
        with open(path, "rb", buffering=0) as file:
            check_identity(path, file.read(size_of(elf.HEADER)))
            return map_file(file, path), os.fstat(file.fileno())
    except OSError as error:
        raise file_error(path, error) from error


def check_identity(path: str, start: bytes) -> None:
    """Raises an error unless `start` begins a 64-bit little-endian ELF file."""
    if not start.startswith(elf.MAGIC):
        raise MemprofError(
            "not an ELF file", path=path, remedy="name the profiled program or library"
        )
    header = read_record(elf.HEADER, start.ljust(size_of(elf.HEADER), b"\0"))
    if header["ei_class"] == elf.ELFCLASS32 or header["ei_data"] == elf.ELFDATA2MSB:
        kind = "32-bit" if header["ei_class"] == elf.ELFCLASS32 else "big-endian"
        raise MemprofError(
            f"a {kind} ELF file, but memprof reads only 64-bit little-endian ones",
            path=path,
            remedy="name the profiled program or library",
        )
    if (header["ei_class"], header["ei_data"]) != (elf.ELFCLASS64, elf.ELFDATA2LSB):
        raise MemprofError(
            "damaged or cut-off ELF file (no word size or byte order at offset 0x4)",
            path=path,
            remedy="copy or build it again",
        )


def build_id_in(notes: Data, alignment: int) -> bytes:
    """Returns the build id in a note segment or section, or empty bytes."""
    offset = 0
    while offset + size_of(elf.NOTE_HEADER) <= len(notes):
        note = read_record(elf.NOTE_HEADER, notes, offset)
        name = offset + size_of(elf.NOTE_HEADER)
        start = align(name + note["n_namesz"], alignment)
        end = start + note["n_descsz"]
        is_gnu = notes[name : name + note["n_namesz"]] == elf.GNU_NOTE_NAME
        if is_gnu and note["n_type"] == elf.NT_GNU_BUILD_ID and end <= len(notes):
            return bytes(notes[start:end])
        if not note["n_namesz"] and not note["n_type"]:  # padding
            break
        offset = align(end, alignment)
    return b""


def align(offset: int, alignment: int) -> int:
    return offset + -offset % alignment
