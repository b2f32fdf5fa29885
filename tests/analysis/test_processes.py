"""`--by process` and `--process`, on contexts that processes of several names share."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from memprof.model.merge import merge_heaps
from tests.formats.test_stored_figures import probed, stored
from tests.support.cli import memprof
from tests.support.profiles import RUNS, SHOP, load, top


def run_of(name, pid, every=1):
    """A run of the shop under another name, with some of its contexts."""
    heap = probed(pid)
    heap = replace(heap, processes=(replace(heap.processes[0], name=name),))
    return heap.only(np.arange(len(heap)) % every == 0)


@pytest.fixture(scope="module")
def runs():
    return [
        run_of("server", 1),
        run_of("worker", 2, 2),
        run_of("worker", 3, 3),
        run_of("cron", 4, 5),
    ]


@pytest.fixture(params=["snapshot", "raw"])
def merged(request, runs, tmp_path):
    stored(merge_heaps(*runs), tmp_path / "all", request.param)
    return tmp_path / "all"


def test_a_row_for_each_name(runs, merged):
    rows = {row["name"]: row["total_size"] for row in top(merged, "--by", "process")["rows"]}
    server, worker, other_worker, cron = (run.total_size for run in runs)
    assert rows == {"server": server, "worker": worker + other_worker, "cron": cron}
    assert b"worker" in memprof("top", merged, "--by", "process").stdout
    assert set(load(merged).timeline("process")["name"]) == set(rows)


@pytest.mark.parametrize(("patterns", "kept"), [(["worker"], [1, 2]), (["c*", "server"], [0, 3])])
def test_choosing_processes_equals_recording_only_those(runs, merged, tmp_path, patterns, kept):
    stored(merge_heaps(*(runs[number] for number in kept)), tmp_path / "some", "snapshot")
    chosen, alone = load(merged, process=patterns), load(tmp_path / "some")
    assert chosen.contexts().equals(alone.contexts())
    assert chosen.timeline("function").equals(alone.timeline("function"))
    words = [word for pattern in patterns for word in ("--process", pattern)]
    assert top(merged, *words)["total"] == top(tmp_path / "some")["total"]


def test_the_order_of_a_merge_does_not_matter(runs):
    first = merge_heaps(*runs).shares
    for one, two, *rest in list(permutations(runs))[::5]:
        shares = merge_heaps(merge_heaps(one, two), *rest).shares
        assert shares.members.to_lists() == first.members.to_lists()
        assert np.array_equal(shares.figures, first.figures)


def test_diff_by_process(runs, merged, tmp_path):
    stored(runs[0], tmp_path / "base", "snapshot")
    rows = memprof("diff", tmp_path / "base", merged, "--by", "process", "--json").json()["rows"]
    assert {row["name"] for row in rows if row["status"] == "new"} == {"worker", "cron"}


@pytest.mark.parametrize("command", [["top"], ["rss"], ["fields"], ["holders"]])
def test_an_unknown_name_lists_the_known_ones(merged, command):
    result = memprof(*command, merged, "--process", "servre", status=2)
    assert "no process is named 'servre'" in result.stderr
    assert "cron, server, worker" in result.stderr


def test_llvms_files_are_named_after_their_program():
    (row,) = top(RUNS[0], "-b", SHOP, "--by", "process")["rows"]
    assert row["name"] == "shop"
