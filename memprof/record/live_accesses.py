"""Read the access counts of a running process's live blocks, without stopping it."""

from dataclasses import replace

import numpy as np

from memprof.base.arrays import U64, Array
from memprof.base.arrays.ragged import span_items
from memprof.formats.recording.reader import Extent, Recording
from memprof.record.live_blocks import LiveBlocks, live_block_batches, read_memory
from memprof.schemas import recording as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES as CELL
from memprof.schemas.recording import Flag, Kind

_WINDOW = 1 << 19  # bytes of addresses, whose counters are read at once
_UP_TO_TOKEN = 24  # bytes of the header
# The layouts of recorder/accesses/shadow.h and recorder/accesses/cells.c.
_LINE = 64
_CHUNK = 1 << 30
_CELL_WORDS, _COUNT_WORD, _COUNT_MASK = 2, 1, np.uint64(2**31 - 1)


def with_live_accesses(recording: Recording, pid: int) -> Recording:
    """Return the recording with the accesses that its live blocks have had so far.

    It is returned as it is if the process cannot be read, if it is sampled, or if LLVM's runtime
    counts its histograms.
    """
    places = recording.table(Kind.COUNTERS, schema.COUNTERS)
    is_excluded = recording.flags & (Flag.HAS_LIVE_LIFETIMES | Flag.HAS_CAPPED_COUNTS)
    if not len(places) or is_excluded or recording.header["sample_size"]:
        return recording
    header, shadow, chunks = places[-1].tolist()
    try:
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as file:
            head = recording.header.tobytes()[:_UP_TO_TOKEN]
            if read_memory(file.fileno(), header, len(head)) != head:
                return recording  # another program has this PID, as after exec or in a namespace
            sums = [
                _summed(blocks, _accesses(file.fileno(), shadow, chunks, blocks), recording)
                for blocks in live_block_batches(file.fileno(), int(recording.header["block_map"]))
            ]
    except OSError:
        return recording
    recording.header["flags"] |= np.uint64(Flag.HAS_LIVE_ACCESSES)
    extents = [Extent(0, memoryview(each.tobytes())) for each in sums]
    return replace(recording, extents=recording.extents | {Kind.LIVE_ACCESSES: extents})


def _accesses(memory: int, shadow: int, chunks: int, blocks: LiveBlocks) -> U64:
    """Return each block's count. Blocks are cut into pieces that lie in one window each."""
    starts = blocks.addresses.astype(np.int64)
    lasts = starts + np.maximum(blocks.sizes.astype(np.int64), 1) - 1
    pieces = lasts // _WINDOW - starts // _WINDOW + 1
    windows, owners = (
        span_items(starts // _WINDOW, pieces),
        np.repeat(np.arange(len(starts)), pieces),
    )
    order = np.argsort(windows, kind="stable")
    counts = np.zeros(len(starts), np.uint64)
    for some in np.split(order, np.flatnonzero(np.diff(windows[order])) + 1) if len(order) else ():
        base, rows = int(windows[some[0]]) * _WINDOW, owners[some]
        first, last = (
            np.maximum(starts[rows] - base, 0),
            np.minimum(lasts[rows] - base, _WINDOW - 1),
        )
        counters = {_LINE: _words(memory, shadow + base // _LINE * 8, _WINDOW // _LINE)}
        if chunks and (chunk := int(_words(memory, chunks + base // _CHUNK * 8, 1)[0])):
            at = chunk + base % _CHUNK // CELL * _CELL_WORDS * 8
            cells = _words(memory, at, _WINDOW // CELL * _CELL_WORDS)
            counters[CELL] = cells[_COUNT_WORD::_CELL_WORDS] & _COUNT_MASK
        for unit, values in counters.items():
            before = np.append(np.uint64(0), np.cumsum(values))
            counts[rows] += before[last // unit + 1] - before[first // unit]
    return counts


def _words(memory: int, address: int, count: int) -> U64:
    return np.frombuffer(read_memory(memory, address, 8 * count), np.uint64)


def _summed(blocks: LiveBlocks, accesses: U64, recording: Recording) -> Array:
    """Return a `struct access_sums` for each context of these blocks."""
    lifetimes = np.maximum(int(recording.header["last_time"]) - blocks.births, 1).astype(np.uint64)
    density = accesses * np.uint64(100) // np.maximum(blocks.sizes, 1)
    figures = {
        "accesses": accesses,
        "density": density,
        "lifetime_density": density * np.uint64(1000) // lifetimes,
    }
    order = np.argsort(blocks.contexts)
    contexts, firsts, counts = np.unique(
        blocks.contexts[order], return_index=True, return_counts=True
    )
    sums = np.zeros(len(contexts), dtype_of(schema.ACCESS_SUMS))
    sums["context"], sums["count"] = contexts, counts
    for name, values in figures.items():
        for part, operation in (("total", np.add), ("least", np.minimum), ("most", np.maximum)):
            sums[name][part] = operation.reduceat(values[order], firsts)
    return sums
