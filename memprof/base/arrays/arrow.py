"""Convert between numpy and Arrow through buffers, because pyarrow's own way imports pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from memprof.base.arrays import Array, Mask
from memprof.base.arrays.ragged import Ragged


def to_arrow(values: Array, valid: Mask | None = None) -> Any:
    """Return an Arrow array of the values, with nulls where they are not valid."""
    bitmap = None if valid is None else pa.py_buffer(np.packbits(valid, bitorder="little"))
    buffers = [bitmap, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_lists(rows: Ragged) -> Any:
    """Return an Arrow array with a list for each row."""
    return pa.ListArray.from_arrays(to_arrow(rows.offsets.astype(np.int32)), to_arrow(rows.values))


def from_arrow(array: Any, dtype: type[np.generic]) -> tuple[Array, Mask]:
    """The values, with 0 for a null, and which of them are not null."""
    if not len(array):
        return np.zeros(0, dtype), np.zeros(0, bool)
    bitmap, data = array.buffers()
    span = slice(array.offset, array.offset + len(array))
    values = np.frombuffer(data, dtype, span.stop)[span]
    if not array.null_count:
        return values, np.ones(len(array), bool)
    valid = np.unpackbits(np.frombuffer(bitmap, np.uint8), bitorder="little")[span].astype(bool)
    return np.where(valid, values, 0), valid


def from_lists(array: Any, dtype: type[np.generic]) -> Ragged:
    """Return the rows of an Arrow array of lists."""
    if not len(array):
        return Ragged.blank(0, dtype)
    offsets, _ = from_arrow(array.offsets, np.int32)
    values, _ = from_arrow(array.values, dtype)
    return Ragged(values[offsets[0] : offsets[-1]], offsets.astype(np.int64) - offsets[0])


def to_strings(texts: Sequence[str]) -> Any:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string(), len(texts), buffers)


def whole(column: Any) -> Any:
    """Return a table's column as one array, without a copy if it has one chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()
