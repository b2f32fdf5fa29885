"""Find the functions that the linker folded into one (`--icf`), whose names are then ambiguous.

Folded functions have several symbols for the same code, but so do aliases. The difference is that
each folded function keeps its own definition in DWARF.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from memprof.model.frames import InlineChain
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.chains import function_name
from memprof.symbols.dwarf.entries import Entries
from memprof.symbols.dwarf.forms import CONSTANTS
from memprof.symbols.dwarf.scopes import functions_with_code
from memprof.symbols.dwarf.sections import reading_dwarf
from memprof.symbols.dwarf.symbolizer import Job, UnitReader, batches
from memprof.symbols.dwarf.units import MissingSupplementError
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbols_sharing

_FOLDING_LINKER = re.compile(rb"LLD|mold|Wild")  # and gold; GNU ld cannot fold
_CONSTRUCTOR_VARIANT = re.compile(r"C[1-5](?=[EIB])")
_DESTRUCTOR = re.compile(r"_Z.*D[0-5]Ev")  # compilers alias one to its base's


def with_folded(
    elf: ElfFile, folders: Sequence[str], addresses: Sequence[int], chains: list[InlineChain]
) -> list[InlineChain]:
    """Returns the chains, with each outermost frame listing the other functions that share its
    code."""
    comment = elf.section(".comment")
    if comment and not (_FOLDING_LINKER.search(comment) or elf.section(".note.gnu.gold-version")):
        return chains
    others: dict[int, set[str]] = {}
    sizes = set()
    for row, (size, symbols) in symbols_sharing(elf, addresses).items():
        own = _function_of(chains[row][-1].function) if chains[row] else None
        if own and (names := {name for name in symbols if _function_of(name) != own}):
            others[row] = names
            sizes.add(size)
    if not others:
        return chains
    defined = set(map(_function_of, _defined(elf, folders, sizes)))
    marked = list(chains)
    for row, names in others.items():
        twins = {_function_of(name): name for name in sorted(names, reverse=True)}
        folded = tuple(sorted(name for function, name in twins.items() if function in defined))
        marked[row] = (*chains[row][:-1], chains[row][-1]._replace(folded_with=folded))
    return marked


def _function_of(symbol: str) -> str:
    """Returns a key that is equal for all the symbols that a compiler makes for one function."""
    name = re.split("[.@]", symbol)[0]
    if _DESTRUCTOR.fullmatch(name):
        return "~"
    return _CONSTRUCTOR_VARIANT.sub("C", name) if name.startswith("_Z") else name


def _defined(elf: ElfFile, folders: Sequence[str], sizes: set[int]) -> set[str]:
    """The names of the functions that DWARF defines, and that may have one of these sizes."""
    names = set()
    with reading_dwarf(elf.path):
        reader = UnitReader(elf, folders)
        jobs = [Job(unit, [], reader.size_of(unit)) for unit in range(len(reader.info.starts))]
        for batch in batches(jobs):
            entries = Entries([reader.open(job.unit)[0] for job in batch])
            rows = functions_with_code(entries)
            forms, lengths, is_unknown = entries.numbers(rows, dw.AT_high_pc)
            is_other = np.isin(forms, list(CONSTANTS)) & ~np.isin(
                lengths, np.array(list(sizes), "u8")
            )
            for entry in entries.entries(rows[is_unknown | ~is_other]):
                with suppress(MissingSupplementError):
                    names.add(function_name(entry))
    return names
