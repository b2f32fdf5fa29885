"""Read an ELF file's symbol tables, which name the addresses that DWARF does not."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays.records import Data, read_table, text_at
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.schemas import elf as schema
from memprof.symbols.elf.compression import unxz
from memprof.symbols.elf.file import ElfFile

MAX_MINI_DEBUG_BYTES = 256 << 20
_STRINGS = {".symtab": ".strtab", ".dynsym": ".dynstr"}
_STT_FILE = 4


def symbol_names(elf: ElfFile, addresses: Sequence[int]) -> list[str]:
    """Returns the function symbol that covers each address, or "". Size 0 covers one byte."""
    wanted = np.asarray(addresses, dtype=np.uint64)
    names = [""] * len(wanted)
    with elf.reading("symbol table"):
        for functions in _tables(elf):
            found = functions.names_at(wanted)
            names = [name or other for name, other in zip(names, found, strict=True)]
            if all(names):
                break
    return names


def symbols_sharing(elf: ElfFile, addresses: Sequence[int]) -> dict[int, tuple[int, list[str]]]:
    """Returns, by an address's index, the size and the names of a function with several symbols."""
    with elf.reading("symbol table"):
        functions = next(_tables(elf), None)
        return functions.sharing(np.asarray(addresses, dtype=np.uint64)) if functions else {}


def symbols_starting_at(elf: ElfFile, addresses: Sequence[int]) -> dict[int, tuple[str, str]]:
    """Returns the .symtab function that starts at each address, with its source file if local.

    Of several names for one function this takes the last, as llvm-symbolizer does.
    """
    with elf.reading("symbol table"):
        table, strings = read_symbols(elf, ".symtab")
        kinds, is_local = table["st_info"] & 0xF, table["st_info"] >> 4 == schema.STB_LOCAL
        latest_file = np.maximum.accumulate(np.arange(len(table)) * (kinds == _STT_FILE))
        sources = table["st_name"][latest_file * is_local]  # symbol 0 has the empty name
        is_wanted = np.isin(table["st_value"], np.array(addresses, np.uint64))
        rows = np.flatnonzero(is_wanted & (kinds == schema.STT_FUNC))
        rows = rows[np.argsort(table["st_size"][rows], kind="stable")]
        columns = table["st_value"][rows], table["st_name"][rows], sources[rows]
        return {
            address: (text_at(strings, name), text_at(strings, source))
            for address, name, source in zip(*(column.tolist() for column in columns), strict=True)
        }


def read_symbols(elf: ElfFile, section: str) -> tuple[NDArray[np.void], Data]:
    """Returns the rows and the strings of ".symtab" or ".dynsym"; no rows if the file lacks it.

    Call it inside `elf.reading`, which reports a damaged table.
    """
    data, strings = elf.section(section), elf.section(_STRINGS[section])
    if data is None or strings is None:
        data = strings = b""
    return read_table(schema.SYMBOL, data), strings


def _tables(elf: ElfFile) -> Iterator["_Functions"]:
    yield from _own_tables(elf)
    if packed := elf.section(".gnu_debugdata"):  # MiniDebugInfo: what .dynsym lacks
        try:
            with elf.reading("section .gnu_debugdata"):
                contents = unxz(packed, MAX_MINI_DEBUG_BYTES)
            yield from _own_tables(ElfFile(f"{elf.path} (.gnu_debugdata)", contents))
        except MemprofError as error:
            warn(f"ignored the MiniDebugInfo of {error}")


def _own_tables(elf: ElfFile) -> Iterator["_Functions"]:
    for section in _STRINGS:
        symbols, strings = read_symbols(elf, section)
        if len(symbols):
            yield _Functions(symbols[symbols["st_shndx"] != schema.SHN_UNDEF], strings)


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
        distinct, inverse = np.unique(self._covering(addresses), return_inverse=True)
        names = [self._best_alias(index) if index >= 0 else "" for index in distinct.tolist()]
        return [names[index] for index in inverse.tolist()]

    def sharing(self, addresses: NDArray[np.uint64]) -> dict[int, tuple[int, list[str]]]:
        covering = self._covering(addresses)
        rows = np.flatnonzero(covering > 0)
        rows = rows[self._starts[covering[rows] - 1] == self._starts[covering[rows]]]
        groups = {}
        for last in set(covering[rows].tolist()):
            names = [name for name, _ in self._aliases(last)]
            groups[last] = int(self._symbols[last]["st_size"]), names
        return {row: groups[covering[row]] for row in rows.tolist()}

    def _covering(self, addresses: NDArray[np.uint64]) -> NDArray[np.intp]:
        """The last of the symbols for each address, or -1."""
        if not len(self._starts):
            return np.full(len(addresses), -1)
        nearest = np.searchsorted(self._starts, addresses, side="right") - 1
        # Past the end of the nearest symbol, an earlier one that encloses it may still cover.
        reaches_furthest = self._ends == np.maximum.accumulate(self._ends)
        enclosing = np.maximum.accumulate(np.arange(len(self._ends)) * reaches_furthest)
        chosen = np.where(addresses < self._ends[nearest], nearest, enclosing[nearest])
        chosen[(nearest < 0) | (addresses >= self._ends[chosen])] = -1
        return chosen

    def _best_alias(self, last: int) -> str:
        return min(_rank(name, binding) for name, binding in self._aliases(last))[-1]

    def _aliases(self, last: int) -> list[tuple[str, int]]:
        """The names and bindings of the symbols with this one's extent."""
        first = int(np.searchsorted(self._starts, self._starts[last]))
        aliases = self._symbols[first : last + 1][self._ends[first : last + 1] == self._ends[last]]
        rows = aliases[["st_name", "st_info"]].tolist()
        return [(text_at(self._strings, name), info >> 4) for name, info in rows]


def _rank(symbol: str, binding: int) -> tuple[bool, int, bool, bool, int, str]:
    """Returns a key that sorts first the name that programs call: public, current and short."""
    name, _, version = symbol.partition("@")
    underscores = len(name) - len(name.lstrip("_"))
    superseded = bool(version) and not version.startswith("@")  # cfree@GLIBC_2.2.5
    return not name, underscores, superseded, binding == schema.STB_LOCAL, len(name), name
