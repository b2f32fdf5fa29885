"""Function names from an ELF file's symbol tables, for addresses that DWARF does not name."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays.records import Data, read_table, text_at
from memprof.schemas import elf as schema
from memprof.symbols.elf import ElfFile

_TABLES = ((".symtab", ".strtab"), (".dynsym", ".dynstr"))


def symbol_names(elf: ElfFile, addresses: Sequence[int]) -> list[str]:
    """The function symbol that covers each address, or "". One of size 0 covers one byte."""
    wanted = np.asarray(addresses, dtype=np.uint64)
    names = [""] * len(wanted)
    with elf.reading("symbol table"):
        for symbols, strings in _defined_symbols(elf):
            found = _Functions(symbols, strings).names_at(wanted)
            names = [name or other for name, other in zip(names, found, strict=True)]
            if all(names):
                break
    return names


def _defined_symbols(elf: ElfFile) -> list[tuple[NDArray[np.void], Data]]:
    tables = []
    for symbols_name, strings_name in _TABLES:
        data, strings = elf.section(symbols_name), elf.section(strings_name)
        if data is not None and strings is not None:
            symbols = read_table(schema.SYMBOL, data)
            tables.append((symbols[symbols["st_shndx"] != schema.SHN_UNDEF], strings))
    return tables


class _Functions:
    """The function symbols of one table, sorted by address."""

    def __init__(self, symbols: NDArray[np.void], strings: Data) -> None:
        kinds = symbols["st_info"] & 0xF
        symbols = symbols[(kinds == schema.STT_FUNC) | (kinds == schema.STT_GNU_IFUNC)]
        self._symbols = symbols[np.lexsort((symbols["st_size"], symbols["st_value"]))]
        self._strings = strings
        self._starts = np.ascontiguousarray(self._symbols["st_value"])
        self._ends = self._starts + np.maximum(self._symbols["st_size"], 1)

    def names_at(self, addresses: NDArray[np.uint64]) -> list[str]:
        if not len(self._starts):
            return [""] * len(addresses)
        nearest = np.searchsorted(self._starts, addresses, side="right") - 1
        # Past the end of the nearest symbol, an earlier one that encloses it may still cover.
        reaches_furthest = self._ends == np.maximum.accumulate(self._ends)
        enclosing = np.maximum.accumulate(np.arange(len(self._ends)) * reaches_furthest)
        chosen = np.where(addresses < self._ends[nearest], nearest, enclosing[nearest])
        chosen[(nearest < 0) | (addresses >= self._ends[chosen])] = -1
        distinct, inverse = np.unique(chosen, return_inverse=True)
        names = [self._best_alias(index) if index >= 0 else "" for index in distinct.tolist()]
        return [names[index] for index in inverse.tolist()]

    def _best_alias(self, last: int) -> str:
        first = int(np.searchsorted(self._starts, self._starts[last]))
        aliases = self._symbols[first : last + 1][self._ends[first : last + 1] == self._ends[last]]
        return min(
            _rank(text_at(self._strings, name), info >> 4)
            for name, info in aliases[["st_name", "st_info"]].tolist()
        )[-1]


def _rank(symbol: str, binding: int) -> tuple[bool, int, bool, bool, int, str]:
    """Lowest for the name that programs call: no leading underscores, current, exported, short."""
    name, _, version = symbol.partition("@")
    underscores = len(name) - len(name.lstrip("_"))
    superseded = bool(version) and not version.startswith("@")  # cfree@GLIBC_2.2.5
    return not name, underscores, superseded, binding == schema.STB_LOCAL, len(name), name
