"""Look at the pages of a running process from outside, with the recorder's own code for that."""

import ctypes
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from memprof.base.arrays import Array
from memprof.formats.recording.reader import Recording
from memprof.record.live_blocks import live_block_batches, read_memory
from memprof.schemas import recording as layouts
from memprof.schemas import resident as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.recording import Kind

_REGION, _BLOCK, _CONTEXT, _HEAD = map(
    dtype_of, (schema.REGION, schema.BLOCK, schema.RESIDENT_CONTEXT, schema.LOOK_DETAILS)
)
_MOST_REGIONS = 1 << 22
_HIGH_WATER_MARK = re.compile(rb"^VmHWM:\s*(\d+) kB", re.MULTILINE)


class Surveyor:
    """Calls the functions of recorder/resident/survey.h."""

    def __init__(self, library: Path) -> None:
        self._library = ctypes.CDLL(str(library))
        self._library.survey_size.restype = self._library.write_survey.restype = ctypes.c_uint64

    def look(self, pid: int, recording: Recording, with_blocks: bool = True) -> memoryview:
        """Return the content of a LOOK_DETAILS extent. Without the blocks, which take the longest,
        only the mappings' figures are of use. Raises OSError if the process cannot be read."""
        library, header = self._library, recording.header
        if not len(sources := recording.table(Kind.LOOK_SOURCES, schema.LOOK_SOURCES)):
            raise ProcessLookupError("the process has not started to record")
        survey = np.zeros(library.survey_size(), np.uint8)
        contexts = np.zeros(len(recording.table(Kind.CONTEXTS, layouts.CONTEXT)), _CONTEXT)
        now = milliseconds_since_start(recording.header)
        with ExitStack() as files:
            smaps, pagemap, memory = (
                files.enter_context(open(f"/proc/{pid}/{name}", "rb", 0)).fileno()
                for name in ("smaps", "pagemap", "mem")
            )
            _require_no_scan(memory, sources[0])
            own = _own_regions(recording, sources[0])
            regions = np.append(_mappings(memory, int(sources[0]["mappings"])), own)
            request = {
                "smaps": smaps,
                "pagemap": pagemap,
                "own_inode": os.stat(recording.path).st_ino,
                "sample_size": int(header["sample_size"]),
                "regions": regions.ctypes.data,
                "region_count": len(regions),
                "unsorted_count": len(own),
                "contexts": contexts.ctypes.data,
                "first_context": int(header["first_context"]),
                "context_count": len(contexts),
            }
            library.begin_survey(survey.ctypes, schema.SURVEY_REQUEST.build(request))
            for blocks in _blocks(memory, int(header["block_map"])) if with_blocks else ():
                library.survey_blocks(survey.ctypes, blocks.ctypes, ctypes.c_uint64(len(blocks)))
            library.end_survey(survey.ctypes)
            _require_no_scan(memory, sources[0])
            for blocks in _blocks(memory, int(sources[0]["pool_objects"])):
                count = ctypes.c_uint64(len(blocks))
                library.survey_pool_objects(survey.ctypes, blocks.ctypes, count)
        if not (highest := _HIGH_WATER_MARK.search(Path(f"/proc/{pid}/status").read_bytes())):
            raise ProcessLookupError("the process has ended")
        details = np.zeros(library.write_survey(survey.ctypes, None), np.uint8)
        library.write_survey(survey.ctypes, details.ctypes)
        head = details[: _HEAD.itemsize].view(_HEAD)
        head["look"]["time"], head["highest"] = now, int(highest[1]) * 1024
        return details.data


def milliseconds_since_start(header: np.void) -> int:
    return max(time.monotonic_ns() - int(header["start_time"]), 0) // 10**6


def regions_of(memory: int, recording: Recording) -> Array:
    """Return the mappings that a process's program, allocator and recorder have made."""
    sources = recording.table(Kind.LOOK_SOURCES, schema.LOOK_SOURCES)
    recording.require(len(sources), "the process has not started to record")
    mappings = _mappings(memory, int(sources[0]["mappings"]))
    return np.append(mappings, _own_regions(recording, sources[0]))


def _require_no_scan(memory: int, sources: np.void) -> None:
    """The memory that a scan of the heap takes would count as the program's."""
    if any(read_memory(memory, int(sources["is_scanning"]), 1)):
        raise BlockingIOError("the process is being scanned")


def _mappings(memory: int, address: int) -> Array:
    table = schema.MAPPINGS.parse(read_memory(memory, address, schema.MAPPINGS.sizeof()))
    size = min(table.count, _MOST_REGIONS) * _REGION.itemsize
    return np.frombuffer(read_memory(memory, table.regions, size) if size else b"", _REGION)


def _own_regions(recording: Recording, sources: np.void) -> Array:
    ranges = recording.table(Kind.OWN_MEMORY, layouts.RANGE).tolist()
    ranges.append((sources["library_start"], sources["library_end"]))
    return np.array([(*each, schema.MAPPED_BY_RECORDER, 0) for each in ranges], _REGION)


def _blocks(memory: int, block_map: int) -> Iterator[Array]:
    for batch in live_block_batches(memory, block_map):
        blocks = np.zeros(len(batch.addresses), _BLOCK)
        blocks["address"], blocks["size"], blocks["context"] = batch[:3]
        yield blocks
