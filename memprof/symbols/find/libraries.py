"""List the shared libraries that a binary needs, from its dynamic section, without running it.

The list has every file that the loader might have used. The caller chooses by build id.
"""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from glob import escape, glob
from typing import NamedTuple

from memprof.errors import MemprofError
from memprof.schemas import elf as schema
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debugfiles import folders_of
from memprof.symbols.find.system import library_folders, under_root

MAX_LIBRARIES = 2000
_USUAL = ("libc.so.6", "libstdc++.so.6")  # for a debug file, which has no dynamic section
_ORIGIN = re.compile(r"\$(ORIGIN\b|\{ORIGIN\})")
_LIB = re.compile(r"\$(LIB\b|\{LIB\})")


class _Needs(NamedTuple):
    names: list[str]
    folders: list[str]


def libraries_of(paths: Iterable[str]) -> Iterator[str]:
    """Yields the candidate files for what these binaries need, and for what those need in turn."""
    waiting = deque((path, list[str]()) for path in paths)
    seen = {os.path.realpath(path) for path, _ in waiting}
    system = _with_variants([*os.environ.get("LD_LIBRARY_PATH", "").split(":"), *library_folders()])
    while waiting and len(seen) < MAX_LIBRARIES:
        needer, inherited = waiting.popleft()
        needs = _needs_of(needer)
        folders = list(dict.fromkeys([*_with_variants(needs.folders), *inherited]))
        for name in needs.names:
            for folder in (*folders, *system):
                path = under_root(name) if os.path.isabs(name) else os.path.join(folder, name)
                if os.path.isfile(path) and (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    waiting.append((path, folders))
                    yield path


def _needs_of(path: str) -> _Needs:
    with suppress(MemprofError), ElfFile(path) as elf:
        homes = folders_of(path)
        folders = []
        for tag in (schema.DT_RPATH, schema.DT_RUNPATH):
            for entry in ":".join(elf.dynamic_strings(tag)).split(":"):
                folders += _expanded(entry, homes)
        folders += [*homes, *(os.path.join(os.path.dirname(home), "lib") for home in homes)]
        names = elf.dynamic_strings(schema.DT_NEEDED)
        # A library that was named by its path when linking may have moved with the program.
        names += [os.path.basename(name) for name in names if "/" in name]
        return _Needs([*names, *_USUAL], folders)
    return _Needs([], [])


def _expanded(entry: str, homes: list[str]) -> list[str]:
    entries = [_LIB.sub(lib, entry) for lib in ("lib", "lib64")]
    if _ORIGIN.search(entry):
        return [_ORIGIN.sub("\0", each).replace("\0", home) for each in entries for home in homes]
    return [*map(under_root, entries), *entries]


def _with_variants(folders: Iterable[str]) -> list[str]:
    """Returns the directories that exist, each once, with their glibc-hwcaps subdirectories."""
    distinct = {
        os.path.realpath(each): each for each in reversed([*folders]) if os.path.isdir(each)
    }
    return [
        variant
        for folder in reversed(distinct.values())
        for variant in (folder, *sorted(glob(os.path.join(escape(folder), "glibc-hwcaps", "*"))))
    ]
