"""`run` lists every process of a command, and says truly which ones it has missed."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.record.running import KEPT, accesses, command_of, kept, listed, run
from tests.support.cli import memprof
from tests.support.toolchain import tool

EXITED = ("exit", 0)


def unshare(*options):
    if subprocess.run([tool("unshare"), *options, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    return ["unshare", *options]


def test_only_instrumented_programs_count_unless_preload_is_given(lives, tmp_path):
    command = ["--", "sh", "-c", f"{lives()}; {lives('static')}; {lives('instrumented')}; :"]
    assert "warning" not in run(tmp_path, *command)[1]
    assert [coverage for *_, coverage in listed(tmp_path)] == [
        *["not instrumented"] * 3,
        "recorded",
    ]
    assert (kept(tmp_path), accesses(tmp_path)) == (KEPT, 7)
    run(tmp_path, "--preload", *command)
    coverages = [coverage for *_, coverage in listed(tmp_path)]
    assert coverages == ["recorded", "recorded", "static", "recorded"]
    assert kept(tmp_path) == (14, 14000, 14000)


@pytest.mark.parametrize(
    ("before", "build", "coverage", "said"),
    [
        ([], "static", "static", "static or setuid"),
        ([], "own allocator", "own allocator", "malloc is linked into the program"),
        (["env", "-i"], "plain", "environment", "`env -i`"),
        (["env", "-u", "LD_PRELOAD"], "plain", "environment", "pass on LD_PRELOAD"),
    ],
)
def test_what_cannot_be_recorded_runs_on(lives, tmp_path, before, build, coverage, said):
    status, messages = run(tmp_path, "--", *before, lives(build), "end", "exit")
    assert status == 3 and re.search(f"missed allocations of 1 process, lives .*{said}", messages)
    assert listed(tmp_path)[-1] == ("lives", ("exit", 3), coverage)
    assert messages.count("missed allocations") == 1
    assert ("no process was recorded" in messages) == (build == "static")
    assert said in memprof("top", tmp_path / "out.parquet").stderr
    assert f", {coverage})" in memprof("info", tmp_path / "out.parquet").text


@pytest.mark.parametrize("how", ["fork", "vfork", "posix_spawn", "posix_spawnp"])
def test_a_static_child_is_listed_as_lost(lives, tmp_path, how):
    run(tmp_path, "--", lives(), "start", how, lives("static"), "end", "abort")
    assert listed(tmp_path) == [("lives", EXITED, "recorded"), ("lives", ("crash", 6), "static")]
    assert command_of(tmp_path).processes[-1].is_lost and kept(tmp_path) == KEPT


def test_a_static_program_that_starts_a_dynamic_one(lives, tmp_path):
    run(tmp_path, "--", lives("static"), "exec", "execv", lives(), "end", "exit")
    assert listed(tmp_path) == [
        ("lives", ("exec", 0), "static"),
        ("lives", ("exit", 3), "recorded"),
    ]


def test_a_child_that_is_forked_in_a_sandbox_is_missed(lives, tmp_path):
    status, messages = run(tmp_path, "--", lives(), "sandbox", "fork", lives())
    assert status == 0 and re.search("a child of lives .* sandbox", messages)
    assert [p.coverage for p in command_of(tmp_path).processes if p.is_lost] == ["sandbox"]


def test_a_child_with_address_sanitizer(lives, tmp_path):
    script = f"ASAN_OPTIONS=detect_leaks=0 {lives('asan')} end exit; exit $?"
    assert run(tmp_path, "--", "sh", "-c", script)[0] == 3 and kept(tmp_path) == KEPT


def test_processes_that_share_a_pid(lives, tmp_path):
    script = f"for n in 1 2 3 4 5; do {' '.join(unshare('-rpf'))} {lives()}; done"
    assert "warning" not in run(tmp_path, "--", "sh", "-c", script)[1]
    assert kept(tmp_path)[0] == 5 * 7


def test_a_full_disk_is_said(lives, tmp_path):
    (tmp_path / "small").mkdir()
    mount = 'mount -t tmpfs -o size=2m none small && TMPDIR=$PWD/small exec "$@"'
    script = f"{lives()}; cat /dev/zero >small/full; {lives()} end exit"
    before = [*unshare("-rm"), "sh", "-c", mount, "sh"]
    status, messages = run(tmp_path, "--", "sh", "-c", script, before=before)
    assert status == 3 and "ran out of room" in messages
    assert listed(tmp_path)[-1] == ("lives", ("exit", 3), "no room") and kept(tmp_path) == KEPT


def test_a_limit_on_file_size_does_not_end_the_program(lives, tmp_path):
    status, messages = run(tmp_path, "--", "sh", "-c", f"ulimit -f 0; exec {lives()} end exit")
    assert status == 3 and "ulimit -f" in messages


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
def test_a_server_that_gives_up_root(lives, tmp_path):
    """pytest's directories, and so the cache, are closed to other users."""
    with tempfile.TemporaryDirectory(dir="/tmp") as public:
        Path(public).chmod(0o755)
        program = shutil.copy(lives(), public)
        words = ["--", program, "nobody", "fork", program, "end", "kill"]
        status, messages = run(tmp_path, *words, TMPDIR=public)
        assert os.listdir(public) == ["lives"]
    assert status == 0 and "warning" not in messages and "ld.so" not in messages
    assert (kept(tmp_path)[0], listed(tmp_path)[-1][1]) == (14, ("signal", 9))
