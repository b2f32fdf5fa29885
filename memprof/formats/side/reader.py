"""Decode a side file. No count is trusted before it is checked."""

import os
import zlib
from typing import NamedTuple, cast

import numpy as np

from memprof.base.arrays import Array
from memprof.base.files.source import Buffer, Source
from memprof.errors import MemprofError
from memprof.model.processes import Ending, EndingKind
from memprof.schemas import side_file as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.recording import VERSION as NEWEST_VERSION

_WORD = schema.COUNT.sizeof()
_HEAD, _CONTEXT, _SAMPLE, _CHANGE, _SEGMENT = map(
    dtype_of, (schema.HEAD, schema.CONTEXT, schema.SAMPLE, schema.CHANGE, schema.SEGMENT_HEAD)
)
_LARGEST = 1 << 62  # no address, size or time comes near, so differences fit an int64


class ModuleSegment(NamedTuple):
    start: int
    end: int
    bias: int
    file_offset: int
    is_unloaded: bool
    build_id: bytes
    path: str


class SideFile(NamedTuple):
    token: int
    pid: int
    name: str
    flags: int
    ending: Ending
    raw_size: int
    raw_checksum: int
    peak_time: int
    peak_size: int
    sample_after_peak: int
    contexts: Array  # records, as the schema names their fields
    samples: Array
    changes: Array
    segments: list[ModuleSegment]

    def belongs_to(self, raw: Buffer) -> bool:
        """Whether this side file was written together with that raw file."""
        start = raw[: schema.CHECKED_RAW_BYTES]
        return (len(raw), zlib.adler32(start)) == (self.raw_size, self.raw_checksum)


def is_side_file(data: Buffer) -> bool:
    return data[: len(schema.MAGIC_BYTES)] == schema.MAGIC_BYTES


class _Cursor:
    def __init__(self, source: Source) -> None:
        self._name, self._data = source.name, source.data
        self.at, self.end = 0, len(source.data) - schema.CHECKSUM.sizeof()

    def require(self, holds: object, cause: str) -> None:
        if not holds:
            raise MemprofError(
                f"the recorder's side file is damaged at byte {self.at}: {cause}",
                path=self._name,
                offset=self.at,
                remedy="copy it again, or delete it to read the raw file alone",
            )

    def take(self, size: int, what: str) -> bytes:
        self.require(self.at + size <= self.end, f"it ends within {what}")
        self.at += size
        return self._data[self.at - size : self.at]

    def count(self, what: str) -> int:
        return int.from_bytes(self.take(_WORD, what), "little")

    def records(self, dtype: np.dtype[np.void], count: int, what: str) -> Array:
        return np.frombuffer(self.take(count * dtype.itemsize, what), dtype)

    def table(self, dtype: np.dtype[np.void], what: str) -> Array:
        return self.records(dtype, self.count(what), what)


def read_side_file(source: Source) -> SideFile:
    cursor = _Cursor(source)
    cursor.require(is_side_file(source.data), "it has a wrong magic")
    _require_known_version(source, cursor)
    (head,) = cursor.records(_HEAD, 1, "its head")
    cursor.require(head["EndingKind"] < len(schema.ENDING_KINDS), "an unknown kind of ending")
    is_small = head["Pid"] < 1 << 31 and head["EndingNumber"] < 256
    cursor.require(is_small and head["PeakSize"] < _LARGEST, "its head has an impossible number")

    contexts = cursor.table(_CONTEXT, "its contexts")
    ids = contexts["StackId"]
    cursor.require(np.all(ids[1:] > ids[:-1]), "the stack ids do not rise")
    cursor.require(np.all(contexts["total_size"] < _LARGEST), "a context has an impossible size")
    samples = cursor.table(_SAMPLE, "its samples")
    times = samples["Time"]
    cursor.require(2 <= len(times) <= schema.MOST_SAMPLES, f"it has {len(times)} samples")
    cursor.require(np.all(times[1:] > times[:-1]) and times[-1] < _LARGEST, "time does not rise")
    cursor.require(0 < head["SampleAfterPeak"] < len(times), "the peak is not among the samples")
    changes = cursor.table(_CHANGE, "its timeline")
    cursor.require(np.all(changes["Sample"] < len(times)), "a change is not among the samples")
    segments = [_read_segment(cursor) for _ in range(cursor.count("its modules"))]
    cursor.require(cursor.at == cursor.end, "more follows its last table")
    checksum = schema.CHECKSUM.parse(source.data[cursor.end :])
    cursor.require(zlib.adler32(source.data[: cursor.end]) == checksum, "its checksum is wrong")

    kind = cast(EndingKind, schema.ENDING_KINDS[head["EndingKind"]])
    return SideFile(
        token=int(head["Token"]),
        pid=int(head["Pid"]),
        name=head["Name"].tobytes().partition(b"\0")[0].decode(errors="replace"),
        flags=int(head["Flags"]),
        ending=Ending(kind, int(head["EndingNumber"])),
        raw_size=int(head["RawSize"]),
        raw_checksum=int(head["RawChecksum"]),
        peak_time=int(head["PeakTime"]),
        peak_size=int(head["PeakSize"]),
        sample_after_peak=int(head["SampleAfterPeak"]),
        contexts=contexts,
        samples=samples,
        changes=changes,
        segments=segments,
    )


def _require_known_version(source: Source, cursor: _Cursor) -> None:
    cursor.require(cursor.end >= schema.START.sizeof(), "it ends within its head")
    version = schema.START.parse(source.data[: schema.START.sizeof()]).Version
    if version != schema.VERSION:
        raise MemprofError(
            f"the side file has version {version}, and this memprof reads 1 to {NEWEST_VERSION}",
            path=source.name,
            offset=len(schema.MAGIC_BYTES),
            remedy="upgrade memprof, or delete it to read the raw file alone",
        )


def _read_segment(cursor: _Cursor) -> ModuleSegment:
    (record,) = cursor.records(_SEGMENT, 1, "its modules").tolist()
    start, end, bias, file_offset, _, _, is_unloaded, id_size, build_id = record
    if is_unloaded:  # only these are added to a dump
        is_sound = bias <= start <= end < _LARGEST and file_offset < _LARGEST
        cursor.require(is_sound, f"a segment from {start:#x} to {end:#x}")
    size = cursor.count("a path")
    path = os.fsdecode(cursor.take(size + -size % _WORD, "a path")[:size].partition(b"\0")[0])
    return ModuleSegment(start, end, bias, file_offset, bool(is_unloaded), build_id[:id_size], path)
