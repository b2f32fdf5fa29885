"""A log in YAML, as `llvm-xray convert` writes it."""

import re
from typing import Any

import numpy as np

from memprof.base.arrays.records import Data
from memprof.base.files.text import decode_text
from memprof.base.units import human_bytes
from memprof.errors import MemprofError
from memprof.schemas import xray as schema
from memprof.traces.xray.records import Columns, Records, starts_of_runs

MAX_YAML_BYTES = 32 << 20  # parsing takes about fifty times as much memory

_TELLING_BYTES = 1 << 16  # how much of a file is searched to recognize it
_TOP_KEY = re.compile(r"""(?:^|\r)[ {]*["']?(?:header|records)["']?[ \t]*:""", re.MULTILINE)
_INTEGER = re.compile(
    r"0[xX](?P<hexadecimal>[0-9a-fA-F]{1,20})|0(?P<octal>[0-7]{1,30})|-?[0-9]{1,20}"
)
_REMEDY = "correct it, or write it again with `llvm-xray convert --output-format=yaml`"


def is_yaml_log(data: Data) -> bool:
    return bool(_TOP_KEY.search(decode_text(bytes(data[:_TELLING_BYTES]))))


def read_yaml_log(name: str, data: Data) -> tuple[Records, int]:
    """The entries and exits, and the ticks per second."""
    from memprof.base.files.yaml_tree import BadYamlError, load_yaml

    if len(data) > MAX_YAML_BYTES:
        raise MemprofError(
            f"is larger than {human_bytes(MAX_YAML_BYTES)}, the limit for a log in YAML",
            path=name,
            remedy="give the binary log that it was converted from",
        )
    try:
        documents = load_yaml(decode_text(bytes(data)))
    except BadYamlError as error:
        raise MemprofError(error, path=name, line=error.line, remedy=_REMEDY) from error
    if len(documents) != 1:
        cause = f"holds {len(documents)} YAML documents"
        raise MemprofError(cause, path=name, remedy="give each log a file of its own")
    log = _Map(name, documents[0].root, schema.YAML_LOG_KEYS)
    header = _Map(name, log["header"], schema.YAML_HEADER_KEYS)
    listed = log["records"] or []
    if not isinstance(listed, list):
        raise log.error("`records` is not a list")
    records = (_Map(name, node, schema.YAML_RECORD_KEYS) for node in listed)
    return _records([row for row in map(_row, records) if row]), header.number(
        "cycle-frequency", 64
    )


class _Map:
    """A YAML mapping whose errors give its line number."""

    def __init__(self, name: str, node: Any, keys: tuple[str, ...]) -> None:
        self._name, self._node = name, node
        if not isinstance(node, dict):
            raise self.error(f"a map of {', '.join(keys)} is expected")
        if unknown := [key for key in node if key not in keys]:
            raise self.error(f"the key `{unknown[0]:.40}` is unknown")

    def __getitem__(self, key: str) -> Any:
        if key not in self._node:
            raise self.error(f"`{key}` is missing")
        return self._node[key]

    def number(self, key: str, bits: int, is_optional: bool = False, least: int = 0) -> int:
        if is_optional and key not in self._node:
            return 0
        text = self[key]
        if isinstance(text, str) and (match := _INTEGER.fullmatch(text)):
            value = int(text, 16 if match["hexadecimal"] else 8 if match["octal"] else 10)
            if least <= value < least + (1 << bits):
                return value
        raise self.error(f"`{key}` is not an integer of {bits} bits")

    def error(self, cause: str) -> MemprofError:
        return MemprofError(cause, path=self._name, line=self._node.line, remedy=_REMEDY)


def _row(record: _Map) -> tuple[int, int, int, int, int] | None:
    """Return a record's function, kind, time, CPU and thread; None for a custom or typed event."""
    kind = str(record["kind"])
    if kind in schema.YAML_EVENTS:
        return None
    if kind not in schema.YAML_KINDS:
        raise record.error(f"the kind `{kind:.40}` is unknown")
    return (
        record.number("func-id", 32, least=-(1 << 31)),
        schema.YAML_KINDS[kind],
        record.number("tsc", 64),
        record.number("cpu", 16),
        record.number("thread", 32, is_optional=True),
    )


def _records(rows: list[tuple[int, int, int, int, int]]) -> Records:
    table = np.array(rows, "i4,u1,u8,u2,u4")
    function, kind, tsc, cpu, thread = (table[field] for field in table.dtype.names or ())
    columns = Columns(len(table))
    columns.append(function=function, kind=kind, tsc=tsc, cpu=cpu)
    runs = starts_of_runs(thread)
    return columns.by_thread(thread[runs], runs)
