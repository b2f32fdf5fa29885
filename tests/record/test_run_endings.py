"""`run` saves a profile however the program ends, and says how it ended."""

import os
import signal
import time

import pytest

from tests.record.running import KEPT, accesses, command_of, finish, kept, listed, run, site
from tests.support.cli import memprof

ENDINGS = {
    **dict.fromkeys(["exit", "_exit", "_Exit", "quick_exit", "atexit"], ("exit", 3)),
    "descriptors": ("exit", 3),
    "pthread_exit": ("exit", 0),
    "fault": ("crash", signal.SIGSEGV),
    "abort": ("crash", signal.SIGABRT),
    "term": ("signal", signal.SIGTERM),
    "realtime": ("signal", 40),
}
# The process gets no chance to add the access counts of its live blocks.
SUDDEN_ENDINGS = {
    "syscall": ("exit", 3),
    "overflow": ("crash", signal.SIGSEGV),
    "again": ("signal", signal.SIGTERM),
    "kill": ("signal", signal.SIGKILL),
}
EXEC_FORMS = "execl execlp execle execv execvp execve execvpe fexecve execveat".split()  # noqa: SIM905


def in_turn(program, verb, ways, rest=""):
    return ["--", "sh", "-c", "; ".join(f"{program} {verb} {way} {rest}" for way in ways) + "; :"]


@pytest.mark.parametrize("build", ["plain", "instrumented"])
def test_each_ending_gives_a_profile(lives, tmp_path, build):
    endings = ENDINGS | SUDDEN_ENDINGS
    status, messages = run(tmp_path, *in_turn(lives(build), "end", endings))
    assert status == 0 and "warning" not in messages
    assert listed(tmp_path)[1:] == [("lives", ending, "recorded") for ending in endings.values()]
    assert kept(tmp_path) == tuple(len(endings) * figure for figure in KEPT)
    assert site(tmp_path, "late") == (2, 1554, 1554)


def test_live_blocks_keep_their_access_counts(lives, tmp_path):
    run(tmp_path, *in_turn(lives("instrumented"), "end", ENDINGS))
    assert accesses(tmp_path) == 7 * len(ENDINGS)


@pytest.mark.parametrize(("how", "status"), [("exit", 3), ("kill", 137), ("overflow", 139)])
def test_the_status_is_the_programs(lives, tmp_path, how, status):
    assert run(tmp_path, "--", lives("instrumented"), "end", how)[0] == status
    assert command_of(tmp_path).ending == (ENDINGS | SUDDEN_ENDINGS)[how]
    assert (kept(tmp_path), accesses(tmp_path)) == (KEPT, 7 if how == "exit" else None)


@pytest.mark.parametrize(
    ("number", "send"),
    [(signal.SIGINT, os.killpg), (signal.SIGTERM, os.kill), (signal.SIGHUP, os.kill)],
)
@pytest.mark.parametrize("manner", ["waiting", "busy"])
def test_a_server_that_a_signal_ends_keeps_its_access_counts(serve, tmp_path, number, send, manner):
    running = serve(manner, build="instrumented")
    send(running.pid, number)
    assert finish(running)[0] == (-number if number == signal.SIGINT else 128 + number)
    assert (kept(tmp_path), accesses(tmp_path)) == (KEPT, 7)
    assert command_of(tmp_path).ending == ("signal", number)


@pytest.mark.parametrize("build", ["plain", "instrumented"])
def test_each_form_of_exec(lives, tmp_path, build):
    program = lives(build)
    _, messages = run(tmp_path, *in_turn(program, "exec", EXEC_FORMS, f"{program} end exit"))
    endings = [p.ending for p in command_of(tmp_path).processes if p.name == "lives"]
    assert endings == [("exec", 0), ("exit", 3)] * len(EXEC_FORMS) and "warning" not in messages
    assert kept(tmp_path) == tuple(len(endings) * figure for figure in KEPT)
    assert accesses(tmp_path) == (7 * len(endings) if build == "instrumented" else None)


def test_after_a_failed_exec_it_records_on(lives, tmp_path):
    (tmp_path / "text").write_text("no program")
    (tmp_path / "text").chmod(0o755)
    program = lives("instrumented")
    script = f"{program} exec execv ./text a b; {program} exec execvp no-such-thing a b; :"
    assert "warning" not in run(tmp_path, "--", "sh", "-c", script)[1]
    assert [ending for _, ending, _ in listed(tmp_path)[1:]] == [("exit", 8), ("exit", 2)]
    assert (accesses(tmp_path), site(tmp_path, "late")) == (16, (2, 1554, 1554))


def test_a_parent_tells_how_its_child_was_killed(lives, tmp_path):
    direct = in_turn(lives(), "start", ["fork", "vfork", "posix_spawn", "posix_spawnp"])
    script = direct[-1].replace(" ;", f" {lives()} end kill;")
    for way in ("system", "popen"):
        script += f"; {lives()} start {way} 'exec {lives()} end kill'"
    assert "warning" not in run(tmp_path, "--", "sh", "-c", f"{script}; :")[1]
    endings = [ending for _, ending, _ in listed(tmp_path)[1:]]
    assert endings == [("exit", 0), ("signal", signal.SIGKILL)] * 6
    assert site(tmp_path, "late")[0] == 6


@pytest.mark.parametrize(
    ("manner", "script"), [("waiting", None), ("handling", None), ("waiting", "{}; true")]
)
def test_duration(serve, tmp_path, manner, script):
    running = serve(manner, "--duration", 1, script=script, build="instrumented")
    assert finish(running)[0] == 0
    assert (kept(tmp_path), accesses(tmp_path)) == (KEPT, 7)
    assert command_of(tmp_path).ending == listed(tmp_path)[-1][1] == ("duration", 0)


def test_duration_follows_a_daemon(serve, tmp_path):
    assert finish(serve("daemon", "--duration", 1, build="instrumented"))[0] == 0
    assert [ending for _, ending, _ in listed(tmp_path)] == [("exit", 0), ("duration", 0)]
    assert (kept(tmp_path), accesses(tmp_path), site(tmp_path, "late")) == (KEPT, 7, (1, 777, 777))


@pytest.mark.parametrize(
    ("manner", "script", "status"), [("failing", None, 5), ("waiting", "{} & exit 3", 3)]
)
def test_duration_hides_no_status(serve, tmp_path, manner, script, status):
    assert finish(serve(manner, "--duration", 1, script=script))[0] == status
    assert command_of(tmp_path).ending == ("exit", status)


def test_a_program_that_ignores_sigterm_is_saved_and_killed(lives, tmp_path, monkeypatch):
    monkeypatch.setattr("memprof.record.process.GRACE_SECONDS", 1.5)
    out, program = tmp_path / "out.parquet", lives("instrumented")
    assert "killed" in memprof("run", "--duration", 1, "-o", out, program, "serve", "deaf").stderr
    assert (kept(tmp_path), accesses(tmp_path)) == (KEPT, 7)
    assert listed(tmp_path) == [("lives", ("duration", 0), "recorded")]


def test_a_process_that_outlives_the_command_goes_on(serve, tmp_path):
    running = serve("waiting", script="{} 2>&- & read line")
    print(file=running.stdin, flush=True)
    assert running.wait(60) == 0
    assert (kept(tmp_path), listed(tmp_path)[-1][1]) == (KEPT, ("running", 0))
    time.sleep(0.1)
    os.kill(running.program, 0)
