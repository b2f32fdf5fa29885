"""Under `run`, a program inherits and receives the signals that it would get on its own."""

import ctypes
import os
import pty
import re
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from memprof.record.process import GRACE_SECONDS
from tests.record.recording import processes
from tests.record.running import KEPT, PATIENCE, RUN, accesses, command_of, finish, kept, start_run


def ignore_and_block(ignored, blocked):
    def prepare():
        for number in ignored:
            signal.signal(number, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)

    return prepare


@pytest.mark.parametrize(
    ("build", "ignored", "blocked", "variables"),
    [
        ("plain", [], [], {}),
        ("plain", [signal.SIGCHLD, signal.SIGHUP], [signal.SIGTERM, 40], {"LANG": "C"}),
        ("instrumented", [signal.SIGINT, signal.SIGUSR1], [signal.SIGCHLD], {"X": "\udcff=\n"}),
    ],
)
def test_it_inherits_what_it_would_bare(lives, tmp_path, build, ignored, blocked, variables):
    names = ("PATH", "XDG_CACHE_HOME")
    environment = {name: os.environ[name] for name in names} | variables

    def shown(*before):
        done = subprocess.run(
            [*before, lives(build), "show", "all"],
            cwd=tmp_path,
            env=environment,
            preexec_fn=ignore_and_block(ignored, blocked),
            capture_output=True,
        )
        return done.returncode, done.stdout

    bare = shown()
    assert bare[0] == 7 and bare[1].count(b"ignored") == len(ignored)
    assert shown(*RUN, "--") == bare
    assert kept(tmp_path) == KEPT


def test_an_uninstrumented_program_gets_no_handler_and_no_thread(serve):
    status = Path(f"/proc/{serve('waiting').program}/status").read_text()
    assert re.search(r"SigCgt:\s+0+\n", status) and re.search(r"Threads:\s+1\n", status)


@pytest.mark.parametrize("send", [os.kill, os.killpg])
def test_each_signal_reaches_it_once(serve, send):
    running = serve("listing")
    withheld = {signal.SIGKILL, signal.SIGSTOP, signal.SIGCHLD, signal.SIGUSR1, signal.SIGTERM}
    for number in [*sorted(set(range(1, 32)) - withheld), 40, 40, signal.SIGTERM]:
        send(running.pid, number)
        assert running.stdout.readline() == f"{number}\n"
    assert finish(running)[0] == 0


def test_a_queued_signal_keeps_its_value(serve):
    running = serve("listing")
    ctypes.CDLL(None).sigqueue(running.pid, 41, ctypes.c_long(123456))
    assert running.stdout.readline() == "123456\n"


@pytest.mark.parametrize("build", ["plain", "instrumented"])
def test_a_snapshot_sends_no_signal(serve, tmp_path, build):
    running = serve("listing", build=build)
    running.send_signal(signal.SIGUSR1)
    assert "so far" in running.stderr.readline()
    assert (kept(tmp_path), command_of(tmp_path).ending) == (KEPT, ("running", 0))
    running.terminate()
    assert running.stdout.readline() == "15\n"
    assert finish(running)[0] == 0 and command_of(tmp_path).ending == ("exit", 0)


@pytest.mark.parametrize("build", ["instrumented", "fields", "llvm"])
def test_a_snapshot_has_the_access_counts_of_live_blocks(serve, tmp_path, build):
    running = serve("listing", build=build)
    running.send_signal(signal.SIGUSR1)
    while "so far" not in (line := running.stderr.readline()):
        assert line
    assert accesses(tmp_path) == 7


def test_a_signal_reaches_a_server_behind_a_script(serve, tmp_path):
    running = serve("waiting", script="{}; true")
    running.terminate()
    assert finish(running)[0] == 143
    assert {process.ending for process in command_of(tmp_path).processes} <= {
        ("signal", signal.SIGTERM),
        ("exec", 0),
    }


def test_ctrl_c_stops_a_shell_loop(lives, tmp_path):
    loop = ["bash", "-c", 'for n in 1 2; do "$@"; done; echo went on', "bash"]
    running = start_run(tmp_path, "--", lives(), "serve", "waiting", before=loop)
    assert running.stdout.readline().startswith("ready")
    os.killpg(running.pid, signal.SIGINT)
    assert running.stdout.readline() == ""
    assert finish(running)[0] == -signal.SIGINT
    assert (kept(tmp_path), command_of(tmp_path).ending) == (KEPT, ("signal", signal.SIGINT))


def test_ctrl_c_does_not_wait_for_a_job_that_ignores_it(serve, tmp_path):
    running = serve("waiting", script="{} 2>&- & wait")
    os.killpg(running.pid, signal.SIGINT)
    assert running.wait(PATIENCE) == -signal.SIGINT
    (server,) = (each for each in processes(tmp_path / "out.parquet") if each.name == "lives")
    assert server.ending.kind == "running" and server.times[-1] < 1000 * GRACE_SECONDS


def state(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]


def test_stopping_only_the_program_does_not_stop_run(serve):
    running = serve("handling")
    os.kill(running.program, signal.SIGSTOP)
    time.sleep(0.3)
    assert state(running.pid)[0] != "T"
    os.kill(running.program, signal.SIGCONT)
    running.terminate()
    assert finish(running)[0] == 0


def test_ctrl_z_suspends_both_and_fg_continues_them(lives, tmp_path):
    terminal, inner = pty.openpty()
    attach = "import os, sys; os.login_tty(0); os.execvp('bash', ['bash', '--norc', '-i'])"
    environment = {**os.environ, "HISTFILE": os.devnull}
    shell = subprocess.Popen(
        [sys.executable, "-c", attach], stdin=inner, cwd=tmp_path, env=environment
    )

    def answer(keys, pattern):
        os.write(terminal, keys.encode())
        text = ""
        while not (match := re.search(pattern, text)):
            assert select.select([terminal], [], [], PATIENCE)[0], text
            text += os.read(terminal, 4096).decode(errors="replace")
        return match

    try:
        program = answer(f"{' '.join(RUN)} -- {lives()} serve reading\n", r"ready (\d+)\s")[1]
        answer("\x1a", "Stopped")
        letter, parent = state(program)
        assert (letter, state(parent)[0]) == ("T", "T")
        answer("fg\n", "serve reading")
        answer("\n", "more")
        answer("\x03", "saved")
        answer("echo status $?\n", "status 130")
    finally:
        os.close(terminal)
        os.close(inner)
        shell.wait(PATIENCE)
    assert kept(tmp_path) == KEPT
