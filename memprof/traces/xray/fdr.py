"""Flight-data-recorder mode: a ring of buffers, each of one thread, with times as deltas.

Records are one or two 8-byte words, so numpy can decode many buffers at once. Only an event's
payload breaks that alignment; it is cut out first.
"""

import re
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays.records import Data, records_at, unpacker
from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.errors import MemprofError
from memprof.schemas import xray as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.xray import FDR_METADATA_SIZE, Tag
from memprof.traces.xray.records import (
    Columns,
    Indices,
    Records,
    cut_short,
    damaged,
    starts_of_runs,
)

_WORD = dtype_of(schema.FDR_FUNCTION)
_BATCH_BYTES = 1 << 19
_BEFORE_CPU = schema.FDR_PREAMBLE.sizeof() - FDR_METADATA_SIZE
_PLAIN_TAGS = (Tag.NEW_CPU, Tag.TSC_WRAP, Tag.CALL_ARGUMENT)
_EVENT_TAGS = (Tag.CUSTOM_EVENT, Tag.TYPED_EVENT)
_FUNCTION_BYTES = [
    byte
    for byte in range(0, 256, 2)
    if byte >> schema.FDR_KIND_SHIFT & schema.FDR_KIND_MASK <= max(schema.EventKind)
]
_TYPED_EVENTS = "XRay's runtime loses the end of a buffer that has typed events"
_NO_TYPED_EVENTS = "record again without __xray_typedevent"

_extents_at = unpacker(schema.FDR_EXTENTS, "Tag", "Size")
_event_size_at = unpacker(schema.FDR_EVENT, "Size")
_preambles_at = partial(records_at, dtype_of(schema.FDR_PREAMBLE))
_cpus_at = partial(records_at, dtype_of(schema.FDR_NEW_CPU))
_wraps_at = partial(records_at, dtype_of(schema.FDR_TSC_WRAP))
_events_at = partial(records_at, dtype_of(schema.FDR_EVENT))


def _record_pattern(first_bytes: Iterable[int], size: int) -> bytes:
    return b"[%s].{%d}" % (re.escape(bytes(first_bytes)), size - 1)


_PLAIN_RECORDS = re.compile(
    b"(?:%s|%s)*+"
    % (
        _record_pattern(_FUNCTION_BYTES, _WORD.itemsize),
        _record_pattern(_PLAIN_TAGS, FDR_METADATA_SIZE),
    ),
    re.DOTALL,
)


class _Batch(NamedTuple):
    """Several buffers concatenated, each starting at its first NEW_CPU record."""

    data: bytes
    words: NDArray[np.void]
    buffer_starts: Indices  # in bytes
    metadata: Indices  # the first word of each metadata record
    tags: NDArray[np.uint8]
    is_function: NDArray[np.bool_]  # for each word
    bits: NDArray[np.uint32]  # for each function record


def read_fdr(name: str, data: Data) -> Records:
    """Parse a whole log in FDR mode, header included."""
    starts, ends, threads = _buffers_in_time_order(name, data)
    columns = Columns(int((ends - starts).sum()) // _WORD.itemsize)
    run_starts = np.empty(len(starts), np.intp)
    batch_starts = starts_of_runs(np.cumsum(ends - starts) // _BATCH_BYTES)
    for first, last in pairwise([*batch_starts.tolist(), len(starts)]):
        spans = list(zip(starts[first:last].tolist(), ends[first:last].tolist(), strict=True))
        batch = _join([data[start:end] for start, end in spans])
        if not _is_plain(batch):
            batch = _join([_without_payloads(name, data, start, end) for start, end in spans])
        first_words = batch.buffer_starts // _WORD.itemsize
        run_starts[first:last] = columns.count + _functions_before(batch, first_words)
        _decode(batch, columns)
    return columns.by_thread(threads, run_starts)


def _buffers_in_time_order(name: str, data: Data) -> tuple[Indices, Indices, NDArray[np.uint32]]:
    """Where the records of each buffer start and end, and its thread; thread by thread."""
    starts, ends = np.array(_find_buffers(name, data), np.intp).reshape(-1, 2).T
    preambles = _preambles_at(data, starts)
    for index, member in enumerate(schema.FDR_PREAMBLE.subcons):
        wrong = starts[preambles[member.name]["Tag"] != Tag[member.name]]
        if len(wrong):
            offset = int(wrong[0]) + index * FDR_METADATA_SIZE
            raise damaged(name, offset, f"a buffer lacks its {member.name} record")
    threads, clock = preambles["NEW_BUFFER"]["TId"], preambles["WALL_TIME"]
    order = np.lexsort((preambles["NEW_CPU"]["TSC"], clock["Micros"], clock["Seconds"], threads))
    if repeats := len(order) - len(starts_of_runs(preambles.take(order))):
        warn(
            f"{name}: repeats the thread and start time of {plural(repeats, 'buffer')}; a race "
            "in XRay can replace one buffer with another, so calls may be duplicated or missing"
        )
    return starts[order] + _BEFORE_CPU, ends[order], threads[order]


def _find_buffers(name: str, data: Data) -> list[tuple[int, int]]:
    """Follow the chain of extents, leaving out buffers that hold no call."""
    spans = []
    offset = schema.HEADER.sizeof()
    while offset < len(data):
        if data[offset] != Tag.BUFFER_EXTENTS:
            found = "other data" if any(data[offset : offset + FDR_METADATA_SIZE]) else "zeros"
            raise damaged(name, offset, f"{found} where a buffer should start")
        start = offset + FDR_METADATA_SIZE
        if start > len(data):
            raise cut_short(
                name, len(data), f"it ends in the first record of the buffer at byte {offset}"
            )
        size = _extents_at(data, offset)[1]
        if size > len(data) - start:
            left = len(data) - start
            raise cut_short(
                name, len(data), f"the buffer at byte {offset} has {left} of its {size} bytes"
            )
        if size >= _BEFORE_CPU + FDR_METADATA_SIZE:
            spans.append((start, start + size))
        elif size not in (0, _BEFORE_CPU):
            raise damaged(name, offset, f"a buffer of only {size} bytes")
        offset = start + size
    return spans


def _join(buffers: list[Data]) -> _Batch:
    data = b"".join(buffers)
    words = np.frombuffer(data, _WORD, len(data) // _WORD.itemsize)
    sizes = np.fromiter(map(len, buffers), np.intp, len(buffers))
    bits = words["Bits"].copy()
    # The second word of a metadata record may have bit 0 set too. In a run of such words,
    # every other one starts a record.
    odd = np.flatnonzero((bits & 1).astype(np.bool_))
    runs = starts_of_runs(odd - np.arange(len(odd)))
    metadata = odd[(odd - np.repeat(odd[runs], np.diff(runs, append=len(odd)))) & 1 == 0]
    is_function = np.ones(len(words) + 1, np.bool_)
    is_function[metadata] = is_function[metadata + 1] = False
    is_function = is_function[:-1]
    tags = bits[metadata].astype(np.uint8)
    return _Batch(
        data, words, np.cumsum(sizes) - sizes, metadata, tags, is_function, bits[is_function]
    )


def _is_plain(batch: _Batch) -> bool:
    """Whether the buffers hold only whole records of known kinds, and no event."""
    offsets = batch.metadata * _WORD.itemsize
    return bool(
        len(batch.data) % _WORD.itemsize == 0
        and offsets[-1] + FDR_METADATA_SIZE <= len(batch.data)
        and np.isin(batch.buffer_starts, offsets, assume_unique=True).all()
        and np.isin(batch.tags, _PLAIN_TAGS).all()
        and _kinds(batch).max(initial=0) <= max(schema.EventKind)
    )


def _without_payloads(name: str, data: Data, start: int, end: int) -> bytes:
    """Check a buffer's records in turn, and copy all but the payloads of its events."""
    pieces, tags = [], set()
    while (match := _PLAIN_RECORDS.match(data, start, end)) and (stop := match.end()) < end:
        tags.add(tag := data[stop])
        payload = stop + FDR_METADATA_SIZE
        size = _event_size_at(data, stop)[0] if tag in _EVENT_TAGS and payload <= end else -1
        if not 0 <= size <= end - payload:
            raise _fault(name, stop, tag, Tag.TYPED_EVENT in tags)
        pieces.append(data[start:payload])
        start = payload + size
    if Tag.TYPED_EVENT in tags:
        warn(f"{name}: calls may be missing, as {_TYPED_EVENTS}; {_NO_TYPED_EVENTS}")
    return b"".join([*pieces, data[start:end]])


def _fault(name: str, offset: int, first_byte: int, has_typed_event: bool) -> MemprofError:
    if first_byte not in (*_FUNCTION_BYTES, *_PLAIN_TAGS, *_EVENT_TAGS):
        return damaged(name, offset, f"a record of unknown kind (first byte {first_byte:#04x})")
    if has_typed_event:
        return MemprofError(
            f"the record at byte {offset} is cut off, as {_TYPED_EVENTS}",
            path=name,
            offset=offset,
            remedy=_NO_TYPED_EVENTS,
        )
    return damaged(name, offset, "a record runs past the end of its buffer")


def _kinds(batch: _Batch) -> NDArray[np.integer]:
    return batch.bits.astype(np.uint8) >> schema.FDR_KIND_SHIFT & schema.FDR_KIND_MASK


def _functions_before(batch: _Batch, metadata: Indices) -> Indices:
    """How many function records precede each of these metadata records."""
    return metadata - 2 * np.searchsorted(batch.metadata, metadata)


def _decode(batch: _Batch, columns: Columns) -> None:
    moves = batch.metadata[batch.tags == Tag.NEW_CPU]
    cpus = _cpus_at(batch.data, moves * _WORD.itemsize)["CPU"]
    stays = np.diff(_functions_before(batch, moves), append=len(batch.bits))
    columns.append(
        function=batch.bits >> schema.FDR_ID_SHIFT,
        kind=_kinds(batch),
        tsc=_clock(batch)[batch.is_function],
        cpu=np.repeat(cpus, stays),
    )


def _clock(batch: _Batch) -> NDArray[np.uint64]:
    """The time at each word: the latest absolute time, plus the deltas since."""
    offsets = batch.metadata * _WORD.itemsize
    is_move, is_wrap = batch.tags == Tag.NEW_CPU, batch.tags == Tag.TSC_WRAP
    is_event = np.isin(batch.tags, _EVENT_TAGS)

    deltas = batch.words["TSCDelta"].astype(np.uint64)
    deltas[batch.metadata] = deltas[batch.metadata + 1] = 0
    deltas[batch.metadata[is_event]] = _events_at(batch.data, offsets[is_event])["TSCDelta"]
    elapsed = np.cumsum(deltas, out=deltas)

    absolute = np.empty(len(offsets), np.uint64)
    absolute[is_move] = _cpus_at(batch.data, offsets[is_move])["TSC"]
    absolute[is_wrap] = _wraps_at(batch.data, offsets[is_wrap])["TSC"]
    resets = batch.metadata[is_move | is_wrap]
    origins = absolute[is_move | is_wrap] - elapsed[resets]
    elapsed += np.repeat(origins, np.diff(resets, append=len(elapsed)))
    return elapsed
