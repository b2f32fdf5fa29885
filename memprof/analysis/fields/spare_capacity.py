"""The capacity of vectors and strings that was never used, by the site that allocated it."""

import re

import numpy as np

from memprof.analysis.fields.contents import object_uses
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.table import Labels, Numbers, Table
from memprof.analysis.tables.columns import place_columns
from memprof.base.arrays import U64, Index, sum_by
from memprof.model import byte_uses
from memprof.model.heap import Heap
from memprof.model.measures import SPARE_SIZE
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES as CELL

CONTAINERS = ("vector", "string")

# The members that get a container its buffer. Any other allocates for one of its elements.
_STANDARD = r"(?:\S+ )?std::(?:__\w+::)?"
_ALLOCATES = (
    re.compile(
        rf"{_STANDARD}(?:_Vector_base<.*>::_M_allocate|vector<.*>::__vallocate|__split_buffer<)"
    ),
    re.compile(rf"{_STANDARD}(?:basic_string<|w?string::)"),
)
_ALLOCATOR = re.compile(r".*(?:allocat|operator_new)|operator new")
_ANY_USE = byte_uses.READ | byte_uses.WRITTEN | byte_uses.WRITTEN_UNSEEN


def spare_capacity(attribution: Attribution) -> Table:
    """Return a row for the vectors or strings of each site, the most spare at the peak first.

    A block's spare bytes are those after the last that was ever written or read.
    """
    heap, mibs = attribution.heap, attribution.heap.mibs
    rows = np.flatnonzero(mibs.has(SPARE_SIZE.column))
    containers = _containers(attribution, rows)
    rows, containers = rows[containers >= 0], containers[containers >= 0]
    spare = _spare_sizes(heap, rows)
    keys = attribution.sites[rows].astype(np.int64) * len(CONTAINERS) + containers
    places = attribution.numbered("place", lambda frame: (frame.function, frame.file, frame.line))[
        1
    ]
    _, firsts, groups = np.unique(
        places[attribution.sites[rows]] * len(CONTAINERS) + containers,
        return_index=True,
        return_inverse=True,
    )
    sites, kinds = np.divmod(keys[firsts], len(CONTAINERS))

    def total(values: U64) -> U64:
        return sum_by(groups, values, len(firsts))

    spare_sizes, at_peak = total(spare), total(np.minimum(spare, mibs["peak_size"][rows]))
    table = Table(
        {
            "site": attribution.labels("function").take(sites),
            **place_columns(attribution, sites),
            "container": Labels(kinds, CONTAINERS),
            "alloc_count": Numbers(total(mibs["alloc_count"][rows])),
            "total_size": Numbers(total(mibs["total_size"][rows])),
            "peak_size": Numbers(total(mibs["peak_size"][rows])),
            "spare_size": Numbers(spare_sizes),
            "peak_spare_size": Numbers(at_peak),
        }
    )
    order = table.order_by("peak_spare_size", "spare_size")
    return table.take(order[spare_sizes[order] > 0])


def _containers(attribution: Attribution, rows: Index) -> Index:
    """Return the position in `CONTAINERS` of what allocated each context's blocks, or -1."""
    kinds = np.full(len(attribution.frames), -1)
    decides = np.ones(len(attribution.frames), bool)
    for number, frame in enumerate(attribution.frames if len(rows) else ()):
        found = [at for at, pattern in enumerate(_ALLOCATES) if pattern.match(frame.function)]
        kinds[number] = found[0] if found else -1
        is_allocator = frame.allocator or (
            frame.standard and _ALLOCATOR.match(_own_name(frame.function))
        )
        decides[number] = bool(found) or not is_allocator
    stacks = attribution.heads(decides, rows)
    containers: Index = kinds[stacks.column(stacks.first_where(decides), 0)]
    return containers


def _own_name(function: str) -> str:
    """Return a function's name without its parameters and template arguments."""
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)", "", function)) != function:
        function = shorter
    return function.rpartition("::")[2]


def _spare_sizes(heap: Heap, rows: Index) -> U64:
    """Return the spare bytes, less the end of a block's last element if no element's is used."""
    spare: U64 = heap.mibs[SPARE_SIZE.column][rows]
    if heap.types is None:
        return spare
    codes = heap.types.codes[rows]
    for code in np.unique(codes[codes >= 0]).tolist():
        answer, chosen = heap.types.table[code], codes == code
        if answer.layout.size <= CELL or not (
            seen := object_uses(heap.mibs, [(answer, rows[chosen])])
        ):
            continue
        used = np.flatnonzero(seen.uses & _ANY_USE)
        unused_end = (len(seen.uses) - int(used[-1]) - 1) // CELL * CELL if len(used) else 0
        ends = heap.mibs["alloc_count"][rows[chosen]] * np.uint64(unused_end)
        spare[chosen] -= np.minimum(spare[chosen], ends)
    return spare
