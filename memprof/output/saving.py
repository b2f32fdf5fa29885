"""Write a heap in each format of `merge`."""

import os

from memprof.analysis.table import require_choice
from memprof.errors import MemprofError, warn
from memprof.formats.atomic import open_output, output_name
from memprof.formats.raw_writer import write_raw
from memprof.loading.releases import release_numbered
from memprof.loading.showing import merged_view, showing_release
from memprof.model.heap import Heap
from memprof.model.hotness import CLANG_THRESHOLDS
from memprof.model.index_heap import comes_from_index
from memprof.output.llvm_yaml import write_yaml

FORMATS = ("raw", "indexed", "yaml", "snapshot")
_BY_SUFFIX = {
    ".parquet": "snapshot",
    ".yaml": "yaml",
    ".yml": "yaml",
    ".profdata": "indexed",
    ".memprofdata": "indexed",
}


def choose_format(path: str, wanted: str | None, llvm: int | None) -> str:
    """The format that is wanted, else the one that the file's name suggests, else raw."""
    chosen = wanted or _BY_SUFFIX.get(os.path.splitext(path)[1].lower(), "raw")
    require_choice(chosen, FORMATS, "format")
    if llvm is not None:
        (showing_release if chosen == "yaml" else release_numbered)(llvm)
        if chosen == "snapshot":
            warn(f"{path}: a snapshot is the same for every LLVM release, so {llvm} is not used")
    return chosen


def save_heap(heap: Heap, path: str, chosen: str, llvm: int | None) -> None:
    if chosen == "indexed" or comes_from_index(heap):
        _save_as_index(heap, path, chosen, llvm)
        return
    release = None if llvm is None else release_numbered(llvm)
    name = output_name(path)
    with open_output(path) as out:
        if chosen == "raw":
            write_raw(heap, release.writes if release else heap.version, out, name)
        elif chosen == "yaml":
            write_yaml(merged_view(heap, release, name), out, quote_names=True)
        else:
            from memprof.formats.snapshot import write_snapshot

            write_snapshot(heap, out, name)


def _save_as_index(heap: Heap, path: str, chosen: str, llvm: int | None) -> None:
    from memprof.loading.hint_collect import summed_runs_warning
    from memprof.output.index_saving import save_hints, save_index_yaml

    if chosen == "indexed":
        save_hints(heap, path, llvm, CLANG_THRESHOLDS)
        if heap.runs > 1:
            warn(summed_runs_warning(path))
    elif chosen == "yaml":
        save_index_yaml(heap, path, llvm)
    else:
        raise MemprofError(
            f"{path}: not written: the input is an index, which holds no addresses, and the "
            f"{chosen} format needs them; write --format indexed or yaml, or name the raw profiles"
        )
