"""Merge profiles into a file of each format."""

import os
from typing import NamedTuple

from memprof.analysis.health import missing_binaries
from memprof.analysis.hotness import CLANG_THRESHOLDS, Thresholds
from memprof.analysis.table import require_choice
from memprof.base.files.atomic import open_output, output_name
from memprof.base.notices import announce, warn
from memprof.errors import MemprofError
from memprof.formats.raw.writer import write_raw
from memprof.formats.releases import release_numbered
from memprof.llvm.hints.runs import RunComparison, summed_runs_warning
from memprof.llvm.hints.writing import format_for, save_hints, save_index, save_index_yaml
from memprof.llvm.show.choice import merged_view, showing_release
from memprof.llvm.show.raw_yaml import write_yaml
from memprof.loading.loader import load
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
}


class Target(NamedTuple):
    path: str
    format: str
    llvm: int | None = None
    thresholds: Thresholds = CLANG_THRESHOLDS


class Merged(NamedTuple):
    heap: Heap
    forecast: str  # what clang will make of it, if it is an index


def choose_format(path: str, wanted: str | None, llvm: int | None) -> str:
    """The format that is wanted, else the one that the file's name suggests, else raw."""
    chosen = wanted or _BY_SUFFIX.get(os.path.splitext(path)[1].lower(), "raw")
    require_choice(chosen, FORMATS, "format")
    if llvm is not None:
        (showing_release if chosen == "yaml" else release_numbered)(llvm)
        if chosen == "snapshot":
            warn(f"{path}: a snapshot is the same for every LLVM release, so {llvm} is not used")
    return chosen


def merge(
    reading: Reading, binaries: Binaries, target: Target, scheduler: str | None = None
) -> Merged:
    path, chosen, llvm, thresholds = target
    fields = format_for(llvm).fields if chosen == "indexed" else ()
    runs = RunComparison(thresholds, fields)
    (heap,), notices = load(
        reading,
        binaries=lambda _: Binaries() if runs.index else binaries,
        with_names=chosen != "raw",
        watcher=runs if chosen in ("indexed", "yaml") else None,
        scheduler=scheduler,
    )
    announce(notice for notice in notices if notice.kind != SKIPPED)
    if scheduler and fields and heap.runs > 1:
        warn(summed_runs_warning("the cluster's merge"))
    forecast = ""
    if runs.index is None:
        for spot in missing_binaries(heap) if chosen != "raw" else ():
            warn(spot.message)
        forecast = save_heap(heap, target)
    elif chosen == "yaml":
        save_index_yaml(runs.index, path, llvm)
    else:
        forecast = save_index(runs.index, path, llvm, thresholds)
    announce(notice for notice in notices if notice.kind == SKIPPED)  # last, where the eye lands
    return Merged(heap, forecast)


def save_heap(heap: Heap, target: Target) -> str:
    """Write a heap as it is. For an index, returns what clang will make of it."""
    path, chosen, llvm, thresholds = target
    if chosen == "indexed":
        return save_hints(heap, path, llvm, thresholds)
    if heap.origin.is_index:
        if chosen != "yaml":
            raise MemprofError(
                f"not written: the input is an index, which holds no addresses, and the {chosen} "
                "format needs them",
                path=path,
                remedy="write --format indexed or yaml, or name the raw profiles",
            )
        save_index_yaml(heap, path, llvm)
        return ""
    release = None if llvm is None else release_numbered(llvm)
    name = output_name(path)
    with open_output(path) as out:
        if chosen == "raw":
            write_raw(heap, release.writes if release else heap.origin.raw_version, out, name)
        elif chosen == "yaml":
            write_yaml(merged_view(heap, release, name), out, quote_names=True)
        else:
            from memprof.formats.snapshot.parquet import write_snapshot

            write_snapshot(heap, out, name)
    return ""
