"""The binaries of a traced process: their code for libipt, and their function names."""

from collections import Counter

from memprof.base.notices import warn
from memprof.base.units import printable
from memprof.errors import MemprofError
from memprof.symbols.demangle import demangle
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names
from memprof.symbols.find.debugfiles import find_debug_file
from memprof.traces.pt.bundle import BundleModule
from memprof.traces.pt.libipt import Image

_ADDRESS_SPACE = 1 << 64


class AddressSpace:
    """The modules of one process, at their load addresses."""

    def __init__(self, modules: list[BundleModule]) -> None:
        self.image = Image()
        self._files: list[tuple[ElfFile, int]] = []  # each with its load bias
        for module in modules:
            elf = _open(module)
            # The first segment, not the lowest: a kernel has its per-CPU data at address 0.
            bias = module.load_address - elf.segments[0].vaddr
            self._files.append((elf, bias))
            for segment in elf.segments:
                if segment.file_size:
                    address = (segment.vaddr + bias) % _ADDRESS_SPACE
                    self.image.add(elf.path, segment.offset, segment.file_size, address)

    def by_function(self, counts: Counter[int]) -> Counter[tuple[str, str]]:
        """Add up counts by address into counts by module and function symbol, which may be ""."""
        totals: Counter[tuple[str, str]] = Counter()
        left = dict(counts)
        for elf, bias in reversed(self._files):  # where modules overlap, libipt reads the last
            inside = {
                own: left.pop(address)
                for address in list(left)
                if _is_loaded(elf, own := (address - bias) % _ADDRESS_SPACE)
            }
            symbols: Counter[str] = Counter()
            for symbol, count in zip(_symbols(elf, list(inside)), inside.values(), strict=True):
                symbols[symbol] += count
            for symbol, count in symbols.items():
                totals[printable(elf.path), printable(demangle(symbol))] += count
        return totals


def _open(module: BundleModule) -> ElfFile:
    elf = ElfFile(module.path)
    if not elf.segments:
        raise MemprofError(
            "has no loadable segments",
            path=elf.path,
            remedy="name the program or library that ran",
        )
    if module.uuid and not elf.build_id:
        warn(f"{elf.path}: has no build id, so the bundle's uuid for it is not checked")
    elif module.uuid and module.uuid != elf.build_id:
        raise MemprofError(
            f"its build id is {elf.build_id.hex()}, but the bundle's uuid is {module.uuid.hex()}",
            path=elf.path,
            remedy='point the module\'s "file" at the build that was traced',
        )
    return elf


def _is_loaded(elf: ElfFile, address: int) -> bool:
    return any(0 <= address - segment.vaddr < segment.file_size for segment in elf.segments)


def _symbols(elf: ElfFile, addresses: list[int]) -> list[str]:
    if not addresses:
        return []
    names = symbol_names(elf, addresses)
    if not all(names) and (debug_file := find_debug_file(elf)):
        others = symbol_names(debug_file, addresses)
        names = [name or other for name, other in zip(names, others, strict=True)]
    return names
