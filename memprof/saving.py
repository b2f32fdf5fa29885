"""Merge profiles, and write the result in any output format."""

import os
from typing import NamedTuple

from memprof.analysis.findings.health import missing_binaries
from memprof.analysis.table import require_choice
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, Thresholds
from memprof.base.files.atomic import open_output, output_name
from memprof.base.notices import announce, warn
from memprof.base.units import some_of
from memprof.errors import MemprofError
from memprof.formats.raw.writer import write_raw
from memprof.formats.releases import release_numbered
from memprof.llvm.hints.index_inputs import IndexInputs
from memprof.llvm.hints.request import IndexRequest
from memprof.llvm.hints.writing import index_of_heap, save_hints, save_index, save_index_yaml
from memprof.llvm.show.choice import merged_view, showing_release
from memprof.llvm.show.raw_yaml import write_yaml
from memprof.loading.loader import attach_binaries, attach_types, merge_inputs
from memprof.loading.reading import Reading
from memprof.loading.reading_log import SKIPPED
from memprof.model.heap import Heap
from memprof.symbols.binaries import Binaries

FORMATS = ("raw", "indexed", "yaml", "snapshot")
_BY_SUFFIX = {
    ".parquet": "snapshot",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".profdata": "indexed",
    ".memprofdata": "indexed",
    ".raw": "raw",
    ".profraw": "raw",
    ".memprofraw": "raw",
}


class Target(NamedTuple):
    """An output file, with its format and that format's options."""

    path: str
    format: str
    llvm: int | None = None
    thresholds: Thresholds = CLANG_THRESHOLDS
    memprof_version: int | None = None
    full_schema: bool = False
    with_found_binaries: bool = False  # in LLVM's formats, beside those that were given

    @property
    def as_index(self) -> IndexRequest:
        return IndexRequest(
            self.path, self.llvm, self.thresholds, self.memprof_version, self.full_schema
        )


class Merged(NamedTuple):
    heap: Heap
    forecast: str  # what clang will make of it, if it is an index
    has_counters: bool = False  # of PGO, from an input


def suggested_format(path: str) -> str | None:
    """The format that a file's name suggests."""
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower())


def choose_format(path: str, wanted: str | None, llvm: int | None) -> str:
    """The format that is wanted, else the one that the file's name suggests, else raw."""
    chosen = wanted or suggested_format(path) or "raw"
    require_choice(chosen, FORMATS, "format")
    if llvm is not None:
        (showing_release if chosen == "yaml" else release_numbered)(llvm)
        if chosen == "snapshot":
            warn(f"{path}: a snapshot is the same for every LLVM release, so {llvm} is not used")
    return chosen


def merge(
    reading: Reading, binaries: Binaries, target: Target, scheduler: str | None = None
) -> Merged:
    """Read, merge and symbolize the inputs, and write them to the target."""
    chosen = target.format
    indexes = IndexInputs(target.thresholds)
    if chosen == "indexed":
        target.as_index.form()  # refuse an impossible version before reading anything
        reading.inputs = indexes.take_counter_files(reading.inputs)
    if chosen in ("indexed", "yaml") and not target.with_found_binaries:
        binaries = _only_given(binaries)
    if scheduler:
        from memprof.loading.cluster.merging import collect_on_cluster

        heap = collect_on_cluster(reading, scheduler)
    else:
        heap = merge_inputs(reading, indexes if chosen in ("indexed", "yaml") else None)
    if indexes.count and not heap.runs:  # indexes are merged by GUID, and need no binary
        binaries = Binaries()
    heap = attach_binaries(heap, binaries, with_names=chosen != "raw")
    binaries.check_used(reading.name)
    if chosen == "snapshot":
        heap = attach_types(heap, binaries)
    notices = reading.notices(heap)
    announce(notice for notice in notices if notice.kind != SKIPPED)
    _require_output_was_read(reading, target.path)
    if chosen == "indexed" and indexes.old_merges:
        warn(
            f"{some_of(indexes.old_merges)}: an earlier memprof summed its runs, so a context that "
            "is cold on average gets a cold hint even if some runs disagree; merge the runs again"
        )
    for spot in missing_binaries(heap) if chosen != "raw" else ():
        warn(spot.message, is_minor=spot.is_minor)
    forecast = _save_merged(heap, indexes, target, binaries)
    announce(notice for notice in notices if notice.kind == SKIPPED)  # last, to be noticed
    return Merged(heap, forecast, has_counters=bool(forecast and indexes.counters))


def _only_given(binaries: Binaries) -> Binaries:
    """Return only the binaries that the user gave, so that an index is the same anywhere."""
    given = Binaries([*(binary.path for binary in binaries.named), *binaries.folders], search=False)
    given.cache, given.reads_code = binaries.cache, False
    return given


def _require_output_was_read(reading: Reading, path: str) -> None:
    """Raise if the output would replace an input that was not read in full."""
    for name, error in reading.log.faults:
        if os.path.isfile(name) and os.path.isfile(path) and os.path.samefile(name, path):
            raise error


def _save_merged(heap: Heap, indexes: IndexInputs, target: Target, binaries: Binaries) -> str:
    request = target.as_index._replace(binaries=binaries)
    if not indexes.count:
        if target.format == "indexed":
            return save_hints(heap, request, indexes.counters)
        return save_heap(heap, target)
    if heap.runs:
        indexes.add(index_of_heap(heap, request)[0])
    if target.format == "indexed":
        return save_index(indexes.result(), request, indexes.counters)
    if indexes.counters:
        warn(f"{indexes.counters_name}: its PGO counters are left out, as YAML cannot hold them")
    save_index_yaml(indexes.result(), request)
    return ""


def save_heap(heap: Heap, target: Target) -> str:
    """Write a heap as it is. For an index, returns what clang will make of it."""
    path, chosen = target.path, target.format
    if chosen == "indexed":
        return save_hints(heap, target.as_index)
    if not heap.origin.has_addresses:
        if chosen != "yaml":
            raise MemprofError(
                f"not written: the input is an index, which holds no addresses, and the {chosen} "
                "format needs them",
                path=path,
                remedy="write --format indexed or yaml, or name the raw profiles",
            )
        save_index_yaml(heap, target.as_index)
        return ""
    release = None if target.llvm is None else release_numbered(target.llvm)
    name = output_name(path)
    extras = {"the holders": heap.holders, "how fields were used": heap.mibs.byte_uses}
    for what, kept in extras.items():
        if kept and chosen == "raw":
            warn(f"{name}: a raw file cannot keep {what}; use --format snapshot")
    with open_output(path) as out:
        if chosen == "raw":
            write_raw(heap, release.writes if release else heap.origin.raw_version, out, name)
        elif chosen == "yaml":
            write_yaml(merged_view(heap, release, name), out, quote_names=True)
        else:
            from memprof.formats.snapshot.parquet import write_snapshot

            write_snapshot(heap, out, name)
    return ""
