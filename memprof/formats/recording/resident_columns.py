"""The mapped and pinned bytes of a recording's contexts."""

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.formats.recording.looks import KeptLooks, why_unsplit
from memprof.formats.recording.reader import Recording
from memprof.formats.recording.tallies import ContextRows
from memprof.schemas import recording as schema
from memprof.schemas.recording import Flag, Kind


def mapping_contexts(kept: KeptLooks | None) -> Index:
    """Return the contexts that had resident mappings at the peak. They may have no tally."""
    if kept is None:
        return np.zeros(0, np.int64)
    contexts = kept.peak.contexts
    numbers: Index = contexts["context"][contexts["mapped"] > 0].astype(np.int64)
    return numbers


def resident_columns(
    recording: Recording, kept: KeptLooks | None, rows: ContextRows
) -> dict[str, Array]:
    """Return those of `mapped_size` and `pinned_size` that are known."""
    if kept is None:
        columns = {name: np.zeros(len(rows), np.uint64) for name in _known_zeros(recording, rows)}
    else:
        figures = {"mapped": kept.peak.contexts, "pinned": kept.pinned.contexts}
        columns = {
            f"{name}_size": rows.fold(np.add, rows.rows_of(each["context"]), each[name])
            for name, each in figures.items()
        }
    if why_unsplit(recording):
        columns.pop("pinned_size", None)
    return columns


def _known_zeros(recording: Recording, rows: ContextRows) -> list[str]:
    """For a process without a look. A child that ended at once is in no sum of the RSS, and must
    not make the figures of the contexts that it shares with its parent missing."""
    if not any(recording.header["rss"].tobytes()):  # /proc cannot be read
        return []
    has_mapped = len(recording.table(Kind.CONTEXTS, schema.CONTEXT)) > len(rows)
    if Flag.IS_FORKED in recording.flags:
        return ["mapped_size", "pinned_size"]
    return [] if has_mapped else ["mapped_size"]
