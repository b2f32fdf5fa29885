"""Read type names from the source of a call: `new T`, a cast, `sizeof`, a macro's argument.

This is not a C++ parser. Text that it does not understand gives no clue.
"""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from memprof.symbols.types.clues import ANY, EXTENDED, MANY, NO_HEADER, ONE

MAX_SOURCE_BYTES = 64 << 20

_LINES_AROUND = 6
_MAX_CHARACTERS = 600  # on each side of the call
_NO_CODE = re.compile(r"""/\*.*?\*/|//[^\n]*|"(\\.|[^"\\\n])*"|'(\\.|[^'\\\n])*'""", re.DOTALL)
_NEW = re.compile(
    r"(?:::)?\bnew\b ?(?:\((?:std::)?nothrow\) ?)?"
    r"((?:(?:const|struct|class|unsigned|signed|long) )*"
    r"[\w:]+(?: ?<[^;(){}]*>)?(?: ?\*)*) ?(\[)?"
)
_CALLEE = re.compile(r"([A-Za-z_][\w:]*)(?:(?:\.|->)\w+)* ?\(")
_CAST = re.compile(r"(?:\(([\w:<>,* ]+)\* ?\)|_cast ?<([\w:<>,* ]+)\* ?> ?\() ?$")
_ASSIGNED = re.compile(
    r"(?:(?<![\w.>\])*])(?<![\w>] )(\*+))?([A-Za-z_]\w*(?:(?:\.|->)\w+|\[[^\[\]]*\])*) ?= ?$"
)
_SIZE = re.compile(r"\b(sizeof|offsetof)\b ?")
_BARE_OPERAND = re.compile(r"\*? ?\w+(?:(?:\.|->)\w+|\[\w*\])*")
_TYPE_LIKE = re.compile(r"[A-Za-z_][\w: ]*\**")


class Mention(NamedTuple):
    """Text that may name the type of the block."""

    text: str
    role: str  # "type", "type or value" (of sizeof), "argument" (of a macro), "pointer" (a value)
    shapes: frozenset[str]


class Statement(NamedTuple):
    results: list[Mention]  # what the pointer is cast or assigned to
    sized: list[Mention]  # what the size is computed from


@lru_cache(maxsize=32)
def _read(path: str, _version: int) -> tuple[bytes, list[bytes]]:
    with open(path, "rb") as file:
        text = file.read()
    return hashlib.md5(text, usedforsecurity=False).digest(), text.splitlines()


def source_lines(path: str, checksum: bytes | None) -> list[bytes] | None:
    """Returns a file's lines, or None if it cannot be read or is not the one that was compiled."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_SOURCE_BYTES:
            return None
        digest, lines = _read(path, os.stat(path).st_mtime_ns)
    except (OSError, ValueError):
        return None
    return lines if checksum in (None, digest) else None


def statement_at(lines: list[bytes], line: int, column: int) -> Statement:
    """Returns the mentions of types around the call at this line and column."""
    if not (0 < line <= len(lines) and column > 0):
        return Statement([], [])
    here = lines[line - 1]
    before = _code([*lines[max(line - 1 - _LINES_AROUND, 0) : line - 1], here[: column - 1]])
    after = _code([here[column - 1 :], *lines[line : line + _LINES_AROUND]])[:_MAX_CHARACTERS]
    before = re.split("[;{}]", before[-_MAX_CHARACTERS:])[-1]
    callee = _CALLEE.match(after)
    # GCC gives the column of the end of a `new` expression.
    on_line = list(_NEW.finditer(_code([here]))) if callee is None else []
    if new := _NEW.match(after) or (on_line[0] if len(on_line) == 1 else None):
        return Statement([], [Mention(new[1], "type", MANY if new[2] else ONE)])
    if callee is None or re.search(r"\w$", before):  # or the file is not the one that was compiled
        return Statement([], [])
    inside, rest = _bracketed(after, callee.end())
    arguments = _split(inside, ",")
    sized = [each for text in arguments for each in _sized(text, len(arguments) == 1)]
    if not sized:
        sized = list(_type_arguments(callee[1], arguments))
    is_whole = rest.lstrip()[:1] in (";", ")", ",")
    return Statement(list(_results(before)) if is_whole else [], sized)


def _code(lines: list[bytes]) -> str:
    text = b"\n".join(line[: 8 * _MAX_CHARACTERS] for line in lines).decode("utf-8", "replace")
    return re.sub(r"\s+", " ", _NO_CODE.sub(" ", text))


def _results(before: str) -> Iterator[Mention]:
    before = re.sub(r"(\w+(\.|->|::))+$", "", before)  # the column is that of a method's name
    if cast := _CAST.search(before):
        yield Mention(cast[1] or cast[2], "type", ANY)
    elif assigned := _ASSIGNED.search(before):
        yield Mention((assigned[1] or "") + assigned[2], "pointer", ANY)


def _sized(argument: str, is_alone: bool) -> Iterator[Mention]:
    """`sizeof(T)` is one, `n * sizeof(T)` is many, and `sizeof(T) + n` is one and more."""
    terms = _split(argument, "+")
    single, multiplied = [], []
    for term in terms:
        if (size := _SIZE.search(term)) is None:
            continue
        if term[size.end() :].startswith("("):
            operand, rest = _bracketed(term, size.end() + 1)
        elif bare := _BARE_OPERAND.match(term, size.end()):
            operand, rest = bare[0], term[bare.end() :]
        else:
            return
        is_extended = len(terms) > 1 or size[1] == "offsetof" or rest.lstrip().startswith("-")
        operand = _split(operand, ",")[0] if size[1] == "offsetof" else operand
        if _SIZE.search(rest) and not rest.lstrip().startswith("-"):
            return
        if "*" in term[: size.start()] or rest.lstrip(" )").startswith("*"):
            multiplied.append(Mention(operand, "type or value", MANY))
        elif not term[: size.start()].strip(" (") or is_extended:
            shapes = EXTENDED if is_extended else ONE if is_alone else MANY
            single.append(Mention(operand, "type or value", shapes))
        else:  # inside a call or macro, which may do anything with it
            single.append(Mention(operand, "type or value", ANY))
    yield from multiplied if len(terms) == 1 and multiplied else single


def _type_arguments(macro: str, arguments: list[str]) -> Iterator[Mention]:
    for argument in arguments:
        if _TYPE_LIKE.fullmatch(argument):
            text = argument.removesuffix("*") if "cast" in macro else argument
            yield Mention(text, "argument", NO_HEADER)


def _bracketed(text: str, start: int) -> tuple[str, str]:
    """Returns the text from `start` up to the closing bracket, and the text after that."""
    depth = 1
    for at in range(start, len(text)):
        depth += (text[at] == "(") - (text[at] == ")")
        if not depth:
            return text[start:at], text[at + 1 :]
    return "", ""


def _split(text: str, sign: str) -> list[str]:
    """Splits the text at each `sign` that is outside brackets."""
    parts, depth, start = [], 0, 0
    for at, character in enumerate(text):
        depth += (character in "([") - (character in ")]")
        if character == sign and not depth:
            parts.append(text[start:at].strip())
            start = at + 1
    return [*parts, text[start:].strip()]
