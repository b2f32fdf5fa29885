"""Allocation wrappers: functions that only pass on their callers' requests."""

import numpy as np

from memprof.analysis.grouping import group_frames
from memprof.analysis.sites import Attribution
from memprof.base.arrays import Mask


def wrapper_frames(attribution: Attribution) -> Mask:
    """The frames of the functions whose sizes depend on who calls them."""
    count, functions = group_frames(attribution, "function")
    callers = attribution.stacks.column(attribution.site_depths + 1, 0)
    sizes = attribution.heap.mibs["min_size"].astype(np.int64)
    requests = np.unique(np.column_stack((functions[attribution.sites], callers, sizes)), axis=0)
    distinct = [np.unique(requests[:, [0, n]], axis=0)[:, 0] for n in (1, 2)]
    is_wrapper: Mask = np.minimum(*(np.bincount(d, minlength=count) for d in distinct)) >= 4
    return is_wrapper[functions]


def wrapper_names(attribution: Attribution) -> list[str]:
    """The wrappers, as `top` names them."""
    frames = np.flatnonzero(wrapper_frames(attribution)).tolist()
    return sorted({attribution.frames[frame].function for frame in frames})
