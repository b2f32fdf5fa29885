"""Name the start of a function as `llvm-symbolizer --no-inlines` does."""

import numpy as np

from memprof.base.arrays.records import read_table, text_at
from memprof.schemas import elf as schema
from memprof.symbols.demangle import demangle
from memprof.symbols.dwarf import symbolize
from memprof.symbols.dwarf.lines import Position, positions
from memprof.symbols.dwarf.sections import Sections, reading_dwarf
from memprof.symbols.dwarf.supplement import Supplement
from memprof.symbols.dwarf.unit_map import addresses_by_unit
from memprof.symbols.dwarf.units import DebugInfo
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names
from memprof.symbols.find.debugfiles import find_debug_file

_STT_FILE = 4


def names_and_places(elf: ElfFile, addresses: list[int]) -> list[tuple[str, str]]:
    """The demangled name and `file:line:column` of each sorted address; "" where unknown."""
    if not addresses:
        return []
    debug = elf if elf.has_dwarf else find_debug_file(elf) or elf
    symbols = _symbols_starting_at(debug, addresses) | _symbols_starting_at(elf, addresses)
    unnamed = [address for address in addresses if address not in symbols]
    if unnamed:
        others = zip(unnamed, symbol_names(elf, unnamed), symbolize(debug, unnamed), strict=True)
        for address, exported, chain in others:
            symbols[address] = exported or (chain[-1].function if chain else ""), ""
    lines = _line_rows(debug, addresses)
    labels = []
    for address in addresses:
        (name, source), (file, line, column) = symbols[address], lines.get(address, Position())
        file = (file or source).rpartition("/")[2]
        labels.append((demangle(name), f"{file}:{line}:{column}" if file else ""))
    return labels


def _symbols_starting_at(elf: ElfFile, addresses: list[int]) -> dict[int, tuple[str, str]]:
    """Each function's symbol, and its source file if it is local.

    Of several names for one function, LLVM takes the last, where `symbol_names` takes the nicest.
    """
    data, strings = elf.section(".symtab"), elf.section(".strtab")
    if data is None or strings is None:
        return {}
    table = read_table(schema.SYMBOL, data)
    kinds, is_local = table["st_info"] & 0xF, table["st_info"] >> 4 == schema.STB_LOCAL
    latest_file = np.maximum.accumulate(np.arange(len(table)) * (kinds == _STT_FILE))
    sources = table["st_name"][latest_file * is_local]  # symbol 0 has the empty name
    is_wanted = np.isin(table["st_value"], np.array(addresses, np.uint64))
    rows = np.flatnonzero(is_wanted & (kinds == schema.STT_FUNC))
    rows = rows[np.argsort(table["st_size"][rows], kind="stable")]
    columns = table["st_value"][rows], table["st_name"][rows], sources[rows]
    with elf.reading("symbol table"):
        return {
            address: (text_at(strings, name), text_at(strings, source))
            for address, name, source in zip(*(column.tolist() for column in columns), strict=True)
        }


def _line_rows(elf: ElfFile, addresses: list[int]) -> dict[int, Position]:
    """From the line tables alone: with -gmlt, most functions have no entry in the DWARF."""
    found: dict[int, Position] = {}
    if elf.has_dwarf:
        with reading_dwarf(elf.path):
            info = DebugInfo(Sections(elf), Supplement(elf, ()))
            for unit, group in addresses_by_unit(info, addresses).items():
                found.update(zip(group, positions(info.unit(unit).line_header, group), strict=True))
    return found
