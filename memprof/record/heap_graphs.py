"""The graphs of `run --holders`: take one of a running process, and find those of each process.

The recorder writes FILE.rec.peak and FILE.rec.end itself. An idle process cannot, so `run` takes
FILE.rec.outside without signalling or stopping it.
"""

import os
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from memprof.base.files.source import read_source
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.formats.recording.as_dump import dump_of
from memprof.formats.recording.reader import Recording, read_recording, used_size
from memprof.model.dump import Dump
from memprof.record.census import Entry
from memprof.record.descendants import Descendant
from memprof.record.environment import Workplace
from memprof.record.live_blocks import live_block_batches
from memprof.record.looks import recording_path
from memprof.record.recorder.build import built_scanner
from memprof.record.survey import regions_of
from memprof.schemas import heap_graph
from memprof.schemas import recording as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.recording import Flag, Kind

_PEAK, _END, _OUTSIDE = ".peak", ".end", ".outside"


class ProcessGraphs(NamedTuple):
    dump: Dump
    paths: list[str]  # the one with the most bytes is nearest to the peak
    end: str | None  # one of them


def graphs_of(entries: Iterable[Entry]) -> Iterator[ProcessGraphs]:
    """Yields the graphs of each recorded program that has any."""
    for entry in entries:
        if entry.image is None or entry.coverage in ("not instrumented", "unreadable"):
            continue
        base = entry.image.path
        paths = [base + end for end in (_END, _OUTSIDE, _PEAK) if os.path.isfile(base + end)]
        is_seen_last = entry.ending.kind in ("running", "duration")
        ends = (base + _END, base + _OUTSIDE)[: 2 if is_seen_last else 1]
        if paths:
            yield ProcessGraphs(dump_of(_read(base)), paths, paths[0] if paths[0] in ends else None)


def scan_running(workplace: Workplace, running: Iterable[Descendant]) -> None:
    """Takes the graph of each of these processes that is being recorded."""
    for process in running:
        if (path := recording_path(process.pid)) is None:
            continue
        with suppress(FileNotFoundError):
            os.unlink(path + _OUTSIDE)
        try:
            command = [str(built_scanner(workplace.root)), path + _OUTSIDE]
            request = _request(process.pid, _read(path))
            cause = "the scan failed" * bool(subprocess.run(command, input=request).returncode)
        except (MemprofError, OSError) as error:
            cause = str(error)
        if cause and os.path.exists(f"/proc/{process.pid}/exe"):
            warn(f"{process.name} (PID {process.pid}): its present holders are missing: {cause}")


def _read(path: str) -> Recording:
    return read_recording(read_source(path, used_size=used_size))


def _request(pid: int, recording: Recording) -> bytes:
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        batches = list(live_block_batches(memory.fileno(), int(recording.header["block_map"])))
        regions = regions_of(memory.fileno(), recording)
    columns = [np.concatenate(parts) for parts in zip(*batches, strict=True)] or [np.zeros(0)] * 4
    order = np.unique(columns[0], return_index=True)[1]
    blocks = np.zeros(len(order), dtype_of(heap_graph.BLOCK))
    for name, column in zip(("address", "size", "context", "birth"), columns, strict=True):
        blocks[name] = column[order]
    table = recording.table(Kind.SCAN_FACTS, schema.SCAN_FACTS)
    recording.require(len(table), "it was not made for holders")
    facts = table[0]
    head = {
        "pid": pid,
        "has_sanitizer": int(Flag.HAS_SANITIZER in recording.flags),
        "main_thread_pointer": int(facts["main_thread_pointer"]),
        "c_library_start": int(facts["c_library"]["start"]),
        "c_library_end": int(facts["c_library"]["end"]),
        "region_count": len(regions),
        "block_count": len(blocks),
    }
    return b"".join([heap_graph.REQUEST.build(head), regions.tobytes(), blocks.tobytes()])
