"""`run` on the committed program, which needs no toolchain, only a system that can run it."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support.cli import memprof, refusal
from tests.support.profiles import SHOP, SHOP_SITES, TOUR, load, sites, top
from tests.support.toolchain import missing


@pytest.fixture
def run(tmp_path):
    try:
        subprocess.run(
            [TOUR], env={"MEMPROF_OPTIONS": "log_path=stdout"}, capture_output=True, check=True
        )
    except (OSError, subprocess.CalledProcessError):
        missing("a system that runs the x86-64 Linux fixtures")

    def call(*words, input="", **environment):
        command = [sys.executable, "-m", "memprof", "run", *words]
        environment = {**os.environ, **environment}
        return subprocess.run(
            command, cwd=tmp_path, input=input, env=environment, capture_output=True, text=True
        )

    return call


def test_it_finds_the_library_and_the_plugin(run, tmp_path):
    done = run("-n", "0", "--", SHOP / "shop", SHOP / "plugin.so")
    assert (done.returncode, done.stdout) == (0, "")
    assert "store_fill" in done.stderr and "no binary" not in done.stderr
    assert SHOP_SITES.items() <= sites(top(tmp_path / "shop.memprof.parquet")).items()
    assert os.listdir(tmp_path) == ["shop.memprof.parquet"]


def test_streams_status_and_every_process_of_a_script(run, tmp_path):
    shutil.copytree(SHOP, tmp_path / "deep/in a folder")
    script = "cat; cd deep/in*; ./shop ./plugin.so; ./shop; exit 7"
    done = run("-o", "out.parquet", "--", "sh", "-c", script, input="typed\n")
    assert (done.returncode, done.stdout) == (7, "typed\n")
    document = top(tmp_path / "out.parquet")
    assert (sites(document)["store_fill"], sites(document)["plugin_main"]) == (
        (400, 1_200_000),
        (7, 6300),
    )
    assert document["runs"] == 1


def test_deep_stacks_unless_set_by_the_user(run, tmp_path):
    def roots(*words, **environment):
        run(*words, "-o", "out.parquet", "--", TOUR, **environment)
        return set(load(tmp_path / "out.parquet").frames().function)

    assert "_start" in roots()
    assert "main" not in roots(MEMPROF_OPTIONS="malloc_context_size=2")


def test_bad_usage(tmp_path):
    assert "cannot run it" in refusal("run", "-o", tmp_path / "out", "--", tmp_path / "none")
    assert "cannot write" in refusal("run", "-o", tmp_path / "none/out", "--", "true")
    assert "no program" in refusal("run")


def test_flags():
    compiling, linking = (memprof("flags", step).text.split() for step in ("--compile", "--link"))
    assert {*compiling, *linking} == set(memprof("flags").text.split())
    assert "-Wl,--build-id" in linking and "-Wl,--build-id" not in compiling
