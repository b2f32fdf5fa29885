"""The budget file: absolute limits for the functions that match a pattern."""

import re
from decimal import Decimal
from typing import Any, NamedTuple

import yaml

from memprof.errors import MemprofError
from memprof.formats.text import read_text, unquoted

VERSION = 1
MAX_CHARACTERS = 1 << 20
MAX_NESTING = 16

_MEASURES = ("total_size", "alloc_count")
_KEYS = ("function", *_MEASURES, "cumulative")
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
    pattern: re.Pattern[str] | None  # None: the whole program
    limits: dict[str, int]  # per run
    cumulative: bool


def parse_amount(text: str, is_size: bool) -> int:
    """`1,500`, `2.5 MiB` or `10k`. Raises ValueError."""
    units = _SIZE_UNITS if is_size else _COUNT_UNITS
    match = _AMOUNT.fullmatch(" ".join(text.lower().split()))
    # `1.500` with no unit is a thousand and a half in much of the world.
    if not match or match[2] not in units or (not match[2] and "." in match[1]):
        examples = "4096, 1.5 MiB or 2 GB" if is_size else "5000, 10k or 1.5M"
        raise ValueError(f"{text!r:.40} is no {'size' if is_size else 'count'}; write {examples}")
    return int(Decimal(re.sub("[,_ ]", "", match[1])) * units[match[2]])


def read_budgets(path: str) -> list[Budget]:
    root = _compose(path)
    top = _mapping(path, root, ("version", "budgets"))
    if "version" in top and _text(path, top["version"]) != str(VERSION):
        cause = f"its version is not {VERSION}, which this memprof reads"
        raise _error(path, top["version"], f"{cause}; upgrade memprof")
    entries = top.get("budgets")
    if not isinstance(entries, yaml.SequenceNode) or not entries.value:
        raise _error(path, entries or root, f"no list of budgets; {_EXAMPLE}")
    return [_budget(path, entry) for entry in entries.value]


def _compose(path: str) -> Any:
    """The node tree. Nodes know their lines, and leave `no` or `010` the text that was typed."""
    text = read_text(path, "a budget file")
    try:
        if len(text) > MAX_CHARACTERS:
            raise MemprofError(
                f"{path}: is over the limit of {MAX_CHARACTERS:,} characters; split it"
            )
        text = "\n".join(line.rstrip() for line in text.replace("\xa0", " ").split("\n"))
        depth = 0
        for event in yaml.parse(text, yaml.BaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_NESTING:
                raise MemprofError(f"{path}: nests over {MAX_NESTING} levels deep; {_EXAMPLE}")
        return yaml.compose(text, yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise MemprofError(
            f"{path}{f', line {mark.line + 1}' if mark else ''}: is not valid YAML ({cause}); save "
            "it as UTF-8, indent with spaces, and put patterns in single quotes"
        ) from error


def _budget(path: str, node: Any) -> Budget:
    entry = _mapping(path, node, _KEYS)
    texts = {key: _text(path, value) for key, value in entry.items()}
    limits = {}
    for name in filter(entry.__contains__, _MEASURES):
        try:
            limits[name] = parse_amount(texts[name], is_size=name == "total_size")
        except ValueError as error:
            raise _error(path, entry[name], str(error)) from error
    if not limits:
        raise _error(path, node, f"a budget has no limit; add {' or '.join(_MEASURES)}")
    cumulative = texts.get("cumulative", "false").lower()
    if cumulative not in ("true", "yes", "false", "no"):
        raise _error(
            path, entry["cumulative"], f"cumulative is {cumulative!r:.40}; write true or false"
        )
    try:
        pattern = re.compile(texts["function"]) if "function" in texts else None
    except (re.error, OverflowError, RecursionError) as error:
        cause = f"the function is no regular expression ({error})"
        raise _error(
            path, entry["function"], f"{cause}; put a backslash before ( ) [ ] * +"
        ) from error
    return Budget(pattern, limits, cumulative in ("true", "yes"))


def _mapping(path: str, node: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(node, yaml.MappingNode):
        raise _error(path, node, f"expected the keys {', '.join(keys)}; {_EXAMPLE}")
    found: dict[str, Any] = {}
    for key_node, value in node.value:
        key = _text(path, key_node)
        if key in found:
            raise _error(path, key_node, f"{key} is given twice; start each budget with `- `")
        if key not in keys:
            raise _error(path, key_node, f"no key {key!r:.40}; choose from {', '.join(keys)}")
        found[key] = value
    return found


def _text(path: str, node: Any) -> str:
    if not isinstance(node, yaml.ScalarNode) or not node.value:
        raise _error(path, node, "expected one value; put a pattern in single quotes")
    return str(node.value) if node.style else unquoted(node.value)  # a word processor's quotes


def _error(path: str, node: Any, message: str) -> MemprofError:
    return MemprofError(f"{path}{f', line {node.start_mark.line + 1}' if node else ''}: {message}")
