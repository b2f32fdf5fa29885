"""Join a side file to the dump that it was written with."""

from dataclasses import replace

import numpy as np

from memprof.base.arrays import Array, Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.formats.peak_sample import Samples, with_peak
from memprof.formats.side.reader import ModuleSegment, SideFile
from memprof.model.dump import Dump, Segment
from memprof.model.measures import ACCESS_COLUMNS
from memprof.model.modules import PAGE, page_range
from memprof.model.processes import LiveChanges, RecordedProcess
from memprof.schemas import side_file as schema
from memprof.schemas.raw import RAW_FORMATS


def joined(dump: Dump, side: SideFile) -> Dump:
    """Return the dump with the figures, timeline and ending from its side file."""
    is_forked = bool(side.flags & schema.IS_FORKED)
    if is_forked:
        dump = _only(dump, np.isin(_ids_of_mibs(dump), side.contexts["StackId"]))
    ids = _ids_of_mibs(dump)
    rows = _positions(side.contexts["StackId"], ids)
    own = np.append(side.contexts, np.zeros(1, side.contexts.dtype))[rows]

    columns = dump.columns | {name: own[name].copy() for name in schema.HEAP_COLUMNS}
    histograms = dump.histograms
    if is_forked:
        histograms = _own_share(
            histograms, own["total_access_count"], columns["total_access_count"]
        )
        replaced = {*schema.COUNTED_COLUMNS, *schema.FORKED_COLUMNS} & columns.keys()
        columns |= {name: own[name].copy() for name in replaced}
    else:
        # The runtime's count wraps at 32 bits, and so does the size of each block.
        columns |= {name: np.maximum(columns[name], own[name]) for name in schema.COUNTED_COLUMNS}

    has_accesses = not side.flags & schema.LACKS_ACCESSES
    unloaded = (_as_in_raw(each, dump.version) for each in side.segments if each.is_unloaded)
    return replace(
        dump,
        segments=(*dump.segments, *unloaded),
        columns=columns,
        histograms=histograms,
        processes=(_process(side, ids, columns["peak_size"]),),
        is_probed=True,
        token=side.token,
        unmeasured=() if has_accesses else ACCESS_COLUMNS,
    )


def _ids_of_mibs(dump: Dump) -> Array:
    return dump.stack_ids[dump.stack_of_mib]


def _positions(ids: Array, wanted: Array) -> Index:
    """Where each wanted id is among the `ids`, or -1."""
    if not len(ids):
        return np.full(len(wanted), -1)
    order = np.argsort(ids)
    found = order.take(np.searchsorted(ids[order], wanted), mode="clip")
    return np.where(ids[found] == wanted, found, -1)


def _only(dump: Dump, mibs: Mask) -> Dump:
    rows = np.flatnonzero(mibs)
    stacks = dump.stack_of_mib[rows]
    return replace(
        dump,
        stack_ids=dump.stack_ids[stacks],
        pc_stacks=dump.pc_stacks.take(stacks),
        stack_of_mib=np.arange(len(rows)),
        columns={name: values[rows] for name, values in dump.columns.items()},
        histograms=dump.histograms.take(rows),
    )


def _own_share(histograms: Ragged, own_accesses: Array, all_accesses: Array) -> Ragged:
    """Scale a forked child's histograms to its share of each context's accesses."""
    shares = np.minimum(own_accesses / np.maximum(all_accesses, 1), 1)[histograms.row_of_values()]
    cells = histograms.values
    scaled = np.where(shares < 1, np.ceil(cells * shares * (shares < 1)).astype(cells.dtype), cells)
    return Ragged(scaled, histograms.offsets)


def _as_in_raw(segment: ModuleSegment, version: int) -> Segment:
    if RAW_FORMATS[version].has_build_ids:
        return Segment(segment.start, segment.end, segment.bias, segment.build_id)
    start, end = page_range(segment.start, segment.end)
    return Segment(start, end, segment.file_offset // PAGE * PAGE, b"")


def _process(side: SideFile, ids: Array, peak_sizes: Array) -> RecordedProcess:
    contexts = _positions(ids, side.changes["StackId"].astype(np.uint64))
    known = side.changes[contexts >= 0]
    changes = LiveChanges(
        contexts[contexts >= 0], known["Sample"].astype(np.int64), known["Delta"].copy()
    )
    at = side.sample_after_peak
    samples = Samples(*(side.samples[name] for name in ("Time", "LiveSize", "Rss")))
    samples, changes = with_peak(samples, changes, at, side.peak_time, side.peak_size, peak_sizes)
    return RecordedProcess(
        pid=side.pid,
        name=side.name,
        ending=side.ending,
        peak_time=int(samples.times[at]),
        peak_size=side.peak_size,
        times=samples.times,
        live_sizes=samples.live_sizes,
        rss=samples.rss,
        changes=changes,
        module_paths=tuple(dict.fromkeys(each.path for each in side.segments if "/" in each.path)),
    )
