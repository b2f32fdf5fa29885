"""Add up the tallies of a recording's lanes, to a row of measures for each context."""

from dataclasses import dataclass

import numpy as np

from memprof.base.arrays import U64, U64_MAX, Array, Index, Mask
from memprof.formats.recording.reader import LARGEST, LATEST, Recording
from memprof.schemas import recording as schema
from memprof.schemas.recording import Flag, Kind

# The MIB's column for each field of `struct lifetimes`, and how two values combine.
_LIFETIME_COLUMNS = {
    "total_lifetime": ("total", np.add),
    "min_lifetime": ("shortest", np.minimum),
    "max_lifetime": ("longest", np.maximum),
    "dealloc_timestamp": ("last_death", np.maximum),
    "alloc_cpu_id": ("last_alloc_cpu", np.maximum),
    "dealloc_cpu_id": ("last_dealloc_cpu", np.maximum),
    "num_migrated_cpu": ("migrations", np.add),
    "num_lifetime_overlaps": ("overlaps", np.add),
    "num_same_alloc_cpu": ("same_alloc_cpu", np.add),
    "num_same_dealloc_cpu": ("same_dealloc_cpu", np.add),
}


@dataclass(frozen=True, eq=False)
class ContextRows:
    """The contexts that become the rows of a dump."""

    contexts: Index  # their numbers in the file, rising

    def __len__(self) -> int:
        return len(self.contexts)

    def rows_of(self, contexts: Array) -> Index:
        """Return the row of each context, or -1."""
        contexts = contexts.astype(np.int64)
        rows = np.searchsorted(self.contexts, contexts)
        return np.where(np.append(self.contexts, -1)[rows] == contexts, rows, -1)

    def fold(self, operation: np.ufunc, rows: Index, values: Array) -> U64:
        """Combine the values of each row. Row -1 is left out, and a row with no value gets 0."""
        is_minimum = operation is np.minimum
        folded = np.full(len(self) + 1, U64_MAX if is_minimum else 0, np.uint64)
        operation.at(folded, rows, values.astype(np.uint64))
        folded[folded >= LARGEST] = 0  # also a sum that a torn update has left below zero
        return folded[:-1]


def read_tallies(recording: Recording) -> Array:
    tallies = recording.table(Kind.TALLIES, schema.TALLY)
    # A lane's total is below zero if it has counted only pool objects that lie in the blocks.
    sizes = np.abs(tallies["total_size"].astype(np.int64)).astype(np.uint64)
    is_sound = np.all(sizes < LARGEST) and np.all(tallies["change_time"] < LATEST)
    recording.require(is_sound, "a context has an impossible size or time")
    return tallies


def block_columns(recording: Recording, rows: ContextRows, tallies: Array) -> dict[str, Array]:
    """Return the counts and sizes of each context: in all, at the peak and at the end."""
    of_tally = rows.rows_of(tallies["context"])
    columns = {
        name: rows.fold(np.add, of_tally, tallies[name])
        for name in ("alloc_count", "total_size", "live_count", "live_size")
    }
    peak_size = max(recording.header["peak_size"], tallies["peak_seen"].max(initial=0))
    has_changed = tallies["peak_seen"] == peak_size
    for figure in ("count", "size"):
        at_peak = np.where(has_changed, tallies[f"peak_{figure}"], tallies[f"live_{figure}"])
        columns[f"peak_{figure}"] = rows.fold(np.add, of_tally, at_peak)
    of_maker = np.where(tallies["alloc_count"] > 0, of_tally, -1)
    return columns | {
        "min_size": rows.fold(np.minimum, of_maker, tallies["min_size"]),
        "max_size": rows.fold(np.maximum, of_maker, tallies["max_size"]),
        "alloc_timestamp": rows.fold(np.minimum, of_maker, tallies["first_time"]),
    }


def lifetime_columns(
    recording: Recording, rows: ContextRows, tallies: Array, end_time: int
) -> tuple[dict[str, Array], dict[str, Mask]]:
    """Return the lifetime figures of each context, and which rows lack which of them.

    A live block counts as if it were freed at the end. If the process could not list its live
    blocks, their total lifetime is still known, but the other figures of their contexts are not.
    """
    of_tally = rows.rows_of(tallies["context"])
    has_live = Flag.HAS_LIVE_LIFETIMES in recording.flags
    live = recording.table(Kind.LIVE_LIFETIMES, schema.LIVE_LIFETIMES)[: None if has_live else 0]
    ended = np.concatenate([tallies["freed"], live["lifetimes"]])
    of_ended = np.where(ended["count"] > 0, np.append(of_tally, rows.rows_of(live["context"])), -1)
    columns = {
        column: rows.fold(operation, of_ended, ended[field])
        for column, (field, operation) in _LIFETIME_COLUMNS.items()
    }
    if has_live:
        return columns, {}
    ages = tallies["live_count"] * end_time - tallies["live_births"]
    columns["total_lifetime"] += rows.fold(np.add, of_tally, ages)
    is_open = rows.fold(np.add, of_tally, tallies["live_count"]) > 0
    columns["dealloc_timestamp"][is_open] = end_time
    unknown = columns.keys() - {"total_lifetime", "dealloc_timestamp"}
    return columns, dict.fromkeys(unknown, is_open)
