"""`@FILE` stands for the words in that file, as in LLVM's tools."""

import argparse
import os
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memprof.base.files.text import read_text
from memprof.errors import MemprofError

MAX_DEPTH = 16
MAX_FILES = 100
MAX_WORDS = 1_000_000
MAX_OPTIONS = 10_000  # argparse's time grows with the square of their number

_PIECE = re.compile(
    r"""(?P<space>\s+)
    | (?P<continuation>\\\n)
    | \\(?P<escaped>\W)
    | '(?P<single>[^'\n]*)'
    | "(?P<double>(?:[^"\\\n]|\\.)*+)"
    | (?P<plain>[^\s'"\\]+|\\)""",
    re.VERBOSE,
)
_COMMENT = re.compile(r"#.*")
_ESCAPE_IN_QUOTES = re.compile(r'\\(["\\])')


class _Word(NamedTuple):
    text: str
    files: tuple[str, ...] = ()  # through which it came, outermost first


class CommandLine:
    """Words in which each `@FILE` is replaced when it is reached."""

    def __init__(self, words: Sequence[str]) -> None:
        self.files: list[str] = []  # that were read
        self._ahead = [_Word(word) for word in reversed(words)]
        self._words_read = self._options_read = 0

    def take(self) -> str | None:
        """Return the next word, expanding `@FILE` unless a file has that very name."""
        while self._ahead:
            word = self._ahead.pop()
            if not word.text.startswith("@") or word.text == "@" or os.path.lexists(word.text):
                return word.text
            self._ahead += reversed(self._read(word.text[1:], word.files))
        return None

    def take_all(self, parser: argparse.ArgumentParser) -> list[str]:
        """Return the remaining words. Those after `--` or a program's name are not expanded."""
        with_value = set(_options_with_value(parser))
        runs_a_program = any(action.nargs == argparse.REMAINDER for action in parser._actions)
        words = []
        while (word := self.take()) is not None:
            words.append(word)
            if word == "--" or (runs_a_program and not word.startswith("-")):
                break
            if word in with_value and (value := self._take_value()) is not None:
                words.append(value)
        return words + [word.text for word in reversed(self._ahead)]

    def _take_value(self) -> str | None:
        """Return an option's value. One that starts with @ is expanded only if it names a file."""
        if self._ahead and not os.path.isfile(self._ahead[-1].text[1:]):
            return self._ahead.pop().text
        return self.take()

    def _read(self, path: str, through: tuple[str, ...]) -> list[_Word]:
        if os.path.realpath(path) in map(os.path.realpath, through):
            raise MemprofError(
                "includes itself", path=path, remedy=f"take @{path} out of {through[-1]}"
            )
        self.files.append(path)
        _require_at_most(MAX_DEPTH, len(through) + 1, "option files inside each other", path)
        _require_at_most(MAX_FILES, len(self.files), "option files", path)
        words, files = [], (*through, path)
        for text in split_words(read_text(path, "a file of options"), path):
            words.append(_Word(text, files))
            self._words_read += 1
            self._options_read += text.startswith("-")
            _require_at_most(MAX_WORDS, self._words_read, "words", path)
            _require_at_most(MAX_OPTIONS, self._options_read, "options", path)
        return words


def split_words(text: str, path: str) -> Iterator[str]:
    """Split text into words as a shell does, but expand nothing.

    A backslash before a letter or digit is kept, for regular expressions and Windows paths.
    """
    pieces: list[str] = []
    at, text = 0, text + "\n"
    while at < len(text):
        if not pieces and (comment := _COMMENT.match(text, at)):
            at = comment.end()
        piece = _PIECE.match(text, at)
        if piece is None:
            raise MemprofError(
                f"the quote {text[at]} is not closed",
                path=path,
                line=text.count("\n", 0, at) + 1,
                remedy="close it on that line, or put a backslash before it",
            )
        at, kind = piece.end(), piece.lastgroup or ""
        if kind == "space" and pieces:
            yield "".join(pieces)
            pieces = []
        elif kind == "double":
            pieces.append(_ESCAPE_IN_QUOTES.sub(r"\1", piece[kind]))
        elif kind not in ("space", "continuation"):
            pieces.append(piece[kind])
    if pieces:
        yield "".join(pieces)


def _options_with_value(parser: argparse.ArgumentParser) -> Iterator[str]:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                yield from _options_with_value(inner)
        elif action.nargs is None:
            yield from action.option_strings


def _require_at_most(limit: int, count: int, what: str, path: str) -> None:
    if count > limit:
        raise MemprofError(
            f"exceeds the limit of {limit:,} {what}",
            path=path,
            remedy="use fewer; a folder or `merge --input-files` can name any number of profiles",
        )
