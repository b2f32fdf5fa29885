"""A snapshot's column of byte uses. Each row is bytes, which Parquet decodes far more cheaply
than a list."""

from typing import Any

import numpy as np
import pyarrow as pa

from memprof.base.arrays.arrow import whole
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.schemas.snapshot import BYTE_USES_COLUMN

_USE = np.dtype("<u2")
_MOST_BYTES = 1 << 30  # well within what one Parquet page holds


def byte_use_arrays(uses: Ragged | None) -> dict[str, Any]:
    """Return the column by its name, or nothing if there are no uses."""
    if uses is None or not len(uses.values):
        return {}
    if uses.values.nbytes > _MOST_BYTES:
        warn("the snapshot has no room for the reads, writes and values of fields")
        return {}
    offsets = (uses.offsets * _USE.itemsize).astype(np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(np.ascontiguousarray(uses.values, _USE))]
    return {BYTE_USES_COLUMN: pa.Array.from_buffers(pa.binary(), len(uses), buffers)}


def byte_uses_of(table: Any) -> Ragged | None:
    """Read the column, whose type has been checked. Raises ValueError if it is damaged."""
    if BYTE_USES_COLUMN not in table.column_names or not len(table):
        return None
    column = whole(table[BYTE_USES_COLUMN])
    _, edges, data = column.buffers()
    offsets = np.frombuffer(edges, np.int32, len(table) + 1, 4 * column.offset).astype(np.int64)
    if np.any(offsets % _USE.itemsize):
        raise ValueError("the uses of a context's bytes are cut off")
    values = np.frombuffer(memoryview(data)[offsets[0] : offsets[-1]], _USE)
    return Ragged(values, (offsets - offsets[0]) // _USE.itemsize)
