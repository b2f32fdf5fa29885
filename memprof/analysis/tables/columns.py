"""The tidy tables of a profile: contexts, frames and histograms."""

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.wrappers import up_to_sites
from memprof.analysis.table import Column, Labels, Numbers, Table, ratio
from memprof.analysis.tables.hotness import HOTNESS, Thresholds, classify
from memprof.base.arrays import Index
from memprof.base.arrays.ragged import Ragged
from memprof.model.heap import Heap
from memprof.model.measures import OWN_MEASURES
from memprof.model.mibs import Mibs
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES, MEASURED_FIELDS

ROLES = ("allocator", "wrapper", "site", "caller")
HEAP_COLUMNS = tuple(measure.column for measure in OWN_MEASURES)  # not in LLVM's files


def is_recorded(mibs: Mibs, column: str) -> bool:
    """Whether every context knows the measure, so that it has a total."""
    return column in mibs.columns and bool(mibs.has(column).all())


def mib_columns(mibs: Mibs) -> dict[str, Column]:
    """Return a column for each MIB field, and for the means derived from them."""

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
    """Return the file, line and module columns for these frames."""
    lines = np.array([frame.line for frame in attribution.frames], np.int64)[frames]
    return {
        "file": attribution.labels("file").take(frames),
        "line": Numbers(lines, lines > 0),
        "module": attribution.labels("module").take(frames),
    }


def context_table(attribution: Attribution, thresholds: Thresholds) -> Table:
    """Return a row for each context: its site, its figures and its hotness."""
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


def frame_table(attribution: Attribution, through_wrappers: bool) -> Table:
    """A row for each frame of each context, the wrappers' too.

    There may be a hundred million rows, so each column is made once, in its final type.
    """
    heap, frames = attribution.heap, attribution.frames
    sites = up_to_sites(attribution).lengths - 1 if through_wrappers else attribution.site_depths
    stacks = heap.stacks.expand(attribution.chains)
    is_used = np.zeros(len(frames), bool)
    is_used[attribution.chains.values] = True

    def labels(attribute: str) -> Labels:
        codes, names = attribution.labels(attribute).sorted_among(is_used)
        return Labels(stacks.lookup(codes).values, names)

    def positions(attribute: str) -> Numbers:
        numbers = np.array([getattr(frame, attribute) for frame in frames], np.int64)
        values = stacks.lookup(numbers).values
        return Numbers(values, values > 0)

    columns: dict[str, Column] = {
        "function": labels("function"),
        "file": labels("file"),
        "line": positions("line"),
        "module": labels("module"),
        "column": positions("column"),
        "address": Numbers(stacks.lookup(np.array([f.address for f in frames], np.uint64)).values),
        "inline": Numbers(stacks.lookup(attribution.flags("inline")).values),
        "role": Labels(_roles(attribution, stacks, sites), ROLES),
    }
    # Reuse the stacks' memory for the depths: a running sum of ones that restarts at each leaf.
    depths, lengths = stacks.values, stacks.lengths[stacks.lengths > 0]
    depths[:] = 1
    depths[np.cumsum(lengths) - lengths] = np.append(0, 1 - lengths[:-1])[: len(lengths)]
    np.cumsum(depths, dtype=depths.dtype, out=depths)
    contexts = np.repeat(heap.ids, stacks.lengths)
    return Table({"context": Numbers(contexts), "depth": Numbers(depths), **columns}, is_fresh=True)


def _roles(attribution: Attribution, stacks: Ragged, site_depths: Index) -> Index:
    """Below the site, a frame is a wrapper unless it is the allocator."""
    roles = np.full(len(stacks.values), ROLES.index("caller"), np.int8)
    contexts = np.flatnonzero(stacks.lengths)
    starts, depths = stacks.starts[contexts], site_depths[contexts]
    roles[starts + depths] = ROLES.index("site")
    of_frames = np.where(
        attribution.flags("allocator"), *map(ROLES.index, ("allocator", "wrapper"))
    )
    for depth in range(int(depths.max(initial=0))):
        starts, depths = starts[depths > depth], depths[depths > depth]
        roles[starts + depth] = of_frames[stacks.values[starts + depth]]
    return roles


def histogram_table(heap: Heap) -> Table:
    """Return a row for each 8-byte cell of each context's access histogram."""
    histograms = heap.mibs.histograms
    return Table(
        {
            "context": Numbers(heap.ids[histograms.row_of_values()]),
            "offset": Numbers(histograms.position_of_values() * HISTOGRAM_CELL_BYTES),
            "access_count": Numbers(histograms.values.astype(np.uint64)),
        }
    )
