"""The YAML loader. Its cost is linear in the input, and all scalars stay text, even `no`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

MAX_NESTING = 16

_TOO_DEEP = f"nests over {MAX_NESTING} levels deep"
_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


class BadYamlError(Exception):
    """Invalid YAML. The caller, which knows the file, turns it into a `MemprofError`."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


class YamlSyntaxError(BadYamlError):
    pass


class YamlText(str):
    line = 0
    is_quoted = False
    tag: str | None = None


class YamlList(list[Any]):
    line = 0


class YamlMap(dict[str, Any]):
    line = 0


class YamlDocument(NamedTuple):
    root: YamlText | YamlList | YamlMap
    is_closed: bool  # by `...`


def load_yaml(data: bytes | str) -> list[YamlDocument]:
    """Return the documents that are not empty. Each node knows its line number."""
    events: Iterator[Any] = yaml.parse(data, _PARSER)
    documents = []
    try:
        for event in events:
            if isinstance(event, yaml.DocumentStartEvent):
                root = _node(next(events), events, {}, 1)
                documents.append(YamlDocument(root, next(events).explicit))
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        if "nesting depth" in (cause := error.problem or ""):  # libyaml looks far ahead
            raise BadYamlError(_TOO_DEEP, line) from error
        raise YamlSyntaxError(cause, line) from error
    except (yaml.YAMLError, UnicodeError) as error:
        raise YamlSyntaxError(str(error).partition("\n")[0]) from error
    return [document for document in documents if document.root != ""]


def _node(event: Any, events: Iterator[Any], anchors: dict[str, Any], depth: int) -> Any:
    line = event.start_mark.line + 1
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise BadYamlError("an alias may stand only for an earlier value or flat map", line)
        return anchors[event.anchor]
    node: Any
    if isinstance(event, yaml.ScalarEvent):
        node = YamlText(event.value)
        node.is_quoted, node.tag = bool(event.style), event.tag
    elif depth > MAX_NESTING:
        raise BadYamlError(_TOO_DEEP, line)
    else:
        node = YamlList()
        while not isinstance(inner := next(events), yaml.CollectionEndEvent):
            node.append(_node(inner, events, anchors, depth + 1))
        if isinstance(event, yaml.MappingStartEvent):
            node = _paired(node, line)
    node.line = line
    if event.anchor and _is_flat(node):  # nested aliases could expand exponentially
        anchors[event.anchor] = node
    return node


def _paired(items: list[Any], line: int) -> YamlMap:
    pairs = YamlMap()
    for key, value in zip(items[::2], items[1::2], strict=True):
        if not isinstance(key, YamlText):
            raise BadYamlError("a key is not text", line)
        if key in pairs:
            raise BadYamlError(f"{key:.40} is given twice", key.line)
        pairs[key] = value
    return pairs


def _is_flat(node: object) -> bool:
    values = node.values() if isinstance(node, YamlMap) else [node]
    return all(isinstance(value, YamlText) for value in values)
