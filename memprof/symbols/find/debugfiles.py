"""Separate debug files, found where gdb looks for them and in the user's folders."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence

from memprof.base.arrays.records import read_c_string
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.identity import align
from memprof.symbols.find.debuginfod import cached_path
from memprof.symbols.find.system import DEBUG_FOLDER, under_root

_CRC_CHUNK = 1 << 24


def find_debug_file(elf: ElfFile, folders: Sequence[str] = ()) -> ElfFile | None:
    """The debug file that belongs to `elf`, by build id or else by `.gnu_debuglink`."""
    return debug_file_by_id(elf.build_id, folders) or _by_debug_link(elf, folders)


def debug_file_by_id(build_id: bytes, folders: Sequence[str] = ()) -> ElfFile | None:
    """`.build-id/xx/rest.debug` under one of the folders or the system's, or debuginfod's copy."""
    return first_match(build_id_paths(build_id, folders), lambda file: file.build_id == build_id)


def build_id_paths(build_id: bytes, folders: Sequence[str]) -> list[str]:
    name = os.path.join(".build-id", build_id[:1].hex(), f"{build_id[1:].hex()}.debug")
    paths = [os.path.join(folder, name) for folder in (*folders, under_root(DEBUG_FOLDER))]
    return [*paths, cached_path(build_id, "debuginfo")] if build_id else []


def folders_of(path: str) -> list[str]:
    """The folder that holds a file, and that of its target if it is a link."""
    paths = (os.path.abspath(path), os.path.realpath(path))
    return list(dict.fromkeys(os.path.dirname(path) for path in paths))


def existing(paths: Iterable[str]) -> Iterator[str]:
    """Yields the paths that are files, each file once. Empty files are debuginfod's misses."""
    seen = set()
    for path in paths:
        is_file = os.path.isfile(path) and os.path.getsize(path)
        if is_file and (real := os.path.realpath(path)) not in seen:
            seen.add(real)
            yield path


def first_match(paths: Iterable[str], belongs: Callable[[ElfFile], bool]) -> ElfFile | None:
    """Opens the first file that `belongs`. If there is none, warns of those that were rejected."""
    complaints = []
    for path in existing(paths):
        try:
            candidate = ElfFile(path)
        except MemprofError as error:
            complaints.append(f"ignored a debug file: {error}")
            continue
        if belongs(candidate):
            return candidate
        candidate.close()
        complaints.append(f"{path}: ignored, as it is the debug file of another build; replace it")
    for complaint in complaints:
        warn(complaint)
    return None


def _by_debug_link(elf: ElfFile, folders: Sequence[str]) -> ElfFile | None:
    link = elf.section(".gnu_debuglink")
    if link is None:
        return None
    with elf.reading("section .gnu_debuglink"):
        name, end = read_c_string(link, 0)
    crc = int.from_bytes(link[align(end, 4) :][:4], "little")

    def belongs(candidate: ElfFile) -> bool:
        if elf.build_id and candidate.build_id:
            return candidate.build_id == elf.build_id
        return _crc_of(candidate) == crc

    paths = (os.path.join(place, os.fsdecode(name)) for place in _link_places(elf.path, folders))
    itself = os.path.realpath(elf.path)
    return first_match(
        (path for path in existing(paths) if os.path.realpath(path) != itself), belongs
    )


def _link_places(binary: str, folders: Sequence[str]) -> Iterator[str]:
    for home in folders_of(binary):
        yield home
        yield os.path.join(home, ".debug")
        for root in (*folders, under_root(DEBUG_FOLDER)):
            yield os.path.join(root, home.lstrip(os.sep))
    yield from folders


def _crc_of(file: ElfFile) -> int:
    crc = 0
    for offset in range(0, file.size, _CRC_CHUNK):
        crc = zlib.crc32(file.read(offset, min(_CRC_CHUNK, file.size - offset)), crc)
    return crc
