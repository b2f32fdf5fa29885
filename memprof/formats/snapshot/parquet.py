"""A heap with its names, as one Parquet file."""

import zlib
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from memprof.base.arrays.arrow import from_arrow, from_lists, to_arrow, to_lists, whole
from memprof.base.arrays.ragged import Ragged
from memprof.base.files.source import Buffer, Source
from memprof.errors import MemprofError
from memprof.formats.raw.sections import MAX_STACK_DEPTH
from memprof.formats.snapshot.byte_uses import byte_use_arrays, byte_uses_of
from memprof.formats.snapshot.histograms import histogram_arrays, histograms_of
from memprof.formats.snapshot.run_figures import RUN_COLUMN_TYPES, run_arrays, run_figures_of
from memprof.formats.snapshot.tables import decode_tables, encode_tables
from memprof.formats.stored_processes import decode_processes, encode_changes
from memprof.formats.stored_shares import decode_shares
from memprof.model.heap import Heap
from memprof.model.measures import MEASURES, MIB_MEASURES, OPTIONAL_MEASURES
from memprof.model.mibs import Mibs
from memprof.model.types import ContextTypes
from memprof.schemas import snapshot

MAX_VALUES = 2**31 - 1  # frames, histogram counts and fields together

_FIRST_COLUMNS = {
    snapshot.ID_COLUMN: pa.uint64(),
    snapshot.STACK_COLUMN: pa.list_(pa.int32()),
    **{measure.column: pa.uint64() for measure in MIB_MEASURES},
    snapshot.HISTOGRAM_COLUMN: pa.list_(pa.uint64()),  # or of uint32
}
# Every version has the columns above. Any of these may be absent, and its figures are then missing.
_OPTIONAL_COLUMNS = {
    **{measure.column: pa.uint64() for measure in OPTIONAL_MEASURES},
    snapshot.SAMPLES_COLUMN: pa.list_(pa.int32()),
    snapshot.CHANGES_COLUMN: pa.list_(pa.int64()),
    snapshot.TYPE_COLUMN: pa.int32(),
}
_COLUMNS = _FIRST_COLUMNS | _OPTIONAL_COLUMNS


def write_snapshot(heap: Heap, out: BinaryIO, name: str) -> None:
    mibs = heap.mibs
    samples, changes = encode_changes(heap.processes, len(heap))
    lists = {
        snapshot.STACK_COLUMN: heap.stacks,
        snapshot.SAMPLES_COLUMN: samples,
        snapshot.CHANGES_COLUMN: changes,
    }
    values = len(heap) * len(_COLUMNS)
    values += sum(len(rows.values) for rows in (*lists.values(), mibs.histograms))
    if values > MAX_VALUES:
        raise MemprofError(
            f"{values:,} values pass a snapshot's limit of {MAX_VALUES:,}",
            path=name,
            remedy="merge fewer programs at once, or record without histograms",
        )
    types = heap.types.codes.astype(np.int32) if heap.types else np.full(len(heap), -1, np.int32)
    arrays = {
        snapshot.ID_COLUMN: to_arrow(heap.ids),
        snapshot.TYPE_COLUMN: to_arrow(types, types >= 0),
        **histogram_arrays(mibs.histograms),
        **run_arrays(heap),
        **byte_use_arrays(mibs.byte_uses),
        **{column: to_lists(rows) for column, rows in lists.items()},
        **{column: to_arrow(mibs[column], mibs.has(column)) for column in MEASURES},
    }
    names = list(dict.fromkeys([*_COLUMNS, *arrays]))
    table = pa.Table.from_arrays([arrays[name] for name in names], names)
    options = {}
    if arrays.keys() & {snapshot.LONG_HISTOGRAM_COLUMN, snapshot.BYTE_USES_COLUMN}:
        # Each of these would copy the long rows.
        options = {"use_dictionary": False, "write_statistics": False}
    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink, table.schema, compression="zstd", store_schema=False, **options
    ) as writer:
        writer.write_table(table)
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
    """Check the version and the checksum without pyarrow, which aborts on some damaged footers."""
    data = source.data
    if data[-4:] != data[:4]:
        raise ValueError(f"it ends at byte {len(data)} with no footer")
    version = data[_find_value(data, snapshot.VERSION_KEY)]
    place = _find_value(data, snapshot.CHECKSUM_KEY)
    if not version and not data[place]:
        raise MemprofError(
            "is a Parquet file, but not a memprof snapshot",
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
    if int(version) < 1:
        raise ValueError(f"version {int(version)} is unknown")


def _find_value(data: Buffer, key: bytes) -> slice:
    """Locate a key's short value in the footer. Thrift puts a tag and a length before it."""
    at = data.rfind(key + b"\x18", 0)
    start = at + len(key) + 2
    return slice(start, start + data[start - 1]) if at >= 0 and start < len(data) else slice(0, 0)


def _require_size(name: str, metadata: Any) -> None:
    """Refuse too many values. They compress so well that a small file can claim any number."""
    groups = [group["columns"] for group in metadata.to_dict()["row_groups"]]
    values = sum(abs(column["num_values"]) for columns in groups for column in columns)
    if max(values, metadata.num_rows) > MAX_VALUES:
        raise MemprofError(
            f"claims {values:,} values, past a snapshot's limit of {MAX_VALUES:,}",
            path=name,
            remedy="make it again with `memprof merge --format snapshot`",
        )


def _decode(table: Any, encoded_tables: bytes) -> Heap:
    found = {field.name: field.type for field in table.schema}
    found.pop(snapshot.LONG_HISTOGRAM_COLUMN, None)
    expected = _COLUMNS | {snapshot.HISTOGRAM_COLUMN: found.get(snapshot.HISTOGRAM_COLUMN)}
    expected |= {snapshot.BYTE_USES_COLUMN: pa.binary(), **RUN_COLUMN_TYPES}
    if (
        not found.keys() >= _FIRST_COLUMNS.keys()
        or any(expected.get(name) != kind for name, kind in found.items())
        or len(set(table.column_names)) < table.num_columns
    ):
        raise ValueError("its columns are not a snapshot's")
    table.validate(full=True)
    tables = decode_tables(encoded_tables)

    def lists(column: str, dtype: type[np.generic]) -> Ragged:
        if column not in table.column_names:
            return Ragged.blank(len(table), dtype)
        return from_lists(whole(table[column]), dtype)

    stacks = lists(snapshot.STACK_COLUMN, np.int32)
    if np.any(stacks.values.view(np.uint32) >= len(tables.locations)):
        raise ValueError("a stack names a location that is not there")
    if stacks.lengths.max(initial=0) > MAX_STACK_DEPTH:
        raise ValueError(f"a stack is deeper than the limit of {MAX_STACK_DEPTH} frames")

    known, columns = np.zeros(len(table), np.uint64), {}
    for name in filter(table.column_names.__contains__, MEASURES):
        if MEASURES[name] in MIB_MEASURES or table[name].null_count < len(table):
            columns[name], valid = from_arrow(whole(table[name]), np.uint64)
            known |= valid.astype(np.uint64) << MEASURES[name].bit
    mibs = Mibs(columns, known, histograms_of(table), byte_uses_of(table))
    ids, _ = from_arrow(whole(table[snapshot.ID_COLUMN]), np.uint64)
    changes = lists(snapshot.SAMPLES_COLUMN, np.int32), lists(snapshot.CHANGES_COLUMN, np.int64)
    processes = decode_processes(tables.processes, *changes)
    types = None
    if tables.types is not None and snapshot.TYPE_COLUMN in found:
        codes, is_typed = from_arrow(whole(table[snapshot.TYPE_COLUMN]), np.int32)
        if np.any(codes[is_typed].view(np.uint32) >= len(tables.types)):
            raise ValueError("a context names a type that is not there")
        types = ContextTypes(np.where(is_typed, codes, -1), tables.types)
    return Heap(
        *(tables.origin, tables.modules, tables.locations, ids, stacks, mibs),
        *(processes, types, tables.holders),
        shares=decode_shares(tables.shares, len(table)),
        run_figures=run_figures_of(table, mibs, tables.origin.runs),
    )


def _checksum(data: Buffer, place: slice) -> bytes:
    """Return the CRC of the whole file except the bytes at `place`, which hold the CRC."""
    with memoryview(data) as view:
        return b"%08x" % zlib.crc32(view[place.stop :], zlib.crc32(view[: place.start]))
