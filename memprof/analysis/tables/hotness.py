"""clang's rule for calling a context cold or hot."""

from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Array
from memprof.model.mibs import Mibs

HOTNESS = ("cold", "notcold", "hot")
COLD, NOT_COLD, HOT = range(3)
UNKNOWN = -1  # raw v1 records no density


class Thresholds(NamedTuple):
    """clang's defaults. A density is accesses per byte per second of lifetime."""

    cold_density: float = 0.05  # -memprof-lifetime-access-density-cold-threshold
    cold_lifetime: float = 200  # -memprof-ave-lifetime-cold-threshold, in seconds
    hot_density: float = 1000  # -memprof-min-ave-lifetime-access-density-hot-threshold


CLANG_THRESHOLDS = Thresholds()


def classify(mibs: Mibs, thresholds: Thresholds = CLANG_THRESHOLDS) -> Array:
    """An index into HOTNESS for each row, or UNKNOWN. Computed in float32, as clang does."""
    count = mibs["alloc_count"].astype(np.float32)
    with np.errstate(all="ignore"):
        density = mibs["total_lifetime_access_density"].astype(np.float32) / count / np.float32(100)
        lifetime = mibs["total_lifetime"].astype(np.float32) / count
        hot = density > np.float32(thresholds.hot_density)
        cold = density < np.float32(thresholds.cold_density)
        cold &= lifetime >= np.float32(thresholds.cold_lifetime * 1000)
    codes = np.where(cold, COLD, np.where(hot, HOT, NOT_COLD)).astype(np.int8)
    codes[~mibs.has("alloc_count", "total_lifetime", "total_lifetime_access_density")] = UNKNOWN
    return codes
