"""The DWARF sections of one file, and the boundary where damage becomes a `MemprofError`."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager

from memprof.base.arrays.records import DamageError, Data
from memprof.errors import MemprofError
from memprof.symbols.elf.file import ElfFile


class Sections(dict[str, Data]):
    """Contents by short name ("info", "line"), loaded on first use; empty if there are none."""

    def __init__(self, elf: ElfFile, suffix: str = "") -> None:
        self.elf, self.suffix = elf, suffix

    def __missing__(self, name: str) -> Data:
        self[name] = self.elf.section(f".debug_{name}{self.suffix}") or b""
        return self[name]


@contextmanager
def reading_dwarf(path: str, unit_offset: int | None = None) -> Iterator[None]:
    """Turns damaged DWARF into a `MemprofError`, so the readers need not check bounds."""
    where = "" if unit_offset is None else f" in the unit at offset {unit_offset:#x}"
    try:
        yield
    except (DamageError, IndexError, OverflowError, struct.error) as error:
        cause = error if isinstance(error, DamageError) else "an offset points outside its section"
        raise MemprofError(
            f"damaged DWARF{where}: {cause}", path=path, remedy="copy or build the file again"
        ) from error
    except MemoryError as error:
        raise MemprofError(
            f"out of memory while reading DWARF{where}", path=path, remedy="allow more memory"
        ) from error
