"""Peak bytes, live bytes and timelines in a snapshot and in a merged raw file."""

from dataclasses import replace

import numpy as np
import pytest

from memprof.formats.snapshot import histograms
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.commands import RecordedCommand, StartedProcess
from memprof.model.identities import RunIdentity
from memprof.model.measures import ACCESS_COLUMNS, OWN_MEASURES, measure_bits
from memprof.model.merge import MOST_TIMELINES, merge_heaps
from memprof.model.processes import Ending, LiveChanges, RecordedProcess
from memprof.saving import Target, save_heap
from tests.support.cli import memprof
from tests.support.dumps import context, dump
from tests.support.fuzz import fuzz
from tests.support.notices import collecting
from tests.support.profiles import RUNS, SHOP

OWN = [measure.column for measure in OWN_MEASURES]


def read(*paths):
    return merge_inputs(Reading.of(map(str, paths)))


def probed(pid=7, unmeasured=()):
    """A run in which context `c` holds 8 * c bytes at the second sample, and none at the third."""
    heap = read(RUNS[0])
    rows = np.arange(len(heap))
    sizes = 8 * rows
    changes = LiveChanges(np.tile(rows, 2), np.repeat([1, 2], len(rows)), np.append(sizes, -sizes))
    times, live, rss = np.array([[0, 5, 9], [0, sizes.sum(), 0], [4096, 8192, 0]], np.uint64)
    process = RecordedProcess(pid, "shop", Ending("signal", 2), 5, pid, times, live, rss, changes)
    own = {column: (sizes + number).astype(np.uint64) for number, column in enumerate(OWN)}
    known = (heap.mibs.known | measure_bits(OWN)) & ~np.uint64(measure_bits(unmeasured))
    mibs = replace(heap.mibs, columns=heap.mibs.columns | own, known=known)
    origin = heap.origin._replace(lacks_probe=False, identities=(RunIdentity(pid),))
    return replace(heap, origin=origin, mibs=mibs, processes=(process,))


def stored(heap, path, form):
    with collecting() as notices:
        save_heap(merge_heaps(heap), Target(str(path), form))
    return " ".join(notice.message for notice in notices)


@pytest.mark.parametrize("form", ["raw", "snapshot"])
def test_they_come_back_whole_and_add_up(tmp_path, form):
    paths = [tmp_path / "one", tmp_path / "other"]
    for pid, path in enumerate(paths, start=1):
        assert not stored(probed(pid), path, form)
    heap = read(*paths)
    rows = np.arange(len(heap))
    assert not heap.origin.lacks_probe and heap.mibs.has(*OWN).all()
    assert heap.mibs["peak_size"].tolist() == (16 * rows).tolist()
    assert heap.mibs["live_count"].tolist() == (16 * rows + 6).tolist()
    assert [process.pid for process in heap.processes] == [2, 1]
    for process in heap.processes:
        assert (process.ending, process.rss.tolist()) == (Ending("signal", 2), [4096, 8192, 0])
        assert process.live_by_group(rows, len(rows)).tolist() == [[0, 8 * c, 0] for c in rows]


@pytest.mark.parametrize("form", ["raw", "snapshot"])
def test_accesses_that_were_not_counted_stay_missing(tmp_path, form):
    stored(probed(unmeasured=ACCESS_COLUMNS), tmp_path / "stored", form)
    mibs = read(tmp_path / "stored").mibs
    assert not mibs.has("total_access_count").any() and mibs.has("total_size").all()


@pytest.mark.parametrize("form", ["raw", "snapshot"])
def test_commands_come_back_and_a_merge_keeps_each(tmp_path, form):
    lost = StartedProcess(9, "tool", Ending("signal", 9), "static")
    commands = [
        RecordedCommand("make", 1, Ending("exit", 2), (lost,)),
        RecordedCommand("make", 2, Ending("duration")),
    ]
    for command in commands:
        heap = probed(command.pid)
        heap = replace(heap, origin=heap.origin._replace(commands=(command,)))
        stored(heap, tmp_path / str(command.pid), form)
    assert read(tmp_path / "2", tmp_path / "1").origin.commands == tuple(commands)


def test_a_run_without_the_probe_makes_them_missing():
    heap = merge_heaps(probed(), read(RUNS[1]))
    assert heap.origin.lacks_probe and not heap.mibs.has("peak_size").any()


def test_a_snapshot_of_version_1_has_none():
    heap = read(SHOP / "base.parquet")
    assert heap.origin.lacks_probe and not heap.processes
    assert not any(heap.mibs.has(column).any() for column in OWN)


def test_a_merge_keeps_the_timelines_of_the_largest_processes():
    one, count = probed(), 3 * MOST_TIMELINES
    runs = [
        replace(one, processes=(replace(one.processes[0], peak_size=size),))
        for size in np.random.default_rng(1).permutation(count).tolist()
    ]
    processes = merge_heaps(*runs).processes
    assert [process.peak_size for process in processes] == list(range(count))[::-1]
    assert [p.changes is not None for p in processes] == [n < MOST_TIMELINES for n in range(count)]


def test_a_damaged_merge_note(tmp_path):
    path = tmp_path / "merged"
    stored(probed(), path, "raw")
    sample = path.read_bytes()

    def parse(data):
        path.write_bytes(data)
        result = memprof("merge", path, "--format", "snapshot", "-o", "-", status=None)
        assert result.status in (0, 2) and "out of memory" not in result.stderr

    fuzz([sample], parse, lambda data: [(data.index(b"\x81mpmerge"), len(data))])


@pytest.mark.parametrize("count", [7, 2**40])
def test_long_histograms_come_back_among_short_ones(save, monkeypatch, count):
    monkeypatch.setattr(histograms, "LONG_HISTOGRAM", 5)
    rows = [[1, 2], [count] * 9, [], [3] * 5, [4]]
    raw = save(dump([context(0x1100 + n, cells=cells) for n, cells in enumerate(rows)], version=4))
    snapshot = save(memprof("merge", raw, "--format", "snapshot", "-o", "-").stdout)
    assert b"long_access_histogram" in snapshot.read_bytes()
    assert read(snapshot).mibs.histograms.to_lists() == read(raw).mibs.histograms.to_lists()
    assert sorted(read(snapshot).mibs.histograms.to_lists()) == sorted(rows)
