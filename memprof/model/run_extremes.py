"""The busiest and the shortest-lived run of each context, which a sum over runs would hide.

clang calls a context cold if its mean access density is low and its mean lifetime is long. These
two extremes show whether that held in every run, whatever the thresholds are.
"""

from dataclasses import replace

import numpy as np

from memprof.base.arrays import U64, Array, Mask
from memprof.model.measures import MAX_RUN_DENSITY, MIN_RUN_LIFETIME, measure_bits
from memprof.model.mibs import Mibs

_DENSITY, _LIFETIME = MAX_RUN_DENSITY.column, MIN_RUN_LIFETIME.column
_DENSITY_SCALE = 1000  # LLVM's unit is too coarse for a mean
_CAPPED_DENSITY = 1000 * 100 * _DENSITY_SCALE  # the highest that clang does not call hot
_HISTOGRAM_CAP = 255
_LARGEST = float(2**62)


def with_run_extremes(mibs: Mibs) -> Mibs:
    """Add the two columns to the MIBs of one run. MIBs that have them are returned as they are."""
    is_known = mibs.has("alloc_count", "total_lifetime", "total_lifetime_access_density")
    if _DENSITY in mibs.columns or not is_known.any():
        return mibs
    counts = np.maximum(mibs["alloc_count"], 1).astype(np.float64)
    density = _whole(mibs["total_lifetime_access_density"] * float(_DENSITY_SCALE) / counts)
    lifetime = _whole(mibs["total_lifetime"] / counts)
    lifetime[mibs["alloc_count"] == 0] = _LARGEST  # such a run says nothing about the context
    if len(mibs.histograms.values):
        capped = may_be_capped(mibs)
        density[capped] = np.maximum(density[capped], _CAPPED_DENSITY)
    columns = {_DENSITY: density, _LIFETIME: lifetime}
    known = mibs.known | is_known * np.uint64(measure_bits(columns))
    return replace(mibs, columns=mibs.columns | columns, known=known)


def as_worst_run(mibs: Mibs, rows: Mask) -> Mibs:
    """Return the MIBs with the means of these rows replaced by their extremes.

    Counts and sizes stay as they are.
    """
    rows = rows & mibs.has(_DENSITY, _LIFETIME)
    counts = mibs["alloc_count"].astype(np.float64)
    worst = {
        "total_lifetime_access_density": _whole(np.ceil(mibs[_DENSITY] * counts / _DENSITY_SCALE)),
        "total_lifetime": _whole(mibs[_LIFETIME] * counts),
    }
    columns = {name: np.where(rows, values, mibs[name]) for name, values in worst.items()}
    return replace(mibs, columns=mibs.columns | columns)


def had_capped_counts(mibs: Mibs) -> Mask:
    """For each context, whether a run's access counts may have stopped at LLVM's limit."""
    capped: Mask = mibs[_DENSITY] == _CAPPED_DENSITY
    return capped


def may_be_capped(mibs: Mibs) -> Mask:
    """Return the contexts whose access counts may have stopped at LLVM's limit.

    A histogram sums all blocks, so a full cell counts only if one block had that many too.
    """
    histograms = mibs.histograms
    full_cells = np.flatnonzero(histograms.values >= _HISTOGRAM_CAP)
    has_full_cell = np.diff(np.searchsorted(full_cells, histograms.offsets)) > 0
    capped: Mask = has_full_cell & (mibs["max_access_count"] >= _HISTOGRAM_CAP)
    return capped & mibs.has_capped_counts()


def _whole(values: Array) -> U64:
    whole: U64 = np.minimum(values, _LARGEST).astype(np.uint64)
    return whole
