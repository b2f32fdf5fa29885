"""Keep facts about binaries in the user's cache directory, from one command to the next.

The cache is optional. An entry that is missing, damaged or from another release is computed again,
and a directory that cannot be written is ignored. Entries are replaced atomically, so commands can
run at the same time without locks.
"""

import hashlib
import json
import os
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from memprof.base.files.atomic import replacing
from memprof.base.files.mapped import require_unchanged_inputs
from memprof.base.notices import recorded
from memprof.base.version import VERSION
from memprof.errors import MemprofError
from memprof.symbols.elf.file import ElfFile

OFF_VARIABLE = "MEMPROF_NO_CACHE"
MAX_BYTES = 256 << 20
MAX_ENTRIES = 4096

Value = TypeVar("Value")


def cache_home() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))


class Cache:
    """Stores JSON values by file and topic. A topic's name ends in the version of its format."""

    def __init__(self, is_on: bool = True) -> None:
        self._is_on = is_on and os.environ.get(OFF_VARIABLE, "0") in ("", "0")
        self._folder = cache_home() / "memprof" / "symbols"

    def serves(self, elf: ElfFile) -> bool:
        return self._is_on and bool(elf.build_id)

    def read(self, elf: ElfFile, topic: str) -> Any:
        """Returns the cached value, or None if there is no valid entry."""
        if not self.serves(elf):
            return None
        path = self._path(elf, topic)
        try:
            name, value = json.loads(zlib.decompress(path.read_bytes()))  # which checks a checksum
        except (OSError, zlib.error, ValueError, TypeError):
            return None
        with suppress(OSError):
            os.utime(path)  # the entries that were used last are kept longest
        return value if name == path.name else None

    def write(self, elf: ElfFile, topic: str, value: object) -> None:
        if not self.serves(elf):
            return
        path = self._path(elf, topic)
        data = zlib.compress(json.dumps([path.name, value], separators=(",", ":")).encode(), 1)
        if len(data) <= MAX_BYTES // 4:
            with suppress(OSError, MemprofError):
                require_unchanged_inputs()
                self._folder.mkdir(0o700, parents=True, exist_ok=True)
                with replacing(path, sync=False) as out:
                    out.write(data)
                trim(self._folder, MAX_BYTES, MAX_ENTRIES)

    def _path(self, elf: ElfFile, topic: str) -> Path:
        """Returns an entry's path. A build id is no key, as stripping a file does not change it."""
        key = hashlib.sha256(f"{VERSION} {topic} {elf.version}".encode()).hexdigest()
        return self._folder / f"{elf.build_id[:32].hex()}-{key[:32]}"


def completely(compute: Callable[[], Value]) -> tuple[Value, bool]:
    """Returns the computed value, and whether it came without warnings and so may be cached."""
    with recorded() as notices:
        value = compute()
    return value, not notices


def trim(folder: Path, max_bytes: int, max_files: int) -> None:
    """Remove the files that were used longest ago, until the rest keep to the limits."""
    files = []
    for path in folder.iterdir():
        with suppress(OSError):  # another command has just removed it
            status = path.stat()
            files.append((status.st_mtime_ns, status.st_size, path))
    total = 0
    for count, (_, size, path) in enumerate(sorted(files, reverse=True)):
        total += size
        if count and (total > max_bytes or count >= max_files):
            with suppress(OSError):
                path.unlink()
