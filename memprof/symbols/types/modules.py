"""The call sites of a heap's locations, in whichever binary each lies."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from memprof.base.notices import muted, warn
from memprof.errors import MemprofError
from memprof.model.heap import Heap
from memprof.schemas.elf import DT_NEEDED
from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.dwarf.sections import reading_dwarf
from memprof.symbols.dwarf.units import MissingSupplementError
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.provenance import is_system_library
from memprof.symbols.types.program import Program

if TYPE_CHECKING:  # it loads the disassembler, which a binary without types does not need
    from memprof.symbols.types.call_sites import CallSite

_RUNTIME_SYMBOL = re.compile(rb"__memprof_record_access_range\0")
_WRAPPED_SYMBOL = re.compile(rb"__wrap___memprof_record_access_range\0")
_CLANG_19 = re.compile(rb"clang version 19\.")


class UntypedError(Exception):
    """A location has no type information. The argument is a key of `UNTYPED`."""


class ModuleTypes:
    """Opens each module's DWARF on demand, and returns the `CallSite` of a location."""

    def __init__(self, heap: Heap, binaries: Binaries, files: ExitStack) -> None:
        self._heap, self._binaries, self._files = heap, binaries, files
        self._matches = binaries.match(heap.modules)
        self._programs: dict[int, Program | str] = {}
        self._sites: dict[int, CallSite] = {}
        self._damaged: set[int] = set()

    def site(self, location: int) -> "CallSite":
        """Returns a location's call site. Call it, and use the result, inside `reading`."""
        if location not in self._sites:
            program = self._program(int(self._heap.locations.modules[location]))
            from memprof.symbols.types.call_sites import CallSite

            address = int(self._heap.locations.addresses[location])
            self._sites[location] = CallSite(
                program, address, self._heap.locations.chains[location]
            )
        if not self._sites[location]:
            raise UntypedError("no types")
        return self._sites[location]

    def copies_of(self, location: int) -> list[int]:
        """The other locations of one call in the source, which the optimiser has copied."""
        chain = self._heap.locations.chains[location]
        found = self._by_chain[self._heap.locations.modules[location], chain] if chain else []
        return [other for other in found if other != location and chain[0].column]

    def prepare(self, locations: Iterable[int]) -> None:
        """Reads the units of these locations together, which is faster than one by one."""
        by_module = defaultdict(list)
        for location in locations:
            by_module[int(self._heap.locations.modules[location])].append(location)
        for module, some in by_module.items():
            try:
                with self.reading(some[0]):
                    self._program(module).prepare(self._heap.locations.addresses[some].tolist())
            except UntypedError:
                continue

    @contextmanager
    def reading(self, location: int) -> Iterator[None]:
        """Turns damaged DWARF into an `UntypedError`, and warns once for each binary."""
        module = int(self._heap.locations.modules[location])
        match = self._matches[module]
        try:
            with reading_dwarf(match.files[0].path if match else ""):
                yield
        except MissingSupplementError:
            raise UntypedError("no types") from None
        except MemprofError as error:
            if module not in self._damaged:
                self._damaged.add(module)
                warn(f"some allocations are left untyped: {error}", "types")
            raise UntypedError("damaged") from None

    def counts(self) -> str:
        """Whether the program counts accesses in the right cells: one of `COUNTS`."""
        pairs = zip(self._heap.modules, self._matches, strict=True)
        found = {self._counts_of(match) for module, match in pairs if module.program}
        return min(found, key=lambda each: (each == "sound", each), default="unchecked")

    def links_libraries(self) -> bool:
        """Whether the program needs a shared library other than the C and C++ libraries."""
        names = []
        for module, match in zip(self._heap.modules, self._matches, strict=True):
            if module.program and match:
                with suppress(MemprofError):  # symbolizing has already warned about the file
                    names += self._open(match.binary.path).dynamic_strings(DT_NEEDED)
        return not all(is_system_library(posixpath.basename(name)) for name in names)

    def _counts_of(self, match: Match | None) -> str:
        try:
            files = [self._open(binary.path) for binary in match.files[:2]] if match else []
            files += filter(None, [match and self._open_dwarf(match)])
            is_old = self._heap.origin.newest_version == 4
            if is_old and any(_CLANG_19.search(file.section(".comment") or b"") for file in files):
                return "clang 19"
            for names in filter(None, (file.section(".strtab") for file in files)):
                if _RUNTIME_SYMBOL.search(names):
                    return "sound" if _WRAPPED_SYMBOL.search(names) else "misplaced"
        except MemprofError:  # symbolizing has already warned about the file
            pass
        return "unchecked"

    def _program(self, module: int) -> Program:
        if module not in self._programs:
            self._programs[module] = "damaged"  # if reading it fails
            self._programs[module] = self._read_program(module)
        program = self._programs[module]
        if isinstance(program, str):
            raise UntypedError(program)
        return program

    def _read_program(self, module: int) -> Program | str:
        match, known = self._matches[module], self._heap.modules[module]
        if match is None:
            return "no binary"
        # These have no frame pointers, so their callers in a stack may not be their real ones.
        if is_system_library(known.name):
            return "foreign"
        if (dwarf := self._open_dwarf(match)) is None:
            return "no types" if known.program else "foreign"
        program = Program(dwarf, self._open(match.binary.path), self._binaries.folders_for(match))
        return program if program.has_types else "no types"

    def _open(self, path: str) -> ElfFile:
        return self._files.enter_context(ElfFile(path))

    def _open_dwarf(self, match: Match) -> ElfFile | None:
        with muted():  # symbolizing has already warned about wrong debug files
            dwarf = self._binaries.open_dwarf(match)
        return dwarf and self._files.enter_context(dwarf)

    @cached_property
    def _by_chain(self) -> dict[object, list[int]]:
        locations, found = self._heap.locations, defaultdict(list)
        for location, key in enumerate(zip(locations.modules, locations.chains, strict=True)):
            found[key].append(location)
        return dict(found)
