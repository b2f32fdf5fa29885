"""What a file holds, as the entries of `info --json`."""

from typing import Any

from memprof.analysis.findings.coverage import modules_by_size
from memprof.formats.indexed.reader import IndexFile
from memprof.formats.readers import RAW
from memprof.loading.reading import ProfileFile
from memprof.model.heap import Heap
from memprof.schemas.releases import READERS, WRITERS


def file_entry(file: ProfileFile, heap: Heap) -> dict[str, Any]:
    """Return what `info --json` says about one file."""
    contents = file.contents
    dumps = contents if isinstance(contents, list) else []
    return {
        "path": file.item.name,
        "format": file.format.name,
        **(
            _index_versions(contents)
            if isinstance(contents, IndexFile)
            else _raw_versions(heap, {dump.version for dump in dumps}, file.format is RAW)
        ),
        "dumps": len(dumps),
        **_contents(heap),
        "modules": modules_by_size(heap).records() if heap.origin.has_addresses else [],
    }


def _raw_versions(heap: Heap, of_dumps: set[int], is_raw: bool) -> dict[str, Any]:
    versions = sorted(of_dumps) or [heap.origin.raw_version]
    readers = set.intersection(*(set(READERS[version]) for version in versions))
    return {
        "version": heap.origin.raw_version,
        "versions": versions,
        "written_by": sorted(number for version in versions for number in WRITERS[version]),
        "read_by": sorted(readers) if is_raw else [],
    }


def _index_versions(file: IndexFile) -> dict[str, Any]:
    """Return an index's version, which is that of its MemProf section. YAML has none."""
    return {
        "version": file.format.version if file.format else None,
        "versions": [file.format.version] if file.format else [],
        "written_by": [],
        "read_by": list(file.readers),
    }


def _contents(heap: Heap) -> dict[str, Any]:
    return {
        "runs": heap.runs,
        "contexts": len(heap),
        "alloc_count": heap.mibs.total("alloc_count"),
        "total_size": heap.total_size,
        "has_histograms": bool(len(heap.mibs.histograms.values)),
        "has_probe": _has_probe(heap),
        "sampled": heap.origin.sampled,
        "processes": [
            {
                "pid": process.pid,
                "name": process.name,
                "ending": process.ending.kind,
                "description": process.ending.description,
                "peak_size": process.peak_size,
            }
            for process in heap.processes
        ],
        "lost_processes": [
            {"pid": process.pid, "name": process.name, "cause": process.coverage}
            for process in heap.origin.lost_processes
        ],
        "memory_bytes": heap.nbytes,
    }


def _has_probe(heap: Heap) -> bool | None:
    """Whether memprof's recorder made all of it; None for an index, which does not say."""
    return not heap.origin.lacks_probe if heap.origin.has_addresses else None
