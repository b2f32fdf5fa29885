"""The budget file: absolute limits for the functions that match a pattern."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

from memprof.base.files.text import read_text
from memprof.base.files.yaml_tree import (
    BadYamlError,
    YamlList,
    YamlMap,
    YamlSyntaxError,
    YamlText,
    load_yaml,
)
from memprof.check.measures import WORDINGS
from memprof.errors import MemprofError

VERSION = 2  # it added allow_empty, and the limits on mapped, pinned and leaked bytes and the RSS
MAX_CHARACTERS = 1 << 20

_MEASURES = tuple(WORDINGS)
_KEYS = ("function", *_MEASURES, "cumulative", "allow_empty")
_AMOUNT = re.compile(r"((?:\d{1,3}(?:[,_ ]\d{3}){1,8}|\d{1,24})(?:\.\d{1,9})?) *([a-z]*)")
_SIZE_UNITS = {"": 1, "b": 1, "bytes": 1} | {
    letter + suffix: base**power
    for power, letter in enumerate("kmgt", start=1)
    for suffix, base in (("b", 1000), ("ib", 1024))
}
_COUNT_UNITS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_EXAMPLE = (
    "write `budgets:` and under it entries such as `- {function: '^parse', total_size: 2 MiB}`"
)


class Budget(NamedTuple):
    """One entry of a budget file."""

    pattern: str | None  # None: the whole program
    limits: dict[str, int]  # per run
    cumulative: bool
    allow_empty: bool = False  # whether it passes if no allocation matches


def parse_amount(text: str, is_size: bool) -> int:
    """The number that `1,500`, `2.5 MiB` or `10k` stands for. Raises ValueError."""
    units = _SIZE_UNITS if is_size else _COUNT_UNITS
    match = _AMOUNT.fullmatch(" ".join(text.lower().split()))
    # `1.500` with no unit is ambiguous: much of the world reads it as 1500.
    if not match or match[2] not in units or (not match[2] and "." in match[1]):
        examples = "4096, 1.5 MiB or 2 GB" if is_size else "5000, 10k or 1.5M"
        kind = "size" if is_size else "count"
        raise ValueError(f"{text!r:.40} is not a {kind}; write {examples}")
    return int(Decimal(re.sub("[,_ ]", "", match[1])) * units[match[2]])


def read_budgets(path: str) -> list[Budget]:
    """The budgets in a YAML file. Raises MemprofError, with the line, if it is invalid."""
    root = _root(path)
    top = _mapping(path, root, ("version", "budgets"))
    if "version" in top and _text(path, top["version"]) not in map(str, range(1, VERSION + 1)):
        cause = f"this memprof reads only versions 1 to {VERSION} of the budget file"
        raise _error(path, top["version"], cause, "upgrade memprof")
    entries = top.get("budgets")
    if not isinstance(entries, YamlList) or not entries:
        raise _error(path, entries or root, "no list of budgets", _EXAMPLE)
    return [_budget(path, entry) for entry in entries]


def _root(path: str) -> Any:
    text = read_text(path, "a budget file")
    if len(text) > MAX_CHARACTERS:
        cause = f"is over the limit of {MAX_CHARACTERS:,} characters"
        raise MemprofError(cause, path=path, remedy="split it")
    # YAML refuses the no-break spaces and trailing tabs of text that was pasted from a page.
    text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").split("\n"))
    try:
        documents = load_yaml(text)
        if len(documents) > 1:
            raise BadYamlError("it holds several documents", documents[1].root.line)
    except YamlSyntaxError as error:
        raise MemprofError(
            f"is not valid YAML ({error})",
            path=path,
            line=error.line,
            remedy="save it as UTF-8, indent with spaces, and put patterns in single quotes",
        ) from error
    except BadYamlError as error:
        raise MemprofError(error, path=path, line=error.line, remedy=_EXAMPLE) from error
    return documents[0].root if documents else None


def _budget(path: str, node: Any) -> Budget:
    entry = _mapping(path, node, _KEYS)
    texts = {key: _text(path, value) for key, value in entry.items()}
    limits = {}
    for name in filter(entry.__contains__, _MEASURES):
        try:
            limits[name] = parse_amount(texts[name], is_size=not name.endswith("_count"))
        except ValueError as error:
            raise _error(path, entry[name], *str(error).rsplit("; ", 1)) from error
    if not limits:
        raise _error(path, node, "a budget has no limit", f"add one of {', '.join(_MEASURES)}")
    if "peak_rss" in limits and "function" in entry:
        cause = "peak_rss is a figure of the whole program"
        raise _error(path, entry["peak_rss"], cause, "give it a budget without `function`")
    try:
        re.compile(texts.get("function", ""))
    except (re.error, OverflowError, RecursionError) as error:
        cause = f"the function is not a regular expression ({error})"
        raise _error(
            path, entry["function"], cause, "put a backslash before ( ) [ ] * +"
        ) from error
    cumulative, allow_empty = (_flag(path, entry, key) for key in ("cumulative", "allow_empty"))
    return Budget(texts.get("function"), limits, cumulative, allow_empty)


def _flag(path: str, entry: YamlMap, key: str) -> bool:
    word = _text(path, entry[key]).lower() if key in entry else "false"
    if word not in ("true", "yes", "false", "no"):
        raise _error(path, entry[key], f"{key} is {word!r:.40}", "write true or false")
    return word in ("true", "yes")


def _mapping(path: str, node: Any, keys: tuple[str, ...]) -> YamlMap:
    if not isinstance(node, YamlMap):
        raise _error(path, node, f"expected the keys {', '.join(keys)}", _EXAMPLE)
    found = YamlMap({_text(path, key): value for key, value in node.items()})
    for key in node:
        if _text(path, key) not in keys:
            raise _error(path, key, f"no key {key!r:.40}", f"choose from {', '.join(keys)}")
    return found


def _text(path: str, node: Any) -> str:
    if not isinstance(node, YamlText) or not node:
        raise _error(
            path, node, "expected one value", "write one, and put a pattern in single quotes"
        )
    return str(node)


def _error(path: str, node: Any, cause: str, remedy: str) -> MemprofError:
    return MemprofError(cause, path=path, line=None if node is None else node.line, remedy=remedy)
