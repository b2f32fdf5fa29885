"""The table of input formats: how each is recognized by its content, and how it is decoded."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple, NoReturn, TypeAlias

from memprof.base.files.source import Buffer, Source
from memprof.base.files.text import decode_text
from memprof.errors import MemprofError
from memprof.formats.advice import is_container, no_profile
from memprof.formats.raw.reader import DumpReader
from memprof.formats.recording.reader import Recording, is_recording, read_recording
from memprof.model.heap import Heap
from memprof.schemas.indexed import MAGIC_BYTES as INDEXED_MAGIC
from memprof.schemas.raw import MAGIC_BYTES
from memprof.schemas.recording import PLACEHOLDER as PLACEHOLDER_TEXT

if TYPE_CHECKING:
    from memprof.formats.indexed.reader import IndexFile

Contents: TypeAlias = "DumpReader | Recording | Heap | IndexFile"
OnDamage = Callable[[MemprofError], None]  # is called for each damaged part that can be skipped

# Comments and document marks may come first.
_YAML_HEAD_BYTES = 1 << 16
_RECORDS_YAML = re.compile(
    r"(?:\s|#[^\r\n]*|%YAML[^\r\n]*|---(?: +!\S*)?|\.\.\.)*+"
    r"""(?:\{?\s*["']?(?:HeapProfileRecords|DataAccessProfiles)["']?\s*:|\{\}\s*\.\.\.)"""
)


class Format(NamedTuple):
    name: str
    recognizes: Callable[[Buffer], object]
    read: Callable[[Source, OnDamage], Contents]
    is_index: bool = False


def _starts_with(magic: bytes) -> Callable[[Buffer], bool]:
    return lambda data: data[: len(magic)] == magic


def _is_records_yaml(data: Buffer) -> object:
    return _RECORDS_YAML.match(decode_text(data[:_YAML_HEAD_BYTES]))


def _is_raw(data: Buffer) -> bool:
    """Whether the data contains a dump. The program's own output may come before it."""
    return _starts_with(MAGIC_BYTES)(data) or (
        not is_container(data) and data.find(MAGIC_BYTES, 0) >= 0
    )


def _read_snapshot(source: Source, _: OnDamage) -> Heap:
    from memprof.formats.snapshot.parquet import read_snapshot

    return read_snapshot(source)


def _read_index(source: Source, _: OnDamage) -> "IndexFile":
    from memprof.formats.indexed.reader import read_index

    return read_index(source)


def _read_index_yaml(source: Source, _: OnDamage) -> "IndexFile":
    from memprof.formats.indexed.reader import IndexFile
    from memprof.formats.indexed.yaml_reader import read_yaml

    return IndexFile(source.name, read_yaml(source), None)


def _refuse_placeholder(source: Source, _: OnDamage) -> NoReturn:
    raise MemprofError(
        "is a placeholder, and the profile is in the .probe file that was beside it",
        path=source.name,
        remedy="put that file beside it, or give that file",
    )


SNAPSHOT = Format("snapshot", _starts_with(b"PAR1"), _read_snapshot)
INDEXED = Format("indexed", _starts_with(INDEXED_MAGIC), _read_index, is_index=True)
INDEXED_YAML = Format("indexed YAML", _is_records_yaml, _read_index_yaml, is_index=True)
RAW = Format("raw", _is_raw, DumpReader)
RECORDING = Format("recording", is_recording, lambda source, _: read_recording(source))
PLACEHOLDER = Format("placeholder", _starts_with(PLACEHOLDER_TEXT.strip()), _refuse_placeholder)
# Raw is last, as it searches the whole file.
FORMATS = (SNAPSHOT, INDEXED, RECORDING, PLACEHOLDER, INDEXED_YAML, RAW)
FROM_PROCESSES = (RAW, RECORDING, PLACEHOLDER)  # what is taken from a folder


def format_of(data: Buffer) -> Format | None:
    """Return the format of a file's content, or None if it is not a profile."""
    return next((form for form in FORMATS if form.recognizes(data)), None)


def is_profile(data: Buffer) -> bool:
    return format_of(data) is not None


def require_format(source: Source) -> Format:
    """Return a file's format, or raise an error that says what the file is instead."""
    if form := format_of(source.data):
        return form
    raise no_profile(source)
