"""Read the access counts, histograms and uses of bytes in a recording."""

from typing import NamedTuple

import numpy as np
from construct import Struct

from memprof.base.arrays import Array, Index, Mask, exact_sum
from memprof.base.arrays.ragged import Ragged, copy_spans
from memprof.base.notices import warn
from memprof.base.units import human_bytes
from memprof.formats.recording.reader import LARGEST, Recording
from memprof.formats.recording.tallies import ContextRows
from memprof.model.byte_uses import MOST_BYTES
from memprof.model.histograms import count_type
from memprof.model.measures import SPARE_SIZE
from memprof.schemas import recording as schema
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES as CELL
from memprof.schemas.recording import Flag, Kind

MOST_CELLS = 1 << 30  # of all histograms together, which a snapshot must hold: 8 GiB of blocks

# The MIB's name for each figure of `struct access_sums`.
_FIGURES = {
    "accesses": "access_count",
    "density": "access_density",
    "lifetime_density": "lifetime_access_density",
}
_PARTS = {"total": ("total", np.add), "least": ("min", np.minimum), "most": ("max", np.maximum)}


class Accesses(NamedTuple):
    columns: dict[str, Array]  # empty if nothing counted accesses
    missing: dict[str, Mask]  # by column, the rows that lack it
    histograms: Ragged
    byte_uses: Ragged | None = None


class _Runs(NamedTuple):
    rows: Index
    firsts: Index
    items: Ragged


def read_accesses(recording: Recording, rows: ContextRows, blocks: dict[str, Array]) -> Accesses:
    """Return what is known of each context's accesses. `blocks` has its counts and sizes.

    The counters of live blocks and all histograms die with a process that is killed. Counts that
    stop at 255 are then left out too, as only a histogram shows that they do.
    """
    flags, no_histograms = recording.flags, Ragged.blank(len(rows), np.uint64)
    has_live = Flag.HAS_LIVE_LIFETIMES in flags
    if Flag.COUNTS_ACCESSES not in flags or (Flag.HAS_CAPPED_COUNTS in flags and not has_live):
        return Accesses({}, {}, no_histograms)
    has_sums = has_live or Flag.HAS_LIVE_ACCESSES in flags
    kinds = (Kind.ACCESSES, Kind.LIVE_ACCESSES) if has_sums else (Kind.ACCESSES,)
    sums = np.concatenate([recording.table(kind, schema.ACCESS_SUMS) for kind in kinds])
    of_sum = np.where(sums["count"] > 0, rows.rows_of(sums["context"]), -1)
    columns = {
        f"{prefix}_{name}": rows.fold(operation, of_sum, sums[figure][part])
        for figure, name in _FIGURES.items()
        for part, (prefix, operation) in _PARTS.items()
    }
    if not has_live:
        read = recording.table(Kind.LIVE_ACCESSES, schema.ACCESS_SUMS)["context"]
        is_unread = (blocks["live_count"] > 0) & ~(has_sums & np.isin(rows.contexts, read))
        return Accesses(columns, dict.fromkeys(columns, is_unread), no_histograms)
    if not flags & (Flag.COUNTS_CELLS | Flag.HAS_CAPPED_COUNTS):
        return Accesses(columns, {}, no_histograms)
    # A pool's chunk has passed some of its bytes on to the contexts of its objects.
    largest = int(blocks["max_size"].max(initial=0))
    recording.require(largest <= exact_sum(blocks["total_size"]), "a size is impossible")
    histograms = _histograms(recording, rows, blocks["max_size"])
    if Flag.COUNTS_CELLS not in flags:
        return Accesses(columns, dict.fromkeys(columns, histograms.lengths == 0), histograms)
    columns[SPARE_SIZE.column] = np.minimum(
        rows.fold(np.add, of_sum, sums["spare_size"]), blocks["total_size"]
    )
    is_sampled = bool(recording.header["sample_size"])  # then nothing is known of every object
    return Accesses(columns, {}, histograms, None if is_sampled else _byte_uses(recording, rows))


def _histograms(recording: Recording, rows: ContextRows, max_sizes: Array) -> Ragged:
    lengths = -(-max_sizes.astype(np.int64) // CELL)
    runs = _runs(
        recording, rows, Kind.HISTOGRAM_RUNS, Kind.HISTOGRAM_COUNTS, schema.HISTOGRAM_COUNT
    )
    fits = np.all(runs.firsts + runs.items.lengths <= lengths[runs.rows])
    recording.require(fits, "a histogram is longer than its blocks")
    order = np.argsort(lengths)
    if len(longest := order[np.cumsum(lengths[order], dtype=float) > MOST_CELLS]):
        warn(
            f"{recording.name}: blocks of {human_bytes(int(max_sizes[longest].min()))} or more are "
            "too large for a histogram, so the use of their fields is unknown"
        )
        lengths[longest] = 0
        kept = lengths[runs.rows] > 0
        runs = _Runs(runs.rows[kept], runs.firsts[kept], runs.items.take(kept))
    return _spread(runs, lengths, count_type(int(runs.items.values.max(initial=0))))


def _byte_uses(recording: Recording, rows: ContextRows) -> Ragged:
    runs = _runs(recording, rows, Kind.BYTE_USE_RUNS, Kind.BYTE_USES, schema.BYTE_USE)
    ends = runs.firsts + runs.items.lengths
    recording.require(np.all(ends <= MOST_BYTES), "it has the uses of too long a block")
    lengths = np.zeros(len(rows), np.int64)
    np.maximum.at(lengths, runs.rows, np.maximum(ends, 1))  # 0 means not recorded
    return _spread(runs, lengths, np.uint16)


def _runs(recording: Recording, rows: ContextRows, kind: Kind, of: Kind, item: Struct) -> _Runs:
    runs, values = recording.table(kind, schema.RUN), recording.table(of, item)["value"]
    is_small = np.all(runs["length"] <= len(values)) and np.all(runs["first"] < LARGEST)
    recording.require(is_small and runs["length"].sum() == len(values), "a histogram is cut off")
    items = Ragged.from_lengths(values, runs["length"].astype(np.int64))
    of_run = rows.rows_of(runs["context"])
    known = of_run >= 0
    firsts = runs["first"][known].astype(np.int64)
    return _Runs(of_run[known], firsts, items if known.all() else items.take(known))


def _spread(runs: _Runs, lengths: Index, dtype: type[np.unsignedinteger]) -> Ragged:
    """Return rows of these lengths, with each run in its place and zeros elsewhere."""
    spread = Ragged.from_lengths(np.zeros(lengths.sum(), dtype), lengths)
    places = spread.starts[runs.rows] + runs.firsts
    copy_spans(runs.items.values, runs.items.starts, spread.values, places, runs.items.lengths)
    return spread
