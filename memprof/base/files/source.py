"""The bytes of an input: a file, a pipe or standard input, unpacked if it is compressed."""

import io
import mmap
import os
import stat
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import IO, NamedTuple, cast

from memprof.base.files.mapped import map_file
from memprof.base.files.overwriting import require_not_an_output
from memprof.base.units import human_bytes
from memprof.errors import MemprofError, file_error

Buffer = bytes | mmap.mmap
Origin = str | os.PathLike[str] | IO[bytes]

# Limits on what is unpacked or piped in. A plain file is mapped, and has none.
MAX_STREAM_BYTES = 16 << 30
FREE_BYTES = 256 << 20  # past this size, a stream must have a known format ...
MAX_EXPANSION = 500  # ... and be at most this many times its compressed size

_MAP_FROM_BYTES = 1 << 20
_HEAD_BYTES = 1 << 12
_CHUNK_BYTES = 1 << 20
_MAX_LAYERS = 3


class Source(NamedTuple):
    """The uncompressed bytes of an input, with its name for messages."""

    name: str
    data: Buffer
    compression: str = ""


class BrokenStreamError(MemprofError):
    """A truncated or damaged compressed file. `salvaged` is the part that unpacked."""

    salvaged: Source | None = None


def name_of(origin: Origin) -> str:
    """Return the name that messages use for an input."""
    if isinstance(origin, str | os.PathLike):
        return "standard input" if origin == "-" else os.fspath(origin)
    name = getattr(origin, "name", None) or getattr(origin, "path", None)
    return name if isinstance(name, str) else "the open file"


def read_source(
    origin: Origin,
    recognized: Callable[[Buffer], bool] | None = None,
    name: str = "",
    used_size: Callable[[bytes], int | None] = lambda _: None,
) -> Source:
    """Read a path, "-" or an open binary file.

    `recognized` sees the first FREE_BYTES of a long stream, and stops it by returning False.
    `used_size` sees the start of a file. If it returns a size, that much of the file is copied, so
    that another process may go on writing to it.
    """
    name = name or name_of(origin)
    compression = ""
    try:
        data = _read(origin, name, recognized, used_size)
        for _ in range(_MAX_LAYERS):
            codec = _codec_of(data[:10])
            if not codec:
                break
            data, compression = _unpack(data, codec, name, recognized), compression or codec
    except OSError as error:
        raise file_error(name, error) from error
    return Source(name, data, compression)


def _read(
    origin: Origin,
    name: str,
    recognized: Callable[[Buffer], bool] | None,
    used_size: Callable[[bytes], int | None],
) -> Buffer:
    with ExitStack() as cleanup:
        if origin == "-":
            if sys.stdin is None or sys.stdin.isatty():
                raise MemprofError(
                    "nothing is piped in", path=name, remedy="pipe a file in, or name one"
                )
            stream: IO[bytes] = sys.stdin.buffer
            with suppress(io.UnsupportedOperation):
                require_not_an_output(os.fstat(stream.fileno()))
        elif isinstance(origin, str | os.PathLike):
            if "\0" in name:
                raise MemprofError(
                    "a path cannot hold a NUL character", path=name, remedy="check the path"
                )
            stream = cleanup.enter_context(open(origin, "rb"))
            status = os.fstat(stream.fileno())
            if stat.S_ISREG(status.st_mode):
                require_not_an_output(status)
                head = stream.read(_HEAD_BYTES)
                if (size := used_size(head)) is not None:
                    size = min(size, os.fstat(stream.fileno()).st_size)
                    return head + stream.read(max(size - len(head), 0))
                is_large = status.st_size >= _MAP_FROM_BYTES
                return map_file(stream, os.fspath(origin)) if is_large else head + stream.read()
        elif isinstance(origin, io.TextIOBase) or getattr(origin, "closed", False):
            raise MemprofError(
                "is closed or open as text", path=name, remedy="open it with mode 'rb'"
            )
        else:
            stream = origin
        spool = _Spool(name, MAX_STREAM_BYTES, recognized)
        spool.drain(stream.read)
        return spool.contents()


def _codec_of(head: bytes) -> str:
    if head.startswith(b"\x1f\x8b\x08"):
        return "gzip"
    if head.startswith(b"\xfd7zXZ\0"):
        return "xz"
    if head.startswith(b"BZh") and head[4:] in (b"1AY&SY", b"\x17rE8P\x90"):
        return "bzip2"
    skippable_frame = head[1:4] == b"\x2a\x4d\x18" and head[0] >> 4 == 5  # pzstd starts with one
    return "zstd" if head.startswith(b"\x28\xb5\x2f\xfd") or skippable_frame else ""


def _unpack(
    data: Buffer, codec: str, name: str, recognized: Callable[[Buffer], bool] | None
) -> Buffer:
    limit = min(MAX_STREAM_BYTES, max(FREE_BYTES, MAX_EXPANSION * len(data)))
    spool = _Spool(name, limit, recognized)
    packed = io.BytesIO(data) if isinstance(data, bytes) else cast(IO[bytes], data)
    reader, own_faults = _decompressor(codec, packed)
    faults: tuple[type[Exception], ...] = (EOFError, OSError, *own_faults)

    def read(size: int) -> bytes:
        try:
            return reader.read1(size)
        except faults as error:
            cause = "cut off" if isinstance(error, EOFError) else f"damaged ({error})"
            at = packed.tell()
            cause = f"its {codec} data is {cause} at byte {at}"
            broken = BrokenStreamError(cause, path=name, offset=at, remedy="copy the file again")
            if isinstance(error, EOFError):
                broken.salvaged = Source(name, spool.contents())
            raise broken from error

    with reader:
        spool.drain(read)
    return spool.contents()


def _decompressor(
    codec: str, packed: IO[bytes]
) -> tuple[io.BufferedIOBase, tuple[type[Exception], ...]]:
    """Return a decompressing reader, and the exceptions that it raises for bad data."""
    if codec == "gzip":
        import gzip
        import zlib

        return gzip.GzipFile(fileobj=packed, mode="rb"), (zlib.error,)
    if codec == "xz":
        import lzma

        return lzma.LZMAFile(packed), (lzma.LZMAError,)
    if codec == "bzip2":
        import bz2

        return bz2.BZ2File(packed), ()
    from memprof.base.files import zstd

    return zstd.ZstdFile(packed), (zstd.ZstdError,)


class _Spool:
    """Collects a stream in memory while it is small, and then in a temporary file."""

    def __init__(self, name: str, limit: int, recognized: Callable[[Buffer], bool] | None) -> None:
        self._name, self._limit, self._recognized = name, limit, recognized
        self._file: IO[bytes] = io.BytesIO()

    def drain(self, read: Callable[[int], bytes]) -> None:
        while chunk := read(_CHUNK_BYTES):
            before = self._file.tell()
            after = before + len(chunk)
            if after > self._limit:
                raise MemprofError(
                    f"it grows past {human_bytes(self._limit)}, the limit for this compressed or "
                    "piped input",
                    path=self._name,
                    remedy="if that size is expected, save it as a plain file first",
                )
            if before <= FREE_BYTES < after and not self._is_recognized():
                raise MemprofError(
                    f"no known format in its first {human_bytes(FREE_BYTES)}",
                    path=self._name,
                    remedy="if a profile comes later, save it as a plain file first",
                )
            self._write(chunk, spill=after > 16 * _MAP_FROM_BYTES)

    def contents(self) -> Buffer:
        """Return all the bytes that were collected, and close the spool."""
        with self._file:
            return self._so_far()

    def _so_far(self) -> Buffer:
        self._file.flush()
        if isinstance(self._file, io.BytesIO):
            return self._file.getvalue()
        return mmap.mmap(self._file.fileno(), 0, access=mmap.ACCESS_READ)  # a private file

    def _is_recognized(self) -> bool:
        return self._recognized is None or self._recognized(self._so_far())

    def _write(self, chunk: bytes, spill: bool) -> None:
        try:
            if spill and isinstance(self._file, io.BytesIO):
                import tempfile

                chunk = self._file.getvalue() + chunk
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 - closed by contents()
            self._file.write(chunk)
        except OSError as error:
            raise MemprofError(
                f"cannot unpack it to a temporary file: {error.strerror}",
                path=self._name,
                remedy="free some space, or point TMPDIR to a larger disk",
            ) from error
