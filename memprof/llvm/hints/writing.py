"""Write an index for a clang release, and say what it will do."""

from dataclasses import replace

import numpy as np

from memprof.base.files.atomic import open_output, output_name
from memprof.base.notices import warn
from memprof.base.units import number_ranges, plural, some_of
from memprof.errors import MemprofError
from memprof.formats.indexed.counters import Counters
from memprof.formats.indexed.profile import IndexedProfile
from memprof.formats.indexed.reader import readers_of
from memprof.formats.indexed.writer import write_index
from memprof.formats.releases import release_numbered
from memprof.llvm.hints.forecast import forecast, warn_of_lost_hints, warn_of_rival_copies
from memprof.llvm.hints.from_records import from_callers_of_new, index_of_records
from memprof.llvm.hints.request import IndexRequest
from memprof.llvm.hints.verdicts import settle_runs
from memprof.llvm.records import RecordSet, build_records
from memprof.llvm.show.choice import index_view
from memprof.llvm.show.index_yaml import write_index_yaml
from memprof.llvm.summary import summarize_index
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs
from memprof.schemas.indexed import HINT_FIELDS, SECTION_FORMATS
from memprof.schemas.mib import MEASURED_FIELDS
from memprof.schemas.raw import RAW_FORMATS
from memprof.schemas.releases import NEWEST_TESTED

_MAX_COUNT = 2**32 - 1
_AVERAGED = (
    "alloc_count",
    "total_lifetime",
    "total_access_density",
    "total_lifetime_access_density",
)


def save_hints(heap: Heap, request: IndexRequest, counters: Counters | None = None) -> str:
    """Write a heap as an index. Returns a line that says what is in it."""
    if heap.mibs.only_maps.any():  # a call of mmap can get no hint
        heap = heap.only(~heap.mibs.only_maps)
    return _save(*index_of_heap(heap, request), request, counters)


def save_index(profile: IndexedProfile, request: IndexRequest, counters: Counters | None) -> str:
    """Write an index in the requested version. Returns a line that says what is in it."""
    return _save(profile, profile.mibs.take(profile.counted_once()), request, counters)


def save_index_yaml(contents: Heap | IndexedProfile, request: IndexRequest) -> None:
    """Write an index, or a heap that was read from one, as HeapProfileRecords."""
    if isinstance(contents, Heap):
        fields = [field for field in MEASURED_FIELDS if contents.mibs.has(field.column).all()]
        contents = index_of_records(_records(contents, request.llvm), fields)
    fitted = _fitted(contents, output_name(request.path))
    view = index_view(replace(fitted, summary=()), request.llvm, request.thresholds)
    with open_output(request.path) as out:
        write_index_yaml(view, out, with_names=True)


def index_of_heap(heap: Heap, request: IndexRequest) -> tuple[IndexedProfile, Mibs]:
    """Return a heap as an index, and the figures of the contexts that are in it."""
    name = output_name(request.path)
    _require_densities(heap, name)
    heap = replace(heap, mibs=settle_runs(heap.mibs, request.thresholds))
    heap, has_own_new = from_callers_of_new(heap)
    records = _records(heap, request.llvm)
    shown = records.stacks.lengths > 0
    if len(heap) and not shown.any():
        raise MemprofError(
            "not written: an index names code by function and line, and no frame has debug info",
            path=name,
            remedy="give the program, built with `memprof flags`, as --profiled-binary",
        )
    warn_of_lost_hints(heap, records, has_own_new, request, name)
    profile = index_of_records(records, request.form().fields)
    return profile, heap.mibs if shown.all() else heap.mibs.take(shown)


def _require_densities(heap: Heap, name: str) -> None:
    if heap.mibs.has(*(field.column for field in HINT_FIELDS)).all():
        return
    if heap.mibs.has("total_access_count").all() or heap.origin.newest_version == min(RAW_FORMATS):
        raise MemprofError(
            "not written: a v1 profile (clang 14 and 15) holds no access density, so it can give "
            "no hints",
            path=name,
            remedy="record again with clang 16 or later",
        )
    if not heap.origin.has_addresses:
        cause, remedy = "the input lacks fields that clang's rule reads", "use `memprof merge`"
    else:
        cause = "hints depend on how often memory is accessed, and the input has no access counts"
        remedy = "build the program with `memprof flags`, and record that"
    raise MemprofError(f"not written: {cause}", path=name, remedy=remedy)


def _records(heap: Heap, llvm: int | None) -> RecordSet:
    release = release_numbered(llvm or NEWEST_TESTED)
    return build_records(heap.stacks, heap.locations.chains, heap.mibs, release, for_clang=True)


def _save(
    profile: IndexedProfile, contexts: Mibs, request: IndexRequest, counters: Counters | None
) -> str:
    name, thresholds = output_name(request.path), request.thresholds
    held = tuple(f for f in profile.fields if f.rule and contexts.has(f.column).all())
    form = request.form(held, counters)
    if zeroed := [f.name for f in form.fields if f.rule and not contexts.has(f.column).all()]:
        warn(f"{name}: the input lacks {some_of(zeroed)}, so 0 is written; hints do not change")
    if dropped := [field.name for field in held if field not in form.fields]:
        warn(f"{name}: left out {some_of(dropped)}, which --memprof-full-schema keeps")
    fitted = _fitted(replace(profile, fields=form.fields), name)
    if SECTION_FORMATS[form.version].has_callees:
        fitted = replace(fitted, summary=summarize_index(fitted, thresholds))
    elif profile.extras:
        warn(f"{name}: left out {' and '.join(profile.extras)}; --memprof-version=4 keeps that")
    with open_output(request.path) as out:
        write_index(fitted, form, out, name, counters)
    warn_of_rival_copies(profile, thresholds, name)
    kept = ", with the PGO counters," if counters else ""
    readers = number_ranges(readers_of(form))
    return f"wrote {name}{kept} for clang {readers}: {forecast(contexts, thresholds, name)}"


def _fitted(profile: IndexedProfile, name: str) -> IndexedProfile:
    """Return the index with all figures fitted to their fields.

    A count above 32 bits is scaled down together with its totals, which keeps the means.
    """
    columns = dict(profile.mibs.columns)
    counts = columns["alloc_count"]
    if too_many := np.count_nonzero(counts > _MAX_COUNT):
        divisors = np.where(counts > _MAX_COUNT, counts // _MAX_COUNT + 1, 1)
        columns |= {column: columns[column] // divisors for column in _AVERAGED}
        warn(
            f"{name}: AllocCount passes 32 bits at {plural(int(too_many), 'site')}, so it is "
            "scaled down there with the total lifetime and densities; the means, and hints, stay"
        )
    if full := [f for f in profile.fields if int(columns[f.column].max(initial=0)) > f.largest]:
        columns |= {f.column: np.minimum(columns[f.column], f.largest) for f in full}
        warn(
            f"{name}: capped {some_of([field.name for field in full])} at {_MAX_COUNT:,}, the most "
            "that an index holds; hints do not change"
        )
    return replace(profile, mibs=replace(profile.mibs, columns=columns))
