"""Match the modules of a profile with the files given with --profiled-binary."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence

from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.model.frames import Frame, InlineChain
from memprof.model.modules import Module
from memprof.symbols.cache import Cache
from memprof.symbols.cached_chains import cached_chains
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.binary import Binary, Match, files_in, read_named, sound_binaries
from memprof.symbols.find.catalog import Catalog
from memprof.symbols.find.debugfiles import find_debug_file, folders_of
from memprof.symbols.provenance import is_allocator, is_standard

__all__ = ["Binaries", "Binary", "Match", "WrongBinaryError", "files_in", "sound_binaries"]

UNVERIFIED = "unverified"  # a kind of notice


class WrongBinaryError(MemprofError):
    """The file is a valid binary, but not the one that was profiled."""


class Binaries:
    """The binaries that the user gave, as files and directories.

    A file that is named must be a valid ELF file. One in a directory or among the `candidates` is
    used only if it is valid and matches a module.
    """

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]] = (),
        candidates: Iterable[str] = (),
        use_cache: bool = True,
        search: bool = True,
    ) -> None:
        self.cache, self.search = Cache(use_cache), search
        self.reads_code = True  # to recognise allocation wrappers; an index does not need that
        names = list(dict.fromkeys(os.fspath(path) for path in paths))
        self.folders = [name for name in names if os.path.isdir(name)]
        self.named = [read_named(name) for name in names if name not in self.folders]
        self._catalog = Catalog([*self.named, *sound_binaries(candidates)], self.folders)
        self._used: set[bytes | str] = set()
        self._wanted: list[Module] = []

    def __bool__(self) -> bool:
        return bool(self.named or self.folders)

    def find(
        self,
        modules: Sequence[Module],
        needed: Sequence[Module] | None = None,
        hints: Iterable[str] = (),
        download: bool = True,
    ) -> list[Match | None]:
        """Like `match`, but first searches the system and debuginfod for the `needed` modules.

        `hints` are the paths that the modules had when they ran.
        """
        needed = modules if needed is None else needed
        if self.search:
            self._catalog.search(needed, hints, download)
        else:
            self._catalog.walk_for(needed)
        return self.match(modules)

    def match(self, modules: Sequence[Module]) -> list[Match | None]:
        """Returns each module's binary, matched by build id or else by the place and size of its
        code.

        If the program is among the modules, directories are searched only until it is found.
        """
        self._catalog.walk_for([module for module in modules if module.program] or modules)
        shapes = Counter(module.key[:3] for module in modules)
        matches: list[Match | None] = []
        for module in modules:
            if module.build_id:
                files = self._catalog.files.get(module.build_id)
                match = Match.of(files) if files else None
            else:
                match = self._match_by_shape(module, has_twin=shapes[module.key[:3]] > 1)
            if match and self.was_given(match):
                self._used.add(match.binary.identity)
            elif module.program:
                self._wanted.append(module)
            matches.append(match)
        return matches

    def was_given(self, match: Match) -> bool:
        return match.binary.identity in self._catalog.given

    def check_used(self, profile: str, strict: bool = False) -> None:
        """Raises an error if `match` shows that the user named the wrong program.

        Any other unused file may be a library that this run did not load. That is only a warning,
        unless `strict` is set.
        """
        for binary in self.named:
            if binary.identity in self._used:
                continue
            if self._wanted and (binary.is_program or not self._used):
                raise _mismatch(binary, self._wanted[0], profile)
            cause = f"not used, as no module of {profile} has {_describe(binary)}"
            if strict:
                raise WrongBinaryError(
                    cause,
                    path=binary.path,
                    remedy="give the exact build that was profiled, or its folder",
                )
            warn(f"{binary.path}: {cause}")
        if strict and self.folders and self._wanted and not self._used:
            raise WrongBinaryError(
                f"holds no binary of {profile}, whose program is {self._wanted[0].identity}",
                path=self.folders[0],
                remedy="give the exact build that was profiled",
            )

    def open_dwarf(self, match: Match) -> ElfFile | None:
        """Opens the file with the module's DWARF: the binary itself, or its debug file."""
        elf = ElfFile(match.files[0].path)
        if elf.has_dwarf:
            return elf
        with elf:
            debug = find_debug_file(elf, self.folders)
        return debug if debug and debug.has_dwarf else None

    def symbolize(
        self, match: Match, dwarf: ElfFile, addresses: Sequence[int], as_llvm: bool = False
    ) -> list[InlineChain]:
        """Returns the inline chain of each address, from the file that `open_dwarf` opened.

        With `as_llvm` it imitates llvm-symbolizer, which trusts the DWARF of discarded code and
        does not mark folded functions.
        """

        def look_up(new: Sequence[int]) -> list[InlineChain]:
            from memprof.symbols.dwarf import symbolize
            from memprof.symbols.dwarf.folding import with_folded
            from memprof.symbols.dwarf.local_names import with_qualified_names

            folders = self.folders_for(match)
            chains = symbolize(dwarf, new, folders=folders, skip_dead=not as_llvm)
            if as_llvm:
                return chains
            chains = with_folded(dwarf, folders, new, chains)
            return with_qualified_names(dwarf, folders, new, chains, _is_programs_own)

        return cached_chains(self.cache, dwarf, "llvm" if as_llvm else "live", addresses, look_up)

    def folders_for(self, match: Match) -> list[str]:
        """Returns the directories that may have the module's .dwo and .dwp files."""
        return [*self.folders, *folders_of(match.binary.path)]

    def _match_by_shape(self, module: Module, has_twin: bool) -> Match | None:
        found = [
            Match.of(files, shift)
            for identity, files in self._catalog.files.items()
            if identity in self._catalog.given
            and (shift := Match.of(files).binary.shift_if_alike(module)) is not None
        ]
        found = [match for match in found if match.binary in self.named] or found
        if not found:
            return None
        path = found[0].binary.path
        if len(found) > 1 or (has_twin and not (module.program and found[0].binary.is_program)):
            warn(
                f"{path}: not used: the profile has no build id for module {module.identity}, and "
                "several modules or binaries have that shape; link with -Wl,--build-id and record "
                "with clang 17 or later"
            )
            return None
        if not module.name:
            warn(
                f"{path}: the match with the profile is unverified: there is no build id to "
                "compare, only the place and size of the code",
                UNVERIFIED,
            )
        return found[0]


def _describe(binary: Binary) -> str:
    return f"build id {binary.build_id.hex()}" if binary.build_id else "its code segments"


def _mismatch(binary: Binary, wanted: Module, profile: str) -> WrongBinaryError:
    if wanted.build_id:
        ours = binary.build_id.hex() or "missing"
        cause = f"its build id is {ours}, but {profile} was written by build id {wanted.identity}"
    else:
        starts = [segment.offset if wanted.by_offset else segment.vaddr for segment in binary.code]
        ours = ", ".join(
            f"{start:#x}-{start + segment.memory_size:#x}"
            for start, segment in zip(starts, binary.code, strict=True)
        )
        theirs = ", ".join(f"{start:#x}-{end:#x}" for start, end in wanted.ranges)
        cause = (
            f"its code segment is at {ours or 'no address'}, but the program of {profile} "
            f"(which holds no build id) had it at {theirs}"
        )
    return WrongBinaryError(
        f"not the profiled binary: {cause}",
        path=binary.path,
        remedy="give the exact build that was profiled",
    )


def _is_programs_own(frame: Frame) -> bool:
    return not is_standard(frame) and not is_allocator(frame)
