"""Turn a recording's history of live sizes into evenly spaced samples."""

from collections.abc import Sequence

import numpy as np

from memprof.base.arrays import U64, Array, Index
from memprof.formats.peak_sample import Samples
from memprof.formats.recording.reader import Recording
from memprof.formats.recording.tallies import ContextRows
from memprof.model.processes import LiveChanges
from memprof.model.residency import COUNTER_LAG, Look
from memprof.schemas import recording as schema
from memprof.schemas.recording import Kind


def sample_interval(end_time: int) -> int:
    """Return the ms between samples: the power of two that the recorder has reached by then."""
    return 1 << (end_time // (schema.RSS_SAMPLES - 1)).bit_length()


def read_history(
    recording: Recording, rows: ContextRows, tallies: Array, end_time: int, looks: Sequence[Look]
) -> tuple[Samples, LiveChanges]:
    """Return samples at each multiple of the interval and just after the end, and the changes.

    A sample holds the changes that came before its time.
    """
    interval = sample_interval(end_time)
    times = np.append(np.arange(0, end_time + 1, interval), end_time + 1).astype(np.uint64)
    history = recording.table(Kind.HISTORY, schema.CHANGE)
    stamps, contexts = np.divmod(history["time_and_context"], 1 << schema.CONTEXT_BITS)
    lanes = np.append(
        recording.owners(Kind.HISTORY, schema.CHANGE), recording.owners(Kind.TALLIES, schema.TALLY)
    )
    of_change = rows.rows_of(np.append(contexts, tallies["context"]))
    stamps = np.minimum(np.append(stamps, tallies["change_time"]), end_time).astype(np.int64)
    sizes = np.append(history["live_size"], tallies["live_size"])

    # Each tally's sizes, in the order of writing, become differences.
    order = np.lexsort((lanes, of_change))
    order = order[of_change[order] >= 0]
    of_change, lanes, sizes = of_change[order], lanes[order], sizes[order]
    goes_on = (np.diff(of_change, prepend=-1) == 0) & (np.diff(lanes, prepend=-1) == 0)
    deltas = np.where(goes_on, np.diff(sizes, prepend=0), sizes)
    changes = _summed(of_change, stamps[order] // interval + 1, deltas, len(times))

    growth = np.zeros(len(times), np.int64)
    np.add.at(growth, changes.samples, changes.deltas)
    live_sizes = np.maximum(np.cumsum(growth), 0).astype(np.uint64)
    return Samples(times, live_sizes, _rss_at(times, recording, looks)), changes


def _summed(rows: Index, samples: Index, deltas: Array, sample_count: int) -> LiveChanges:
    keys, which = np.unique(rows * sample_count + samples, return_inverse=True)
    sums = np.zeros(len(keys), np.int64)
    np.add.at(sums, which, deltas)
    rows, samples = np.divmod(keys[sums != 0], sample_count)
    return LiveChanges(rows, samples, sums[sums != 0])


def _rss_at(times: U64, recording: Recording, looks: Sequence[Look]) -> U64:
    """Return the RSS without the recorder's own memory. It is read only when the program allocates
    or frees, and at the looks, so each sample takes the next reading."""
    readings = np.frombuffer(recording.header["rss"].tobytes(), "<u8")
    (taken,) = np.nonzero((readings > 0) & (readings < 1 << 62))
    if not len(taken) and not looks:
        return np.zeros(len(times), np.uint64)
    taken_at = taken * int(recording.header["rss_interval"])
    look_times = [look.time for look in looks]
    own = np.interp(taken_at, [-1, *look_times], [0, *(look.recorder for look in looks)])
    sizes = readings[taken].astype(np.int64) - own.astype(np.int64)
    if looks:  # `own` is an estimate and the counters lag, and neither must invent a new low
        least = min([*sizes[:1] + COUNTER_LAG, *(look.rss for look in looks)])
        sizes = sizes.clip(min=max(least, 1))
    sizes = np.append(sizes, np.array([look.rss for look in looks], np.int64))
    taken_at = np.append(taken_at, np.array(look_times, np.int64))
    order = np.argsort(taken_at, kind="stable")
    following = np.searchsorted(taken_at[order], times.astype(np.int64))
    return sizes[order].take(following, mode="clip").astype(np.uint64)
