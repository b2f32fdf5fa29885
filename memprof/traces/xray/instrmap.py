"""The instrumentation map: from a function id to an address, a name and a place in the source."""

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from memprof.errors import MemprofError
from memprof.formats.source import read_source
from memprof.schemas import elf as elf_schema
from memprof.schemas import xray as schema
from memprof.schemas.dtypes import dtype_of
from memprof.symbols.elf import ElfFile
from memprof.traces.xray.records import starts_of_runs
from memprof.units import printable

_SLED = dtype_of(schema.SLED)
_REMEDY = "give the program built with -fxray-instrument, or the output of `llvm-xray extract`"


class Label(NamedTuple):
    """A function in llvm-xray's words."""

    name: str
    place: str


class InstrMap:
    """The map of a binary, or one saved as YAML, which has only addresses. None is no map."""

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
        raise MemprofError(f"{elf.path}: no linked {schema.MAP_SECTION} section; {_REMEDY}")
    if len(section) % _SLED.itemsize:
        raise MemprofError(f"{elf.path}: {schema.MAP_SECTION} ends inside an entry; build it again")
    sleds = np.frombuffer(section, _SLED)
    fields = np.arange(schema.SLED.Address.sizeof(), len(section), _SLED.itemsize, dtype=np.uint64)
    is_relative = sleds["Version"] >= schema.SLED_RELATIVE_SINCE
    functions = sleds["Function"].astype(np.uint64) + (fields + base) * is_relative
    return dict(enumerate(functions[starts_of_runs(functions)].tolist(), 1))


def _from_yaml(path: str, text: bytes) -> dict[int, int]:
    import yaml

    # A map is a list of flat mappings. Reading events lets deeper nesting be refused at once.
    loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
    addresses, depth = {}, 0
    with suppress(yaml.YAMLError, ValueError, KeyError):
        words: list[str] = []
        for event in yaml.parse(text, loader):
            if isinstance(event, yaml.ScalarEvent):
                words.append(event.value)
            elif isinstance(event, yaml.CollectionStartEvent) and (depth := depth + 1) > 2:
                raise ValueError("nested too deeply")
            elif isinstance(event, yaml.MappingEndEvent):
                sled = dict(zip(words[::2], words[1::2], strict=True))
                addresses[int(sled["id"])] = int(sled["function"], 0)
                words.clear()
                depth -= 1
        if addresses:
            return addresses
    raise MemprofError(
        f"{path}: neither an ELF file nor a whole YAML instrumentation map; {_REMEDY}"
    )
