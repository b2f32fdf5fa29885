"""A heap with its names, as one Parquet file."""

import zlib
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from memprof.base.arrays.arrow import from_arrow, from_lists, to_arrow, to_lists
from memprof.base.files.source import Buffer, Source
from memprof.errors import MemprofError
from memprof.formats.raw.sections import MAX_STACK_DEPTH
from memprof.formats.snapshot.tables import decode_tables, encode_tables
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs
from memprof.schemas import snapshot
from memprof.schemas.mib import MEASURED_FIELDS

MAX_VALUES = 2**31 - 1  # frames, histogram counts and fields together

_SCHEMA = pa.schema(
    [
        pa.field(snapshot.ID_COLUMN, pa.uint64()),
        pa.field(snapshot.STACK_COLUMN, pa.list_(pa.int32())),
        *(pa.field(field.column, pa.uint64()) for field in MEASURED_FIELDS),
        pa.field(snapshot.HISTOGRAM_COLUMN, pa.list_(pa.uint64())),
    ]
)


def write_snapshot(heap: Heap, out: BinaryIO, name: str) -> None:
    mibs = heap.mibs
    values = len(heap) * len(_SCHEMA) + len(heap.stacks.values) + len(mibs.histograms.values)
    if values > MAX_VALUES:
        raise MemprofError(
            f"{values:,} values pass a snapshot's limit of {MAX_VALUES:,}",
            path=name,
            remedy="merge fewer programs at once, or record without histograms",
        )
    columns = [
        to_arrow(heap.ids),
        to_lists(heap.stacks),
        *(to_arrow(mibs[field.column], mibs.has(field.column)) for field in MEASURED_FIELDS),
        to_lists(mibs.histograms),
    ]
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(sink, _SCHEMA, compression="zstd", store_schema=False) as writer:
        writer.write_table(pa.Table.from_arrays(columns, schema=_SCHEMA))
        writer.add_key_value_metadata(
            {
                snapshot.VERSION_KEY: str(snapshot.VERSION),
                snapshot.TABLES_KEY: encode_tables(heap),
                snapshot.CHECKSUM_KEY: "0" * 8,
            }
        )
    data = sink.getvalue().to_pybytes()
    place = _find_value(data, snapshot.CHECKSUM_KEY)
    out.writelines((data[: place.start], _checksum(data, place), data[place.stop :]))


def read_snapshot(source: Source) -> Heap:
    try:
        _require_intact(source)
        file = pq.ParquetFile(pa.BufferReader(source.data), thrift_string_size_limit=2**31 - 1)
        _require_size(source.name, file.metadata)
        tables = (file.metadata.metadata or {}).get(snapshot.TABLES_KEY, b"")
        return _decode(file.read(use_threads=False), tables)
    except (pa.ArrowException, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise MemprofError(
            f"damaged or cut-off snapshot ({cause})",
            path=source.name,
            remedy="copy it again, or make it again with `memprof merge --format snapshot`",
        ) from error


def _require_intact(source: Source) -> None:
    """From the bytes alone, because pyarrow aborts the process on some damaged footers."""
    data = source.data
    if data[-4:] != data[:4]:
        raise ValueError(f"it ends at byte {len(data)} with no footer")
    version = data[_find_value(data, snapshot.VERSION_KEY)]
    place = _find_value(data, snapshot.CHECKSUM_KEY)
    if not version and not data[place]:
        raise MemprofError(
            "is a Parquet file, but no memprof snapshot",
            path=source.name,
            remedy="make one with `memprof merge --format snapshot`",
        )
    if version.isdigit() and int(version) > snapshot.VERSION:
        raise MemprofError(
            f"snapshot version {int(version)} is newer than this memprof reads "
            f"({snapshot.VERSION})",
            path=source.name,
            remedy="upgrade memprof",
        )
    if data[place] != _checksum(data, place):
        raise ValueError("its checksum does not match")


def _find_value(data: Buffer, key: bytes) -> slice:
    """Where the footer has a key's short value. Thrift puts a tag and a length between them."""
    at = data.rfind(key + b"\x18", 0)
    start = at + len(key) + 2
    return slice(start, start + data[start - 1]) if at >= 0 and start < len(data) else slice(0, 0)


def _require_size(name: str, metadata: Any) -> None:
    """Runs of equal values take almost no space, so a small file can claim any size."""
    groups = [group["columns"] for group in metadata.to_dict()["row_groups"]]
    values = sum(abs(column["num_values"]) for columns in groups for column in columns)
    if max(values, metadata.num_rows) > MAX_VALUES:
        raise MemprofError(
            f"claims {values:,} values, past a snapshot's limit of {MAX_VALUES:,}",
            path=name,
            remedy="make it again with `memprof merge --format snapshot`",
        )


def _decode(table: Any, tables: bytes) -> Heap:
    if [(field.name, field.type) for field in table.schema] != [(f.name, f.type) for f in _SCHEMA]:
        raise ValueError("its columns are not a snapshot's")
    table.validate(full=True)
    origin, modules, locations = decode_tables(tables)
    arrays = {name: table[name].combine_chunks() for name in table.column_names}
    stacks = from_lists(arrays[snapshot.STACK_COLUMN], np.int32)
    if np.any(stacks.values.view(np.uint32) >= len(locations)):
        raise ValueError("a stack names a location that is not there")
    if stacks.lengths.max(initial=0) > MAX_STACK_DEPTH:
        raise ValueError(f"a stack is deeper than the limit of {MAX_STACK_DEPTH} frames")

    known = np.zeros(len(table), np.uint64)
    columns = {}
    for field in MEASURED_FIELDS:
        columns[field.column], valid = from_arrow(arrays[field.column], np.uint64)
        known |= valid.astype(np.uint64) << field.tag
    mibs = Mibs(columns, known, from_lists(arrays[snapshot.HISTOGRAM_COLUMN], np.uint64))
    ids, _ = from_arrow(arrays[snapshot.ID_COLUMN], np.uint64)
    return Heap(origin, modules, locations, ids, stacks, mibs)


def _checksum(data: Buffer, place: slice) -> bytes:
    """Of every byte but the checksum's own."""
    with memoryview(data) as view:
        return b"%08x" % zlib.crc32(view[place.stop :], zlib.crc32(view[: place.start]))
