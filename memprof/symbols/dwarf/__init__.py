"""A narrow DWARF reader: the inline chain at an address, as llvm-symbolizer gives it."""

from memprof.symbols.dwarf.symbolizer import symbolize

__all__ = ["symbolize"]
