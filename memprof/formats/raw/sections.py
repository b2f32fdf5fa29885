"""Decode the sections of one raw dump. No count is trusted before it is checked."""

import struct
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from memprof.base.arrays import U64, U64_MAX, Array, Index
from memprof.base.arrays.pages import in_parts
from memprof.base.arrays.ragged import Ragged, span_items
from memprof.base.arrays.records import records_at
from memprof.formats.raw.file_part import FilePart
from memprof.formats.raw.histogram_cells import cell_dtype, decode_cells
from memprof.formats.raw.merge_note import with_note
from memprof.model.dump import Dump, Segment
from memprof.model.pc_stacks import PcStacks
from memprof.schemas import raw
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.recording import START_BYTES as RECORDING_MAGIC

MAX_STACK_DEPTH = 4096  # the runtime stops at 255

_WORD = raw.COUNT.sizeof()
_TRANSPOSED_ROWS = 2048  # so that each record is read from the CPU's cache for all its fields
_PART_ROWS = 128 * _TRANSPOSED_ROWS
_SEARCHED_WORDS = 1 << 16  # likewise
_PART_WORDS = 128 * _SEARCHED_WORDS
_RECORDING_START = np.frombuffer(RECORDING_MAGIC, "<u8")[0]
_SEGMENT_DTYPES = {version: dtype_of(form.segment) for version, form in raw.RAW_FORMATS.items()}
_MIB_DTYPES = {version: dtype_of(raw.mib_head(version)) for version in raw.RAW_FORMATS}


def decode_dump(version: int, segments: FilePart, mibs: FilePart, stacks: FilePart) -> Dump:
    segment_table = _decode_segments(version, segments)
    records, record_offsets, histograms = _decode_mibs(version, mibs)
    stack_ids, pc_stacks, rest = _decode_stacks(stacks)
    columns = _transpose(records)
    stack_of_mib = _find_stacks(columns["StackId"], stack_ids, mibs, record_offsets, stacks)
    dump = Dump(
        version,
        segment_table,
        stack_ids,
        pc_stacks,
        stack_of_mib,
        {field.column: columns[field.name] for field in raw.RAW_FORMATS[version].fields},
        histograms,
    )
    if rest.data[: len(RECORDING_MAGIC)] == RECORDING_MAGIC:
        return replace(dump, recording=bytes(rest.data))
    return with_note(dump, rest)


def _decode_segments(version: int, section: FilePart) -> tuple[Segment, ...]:
    dtype = _SEGMENT_DTYPES[version]
    count, body = section.counted("segments", dtype.itemsize)
    table = np.frombuffer(body.data, dtype, count)
    has_ids = raw.RAW_FORMATS[version].has_build_ids
    sizes = table["BuildIdSize"].tolist() if has_ids else [0] * count
    rows = table[["Start", "End", "Offset", "BuildId"]].tolist()
    segments = []
    for number, ((start, end, offset, build_id), size) in enumerate(zip(rows, sizes, strict=True)):
        at = number * dtype.itemsize
        if size > raw.BUILD_ID_BYTES:
            raise body.damaged(at, f"a build id of {size} bytes")
        own_start = (start - offset) & U64_MAX if has_ids else offset
        if end < start or own_start + end - start > U64_MAX:
            raise body.damaged(at, f"a segment from {start:#x} to {end:#x} at offset {offset:#x}")
        segments.append(Segment(start, end, offset, build_id[:size]))
    return tuple(segments)


def _decode_mibs(version: int, section: FilePart) -> tuple[Array, Index, Ragged]:
    """The records, their offsets after the count, and their histograms."""
    dtype, cell = _MIB_DTYPES[version], raw.RAW_FORMATS[version].cell
    count, body = section.counted("MIBs", dtype.itemsize)
    records = np.frombuffer(body.data, dtype, count)
    parts = in_parts(count, _PART_ROWS, records)
    if cell is None or not any(records["AccessHistogramSize"][part].any() for part in parts):
        return records, np.arange(count) * dtype.itemsize, Ragged.blank(count, np.uint64)

    cells = cell_dtype(cell)
    offsets = _walk_histograms(body, count, dtype, cells.itemsize)
    records = records_at(dtype, body.data, offsets)
    stored = Ragged.gather(
        np.frombuffer(body.data, cells, len(body.data) // cells.itemsize),
        (offsets + dtype.itemsize) // cells.itemsize,
        records["AccessHistogramSize"].astype(np.int64),
    )
    return records, offsets, Ragged(decode_cells(stored.values, cell), stored.offsets)


def _walk_histograms(body: FilePart, count: int, dtype: np.dtype[np.void], cell_size: int) -> Index:
    """Return where each record starts, which depends on the size of the one before.

    A histogram cell can look like the start of a record, so this loop is less work than testing
    every position in bulk.
    """
    assert dtype.fields
    read_size = struct.Struct(f"<{dtype.fields['AccessHistogramSize'][1]}xI").unpack_from
    data, head, end = body.data, dtype.itemsize, len(body.data)
    offsets, at = [], 0
    for _ in range(count):
        following = at + head + (read_size(data, at)[0] * cell_size if at + head <= end else 0)
        if following > end:
            raise body.damaged(at, "a MIB or its histogram runs past the end of its section")
        offsets.append(at)
        at = following
    return np.array(offsets, np.int64)


def _transpose(records: Array) -> dict[str, U64]:
    columns = {name: np.empty(len(records), np.uint64) for name in records.dtype.names or ()}
    for part in in_parts(len(records), _PART_ROWS, records):
        for start in range(part.start, part.stop, _TRANSPOSED_ROWS):
            rows = slice(start, start + _TRANSPOSED_ROWS)
            block = records[rows]
            for name, column in columns.items():
                column[rows] = block[name]
    return columns


def _decode_stacks(section: FilePart) -> tuple[U64, PcStacks, FilePart]:
    """The ids, the stacks, and the bytes after them."""
    count, body = section.counted("stacks", 2 * _WORD)
    words = np.frombuffer(body.data, "<u8", len(body.data) // _WORD)
    starts, ids, depths = _stack_entries(words, count)
    end = int(starts[-1] + 2 + depths[-1]) if len(starts) else 0
    if end > len(words):
        raise body.damaged(int(starts[-1]) * _WORD, "a stack runs past the end of the dump")
    if len(starts) < count:
        if end + 2 > len(words):
            raise body.damaged(end * _WORD, f"the dump ends after {len(starts)} of {count} stacks")
        cause = f"a stack of {words[end + 1]} frames, where the limit is {MAX_STACK_DEPTH}"
        raise body.damaged((end + 1) * _WORD, cause)
    return ids, PcStacks(words, starts + 2, depths), body.part(end * _WORD)


def _stack_entries(words: U64, count: int) -> tuple[Index, U64, Index]:
    """Return the start, id and depth of the first `count` entries, or of all valid ones."""
    found = [(np.zeros(0, np.int64), words[:0], words[:0]), *_possible_entries(words)]
    candidates, ids, depths = map(np.concatenate, zip(*found, strict=True))
    del found
    chain = _follow_entries(candidates, candidates + 2 + depths.view(np.int64))[:count]
    return candidates[chain], ids[chain], depths[chain].view(np.int64)


def _possible_entries(words: U64) -> Iterator[tuple[Index, U64, U64]]:
    """Yield starts, ids and depths. Only a word before a small word can start an entry."""
    for part in in_parts(len(words) - 1, _PART_WORDS, words):
        for start in range(part.start, part.stop, _SEARCHED_WORDS):
            block = words[start : min(start + _SEARCHED_WORDS, part.stop) + 1]
            at = np.flatnonzero(block[1:] <= MAX_STACK_DEPTH)
            yield at + start, (ids := block[at]), block[1:][at]
            if _RECORDING_START in ids:  # what follows the stacks has millions of small words
                return


def _follow_entries(candidates: Index, targets: Index) -> Index:
    """Return which candidates are real entries, by following each to its successor.

    Most candidates point to the next one, and so form runs. The last of a run points into another
    run. Squaring that map doubles the known chain of runs in every round.
    """
    if not len(candidates) or candidates[0]:
        return candidates[:0]
    lasts = np.flatnonzero(np.append(candidates[1:], -1) != targets)
    landings = np.searchsorted(candidates, targets[lasts])
    nowhere = len(lasts)
    jumps = np.searchsorted(lasts, landings)
    jumps[candidates.take(landings, mode="clip") != targets[lasts]] = nowhere
    jumps = np.append(jumps, nowhere)
    chain = np.zeros(1, np.int64)
    while chain[-1] != nowhere:
        chain = np.concatenate((chain, jumps[chain]))
        jumps = jumps[jumps]
    chain = chain[chain != nowhere]
    firsts = np.append(0, landings[chain[:-1]])
    return span_items(firsts, lasts[chain] + 1 - firsts)


def _find_stacks(wanted: U64, ids: U64, mibs: FilePart, offsets: Index, stacks: FilePart) -> Index:
    ordered = np.sort(ids)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if len(repeated):
        raise stacks.damaged(0, f"two stacks have the id {repeated[0]}")
    if np.array_equal(wanted, ids):
        return np.arange(len(ids))
    orphans = np.flatnonzero(~np.isin(wanted, ids))
    if len(orphans):
        cause = f"a MIB names stack id {wanted[orphans[0]]}, but the dump has no such stack"
        raise mibs.damaged(_WORD + int(offsets[orphans[0]]), cause)
    return np.argsort(ids)[np.searchsorted(ordered, wanted)]
