"""Find the supplementary file, into which `dwz` moves the DWARF that several debug files share."""

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from construct import ConstructError

from memprof.base.arrays.records import DamageError, read_c_string
from memprof.schemas import dwarf as dw
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debugfiles import build_id_paths, first_match, folders_of
from memprof.symbols.find.system import DEBUG_FOLDER, under_root


class SupplementLink(NamedTuple):
    name: str = ""  # empty in the supplement itself, and in a file that needs none
    identity: bytes = b""  # the supplement's build id or checksum


def supplement_link(elf: ElfFile) -> SupplementLink:
    """Returns the name and identity of the supplementary file that `elf` refers to."""
    with elf.reading("link to its supplementary file"):
        if section := elf.section(".gnu_debugaltlink"):
            name, end = read_c_string(section, 0)
            return SupplementLink(os.fsdecode(name), bytes(section[end:]))
        if section := elf.section(".debug_sup"):
            try:
                link = dw.SUPPLEMENT_LINK.parse(bytes(section))
            except ConstructError as error:
                raise DamageError("section .debug_sup is too short") from error
            return SupplementLink(
                "" if link.is_supplementary else os.fsdecode(link.sup_filename), link.sup_checksum
            )
    return SupplementLink()


def find_supplement(elf: ElfFile, link: SupplementLink, folders: Sequence[str]) -> ElfFile | None:
    """Opens the supplementary file of `elf`. Returns None if it is not found."""

    def belongs(file: ElfFile) -> bool:
        own = supplement_link(file)
        return not own.name and link.identity in (file.build_id, own.identity)

    return first_match(_paths(elf, link, folders), belongs) if link.name else None


def _paths(elf: ElfFile, link: SupplementLink, folders: Sequence[str]) -> Iterator[str]:
    homes = folders_of(elf.path)
    yield from (os.path.join(home, under_root(link.name)) for home in homes)
    yield from build_id_paths(link.identity, folders)
    inside = link.name.removeprefix(DEBUG_FOLDER).lstrip("/")
    # A debug package may be unpacked anywhere: its root is above .build-id/xx.
    for place in (*folders, *homes, *(os.path.join(home, "..", "..") for home in homes)):
        for tail in (inside, link.name.lstrip("/"), os.path.basename(link.name)):
            yield os.path.join(place, tail)
