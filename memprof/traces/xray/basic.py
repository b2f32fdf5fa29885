"""Basic mode: an array of records, in which the threads' buffers are interleaved."""

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays.records import Data
from memprof.errors import MemprofError
from memprof.schemas import xray as schema
from memprof.schemas.dtypes import dtype_of
from memprof.traces.xray.records import Columns, Records, cut_short, damaged, starts_of_runs

_RECORD = dtype_of(schema.BASIC_RECORD)
_START = schema.HEADER.sizeof()
_BATCH = 1 << 14


def read_basic(name: str, data: Data) -> Records:
    """Parse a whole log in basic mode, header included."""
    count, spare = divmod(len(data) - _START, _RECORD.itemsize)
    records = np.frombuffer(data, _RECORD, count, _START)
    columns = Columns(count)
    run_threads, run_starts = [np.empty(0, np.uint32)], [np.empty(0, np.intp)]
    for first in range(0, count, _BATCH):
        batch = _function_records(name, records[first : first + _BATCH], first)
        runs = starts_of_runs(batch["TId"])
        run_threads.append(batch["TId"][runs])
        run_starts.append(runs + columns.count)
        columns.append(
            function=batch["FuncId"],
            kind=batch["EventKind"].copy(),
            tsc=batch["TSC"],
            cpu=batch["CPU"],
        )
    if spare:
        raise cut_short(name, len(data), f"its last record has {spare} of {_RECORD.itemsize} bytes")
    return columns.by_thread(np.concatenate(run_threads), np.concatenate(run_starts))


def _function_records(name: str, batch: NDArray[np.void], first: int) -> NDArray[np.void]:
    """Check a batch that starts with record number `first`, and drop its logged arguments."""
    is_function = batch["RecordType"] == schema.BASIC_FUNCTION
    is_sound = (
        is_function & (batch["EventKind"] <= max(schema.EventKind).value) & (batch["FuncId"] != 0)
    )
    if is_sound.all():
        return batch
    is_sound |= batch["RecordType"] == schema.BASIC_ARGUMENT
    if not is_sound.all():
        index = int(is_sound.argmin())
        raise _fault(name, batch[index], _START + (first + index) * _RECORD.itemsize)
    return batch.take(np.flatnonzero(is_function))  # several times quicker than a mask


def _fault(name: str, record: np.void, offset: int) -> MemprofError:
    if record["RecordType"] != schema.BASIC_FUNCTION:
        return damaged(name, offset, f"a record of unknown type {record['RecordType']}")
    if record["FuncId"] == 0:
        return damaged(name, offset, "zeros where a function id should be")
    return damaged(name, offset, f"a function record of unknown kind {record['EventKind']}")
