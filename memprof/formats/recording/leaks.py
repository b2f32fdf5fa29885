"""The leaks that the recorder found at a process's end."""

import numpy as np

from memprof.base.arrays import Array
from memprof.formats.recording.reader import Recording
from memprof.formats.recording.tallies import ContextRows
from memprof.schemas import recording as schema
from memprof.schemas.recording import Flag, Kind

_COLUMNS = ("leaked_size", "leaked_count", "lost_size", "dragged_size")


def leak_columns(recording: Recording, rows: ContextRows) -> dict[str, Array]:
    """Returns the figures of each context, or no columns if the process was not scanned.

    `exec` does not end a process, and takes all its blocks away, so none of them leaks.
    """
    is_replaced = recording.ending.kind == "exec" and not recording.header["sample_size"]
    if Flag.HAS_LEAKS not in recording.flags and not is_replaced:
        return {}
    leaks = recording.table(Kind.LEAKS, schema.LEAK)[: 0 if is_replaced else None]
    of_leak = rows.rows_of(leaks["context"])
    return {column: rows.fold(np.add, of_leak, leaks[column]) for column in _COLUMNS}
