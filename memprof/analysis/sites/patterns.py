"""Users' regular expressions for names."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from memprof.base.arrays import Mask
from memprof.errors import MemprofError

_READ_OTHERWISE_BY_RE2 = ("{,", "[:")


class NameList:
    """Names to match patterns against, with the semantics of Python's `re`.

    `re` backtracks, so `.*a.*b.*c` takes seconds on one long C++ name. Arrow's RE2 takes linear
    time, and is used wherever the two agree: for plain ASCII, without look-around or
    backreferences.
    """

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    def matching(self, pattern: str) -> Mask:
        """The names that the pattern matches anywhere in."""
        search = compile_pattern(pattern).search
        found, left = self._by_re2(pattern)
        found[left] = [bool(search(self._names[number])) for number in left]
        return found

    def _by_re2(self, pattern: str) -> tuple[Mask, list[int]]:
        """Return RE2's matches, and the positions of the names that `re` must still check."""
        import pyarrow.compute

        found = np.zeros(len(self._names), bool)
        if pattern.isascii() and not any(part in pattern for part in _READ_OTHERWISE_BY_RE2):
            strings, unusual = self._plain
            try:
                matches = pyarrow.compute.match_substring_regex(strings, pattern)
            except pyarrow.ArrowInvalid:
                pass
            else:
                bits = np.frombuffer(matches.buffers()[1], np.uint8)
                return np.unpackbits(bits, count=len(found), bitorder="little").view(bool), unusual
        return found, list(range(len(found)))

    @cached_property
    def _plain(self) -> tuple[Any, list[int]]:
        from memprof.base.arrays.arrow import to_strings

        plain = [name if name.isascii() and name.isprintable() else "" for name in self._names]
        return to_strings(plain), [number for number, name in enumerate(plain) if not name]


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """Compile a user's regular expression. Raises MemprofError if it is invalid."""
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise MemprofError(
            f"{pattern!r} is not a regular expression ({error})",
            remedy="a pattern may match a function, a file or a module, as in 'parse|lex' or "
            "'\\.so$', and ( ) [ ] * + need a backslash",
        ) from error
