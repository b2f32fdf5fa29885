"""debuginfod: files by build id, from the cache that gdb and elfutils share, or from servers.

Only the servers in DEBUGINFOD_URLS are ever asked.
"""

import os
import time
import zlib
from contextlib import suppress
from pathlib import Path
from typing import IO, Literal

from memprof.base.notices import warn
from memprof.base.progress import progress
from memprof.base.units import human_bytes, printable
from memprof.base.version import VERSION
from memprof.errors import MemprofError
from memprof.symbols.cache import cache_home
from memprof.symbols.elf.file import ElfFile

Kind = Literal["debuginfo", "executable"]

# Each is a variable of the protocol's clients, where 0 means no limit.
LIMITS = {"DEBUGINFOD_TIMEOUT": 90, "DEBUGINFOD_MAXTIME": 900, "DEBUGINFOD_MAXSIZE": 4 << 30}
MISS_SECONDS = 600  # for so long, servers that lacked a file are not asked again
_NO_LIMIT = 1 << 62
_LONGEST_WAIT = 10**6  # seconds; sockets refuse much more
_CHUNK_BYTES = 1 << 20
_NOT_FOUND, _TOO_LARGE = 404, 406


class _UnusableFileError(Exception):
    """The server works, but this file of it is no use."""


def cached_path(build_id: bytes, kind: Kind) -> str:
    older = os.path.expanduser("~/.debuginfod_client_cache")
    usual = older if os.path.isdir(older) else cache_home() / "debuginfod_client"
    folder = os.environ.get("DEBUGINFOD_CACHE_PATH") or usual
    return os.path.join(folder, build_id.hex(), kind)


class Servers:
    """Asks them in order. One that fails is reported, and not asked again."""

    def __init__(self) -> None:
        self._urls = [url.rstrip("/") for url in os.environ.get("DEBUGINFOD_URLS", "").split()]

    def __bool__(self) -> bool:
        return bool(self._urls)

    def fetch(self, build_id: bytes, kind: Kind) -> str | None:
        """The file's path in the cache, if a server has it."""
        path = Path(cached_path(build_id, kind))
        for url in list(self._urls):
            miss = path.with_name(f".{kind}-not-at-{zlib.crc32(os.fsencode(url)):08x}")
            with suppress(OSError):
                if 0 <= time.time() - miss.stat().st_mtime < MISS_SECONDS:
                    continue
            try:
                if _download(f"{url}/buildid/{build_id.hex()}/{kind}", path, build_id):
                    return str(path)
                with suppress(OSError):
                    miss.touch()
            except _UnusableFileError as error:
                warn(
                    f"{_shown(url)}: its {kind} for build id {build_id.hex()} is not used: {error}"
                )
            except ConnectionError as error:
                self._urls.remove(url)
                warn(f"{_shown(url)}: {printable(str(error))}; check DEBUGINFOD_URLS, or unset it")
        return None


def _download(url: str, path: Path, build_id: bytes) -> bool:
    """False if the server has no such file. Nothing is at `path` until it is whole and checked."""
    temporary = path.with_name(f".{path.name}-{os.urandom(6).hex()}")
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with open(temporary, "xb") as file:
            if not _receive(url, file):
                return False
        _check(temporary, build_id)
        temporary.replace(path)
    except ConnectionError:
        raise
    except OSError as error:
        raise _UnusableFileError(
            f"it cannot be saved in {path.parent}: {error.strerror}; set DEBUGINFOD_CACHE_PATH"
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()
    return True


def _receive(url: str, file: IO[bytes]) -> bool:
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError
    from urllib.request import Request, urlopen

    patience, max_time, max_size = map(_limit, LIMITS)
    deadline = time.monotonic() + max_time
    headers = {"User-Agent": f"memprof/{VERSION}", "X-DEBUGINFOD-MAXSIZE": str(max_size)}
    too_large = _UnusableFileError(f"it is over {human_bytes(max_size)}; raise DEBUGINFOD_MAXSIZE")
    timeout = min(patience, max_time, _LONGEST_WAIT)
    try:
        with urlopen(Request(url, headers=headers), timeout=timeout) as response:
            size = int(response.headers.get("Content-Length", 0))
            with progress("downloading", size, "B") as advance:
                while size <= max_size and (chunk := response.read1(_CHUNK_BYTES)):
                    if file.tell() + len(chunk) > max_size:
                        raise too_large
                    if time.monotonic() > deadline:
                        raise ConnectionError(f"a download took over {max_time} s")
                    advance(_save(chunk, file))
    except HTTPError as error:
        error.close()
        if error.code == _NOT_FOUND:
            return False
        if error.code == _TOO_LARGE:
            raise too_large from error
        raise ConnectionError(f"it answered {error.code} {error.reason}") from error
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, FileNotFoundError):  # under a file:// URL
            return False
        if isinstance(cause, TimeoutError):
            cause = f"no answer for {timeout} s"
        raise ConnectionError(getattr(cause, "strerror", None) or str(cause)) from error
    if size > max_size:
        raise too_large
    if file.tell() < size:
        raise _UnusableFileError("the download was cut off; try again")
    return True


def _save(chunk: bytes, file: IO[bytes]) -> int:
    """A full disk is no fault of the server."""
    try:
        return file.write(chunk)
    except OSError as error:
        raise _UnusableFileError(f"it cannot be saved: {error.strerror}") from error


def _check(path: Path, build_id: bytes) -> None:
    try:
        with ElfFile(path) as elf:
            found = elf.build_id
    except MemprofError as error:
        raise _UnusableFileError("it is not a sound ELF file") from error
    if found != build_id:
        raise _UnusableFileError(f"its build id is {found.hex() or 'missing'}")


def _limit(variable: str) -> int:
    text = os.environ.get(variable, "").strip() or str(LIMITS[variable])
    try:
        value = int(text)
    except ValueError:
        raise MemprofError(
            f"{variable} is {text!r}", remedy="set it to a whole number, or unset it"
        ) from None
    return min(value, _NO_LIMIT) if value > 0 else _NO_LIMIT


def _shown(url: str) -> str:
    """Without a name and password."""
    scheme, separator, rest = url.partition("://")
    return printable(scheme + separator + rest.rpartition("@")[2])
