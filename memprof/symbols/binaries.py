"""The files given with --profiled-binary, and which module of a profile each one is."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from memprof.base.files.source import read_source
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.formats.readers import is_profile
from memprof.model.frames import InlineChain
from memprof.model.modules import Module, Ranges, page_range
from memprof.schemas.elf import MAGIC
from memprof.schemas.raw import BUILD_ID_BYTES
from memprof.symbols.cache import Cache
from memprof.symbols.cached_chains import cached_chains
from memprof.symbols.debugfiles import find_debug_file, folders_of
from memprof.symbols.elf import ElfFile, LoadSegment


class WrongBinaryError(MemprofError):
    """The binary is sound, but it is not the one that was profiled."""


class Binary(NamedTuple):
    """What matching needs of an ELF file, so that the file need not stay open."""

    path: str
    build_id: bytes
    is_program: bool
    has_dwarf: bool
    code: tuple[LoadSegment, ...]

    @classmethod
    def read(cls, path: str) -> "Binary":
        with ElfFile(path) as elf:
            code = tuple(segment for segment in elf.segments if segment.executable)
            return cls(path, elf.build_id[:BUILD_ID_BYTES], elf.is_program, elf.has_dwarf, code)

    @property
    def is_debug_file(self) -> bool:
        return not any(segment.file_size for segment in self.code)

    @property
    def ranges(self) -> Ranges:
        return tuple(sorted((s.vaddr, s.vaddr + s.memory_size) for s in self.code))


class Match(NamedTuple):
    """A module's files, the best for DWARF first."""

    files: tuple[Binary, ...]
    shift: int = 0  # from the module's addresses to the binary's

    @property
    def binary(self) -> Binary:
        return min(self.files, key=lambda file: file.is_debug_file)

    def completed(self, module: Module) -> Module:
        """The module as its binary describes it."""
        binary = self.binary
        known = replace(module, name=os.path.basename(binary.path))
        if not module.build_id:
            known = replace(known, build_id=binary.build_id, ranges=binary.ranges, by_offset=False)
            known = replace(known, twin=0, file_offsets=())
        if known.ranges != binary.ranges or binary.is_debug_file:
            return known
        in_order = sorted(binary.code, key=lambda segment: segment.vaddr)
        return replace(known, file_offsets=tuple(segment.offset for segment in in_order))


class Binaries:
    """Files and folders of binaries. A file that is named must be a sound ELF file; what is in a
    folder or among the `candidates` is used only if it is one, and fits."""

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]] = (),
        candidates: Iterable[str] = (),
        use_cache: bool = True,
        search: bool = True,
    ) -> None:
        self.cache, self.search = Cache(use_cache), search
        names = list(dict.fromkeys(os.fspath(path) for path in paths))
        self.folders = [name for name in names if os.path.isdir(name)]
        self.named = [_read_named(name) for name in names if name not in self.folders]
        self._by_identity: dict[bytes | str, list[Binary]] = {}
        for binary in (
            *self.named,
            *sound_binaries(chain(candidates, *map(files_in, self.folders))),
        ):
            self._by_identity.setdefault(_identity(binary), []).append(binary)
        self._used: set[bytes | str] = set()
        self._wanted: list[Module] = []

    def __bool__(self) -> bool:
        return bool(self.named or self.folders)

    def match(self, modules: Sequence[Module]) -> list[Match | None]:
        """The binary of each module: by build id, or else by the shape of its code."""
        shapes = Counter(module.key[:3] for module in modules)
        matches: list[Match | None] = []
        for module in modules:
            if module.build_id:
                files = self._by_identity.get(module.build_id)
                match = Match(_dwarf_first(files)) if files else None
            else:
                match = self._match_by_shape(module, has_twin=shapes[module.key[:3]] > 1)
            if match:
                self._used.add(_identity(match.binary))
            elif module.program:
                self._wanted.append(module)
            matches.append(match)
        return matches

    def find(self, modules: Sequence[Module]) -> list[Match | None]:
        return self.match(modules)

    def check_used(self, profile: str, strict: bool = False) -> None:
        """After `match`: refuse the wrong program. Any other file that is no use may be a library
        that this run did not load, which is only a warning unless `strict`."""
        for binary in self.named:
            if _identity(binary) in self._used:
                continue
            if self._wanted and (binary.is_program or not self._used):
                raise _mismatch(binary, self._wanted[0], profile)
            cause = f"not used, as no module of {profile} has {_describe(binary)}"
            if strict:
                raise WrongBinaryError(
                    cause, path=binary.path, remedy="name the very build that ran, or its folder"
                )
            warn(f"{binary.path}: {cause}")
        if strict and self.folders and self._wanted and not self._used:
            raise WrongBinaryError(
                f"holds no binary of {profile}, whose program is {self._wanted[0].identity}",
                path=self.folders[0],
                remedy="name the very build that ran",
            )

    def open_dwarf(self, match: Match) -> ElfFile | None:
        """The file that holds the module's DWARF: one of its own, or its debug file."""
        elf = ElfFile(match.files[0].path)
        if elf.has_dwarf:
            return elf
        with elf:
            debug = find_debug_file(elf, self.folders)
        return debug if debug and debug.has_dwarf else None

    def symbolize(
        self, match: Match, dwarf: ElfFile, addresses: Sequence[int], as_llvm: bool = False
    ) -> list[InlineChain]:
        """What the file of `open_dwarf` says of each address."""

        def look_up(new: Sequence[int]) -> list[InlineChain]:
            from memprof.symbols.dwarf import symbolize

            return symbolize(dwarf, new, folders=self.folders_for(match), skip_dead=not as_llvm)

        return cached_chains(self.cache, dwarf, "llvm" if as_llvm else "first", addresses, look_up)

    def folders_for(self, match: Match) -> list[str]:
        """Where the module's .dwo and .dwp files may be."""
        return [*self.folders, *folders_of(match.binary.path)]

    def _match_by_shape(self, module: Module, has_twin: bool) -> Match | None:
        found = [
            Match(_dwarf_first(files), shift)
            for files in self._by_identity.values()
            if (shift := _shift_if_alike(module, Match(tuple(files)).binary)) is not None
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
                "compare, only the place and size of the code"
            )
        return found[0]


def _identity(binary: Binary) -> bytes | str:
    return binary.build_id or os.path.realpath(binary.path)


def _dwarf_first(files: Iterable[Binary]) -> tuple[Binary, ...]:
    return tuple(sorted(files, key=lambda file: (not file.has_dwarf, os.path.basename(file.path))))


def _shift_if_alike(module: Module, binary: Binary) -> int | None:
    """Compare a module that has no build id. Raw v1 and v2 round its code to whole pages."""
    if not binary.build_id and not module.by_offset and module.ranges == binary.ranges:
        return 0 if module.is_real else None
    for segment in binary.code:
        start = segment.offset if module.by_offset else segment.vaddr
        if module.ranges == (page_range(start, start + segment.memory_size),):
            return segment.vaddr - start
    return None


def _read_named(path: str) -> Binary:
    try:
        return Binary.read(path)
    except MemprofError:
        if os.path.isfile(path) and is_profile(read_source(path).data):
            raise MemprofError(
                "is a profile, not an ELF binary",
                path=path,
                remedy="if the arguments are swapped, give the program with --profiled-binary "
                "and the profile without it",
            ) from None
        raise


def files_in(folder: str) -> Iterator[str]:
    for parent, folders, names in os.walk(folder):
        folders.sort()
        yield from (os.path.join(parent, name) for name in sorted(names))


def sound_binaries(paths: Iterable[str]) -> Iterator[Binary]:
    """The programs and libraries among the files."""
    for path in paths:
        with suppress(OSError, MemprofError):
            if os.path.isfile(path) and _is_elf(path) and (binary := Binary.read(path)).code:
                yield binary


def _is_elf(path: str) -> bool:
    with open(path, "rb", buffering=0) as file:
        return file.read(len(MAGIC)) == MAGIC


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
        f"not the profiled binary: {cause}", path=binary.path, remedy="name the very build that ran"
    )
