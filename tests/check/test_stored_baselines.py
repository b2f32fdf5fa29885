"""A baseline that was recorded through LLVM's runtime gates a run of today's recorder."""

import re

import pytest

from memprof.record.flags import all_flags
from tests.check.builds import MEMPROF, failures
from tests.support.cli import memprof
from tests.support.profiles import sites, top
from tests.support.toolchain import INPUTS, call, tool

FOLDER = INPUTS / "baselines"


def test_the_stored_baseline_has_a_reserve_that_the_program_never_took():
    assert any(
        size in (72_704, 73_728) for _, size in sites(top(FOLDER / "preloaded.parquet")).values()
    )


@pytest.mark.parametrize("kind", ["preloaded", "instrumented"])
def test_only_a_regression_fails(tmp_path, kind):
    def run(name, *macros):
        is_instrumented = kind == "instrumented"
        compiler = [tool("clang", 22), *all_flags()] if is_instrumented else [tool("gcc"), "-g"]
        binary, snapshot = tmp_path / "catalog", tmp_path / f"{name}.parquet"
        call(*compiler, "-O1", *macros, FOLDER / "catalog.c", "-o", binary, "-pthread")
        call(*MEMPROF, "run", "-o", snapshot, "--", binary)
        return snapshot, "--baseline", FOLDER / f"{kind}.parquet"

    checks = memprof("check", *run("same"), "--json").json()["checks"]
    assert {check["status"] for check in checks if check["check"] == "growth"} == {"pass"}
    first, *_ = failures(*run("grown", "-DTITLE=500"))
    assert re.match(r"load_titles \(.*catalog.c:22\): bytes went from 78.1 KiB to 97.7", first)
    # Under 1% of the total, the difference may come from the other allocator and speed.
    slight = memprof("check", *run("slightly", "-DTITLE=440")).stderr
    assert "load_titles" in slight and "through LLVM's runtime" in slight
