"""Text files as editors save them."""

import codecs

from memprof.errors import MemprofError
from memprof.formats.source import Origin, read_source
from memprof.units import human_bytes

MAX_TEXT_BYTES = 64 << 20
QUOTES = {'"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019"}
QUOTES["\udc93"] = "\udc94"  # the curly pair in Windows's code page, which is no UTF-8


def read_text(origin: Origin, what: str) -> str:
    """Decode `what` (such as "a list of files"), with any byte-order mark and line ending."""
    source = read_source(origin)
    name, data = source.name, source.data
    if len(data) > MAX_TEXT_BYTES:
        limit = human_bytes(MAX_TEXT_BYTES)
        raise MemprofError(f"{name}: is larger than {limit}, the limit for {what}; check the path")
    text = _decode(data[:])
    if "\0" in text:
        raise MemprofError(f"{name}: is a binary file, not {what}; check the path")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and QUOTES.get(text[0]) == text[-1] else text


def _decode(data: bytes) -> str:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return data.decode("utf-16", "replace")
    for encoding, high_bytes in (("utf-16-le", data[1::2]), ("utf-16-be", data[0::2])):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return data.decode(encoding, "replace")
    return data.decode("utf-8-sig", "surrogateescape")
