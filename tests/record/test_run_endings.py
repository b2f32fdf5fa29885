"""`run` gets a profile however the program ends, loses no process, and says truly why it fails."""

import os
import re
import signal
import subprocess

import pytest

from tests.record.recording import (
    BASICS,
    PROGRAMS,
    REFUSING_HOOKS,
    endings,
    figures,
    finish,
    start_run,
)
from tests.support.cli import memprof
from tests.support.profiles import top
from tests.support.toolchain import call, tool

pytestmark = pytest.mark.usefixtures("probe")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.parquet"


@pytest.fixture
def server(tmp_path, known):
    """Start `run` on a program that waits."""
    started = []

    def start(manner, *options, script=None):
        command = ["sh", "-c", script.format(known)] if script else [known, "serve", manner]
        started.append(running := start_run(tmp_path, *options, "--", *command))
        assert running.stdout.readline() == "ready\n"
        return running

    yield start
    for running in started:
        subprocess.run(["sh", "-c", f"kill -9 -{running.pid}"], capture_output=True)


@pytest.fixture(scope="module")
def uninstrumented(tmp_path_factory):
    binary = tmp_path_factory.mktemp("gcc") / "known"
    call(tool("gcc"), "-O0", "-g", "-w", "-pthread", PROGRAMS / "known.c", "-o", binary)
    return binary


def unshare(*options):
    if subprocess.run([tool("unshare"), *options, "true"], capture_output=True).returncode:
        pytest.skip("this user may not make namespaces")
    return ["unshare", *options]


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.killpg), (signal.SIGINT, os.kill), (signal.SIGHUP, os.kill)],
)
def test_a_signal_gives_a_profile(server, out, number, send):
    running = server("waiting")
    send(running.pid, number)
    assert finish(running)[0] == 128 + number
    assert (figures(out), endings(out)) == (BASICS, [("signal", number)])


@pytest.mark.parametrize("send", [os.killpg, os.kill])
def test_the_programs_own_handler_gets_the_signal_once(server, out, send):
    running = server("handling")
    send(running.pid, signal.SIGTERM)
    assert finish(running)[0] == 0 and endings(out) == [("exit", 0)]


def test_a_signal_reaches_a_server_behind_a_script(server, out):
    running = server(None, script="{} serve waiting; true")
    running.terminate()
    assert finish(running)[0] == 143 and endings(out) == [("signal", signal.SIGTERM)]


@pytest.mark.parametrize(
    "script", ["exec {} serve waiting", "exec {} serve handling", "{} serve waiting; true"]
)
def test_duration(server, out, script):
    assert finish(server(None, "--duration", 1.5, script=script))[0] == 0
    assert (figures(out), endings(out)) == (BASICS, [("duration", 0)])


def test_duration_follows_a_daemon(server, out):
    assert finish(server("daemon", "--duration", 1.5))[0] == 0
    assert figures(out) == BASICS | {"in_child": (1, 1234, 1234, 1234, 0)}
    assert endings(out) == [("exit", 0), ("duration", 0)]


def test_a_snapshot_lets_the_server_go_on(server, out):
    running = server("reading")
    running.send_signal(signal.SIGUSR1)
    assert "so far" in next(line for line in running.stderr if "saved" in line)
    assert (figures(out), endings(out)) == (BASICS, [("running", 0)])
    print(file=running.stdin, flush=True)
    assert running.stdout.readline() == "more\n"
    running.terminate()
    assert finish(running)[0] == 143
    assert figures(out) == BASICS | {"late": (1, 777, 0, 777, 0)}


def test_a_process_that_outlives_the_command_gives_a_snapshot(server, out):
    running = server(None, script="{} serve waiting 2>&- & read line")
    print(file=running.stdin, flush=True)
    assert running.wait(60) == 0
    assert (figures(out), endings(out)) == (BASICS, [("running", 0)])


@pytest.mark.parametrize(("how", "status"), [("fault", 139), ("too-much", 1)])
def test_a_crash_fails_the_check(tmp_path, known, out, how, status):
    assert finish(start_run(tmp_path, "--", known, "end", how))[0] == status
    assert "crashed" in memprof("check", out, status=1).text


def test_processes_that_share_a_pid(tmp_path, known, out):
    script = f"for n in 1 2 3 4 5; do {' '.join(unshare('-rpf'))} {known}; done"
    assert "lost" not in finish(start_run(tmp_path, "--", "sh", "-c", script))[1]
    assert figures(out)["large_kept"][0] == 5


@pytest.mark.parametrize("options", [(), ("--plain",)])
def test_a_full_disk_is_said(tmp_path, known, out, options):
    (tmp_path / "small").mkdir()
    mount = 'mount -t tmpfs -o size=20k none small && TMPDIR=$PWD/small exec "$@"'
    script = f"for n in 0 1 2 3 4 5 6 7 8 9; do {known}; done"
    before = [*unshare("-rm"), "sh", "-c", mount, "sh"]
    messages = finish(start_run(tmp_path, *options, "--", "sh", "-c", script, before=before))[1]
    lost = int(re.search(r"lost the profile of (\d+) .* filled up", messages)[1])
    assert 0 < lost < 10 and figures(out)["kept"][0] == 10 - lost


def test_a_killed_process_is_missed(tmp_path, known, out):
    messages = finish(start_run(tmp_path, "--", "sh", "-c", f"{known}; {known} end kill; true"))[1]
    assert "lost the profile of 1 process, known" in messages and figures(out) == BASICS


@pytest.mark.parametrize(
    ("words", "options", "reason"),
    [
        ("-- {}", "dump_at_exit=0", "dump_at_exit=0"),
        ("--plain -- {}", "dump_at_exit=0", "dump_at_exit=0"),
        ("-- env -i {}", "", "without `run`'s environment"),
        ("-- {} end kill", "", "SIGKILL"),
        ("--plain -- {} end _exit", "", "status 3 but not through exit()"),
    ],
)
def test_reasons_for_no_profile(tmp_path, known, words, options, reason):
    status, messages = finish(
        start_run(tmp_path, *words.format(known).split(), MEMPROF_OPTIONS=options)
    )
    assert status and reason in messages.splitlines()[-1]


def test_a_high_status_is_no_signal(tmp_path):
    status, messages = finish(start_run(tmp_path, "--", "sh", "-c", "exit 200"))
    assert status == 200 and "--preload" in messages and "SIG" not in messages


def test_odd_folders_and_options(tmp_path, known, out, probe):
    odd = tmp_path / "a %p: b"
    odd.mkdir()
    (odd / "cache").symlink_to(os.environ["XDG_CACHE_HOME"])
    environment = {"TMPDIR": str(odd), "XDG_CACHE_HOME": str(odd / "cache")}
    running = start_run(
        tmp_path, "--", known, MEMPROF_OPTIONS="malloc_context_size=256", **environment
    )
    status, messages = finish(running)
    assert status == 0 and "255 is used" in messages and figures(out) == BASICS


@pytest.mark.parametrize("redirection", ["2>&-", "2>&1 | true", ">&- <&- 2>/dev/full"])
def test_closed_streams_lose_nothing(tmp_path, known, out, redirection):
    finish(start_run(tmp_path, "--", known, before=["sh", "-c", f'"$@" {redirection}', "sh"]))
    assert figures(out) == BASICS


@pytest.mark.parametrize("compiler", ["false", "no-such-compiler"])
def test_without_a_compiler_it_records_as_the_runtime_does(tmp_path, known, out, compiler):
    running = start_run(tmp_path, "--", known, CC=compiler, XDG_CACHE_HOME=str(tmp_path))
    status, messages = finish(running)
    (said,) = (line for line in messages.splitlines() if "large live blocks" in line)
    assert status == 0 and compiler in said
    assert top(out)["total"]["peak_size"] is None


def test_preload(tmp_path, uninstrumented, known, out):
    script = f"{uninstrumented} growing && {known} threads"
    assert finish(start_run(tmp_path, "--preload", "--", "sh", "-c", script))[0] == 0
    rows = {row["name"]: row for row in top(out)["rows"]}
    assert (rows["grown"]["peak_size"], rows["grown"]["total_access_count"]) == (3_000_000, None)
    assert rows["in_thread"]["peak_size"] == 800_000
    assert "different builds" not in memprof("top", out).stderr


def test_hide_and_focus(tmp_path, known):
    messages = finish(start_run(tmp_path, "--focus", "^large_", "--hide", "_kept", "--", known))[1]
    assert "large_freed" in messages and "basics" in messages
    assert "large_kept" not in messages and "passing" not in messages


def test_a_failed_self_check_is_said_once(tmp_path, program, out):
    status, messages = finish(start_run(tmp_path, "--", program(*REFUSING_HOOKS)))
    (said,) = (line for line in messages.splitlines() if "large live blocks" in line)
    assert status == 0 and "no room for its hooks" in said
    assert figures(out, columns=["total_size"]) == {"main": (100,)}


def test_a_program_that_ignores_sigterm_is_saved_and_killed(tmp_path, known, out, monkeypatch):
    monkeypatch.setattr("memprof.record.process.GRACE_SECONDS", 0.5)
    result = memprof("run", "--duration", 1.5, "-o", out, "--", known, "serve", "deaf")
    assert "killed" in result.stderr
    assert (figures(out), endings(out)) == (BASICS, [("duration", 0)])
