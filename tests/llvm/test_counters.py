"""One index with PGO counters and a heap profile."""

import pytest

from tests.support.cli import memprof, refusal
from tests.support.indexes import CACHE, FOLDER, LLVM_INDEX, LONG1, LONG2, blocks, records
from tests.support.toolchain import call, tool

COUNTERS, BOTH = FOLDER / "counters.profdata", FOLDER / "both.profdata"
# Context-sensitive counters have a second summary, and traces a section after the heap profile.
WITH_TRACES = (
    ":csir\n:temporal_prof_traces\n1\n1\n1\nmain,work,\n\nmain\n7\n1\n3\n\nwork\n9\n2\n5\n6\n"
)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.prof"


@pytest.mark.parametrize("release", [16, 19, 22])
def test_llvm_reads_the_counters_that_it_wrote(save, tmp_path, out, release):
    profdata, counters = tool("llvm-profdata", release), tmp_path / "counters"
    call(
        profdata,
        "merge",
        save(WITH_TRACES if release > 16 else ":ir\nf\n7\n1\n3\n"),
        "-o",
        counters,
    )
    said = memprof("merge", counters, LONG1, "-b", CACHE, "-o", out).stderr
    assert "with the PGO counters" in said and records(out) == records(LLVM_INDEX)
    newest = tool("llvm-profdata", 22)
    assert call(newest, "merge", "--text", out) == call(newest, "merge", "--text", counters)
    assert call(newest, "show", "--memory", out) == memprof("show", out).stdout


def test_the_counters_stay_when_runs_are_added(tmp_path, out):
    memprof("merge", COUNTERS, LONG1, "-b", CACHE, "-o", tmp_path / "first")
    memprof("merge", BOTH, "-o", out)
    assert records(out) == records(tmp_path / "first") == records(LLVM_INDEX)
    memprof("merge", BOTH, LONG2, "-b", CACHE, "-o", out)
    assert blocks(out)[0]["TotalSize"] == 80_000
    assert COUNTERS.read_bytes()[72:-16] in out.read_bytes()


def test_what_is_not_done_to_counters_is_said(tmp_path, out):
    assert "--sparse: not applied" in memprof("merge", BOTH, "--sparse", "-o", out).stderr
    assert "counters are left out" in memprof("merge", BOTH, "-o", tmp_path / "heap.yaml").stderr


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ((BOTH, COUNTERS), "cannot add them"),
        ((LLVM_INDEX, f"--weighted-input=2,{COUNTERS}"), "cannot apply a weight to them"),
        ((BOTH, "--llvm", 19), "too new for clang 19"),
    ],
)
def test_what_is_refused(out, words, cause):
    assert cause in refusal("merge", *words, "-o", out) and not out.exists()


def test_counters_that_are_cut_off_are_not_passed_on(save, out):
    for size in range(16, COUNTERS.stat().st_size, 31):
        cut = save(COUNTERS.read_bytes()[:size])
        assert "cut-off index" in refusal("merge", cut, LLVM_INDEX, "-o", out)
