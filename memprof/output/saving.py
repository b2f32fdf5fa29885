"""Write a heap in each format of `merge`."""

import os

from memprof.analysis.table import require_choice
from memprof.errors import warn
from memprof.formats.atomic import open_output
from memprof.formats.raw_writer import write_raw
from memprof.loading.releases import release_numbered
from memprof.loading.showing import merged_view, showing_release
from memprof.model.heap import Heap
from memprof.output.llvm_yaml import write_yaml

FORMATS = ("raw", "yaml", "snapshot")
_BY_SUFFIX = {".parquet": "snapshot", ".yaml": "yaml", ".yml": "yaml"}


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
    release = None if llvm is None else release_numbered(llvm)
    name = "standard output" if path == "-" else path
    with open_output(path) as out:
        if chosen == "raw":
            write_raw(heap, release.writes if release else heap.version, out, name)
        elif chosen == "yaml":
            write_yaml(merged_view(heap, release, name), out, quote_names=True)
        else:
            from memprof.formats.snapshot import write_snapshot

            write_snapshot(heap, out, name)
