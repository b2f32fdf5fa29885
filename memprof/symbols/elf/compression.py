"""Compressed ELF sections."""

import zlib
from typing import Any

from memprof.base.arrays.records import DamageError, Data, read_record, size_of
from memprof.schemas import elf

MAX_SECTION_BYTES = 4 << 30  # all that 32-bit DWARF can address


def compression_of(stored: Data, gnu_style: bool) -> tuple[int, int, Data]:
    """Returns the method, the decompressed size and the stream of a compressed section."""
    if gnu_style:
        header = read_record(elf.ZDEBUG_HEADER, stored)
        if header["magic"] != elf.ZDEBUG_MAGIC:
            raise DamageError("it has no ZLIB header")
        return elf.ELFCOMPRESS_ZLIB, header["size"], stored[size_of(elf.ZDEBUG_HEADER) :]
    header = read_record(elf.COMPRESSION_HEADER, stored)
    return header["ch_type"], header["ch_size"], stored[size_of(elf.COMPRESSION_HEADER) :]


def decompress(method: int, size: int, stream: Data) -> bytes:
    """Returns a section's contents. Memory is allocated as data arrives, and never beyond
    `size`."""
    if method == elf.ELFCOMPRESS_ZLIB:
        data = _inflate(stream, size + 1)
    elif method == elf.ELFCOMPRESS_ZSTD:
        data = _unzstd(stream, size + 1)
    else:
        raise DamageError(f"compression method {method} is unknown")
    if len(data) != size:
        raise DamageError(f"it does not decompress to the {size:,} bytes that its header claims")
    return data


def unxz(stream: Data, limit: int) -> bytes:
    import lzma

    data = _frames(lzma.LZMADecompressor, lzma.LZMAError, stream, limit + 1)
    if len(data) > limit:
        raise DamageError(f"it decompresses to more than the limit of {limit:,} bytes")
    return data


def _inflate(stream: Data, limit: int) -> bytes:
    return _frames(zlib.decompressobj, zlib.error, stream, limit)


def _unzstd(stream: Data, limit: int) -> bytes:
    from memprof.base.files import zstd

    return _frames(zstd.ZstdDecompressor, zstd.ZstdError, stream, limit)


def _frames(decompressor: Any, failure: type[Exception], stream: Data, limit: int) -> bytes:
    """Linkers that compress in parallel write one frame after another."""
    parts: list[bytes] = []
    frame, offset, step = None, 0, 1 << 16
    try:
        while offset < len(stream) and limit > 0:
            frame = frame or decompressor()
            chunk = stream[offset : offset + step]
            parts.append(frame.decompress(chunk, limit))
            limit -= len(parts[-1])
            offset += len(chunk)
            if frame.eof:
                offset -= len(frame.unused_data)
                frame = None
                if limit == 1:  # complete; the rest is padding
                    break
    except failure as error:
        raise DamageError(f"it cannot be decompressed: {error}") from error
    if frame and limit > 0:
        raise DamageError("its compressed stream is cut off")
    return b"".join(parts)
