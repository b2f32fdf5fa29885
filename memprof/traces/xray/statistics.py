"""The latencies of each function, summed up as llvm-xray does."""

import numpy as np
from numpy.typing import NDArray

from memprof.traces.xray.records import starts_of_runs

LATENCY_COLUMNS = ("min", "median", "p90", "p99", "max", "sum")
_BATCH = 1 << 15


def summarize(
    function: NDArray[np.int32], ticks: NDArray[np.uint64], ticks_per_unit: float
) -> dict[str, np.ndarray]:
    """Return the latency statistics of each function, by id. Percentiles are not interpolated.

    The arguments are overwritten: fresh memory would cost more time than the arithmetic.
    """
    function, ticks = _sorted(function, ticks)
    starts = starts_of_runs(function)
    counts = np.diff(starts, append=len(function))
    can_overflow = int(ticks.max(initial=0)) * len(ticks) >> 64
    latencies = (
        ticks[starts],
        *(ticks[starts + (counts * share).astype(np.intp)] for share in (0.5, 0.9, 0.99)),
        ticks[starts + counts - 1],
        np.add.reduceat(ticks, starts, dtype=np.float64 if can_overflow else np.uint64),
    )
    columns = {"function_id": function[starts], "count": counts}
    for name, values in zip(LATENCY_COLUMNS, latencies, strict=True):
        columns[name] = values / ticks_per_unit
    return columns


def _sorted(
    function: NDArray[np.int32], ticks: NDArray[np.uint64]
) -> tuple[NDArray[np.int32], NDArray[np.uint64]]:
    """Sort by function, then by latency. Sorting both as one number is many times quicker."""
    tick_bits = int(ticks.max(initial=0)).bit_length()
    function_bits = int(function.max(initial=1)).bit_length()
    if tick_bits + function_bits > 64 or function.min(initial=0) < 0:
        order = np.lexsort((ticks, function))
        return function[order], ticks[order]
    for first in range(0, len(ticks), _BATCH):
        batch = slice(first, first + _BATCH)
        ticks[batch] |= function[batch].astype(np.uint64) << tick_bits
    ticks.sort()
    np.right_shift(ticks, tick_bits, out=function, casting="unsafe")
    ticks &= (1 << tick_bits) - 1
    return function, ticks
