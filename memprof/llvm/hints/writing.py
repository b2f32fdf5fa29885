"""Write an index for a clang release, and say what it will do."""

from dataclasses import replace

import numpy as np

from memprof.analysis.hotness import Thresholds
from memprof.base.files.atomic import open_output, output_name
from memprof.base.notices import warn
from memprof.base.units import number_ranges, plural, some_of
from memprof.errors import MemprofError
from memprof.formats.indexed.profile import IndexedProfile
from memprof.formats.indexed.reader import readers_of
from memprof.formats.indexed.writer import write_index
from memprof.formats.releases import release_numbered
from memprof.llvm.hints.forecast import forecast, warn_of_lost_hints, warn_of_rival_copies
from memprof.llvm.hints.from_records import index_of_records
from memprof.llvm.records import RecordSet, build_records
from memprof.llvm.show.choice import index_view
from memprof.llvm.show.index_yaml import write_index_yaml
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs
from memprof.schemas.indexed import HINT_FIELDS, INDEX_READERS, PORTABLE, IndexFormat
from memprof.schemas.mib import MEASURED_FIELDS
from memprof.schemas.releases import NEWEST_TESTED

_MAX_COUNT = 2**32 - 1
_AVERAGED = (
    "alloc_count",
    "total_lifetime",
    "total_access_density",
    "total_lifetime_access_density",
)


def format_for(llvm: int | None) -> IndexFormat:
    if llvm is None:
        return PORTABLE
    if release_numbered(llvm).number not in INDEX_READERS:
        raise MemprofError(
            f"--llvm {llvm}: that clang takes no hints from a heap profile",
            remedy=f"name one of {number_ranges(INDEX_READERS)}",
        )
    return INDEX_READERS[llvm].written


def save_hints(heap: Heap, path: str, llvm: int | None, thresholds: Thresholds) -> str:
    """Write a heap as an index. Returns a line that says what is in it."""
    name = output_name(path)
    if not heap.mibs.has(*(field.column for field in HINT_FIELDS)).all():
        raise MemprofError(
            "not written: a v1 profile (clang 14 and 15) holds no access density, so it can give "
            "no hints",
            path=name,
            remedy="record again with clang 16 or later",
        )
    records = _records(heap, llvm)
    shown = records.stacks.lengths > 0
    if len(heap) and not shown.any():
        raise MemprofError(
            "not written: an index names code by function and line, and no frame has debug info",
            path=name,
            remedy="give the program, built with `memprof flags`, as --profiled-binary",
        )
    warn_of_lost_hints(heap, records, thresholds, name)
    profile = index_of_records(records, format_for(llvm).fields)
    return _save(
        profile, heap.mibs if shown.all() else heap.mibs.take(shown), path, llvm, thresholds
    )


def save_index(profile: IndexedProfile, path: str, llvm: int | None, thresholds: Thresholds) -> str:
    """The same for what is an index already."""
    return _save(profile, profile.mibs.take(profile.counted_once()), path, llvm, thresholds)


def save_index_yaml(contents: Heap | IndexedProfile, path: str, llvm: int | None) -> None:
    """Write an index, or a heap that was read from one, as HeapProfileRecords."""
    if isinstance(contents, Heap):
        fields = [field for field in MEASURED_FIELDS if contents.mibs.has(field.column).all()]
        contents = index_of_records(_records(contents, llvm), fields)
    view = index_view(replace(contents, mibs=_fitted(contents.mibs, output_name(path))), llvm)
    with open_output(path) as out:
        write_index_yaml(view, out)


def _records(heap: Heap, llvm: int | None) -> RecordSet:
    release = release_numbered(llvm or NEWEST_TESTED)
    return build_records(heap.stacks, heap.locations.chains, heap.mibs, release)


def _save(
    profile: IndexedProfile, contexts: Mibs, path: str, llvm: int | None, thresholds: Thresholds
) -> str:
    name, form = output_name(path), format_for(llvm)
    if INDEX_READERS[llvm or NEWEST_TESTED].any_schema:
        fields = {*profile.fields, *HINT_FIELDS}
        form = form._replace(fields=tuple(field for field in MEASURED_FIELDS if field in fields))
    if zeroed := [field.name for field in form.fields if not contexts.has(field.column).all()]:
        warn(f"{name}: the input lacks {some_of(zeroed)}, so 0 is written; hints do not change")
    fitted = replace(profile, mibs=_fitted(profile.mibs, name))
    with open_output(path) as out:
        write_index(fitted, form, out, name)
    warn_of_rival_copies(profile, thresholds, name)
    readers = number_ranges(readers_of(form))
    return f"wrote {name} for clang {readers}: {forecast(contexts, thresholds, name)}"


def _fitted(mibs: Mibs, name: str) -> Mibs:
    """A sum can pass the 32 bits of a count. Scale it and its totals alike, so the means stay."""
    columns = dict(mibs.columns)
    counts = columns["alloc_count"]
    if too_many := np.count_nonzero(counts > _MAX_COUNT):
        divisors = np.where(counts > _MAX_COUNT, counts // _MAX_COUNT + 1, 1)
        columns |= {column: columns[column] // divisors for column in _AVERAGED}
        warn(
            f"{name}: AllocCount passes 32 bits at {plural(int(too_many), 'site')}, so it is "
            "scaled down there with the total lifetime and densities; the means, and hints, stay"
        )
    for field in MEASURED_FIELDS:
        if field.rule == "sum" and int(columns[field.column].max(initial=0)) > field.largest:
            columns[field.column] = np.minimum(columns[field.column], field.largest)
    return replace(mibs, columns=columns)
