"""Readable names for C++ and Rust symbols.

Back-references let a name of 300 bytes expand to terabytes, and deep nesting overflows the
demangler's stack. So only names that can do neither are demangled in this process; the others go
to a child process whose time and memory are limited.
"""

import atexit
import os
import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_HARMLESS_LENGTH = 1024
_HARMLESS_REFERENCES = 8  # each can at most double the text
_REFERENCE = re.compile(r"(?=[ST][0-9A-Z]*_|TL)")
_RUST_REFERENCE = re.compile(r"(?=B[0-9A-Za-z]*_)")
_PACK_EXPANSION = re.compile(r"Dp|sp|sZ|f[lLrR]")  # multiplies the text by the pack's length

_LEGACY_RUST = re.compile(r"_ZN(.+)17h[0-9a-f]{16}E(\..*)?")
_RUST_LENGTH = re.compile(r"[0-9]{1,6}")
_RUST_ESCAPE = re.compile(r"\$(SP|BP|RF|LT|GT|LP|RP|C|u[0-9a-f]{2,5})\$|\.\.")
_RUST_SIGNS = {
    "SP": "@",
    "BP": "*",
    "RF": "&",
    "LT": "<",
    "GT": ">",
    "LP": "(",
    "RP": ")",
    "C": ",",
}


@lru_cache(maxsize=1 << 16)
def demangle(name: str) -> str:
    """The name as it is written in the source; itself if it is not soundly mangled."""
    if not name.startswith(("_Z", "_R")) or not name.isprintable():
        return name
    if rust := _legacy_rust(name):
        return rust
    if not _is_harmless(name):
        return _CHILD.demangle(name) or name
    import pycxxfilt

    try:
        return pycxxfilt.demangle(name) or name
    except ValueError:
        return name


def demangle_all(names: Iterable[str]) -> None:
    """Prepare for `demangle` to be asked about these names."""
    for name in names:
        demangle(name)


def _is_harmless(name: str) -> bool:
    if len(name) > _HARMLESS_LENGTH:
        return False
    if name.startswith("_R"):
        return len(_RUST_REFERENCE.findall(name)) <= _HARMLESS_REFERENCES
    references = len(_REFERENCE.findall(name))
    expands_packs = references and "J" in name and _PACK_EXPANSION.search(name)
    return references <= _HARMLESS_REFERENCES and not expands_packs


def _legacy_rust(name: str) -> str | None:
    """`_ZN4core3ptr4drop17h0123456789abcdefE` is `core::ptr::drop`."""
    if not (match := _LEGACY_RUST.fullmatch(name)):
        return None
    path, parts, at = match[1], [], 0
    while length := _RUST_LENGTH.match(path, at):
        at = length.end() + int(length[0])
        part = path[length.end() : at]
        parts.append(_RUST_ESCAPE.sub(_unescape, part[1:] if part.startswith("_$") else part))
    return "::".join(parts) if at == len(path) else None


def _unescape(match: re.Match[str]) -> str:
    if match[1] is None:
        return "::"
    sign = _RUST_SIGNS.get(match[1]) or chr(int(match[1][1:], 16))
    return sign if sign.isprintable() else match[0]


class _Child:
    """The limited process: started on first use, and again after a name has killed it."""

    _process: "Popen[bytes] | None"

    def __init__(self) -> None:
        self._forget()
        atexit.register(self._stop)
        os.register_at_fork(after_in_child=self._forget)

    def demangle(self, name: str) -> str:
        with self._lock:
            answer = b""
            try:
                with suppress(OSError):
                    process = self._process = self._process or self._start()
                    assert process.stdin and process.stdout
                    process.stdin.write(name.encode() + b"\n")
                    process.stdin.flush()
                    answer = process.stdout.readline()
            finally:  # an interrupted exchange must not leave its answer for the next name
                if not answer.endswith(b"\n"):
                    answer = b""
                    self._stop()
            return answer[:-1].decode(errors="replace")

    def _start(self) -> "Popen[bytes]":
        from subprocess import DEVNULL, PIPE, Popen

        import pycxxfilt

        script = os.path.join(os.path.dirname(__file__), "demangle_child.py")
        packages = os.path.dirname(os.path.dirname(pycxxfilt.__file__))
        command = [sys.executable, "-I", "-S", script, packages]
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._process = None


_CHILD = _Child()
