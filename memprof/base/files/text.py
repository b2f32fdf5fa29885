"""Read text files in the encodings and line ends that editors use."""

import json

from memprof.base.files.source import Origin, read_source
from memprof.base.units import human_bytes
from memprof.errors import MemprofError

MAX_TEXT_BYTES = 64 << 20
QUOTES = "\"'"


def decode_text(data: bytes, errors: str = "replace") -> str:
    """Decode UTF-8, UTF-16 or UTF-32."""
    return data.decode(json.detect_encoding(data), errors)


def read_text(origin: Origin, what: str) -> str:
    """Return a text file with LF line ends. `what` names it in errors, as "a list of files"."""
    name, data, _ = read_source(origin, recognized=lambda _: False)  # stop an endless pipe
    if len(data) > MAX_TEXT_BYTES:
        cause = f"is larger than {human_bytes(MAX_TEXT_BYTES)}, the limit for {what}"
        raise MemprofError(cause, path=name, remedy="check the path")
    binary = MemprofError(f"is a binary file, not {what}", path=name, remedy="check the path")
    try:
        text = decode_text(data[:], "surrogateescape")  # as Python keeps the bytes of a path
    except UnicodeDecodeError as error:
        raise binary from error
    if "\0" in text:
        raise binary
    return text.replace("\r\n", "\n").replace("\r", "\n")


def unquoted(text: str) -> str:
    """Return the text without the white space and one pair of quotes around it."""
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] in QUOTES and text[0] == text[-1] else text
