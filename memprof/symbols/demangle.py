"""Readable names for C++ and Rust symbols.

Back-references let a name of 300 bytes expand to terabytes, and deep nesting overflows the
demangler's stack. So only names that can do neither are demangled in this process; the others go
to a child process whose time and memory are limited. So do those that LLVM refuses.
"""

import atexit
import os
import re
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from subprocess import Popen

_KNOWN_NAMES = 1 << 17
_PIPE_BYTES = 4096
_HARMLESS_LENGTH = 1024
_HARMLESS_REFERENCES = 8  # each can at most double the text
_REFERENCE = re.compile(r"[ST][0-9A-Z]*_")
_RUST_REFERENCE = re.compile(r"B[0-9A-Za-z]*_")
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


_known: dict[str, str] = {}


def demangle(name: str) -> str:
    """Returns the name as the source writes it, or unchanged if it is not a valid mangled name."""
    return _known.get(name) or (name and _demangled([name])[name])


def demangle_all(names: Iterable[str]) -> None:
    """Demangles these names in one batch, so that later calls of `demangle` are quick."""
    _demangled([name for name in dict.fromkeys(names) if name and name not in _known])


def _demangled(names: list[str]) -> dict[str, str]:
    found = {name: _in_this_process(name) for name in names}
    if hard := [name for name, text in found.items() if not text]:
        found.update(
            (name, text or name) for name, text in zip(hard, _CHILD.ask(hard), strict=True)
        )
    if len(_known) > _KNOWN_NAMES:
        _known.clear()
    _known.update(found)
    return found


def _in_this_process(name: str) -> str:
    """Returns the demangled name, or "" if it must be left to the child process."""
    if not name.startswith(("_Z", "_R")) or not name.isprintable():
        return name
    if rust := _legacy_rust(name):
        return rust
    if _is_harmless(name):
        import pycxxfilt

        with suppress(ValueError):
            return pycxxfilt.demangle(name) or ""
    return ""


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
    """The child process. It starts on first use, and again after a name has crashed it."""

    _process: "Popen[bytes] | None"

    def __init__(self) -> None:
        self._forget()
        atexit.register(self._stop)
        if hasattr(os, "register_at_fork"):  # where there is no fork, nothing is inherited
            os.register_at_fork(after_in_child=self._forget)

    def ask(self, names: list[str]) -> list[str]:
        """Returns each name demangled, or "" where the child failed."""
        answers: list[str] = []
        with self._lock:
            while len(answers) < len(names):
                answers += self._exchange(_first_request(names, len(answers)))
        return answers

    def _exchange(self, request: list[bytes]) -> list[str]:
        """Sends names, and returns the answers that arrive before the child ends or crashes."""
        lines: list[bytes] = []
        is_complete = False
        try:
            with suppress(OSError):
                process = self._process = self._process or self._start()
                assert process.stdin and process.stdout
                process.stdin.write(b"".join(request))
                process.stdin.flush()
                lines = [
                    line for line in islice(process.stdout, len(request)) if line.endswith(b"\n")
                ]
            is_complete = len(lines) == len(request)
        finally:  # an interrupted exchange must not leave its answers for the next names
            if not is_complete:
                self._stop()
        answers = [line[:-1].decode(errors="replace") for line in lines]
        return answers if is_complete else [*answers, ""]

    def _start(self) -> "Popen[bytes]":
        from subprocess import DEVNULL, PIPE, Popen

        script = os.path.join(os.path.dirname(__file__), "demangle_child.py")
        folders = [os.path.abspath(folder) for folder in sys.path if folder]
        command = [sys.executable, "-I", "-S", script, *folders]
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)

    def _stop(self) -> None:
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._process = None


def _first_request(names: list[str], start: int) -> list[bytes]:
    """Returns as many names as fit in a pipe's buffer, and at least one, so writing cannot
    block."""
    lines: list[bytes] = []
    size = 0
    for index in range(start, len(names)):
        line = names[index].encode() + b"\n"
        size += len(line)
        if lines and size > _PIPE_BYTES:
            break
        lines.append(line)
    return lines


_CHILD = _Child()
