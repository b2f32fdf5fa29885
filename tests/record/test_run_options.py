"""The options of `run`, its output file, and surroundings that are out of the ordinary."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.record.running import (
    KEPT,
    accesses,
    command_of,
    finish,
    kept,
    listed,
    run,
    site,
    start_run,
)
from tests.support.cli import refusal
from tests.support.profiles import load, top


def test_a_healthy_run_needs_no_flag_and_gives_no_warning(lives, tmp_path):
    status, messages = run(tmp_path, "--", lives())
    assert status == 0 and "warning" not in messages and "kept" in messages
    assert (kept(tmp_path), accesses(tmp_path)) == (KEPT, None)
    assert top(tmp_path / "out.parquet")["sampled"] is None


def test_sample(lives, tmp_path):
    run(tmp_path, "--sample", "0.5K", "--", lives())
    assert top(tmp_path / "out.parquet")["sampled"] == 512
    assert "not a size" in refusal("run", "--sample", "often", "--", lives())
    assert "between" in refusal("run", "--sample", "0", "--", lives())


def test_fast_keeps_30_frames(lives, tmp_path):
    def depth(*options):
        run(tmp_path, *options, "--", lives(), "end", "deep")
        frames = load(tmp_path / "out.parquet").frames()
        return int(frames.groupby("context").size().max())

    assert depth("--fast") == 30 and depth() > 100


@pytest.mark.parametrize("build", ["instrumented", "llvm"])
def test_plain_collects_the_programs_own_files(lives, tmp_path, build):
    script = f'test -z "$LD_PRELOAD" && {lives(build)} && {lives(build)} end exit'
    status, messages = run(tmp_path, "--plain", "--", "sh", "-c", script)
    assert status == 3 and "missed" not in messages
    assert site(tmp_path, "kept", ["alloc_count", "total_access_count"]) == (14, 14)


def test_plain_says_when_there_is_no_file(lives, tmp_path):
    status, messages = run(tmp_path, "--plain", "--", lives("llvm"), "end", "_exit")
    assert status == 3 and "reaches exit()" in messages
    assert listed(tmp_path) == [("lives", ("exit", 3), "unknown")]


@pytest.mark.parametrize(("how", "status"), [("exit", 3), ("fault", 139), ("term", 143)])
def test_a_program_with_llvms_runtime(lives, tmp_path, how, status):
    assert run(tmp_path, "--", lives("llvm"), "end", how)[0] == status
    assert (kept(tmp_path), accesses(tmp_path)) == (KEPT, 7)


def test_hide_and_focus(lives, tmp_path):
    words = ("--focus", "^kept$", "--hide", "^kept$", "--", lives(), "end", "atexit")
    table = run(tmp_path, *words)[1]
    assert " main " in table and " kept " not in table and " late " not in table
    assert site(tmp_path, "late")[0] == 1


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_without_a_compiler_the_program_is_not_started(tmp_path, compiler):
    status, messages = run(tmp_path, "touch", "ran", CC=compiler, XDG_CACHE_HOME=str(tmp_path))
    assert status == 2 and compiler in messages and len(messages.splitlines()) == 1
    assert not os.listdir(tmp_path)


def test_odd_directories_and_options(lives, tmp_path):
    odd = tmp_path / "a %p: b"
    odd.mkdir()
    (odd / "cache").symlink_to(os.environ["XDG_CACHE_HOME"])
    environment = {"TMPDIR": str(odd), "XDG_CACHE_HOME": str(odd / "cache")}
    options = "malloc_context_size=256:log_path=elsewhere"
    status, messages = run(tmp_path, "--", lives("llvm"), MEMPROF_OPTIONS=options, **environment)
    assert status == 0 and "using 255" in messages and "log_path is not used" in messages
    assert kept(tmp_path) == KEPT


@pytest.mark.parametrize("redirection", ["2>&-", "2>&1 | true", ">&- <&- 2>/dev/full"])
def test_closed_streams_lose_nothing(lives, tmp_path, redirection):
    run(tmp_path, "--", lives(), before=["sh", "-c", f'"$@" {redirection}', "sh"])
    assert kept(tmp_path) == KEPT


def test_earlier_recordings_keep_other_names(lives, tmp_path):
    """Also when runs save at the same time, and when one of them saves twice."""

    def start(*words):
        command = [sys.executable, "-m", "memprof", "run", "--", lives(), *words]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(command, cwd=tmp_path, **pipes)

    assert [finish(running)[0] for running in [start() for _ in range(3)]] == [0, 0, 0]
    running = start("serve", "handling", "")
    running.stdout.readline()
    running.send_signal(signal.SIGUSR1)
    assert "so far" in running.stderr.readline()
    running.terminate()
    assert "the earlier one is now lives.memprof.3.parquet" in finish(running)[1]
    names = [f"lives.memprof{number}.parquet" for number in (".1", ".2", ".3", "")]
    assert sorted(os.listdir(tmp_path)) == names
    assert len({(tmp_path / name).read_bytes() for name in names}) == len(names)


@pytest.mark.parametrize("damage", ["truncate -s 3000", "tee <$0"])
def test_a_file_that_cannot_be_read_is_kept(lives, tmp_path, damage):
    script = f"$0 & wait; {damage} $MEMPROF_PROBE_FOLDER/$!-*.rec >/dev/null; $0; :"
    status, messages = run(tmp_path, "--", "sh", "-c", script, lives(), TMPDIR=str(tmp_path))
    assert status == 0 and kept(tmp_path) == KEPT
    assert "unreadable" in [process.coverage for process in command_of(tmp_path).processes]
    assert list(Path(re.search("files are kept in (.*)", messages)[1]).glob("*.rec"))


def test_the_files_are_kept_if_the_snapshot_cannot_be_saved(lives, tmp_path):
    (tmp_path / "gone").mkdir()
    words = ("-o", "gone/out.parquet", "--", "sh", "-c", f"rmdir gone; {lives()}")
    status, messages = finish(start_run(tmp_path, *words, TMPDIR=str(tmp_path)))
    folder = re.search("files are kept in (.*)", messages)[1]
    assert status == 2 and "kept" in [row["name"] for row in top(folder, "-b", lives())["rows"]]


def test_a_survivor_can_still_start_programs(lives, tmp_path):
    running = start_run(
        tmp_path, "--", "sh", "-c", f"exec 3<&0; (read line <&3; {lives()}) &", TMPDIR=str(tmp_path)
    )
    assert running.wait(60) == 0
    assert "ld.so" not in finish(running)[1]
