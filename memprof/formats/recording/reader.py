"""Split a recording into its header, modules and tables.

The process may have been killed in the middle of an update, or may have gone on while the file was
read. So tables need not agree to the last block, and one may name a row that another lacks.
"""

import os
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, cast

import numpy as np
from construct import Struct

from memprof.base.arrays import Array, Index
from memprof.base.files.source import Buffer, Source
from memprof.errors import MemprofError
from memprof.model.dump import Segment
from memprof.model.processes import Ending, EndingKind
from memprof.schemas import recording as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.recording import Flag, Kind

LARGEST = 1 << 62  # no address or size comes near, so differences fit an int64
LATEST = 1 << 40  # ms

_dtype = cache(dtype_of)
_HEADER, _EXTENT, _SEGMENT = map(_dtype, (schema.HEADER, schema.EXTENT, schema.SEGMENT))


class Extent(NamedTuple):
    owner: int
    records: memoryview


@dataclass(frozen=True, eq=False)
class Recording:
    path: str
    header: np.void  # with the fields of `schemas.recording.HEADER`
    extents: dict[int, list[Extent]]  # by kind, in the file's order; no outdated revision

    @property
    def flags(self) -> Flag:
        return Flag(int(self.header["flags"]))

    @property
    def pid(self) -> int:
        return int(self.header["pid"])

    @property
    def name(self) -> str:
        return os.fsdecode(self.header["name"].tobytes().partition(b"\0")[0])

    @property
    def ending(self) -> Ending:
        kind = cast(EndingKind, schema.ENDING_KINDS[self.header["ending_kind"]])
        return Ending(kind, int(self.header["ending_number"]))

    def require(self, holds: object, cause: str) -> None:
        if not holds:
            raise _damaged(self.path, cause)

    def table(self, kind: int, layout: Struct) -> Array:
        """Return the records of all extents of this kind."""
        dtype, parts = _dtype(layout), [each.records for each in self.extents.get(kind, ())]
        self.require(not any(len(part) % dtype.itemsize for part in parts), "a table ends mid-row")
        return np.frombuffer(b"".join(parts), dtype)

    def owners(self, kind: int, layout: Struct) -> Index:
        """Return the owner (for most kinds, the lane) of each record of `table`."""
        extents = self.extents.get(kind, [])
        counts = [len(each.records) // layout.sizeof() for each in extents]
        return np.repeat(np.array([each.owner for each in extents], np.int64), counts)

    def modules(self) -> list[tuple[Segment, str]]:
        """Return each executable segment with the path of its module. The program's come first."""
        data = b"".join(each.records for each in self.extents.get(Kind.MODULES, ()))
        found, at = [], 0
        while at < len(data):
            self.require(at + _SEGMENT.itemsize <= len(data), "it ends within a module")
            (record,) = np.frombuffer(data, _SEGMENT, 1, at).tolist()
            start, end, bias, id_size, build_id, path_size = record
            at += _SEGMENT.itemsize
            is_sound = start <= end < LARGEST and (start - bias) % 2**64 < LARGEST
            self.require(is_sound and at + path_size <= len(data), "a module is impossible")
            path = os.fsdecode(data[at : at + path_size].partition(b"\0")[0])
            found.append((Segment(start, end, bias, build_id[:id_size]), path))
            at += path_size + -path_size % 8
        return found


def is_recording(data: Buffer) -> bool:
    return bool(data[: len(schema.START_BYTES)] == schema.START_BYTES)


def used_size(head: bytes) -> int | None:
    """Return how much of a recording is in use, given its start; None for any other file."""
    if not is_recording(head) or len(head) < _HEADER.itemsize:
        return None
    return int(np.frombuffer(head, _HEADER, 1)["size"][0])


def read_recording(source: Source) -> Recording:
    data = source.data
    size = used_size(data[: _HEADER.itemsize])
    if size is None or not _HEADER.itemsize <= size <= len(data):
        raise _damaged(source.name, f"it is cut off after {len(data):,} bytes")
    header = np.frombuffer(data[: _HEADER.itemsize], _HEADER).copy()[0]
    recording = Recording(source.name, header, _extents(source.name, memoryview(data)[:size]))
    limits = {
        "pid": 1 << 31,
        "ending_kind": len(schema.ENDING_KINDS),
        "ending_number": 256,
        "first_context": 1 << schema.CONTEXT_BITS,
        "sample_size": LARGEST,
        **dict.fromkeys(("last_time", "peak_time", "rss_interval"), LATEST),
    }
    for field, limit in limits.items():
        recording.require(header[field] < limit, f"its header has an impossible {field}")
    return recording


def _extents(path: str, data: memoryview) -> dict[int, list[Extent]]:
    extents: dict[int, list[Extent]] = defaultdict(list)
    newest: dict[tuple[int, int], tuple[int, Extent]] = {}
    at = _HEADER.itemsize
    while at < len(data):
        start = at + _EXTENT.itemsize
        if start > len(data):
            raise _damaged(path, "it ends within the head of a table", at)
        ((kind, owner, capacity, size, revision),) = np.frombuffer(data[at:start], _EXTENT).tolist()
        if not size <= capacity <= len(data) - start:
            raise _damaged(path, "a table is longer than the file", at)
        extent = Extent(owner, data[start : start + size])
        if revision == 0:
            extents[kind].append(extent)
        elif revision > newest.get((kind, owner), (0,))[0]:
            newest[kind, owner] = revision, extent
        at = start + capacity
    for (kind, _), (_, extent) in newest.items():
        extents[kind].append(extent)
    return dict(extents)


def _damaged(path: str, cause: str, offset: int | None = None) -> MemprofError:
    return MemprofError(
        f"the recording is damaged: {cause}",
        path=path,
        offset=offset,
        remedy="copy it again, or record the program again",
    )
