"""The instrumentation map: from a function id to an address, a name and a place in the source."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from memprof.base.files.source import read_source
from memprof.base.units import printable
from memprof.errors import MemprofError
from memprof.schemas import elf as elf_schema
from memprof.schemas import xray as schema
from memprof.schemas.dtypes import dtype_of
from memprof.symbols.elf.file import ElfFile
from memprof.traces.xray.records import starts_of_runs

_SLED = dtype_of(schema.SLED)
_REMEDY = "give the program built with -fxray-instrument, or the output of `llvm-xray extract`"


class Label(NamedTuple):
    """A function's name and source location, as llvm-xray prints them."""

    name: str
    place: str


class InstrMap:
    """The map in a binary, or one saved as YAML, which has no names. Empty if `path` is None."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.path = None if path is None else os.fspath(path)
        self.addresses: dict[int, int] = {}
        self._elf: ElfFile | None = None
        if self.path is None:
            return
        data = read_source(self.path).data
        if data[: len(elf_schema.MAGIC)] == elf_schema.MAGIC:
            self._elf = ElfFile(self.path)
            self.addresses = _from_section(self._elf)
        else:
            self.addresses = _from_yaml(self.path, bytes(data))

    def labels(self, ids: Sequence[int]) -> list[Label]:
        """Return a label for each function id, with llvm-xray's placeholders where unknown."""
        addresses = sorted({self.addresses[number] for number in ids if number in self.addresses})
        found = [("", "")] * len(addresses)
        if self._elf is not None:
            from memprof.traces.xray.names import names_and_places

            found = names_and_places(self._elf, addresses)
        known = {
            address: Label(
                printable(name) or f"@({address:x})", printable(place) or "<invalid>:0:0"
            )
            for address, (name, place) in zip(addresses, found, strict=True)
        }
        return [
            known[self.addresses[number]]
            if number in self.addresses
            else Label(f"#{number}", "(unknown)")
            for number in ids
        ]


def _from_section(elf: ElfFile) -> dict[int, int]:
    section, base = elf.section(schema.MAP_SECTION), elf.section_address(schema.MAP_SECTION)
    if section is None or base is None or not elf.segments:
        raise MemprofError(f"no linked {schema.MAP_SECTION} section", path=elf.path, remedy=_REMEDY)
    if len(section) % _SLED.itemsize:
        raise MemprofError(
            f"{schema.MAP_SECTION} ends inside an entry", path=elf.path, remedy="build it again"
        )
    sleds = np.frombuffer(section, _SLED)
    fields = np.arange(schema.SLED.Address.sizeof(), len(section), _SLED.itemsize, dtype=np.uint64)
    is_relative = sleds["Version"] >= schema.SLED_RELATIVE_SINCE
    functions = sleds["Function"].astype(np.uint64) + (fields + base) * is_relative
    return dict(enumerate(functions[starts_of_runs(functions)].tolist(), 1))


def _from_yaml(path: str, text: bytes) -> dict[int, int]:
    from memprof.base.files.yaml_tree import BadYamlError, load_yaml

    with suppress(BadYamlError, ValueError, KeyError, TypeError):
        sleds: list[Any] = [sled for document in load_yaml(text) for sled in document.root]
        if sleds:
            return {int(sled["id"]): int(sled["function"], 0) for sled in sleds}
    raise MemprofError(
        "neither an ELF file nor a whole YAML instrumentation map", path=path, remedy=_REMEDY
    )
