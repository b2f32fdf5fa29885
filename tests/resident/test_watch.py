"""`memprof watch` on a running `memprof run`."""

import os
import pty
import select
import subprocess
import sys

import pytest

from tests.record.running import PATIENCE, finish, start_run
from tests.support.cli import memprof


@pytest.fixture
def running(built, tmp_path):
    """It has its blocks, and maps an arena once it gets a line."""
    running = start_run(tmp_path, "--", built("sizes"), "blocks", "wait", "arena", "wait")
    assert running.stdout.readline() == "ready\n"
    yield running
    assert finish(running)[0] == 0


def test_without_a_terminal_it_prints_once(running):
    first, second, _, _, row = memprof("watch", running.pid).text.splitlines()
    assert first.startswith("sizes (PID") and " RSS 30." in first
    assert second == "live 28.6 MiB, mapped 0 B"
    assert row.split()[:3] == ["28.6", "MiB", "small_blocks"]


def test_on_a_terminal_it_shows_what_grew_until_the_program_ends(running):
    screen, terminal = pty.openpty()
    command = [sys.executable, "-m", "memprof", "watch", str(running.pid)]
    with subprocess.Popen(command, stdout=terminal, stderr=terminal) as watch:

        def wait_for(text):
            shown = b""
            while text not in shown:
                assert select.select([screen], [], [], PATIENCE)[0], shown
                shown += os.read(screen, 4096)

        try:
            wait_for(b"small_blocks")
            print(file=running.stdin, flush=True)
            wait_for(b": arena +48.0 MiB")
            print(file=running.stdin, flush=True)
            wait_for(b"the program has ended")
            assert watch.wait(PATIENCE) == 0
        finally:
            watch.kill()
            os.close(screen)
            os.close(terminal)


def test_a_process_that_is_not_recorded_is_refused():
    assert "no process has PID" in memprof("watch", 2**22 + 1, status=2).stderr
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        assert "give the PID of a running" in memprof("watch", other.pid, status=2).stderr


def test_a_program_goes_by_the_link_that_started_it(built, tmp_path):
    program = built("sizes", "gcc", "-s")
    (link := program.with_name("server")).symlink_to(program)
    running = start_run(tmp_path, "--", link, "blocks", "wait")
    assert running.stdout.readline() == "ready\n"
    text = memprof("watch", running.pid).text
    assert finish(running)[0] == 0 and "server+0x" in text and "sizes" not in text
