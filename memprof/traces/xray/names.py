"""Name the start of a function as `llvm-symbolizer --no-inlines` does."""

from memprof.symbols.demangle import demangle
from memprof.symbols.dwarf import symbolize
from memprof.symbols.dwarf.lines import Position, positions
from memprof.symbols.dwarf.sections import Sections, reading_dwarf
from memprof.symbols.dwarf.supplement import Supplement
from memprof.symbols.dwarf.unit_map import addresses_by_unit
from memprof.symbols.dwarf.units import DebugInfo
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names, symbols_starting_at
from memprof.symbols.find.debugfiles import find_debug_file


def names_and_places(elf: ElfFile, addresses: list[int]) -> list[tuple[str, str]]:
    """The demangled name and `file:line:column` of each sorted address; "" where unknown."""
    if not addresses:
        return []
    debug = elf if elf.has_dwarf else find_debug_file(elf) or elf
    symbols = symbols_starting_at(debug, addresses) | symbols_starting_at(elf, addresses)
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


def _line_rows(elf: ElfFile, addresses: list[int]) -> dict[int, Position]:
    """From the line tables alone: with -gmlt, most functions have no entry in the DWARF."""
    found: dict[int, Position] = {}
    if elf.has_dwarf:
        with reading_dwarf(elf.path):
            info = DebugInfo(Sections(elf), Supplement(elf, ()))
            for unit, group in addresses_by_unit(info, addresses).items():
                found.update(zip(group, positions(info.unit(unit).line_header, group), strict=True))
    return found
