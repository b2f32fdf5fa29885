"""Users' regular expressions for names."""

import re
from collections.abc import Callable

from memprof.errors import MemprofError


def name_matcher(pattern: str) -> Callable[[str], bool]:
    """Tells whether the pattern matches anywhere in a name."""
    search = compile_pattern(pattern).search
    return lambda name: bool(search(name))


def compile_pattern(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise MemprofError(
            f"{pattern!r} is no regular expression ({error})",
            remedy="a pattern may match a function, a file or a module, as in 'parse|lex' or "
            "'\\.so$', and ( ) [ ] * + need a backslash",
        ) from error
