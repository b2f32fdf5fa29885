"""Search for binaries: in the user's directories, on this system, and at debuginfod servers.

A file that the user did not give is used only if its build id matches.
"""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from memprof.base.notices import muted, warn
from memprof.model.modules import Module
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.binary import Binary, files_in, sound_binaries
from memprof.symbols.find.debugfiles import build_id_paths, find_debug_file
from memprof.symbols.find.debuginfod import Servers, cached_path
from memprof.symbols.find.libraries import libraries_of
from memprof.symbols.find.supplement import find_supplement, supplement_link
from memprof.symbols.find.system import under_root

ALWAYS_WALKED = 1000  # files of each directory that are read even if a match is known


class Catalog:
    """The binaries that have been found so far."""

    def __init__(self, binaries: Iterable[Binary], folders: Sequence[str]) -> None:
        self.files: dict[bytes | str, list[Binary]] = {}  # by their identity
        self.given: set[bytes | str] = set()  # the identities of the user's files
        self._folders = folders
        self._on_system: dict[bytes | str, Binary] = {}  # kept in case they are wanted later
        self._followed: set[str] = set()  # binaries whose libraries have been seen
        self._asked: set[bytes] = set()
        self._servers = Servers()
        walks = [files_in(folder) for folder in folders]
        nearest = (path for walk in walks for path in islice(walk, ALWAYS_WALKED))
        for binary in (*binaries, *sound_binaries(nearest)):
            self._give(binary)
        self._unwalked = sound_binaries(chain.from_iterable(walks))

    def walk_for(
        self, modules: Sequence[Module], on_find: Callable[[], None] | None = None
    ) -> None:
        """Searches the user's directories until each module has the best file that it can get."""
        missing = {module.build_id for module in modules if module.is_real}
        missing = {build_id for build_id in missing if not self._is_settled(build_id)}
        while missing and (binary := next(self._unwalked, None)):
            self._give(binary)
            if binary.build_id in missing:
                if on_find:
                    on_find()
                missing = {build_id for build_id in missing if not self._is_settled(build_id)}

    def search(self, modules: Sequence[Module], hints: Iterable[str], download: bool) -> None:
        """Looks everywhere for the code and the DWARF of these modules."""
        wanted = [module.build_id for module in modules if module.build_id]
        paths = dict.fromkeys(map(under_root, hints)) if self._lacking(wanted) else {}
        self._see(paths)
        self._search_system(wanted)
        self.walk_for(modules, lambda: self._search_system(wanted))
        for build_id in wanted:
            if not self._has(build_id, lambda file: file.has_dwarf):
                self._take(build_id, build_id_paths(build_id, self._folders))
            if self._lacking([build_id]):
                self._take(build_id, [cached_path(build_id, "executable")])
            if download and self._servers and build_id not in self._asked:
                self._asked.add(build_id)
                self._download(build_id)

    def _search_system(self, wanted: Sequence[bytes]) -> None:
        """Looks for the wanted build ids among the libraries that the known binaries need."""
        while True:
            for build_id in self._lacking(wanted):
                if build_id in self._on_system:
                    self._add(self._on_system[build_id])
            known = [file for build_id in wanted for file in self.files.get(build_id, ())]
            new = [file.path for file in known if file.path not in self._followed]
            if not new or not self._lacking(wanted):
                return
            self._followed.update(new)
            self._see(libraries_of(new))

    def _see(self, paths: Iterable[str]) -> None:
        for binary in sound_binaries(paths):
            self._on_system.setdefault(binary.build_id, binary)

    def _download(self, build_id: bytes) -> None:
        if not self._has_dwarf(build_id):
            self._take(build_id, filter(None, [self._servers.fetch(build_id, "debuginfo")]))
        if build_id not in self.files:
            self._take(build_id, filter(None, [self._servers.fetch(build_id, "executable")]))
        for file in self.files.get(build_id, ()):
            if file.has_dwarf:
                self._download_supplement(file)

    def _download_supplement(self, file: Binary) -> None:
        with ElfFile(file.path) as elf, muted():  # the DWARF reader repeats the warnings
            link = supplement_link(elf)
            found = find_supplement(elf, link, self._folders)
        if found:
            found.close()
        elif link.name and link.identity:
            self._servers.fetch(link.identity, "debuginfo")

    def _take(self, build_id: bytes, paths: Iterable[str]) -> None:
        for binary in sound_binaries(paths):
            if binary.build_id == build_id:
                return self._add(binary)
            if build_id not in self.files:  # otherwise the search for its debug file warns
                warn(f"{binary.path}: ignored, as it is of another build; replace it")

    def _give(self, binary: Binary) -> None:
        self.given.add(binary.identity)
        self._add(binary)

    def _add(self, binary: Binary) -> None:
        files = self.files.setdefault(binary.identity, [])
        if binary not in files:
            files.append(binary)

    def _has(self, build_id: bytes, test: Callable[[Binary], bool]) -> bool:
        return any(map(test, self.files.get(build_id, ())))

    def _lacking(self, wanted: Sequence[bytes]) -> list[bytes]:
        """Returns the build ids whose code is in no known file."""
        return [each for each in wanted if not self._has(each, lambda file: not file.is_debug_file)]

    def _has_dwarf(self, build_id: bytes) -> bool:
        if self._has(build_id, lambda file: file.has_dwarf):
            return True
        for file in self.files.get(build_id, ()):
            with ElfFile(file.path) as elf, muted():  # symbolizing repeats the warnings
                if debug := find_debug_file(elf, self._folders):
                    with debug:
                        return debug.has_dwarf
        return False

    def _is_settled(self, build_id: bytes) -> bool:
        """Whether the search for a module can stop.

        Without a build id it cannot, as a second file that fits would make the match ambiguous. For
        a system library it can, even without DWARF.
        """
        if not build_id or self._lacking([build_id]):
            return False
        if build_id in self.given:
            return self._has_dwarf(build_id)
        return not self._has(build_id, lambda file: file.is_program)
