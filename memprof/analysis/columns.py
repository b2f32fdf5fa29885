"""The tidy tables of a profile: contexts, frames and histograms."""

import numpy as np

from memprof.analysis.hotness import HOTNESS, Thresholds, classify
from memprof.analysis.sites import Attribution
from memprof.analysis.table import Column, Labels, Numbers, Table, ratio
from memprof.base.arrays import Index
from memprof.model.heap import Heap
from memprof.model.measures import OWN_MEASURES
from memprof.model.mibs import Mibs
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES, MEASURED_FIELDS

ROLES = ("allocator", "wrapper", "site", "caller")
HEAP_COLUMNS = tuple(measure.column for measure in OWN_MEASURES)  # what only the probe records


def is_recorded(mibs: Mibs, column: str) -> bool:
    """Whether every context knows the measure, so that it has a total."""
    return column in mibs.columns and bool(mibs.has(column).all())


def mib_columns(mibs: Mibs) -> dict[str, Column]:
    """Every field, and the means that are derived from them."""

    def mean(above: str, below: str, scale: float = 1) -> Numbers:
        quotient = ratio(mibs[above], mibs[below], mibs.has(above, below))
        return Numbers(quotient.values / scale, quotient.present)

    fields = {f.column: Numbers(mibs[f.column], mibs.has(f.column)) for f in MEASURED_FIELDS}
    return {
        **fields,
        "mean_size": mean("total_size", "alloc_count"),
        "mean_lifetime": mean("total_lifetime", "alloc_count"),
        "accesses_per_byte": mean("total_access_count", "total_size"),
        "lifetime_access_density": mean("total_lifetime_access_density", "alloc_count", 100),
    }


def heap_columns(mibs: Mibs) -> dict[str, Column]:
    """What was live at the peak and at the end. They stand last: scripts may count columns."""
    return {name: Numbers(mibs[name], mibs.has(name)) for name in HEAP_COLUMNS}


def place_columns(attribution: Attribution, frames: Index) -> dict[str, Column]:
    """Where each of these frames is."""
    lines = np.array([frame.line for frame in attribution.frames], np.int64)[frames]
    return {
        "file": attribution.labels("file").take(frames),
        "line": Numbers(lines, lines > 0),
        "module": attribution.labels("module").take(frames),
    }


def context_table(attribution: Attribution, thresholds: Thresholds) -> Table:
    heap = attribution.heap
    return Table(
        {
            "context": Numbers(heap.ids),
            "site": attribution.labels("function").take(attribution.sites),
            **place_columns(attribution, attribution.sites),
            **mib_columns(heap.mibs),
            "access_histogram_size": Numbers(heap.mibs.histograms.lengths),
            "hotness": Labels(classify(heap.mibs, thresholds), HOTNESS),
            **heap_columns(heap.mibs),
        }
    )


def frame_table(attribution: Attribution) -> Table:
    stacks, frames = attribution.stacks, attribution.frames
    rows, depths = stacks.row_of_values(), stacks.position_of_values().astype(np.int32)
    # Below the site, a frame is a wrapper unless it is the allocator.
    roles = (np.sign(depths - attribution.site_depths[rows]) + ROLES.index("site")).astype(np.int8)
    is_below = roles == ROLES.index("wrapper")
    roles[is_below & attribution.flags("allocator")[stacks.values]] = ROLES.index("allocator")
    columns = np.array([frame.column for frame in frames], np.int64)[stacks.values]
    addresses = np.array([frame.address for frame in frames], np.uint64)
    return Table(
        {
            "context": Numbers(attribution.heap.ids[rows]),
            "depth": Numbers(depths),
            "function": attribution.labels("function").take(stacks.values),
            **place_columns(attribution, stacks.values),
            "column": Numbers(columns, columns > 0),
            "address": Numbers(addresses[stacks.values]),
            "inline": Numbers(attribution.flags("inline")[stacks.values]),
            "role": Labels(roles, ROLES),
        }
    )


def histogram_table(heap: Heap) -> Table:
    histograms = heap.mibs.histograms
    return Table(
        {
            "context": Numbers(heap.ids[histograms.row_of_values()]),
            "offset": Numbers(histograms.position_of_values() * HISTOGRAM_CELL_BYTES),
            "access_count": Numbers(histograms.values.astype(np.uint64)),
        }
    )
