"""debuginfod: files by build id, from the cache that gdb and elfutils share, or from servers.

Only the servers in DEBUGINFOD_URLS are ever asked.
"""

import os
import time
import zlib
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any, Literal

from memprof.base.files.atomic import replacing
from memprof.base.notices import warn
from memprof.base.progress import progress
from memprof.base.units import human_bytes, printable
from memprof.base.version import VERSION
from memprof.errors import MemprofError
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debuginfod_config import (
    LIMITS,
    cache_folder,
    configured_servers,
    extra_headers,
    limit,
    miss_seconds,
)

Kind = Literal["debuginfo", "executable"]

_LONGEST_WAIT = 10**6  # seconds; sockets refuse much more
_CHUNK_BYTES = 1 << 20
_NOT_FOUND, _TOO_LARGE = 404, 406


class _UnusableFileError(Exception):
    """The server works, but the file that it sent cannot be used."""


class _NotOnServerError(Exception):
    pass


def cached_path(build_id: bytes, kind: Kind) -> str:
    """Return where the cache has the file, or would have it."""
    shared = cache_folder() / build_id.hex() / kind
    own = _unverified(shared)
    return str(own if os.path.isfile(own) and not _has_content(shared) else shared)


class Servers:
    """Asks the servers in order. One that fails is reported, and not asked again."""

    def __init__(self) -> None:
        self._servers = configured_servers()
        self._has_cleared_markers = False

    def __bool__(self) -> bool:
        return bool(self._servers)

    def fetch(self, build_id: bytes, kind: Kind) -> str | None:
        """Download a file and return its path in the cache, or None if no server has it."""
        shared = cache_folder() / build_id.hex() / kind
        for server in list(self._servers):
            marker = shared.with_name(f".{kind}-not-at-{zlib.crc32(os.fsencode(server.url)):08x}")
            if _is_recent(marker, miss_seconds()):
                continue
            if not self._has_cleared_markers:
                self._has_cleared_markers = True
                _clear_old_markers()
            path = _unverified(shared) if server.needs_signatures else shared
            url = f"{server.url}/buildid/{build_id.hex()}/{kind}"
            try:
                _download(url, extra_headers() | server.headers, path, build_id)
                return str(path)
            except _NotOnServerError:
                with suppress(OSError):
                    marker.touch()
            except _UnusableFileError as error:
                warn(f"{server.url}: its {kind} for build id {build_id.hex()} is not used: {error}")
            except ConnectionError as error:
                self._servers.remove(server)
                warn(f"{server.url}: {printable(str(error))}; check DEBUGINFOD_URLS, or unset it")
        return None


def _unverified(path: Path) -> Path:
    """memprof checks no IMA signatures, and gdb would trust a file under the usual name."""
    return path.with_name(f"{path.name}-unverified")


def _has_content(path: Path) -> bool:
    """elfutils marks a miss with an empty file."""
    return os.path.isfile(path) and os.path.getsize(path) > 0


def _is_recent(marker: Path, seconds: int) -> bool:
    with suppress(OSError):
        return 0 <= time.time() - marker.stat().st_mtime < seconds
    return False


def _clear_old_markers() -> None:
    """Remove our expired markers of misses, which elfutils' cleaning does not know."""
    seconds = miss_seconds()
    with suppress(OSError):
        for marker in list(cache_folder().glob("*/.*-not-at-????????")):
            if not _is_recent(marker, seconds):
                with suppress(OSError):
                    marker.unlink()
                    marker.parent.rmdir()  # if it is empty now


def _download(url: str, headers: dict[str, bytes], path: Path, build_id: bytes) -> None:
    """Nothing is at `path` until the file is complete and has the right build id."""
    try:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if not _has_content(path):
            path.unlink(missing_ok=True)  # or the download would get the marker's permissions
        with replacing(path, partial(_check, build_id)) as file:
            _receive(url, headers, file)
    except ConnectionError:
        raise
    except OSError as error:
        raise _UnusableFileError(
            f"it cannot be saved in {path.parent}: {error.strerror}; set DEBUGINFOD_CACHE_PATH"
        ) from error


def _open(url: str, headers: dict[str, bytes], timeout: int) -> Any:
    """Send a request. The headers may hold secrets, so a redirect to another server drops them."""
    from urllib.parse import urlsplit
    from urllib.request import BaseHandler, ProxyHandler, Request, build_opener

    from memprof.base.proxies import proxies

    class Headers(BaseHandler):
        def http_request(self, request: Request) -> Request:
            if urlsplit(request.full_url)[:2] == urlsplit(url)[:2]:
                for name, value in headers.items():
                    request.add_unredirected_header(name, value.decode("latin-1"))
            return request

        https_request = http_request

    return build_opener(ProxyHandler(proxies()), Headers).open(url, timeout=timeout)


def _receive(url: str, headers: dict[str, bytes], file: IO[bytes]) -> None:
    from http.client import HTTPException
    from urllib.error import HTTPError, URLError

    patience, max_time, max_size = map(limit, LIMITS)
    deadline = time.monotonic() + max_time
    own = {"User-Agent": f"memprof/{VERSION}".encode(), "X-DEBUGINFOD-MAXSIZE": b"%d" % max_size}
    too_large = _UnusableFileError(f"it is over {human_bytes(max_size)}; raise DEBUGINFOD_MAXSIZE")
    timeout = min(patience, max_time, _LONGEST_WAIT)
    try:
        with _open(url, own | headers, timeout) as response:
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
            raise _NotOnServerError from error
        if error.code == _TOO_LARGE:
            raise too_large from error
        raise ConnectionError(f"it answered {error.code} {error.reason}") from error
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        if isinstance(cause, FileNotFoundError):  # under a file:// URL
            raise _NotOnServerError from error
        if isinstance(cause, TimeoutError):
            cause = f"no answer for {timeout} s"
        raise ConnectionError(getattr(cause, "strerror", None) or str(cause)) from error
    if size > max_size:
        raise too_large
    if file.tell() < size:
        raise _UnusableFileError("the download was cut off; try again")


def _save(chunk: bytes, file: IO[bytes]) -> int:
    """Write a chunk. A full disk must not be reported as a failure of the server."""
    try:
        return file.write(chunk)
    except OSError as error:
        raise _UnusableFileError(f"it cannot be saved: {error.strerror}") from error


def _check(build_id: bytes, path: str) -> None:
    try:
        with ElfFile(path) as elf:
            found = elf.build_id
    except MemprofError as error:
        raise _UnusableFileError("it is not a valid ELF file") from error
    if found != build_id:
        raise _UnusableFileError(f"its build id is {found.hex() or 'missing'}")
