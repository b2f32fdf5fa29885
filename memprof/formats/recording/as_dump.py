"""Turn a recording into a `Dump`, the form in which the merge takes one process."""

import numpy as np

from memprof.base.arrays import Array, exact_sum
from memprof.formats.peak_sample import with_peak
from memprof.formats.recording.accesses import read_accesses
from memprof.formats.recording.history import read_history, sample_interval
from memprof.formats.recording.leaks import leak_columns
from memprof.formats.recording.looks import choose_looks, full_looks, residency_of
from memprof.formats.recording.reader import LARGEST, Recording
from memprof.formats.recording.resident_columns import mapping_contexts, resident_columns
from memprof.formats.recording.stacks import StackTree
from memprof.formats.recording.tallies import (
    ContextRows,
    block_columns,
    lifetime_columns,
    read_tallies,
)
from memprof.model.dump import Dump
from memprof.model.measures import ACCESS_COLUMNS
from memprof.model.processes import RecordedProcess
from memprof.model.residency import Residency
from memprof.schemas.mib import MIB_FIELDS
from memprof.schemas.raw import RAW_FORMATS


def dump_of(recording: Recording) -> Dump:
    header, tallies, tree = recording.header, read_tallies(recording), StackTree(recording)
    kept = choose_looks(looks) if (looks := full_looks(recording)) else None
    residency = kept and residency_of(recording, kept)
    allocating = tallies["context"][tallies["alloc_count"] > 0].astype(np.int64)
    contexts = np.union1d(allocating, mapping_contexts(kept))
    rows = ContextRows(contexts[tree.has(contexts)])
    end_time = int(max(header["last_time"], tallies["change_time"].max(initial=0)))

    columns = {field.column: np.zeros(len(rows), np.uint64) for field in MIB_FIELDS}
    columns |= block_columns(recording, rows, tallies) | leak_columns(recording, rows)
    columns |= resident_columns(recording, kept, rows)
    lifetimes, missing = lifetime_columns(recording, rows, tallies, end_time)
    accesses = read_accesses(recording, rows, columns)
    return Dump(
        version=max(RAW_FORMATS),
        segments=tuple(segment for segment, _ in recording.modules()),
        stack_ids=rows.contexts.astype(np.uint64),
        pc_stacks=tree.stacks(rows.contexts),
        stack_of_mib=np.arange(len(rows)),
        columns=columns | lifetimes | accesses.columns,
        histograms=accesses.histograms,
        byte_uses=accesses.byte_uses,
        processes=(_process(recording, rows, tallies, columns["peak_size"], end_time, residency),),
        is_probed=True,
        token=int(header["token"]),
        unmeasured=() if accesses.columns else ACCESS_COLUMNS,
        missing=missing | accesses.missing,
        sampled=int(header["sample_size"]) or None,
    )


def _process(
    recording: Recording,
    rows: ContextRows,
    tallies: Array,
    peak_sizes: Array,
    end_time: int,
    residency: Residency | None,
) -> RecordedProcess:
    peak_size, peak_time = exact_sum(peak_sizes), min(int(recording.header["peak_time"]), end_time)
    recording.require(peak_size < LARGEST, "its peak is impossible")
    samples, changes = read_history(
        recording, rows, tallies, end_time, residency.looks if residency else ()
    )
    after_peak = peak_time // sample_interval(end_time) + 1
    samples, changes = with_peak(samples, changes, after_peak, peak_time, peak_size, peak_sizes)
    paths = dict.fromkeys(path for _, path in recording.modules() if "/" in path)
    return RecordedProcess(
        pid=recording.pid,
        name=recording.name,
        ending=recording.ending,
        peak_time=int(samples.times[after_peak]),
        peak_size=peak_size,
        times=samples.times,
        live_sizes=samples.live_sizes,
        rss=samples.rss,
        changes=changes,
        module_paths=tuple(paths),
        residency=residency,
    )
