"""Snapshots and merge notes: what each release wrote, figures that only some contexts have, and
the mark of sampled runs."""

import gzip
from dataclasses import replace

import numpy as np
import pyarrow.parquet as pq
import pytest

from memprof.model.measures import measure_bits
from memprof.model.merge import merge_heaps
from tests.formats.test_stored_figures import probed, read, stored
from tests.support.cli import memprof
from tests.support.profiles import load, top
from tests.support.toolchain import INPUTS

NEW = ["mapped_size", "pinned_size", "leaked_size", "leaked_count"]
OLD_SNAPSHOT, OLD_MERGE = INPUTS / "probe/service.parquet", INPUTS / "probe/merged.raw"


def sampled(size):
    heap = probed()
    return replace(heap, origin=heap.origin._replace(sampled=size))


@pytest.mark.parametrize("path", [OLD_SNAPSHOT, OLD_MERGE])
def test_version_2_opens_whole(path):
    assert pq.read_metadata(OLD_SNAPSHOT).metadata[b"memprof.snapshot.version"] == b"2"
    assert b"\x81mpmerge\2" in OLD_MERGE.read_bytes()
    heap, recorded = read(path), read(INPUTS / "probe/service.raw")
    for column in ("total_size", "peak_size", "live_size"):
        assert heap.mibs.total(column) == recorded.mibs.total(column) > 0
    assert heap.processes[0].changes is not None
    document = top(path)
    assert [document["total"][column] for column in NEW] == [None] * 4
    assert document["sampled"] is None


@pytest.mark.parametrize("finding", ["mapped", "pinned", "leaked"])
def test_a_figure_that_was_not_recorded_is_refused(finding):
    result = memprof("top", OLD_SNAPSHOT, f"--{finding}", status=2)
    assert f"no figures of {finding} bytes" in result.stderr


@pytest.mark.parametrize("finding", ["mapped", "pinned", "leaked"])
def test_the_new_figures_rank_rows_and_are_compared(tmp_path, finding):
    heap, path, column = probed(), tmp_path / "a.parquet", f"{finding}_size"
    stored(heap, path, "snapshot")
    sizes = sorted(heap.mibs[column].tolist(), reverse=True)
    assert [row[column] for row in top(path, f"--{finding}", "--by", "context")["rows"]] == sizes
    assert load(path).top("context", only=finding)[column].tolist() == sizes
    assert f"{finding}: " in memprof("top", path, f"--{finding}").stdout.decode()
    assert memprof("diff", path, path, "--json").json()["total"][f"new_{column}"] == sum(sizes)


@pytest.mark.parametrize("form", ["raw", "snapshot"])
def test_a_figure_that_some_contexts_lack_stays_with_the_others(tmp_path, form):
    heap, columns = probed(), ["leaked_size", "total_lifetime"]
    lacking = np.arange(len(heap)) % 2 == 1
    known = np.where(lacking, heap.mibs.known & ~np.uint64(measure_bits(columns)), heap.mibs.known)
    heap = merge_heaps(replace(heap, mibs=replace(heap.mibs, known=known)))
    stored(heap, tmp_path / "stored", form)
    mibs = read(tmp_path / "stored").mibs
    for column in columns:
        assert mibs.has(column).tolist() == (~lacking).tolist()
        assert mibs[column].tolist() == heap.mibs[column].tolist()


@pytest.mark.parametrize("form", ["raw", "snapshot"])
def test_every_output_marks_estimates(tmp_path, form):
    path = tmp_path / "sampled"
    stored(sampled(4096), path, form)
    assert top(path)["sampled"] == load(path).sampled == 4096
    for words in (["top", path], ["info", path], ["diff", path, path]):
        assert b"estimate" in memprof(*words).stdout
    assert "estimates" in memprof("export", path, "--format", "csv", "-o", "-").stderr
    pprof = memprof("export", path, "--format", "pprof", "-o", "-").stdout
    assert b"estimated from one sample for each 4096 bytes" in gzip.decompress(pprof)


@pytest.mark.parametrize("form", ["raw", "snapshot"])
def test_sampled_and_exact_runs_do_not_mix_silently(tmp_path, form):
    exact, some, both = (tmp_path / name for name in ("exact", "sampled", "both"))
    stored(probed(8), exact, form)
    stored(sampled(4096), some, form)
    assert "mixes runs" in memprof("merge", exact, some, "--format", form, "-o", both).stderr
    assert "mixes runs" in memprof("top", both).stderr
    assert top(both)["sampled"] == 4096
    assert "not sampled alike" in memprof("diff", exact, some).stderr
    assert not merge_heaps(sampled(4096), sampled(4096)).origin.mixes_sampling
