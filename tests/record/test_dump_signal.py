"""SIGURG makes an instrumented program that is recorded by hand write its raw file."""

import signal
import subprocess
import time

from memprof.schemas.raw import MAGIC_BYTES
from tests.record.recording import PATIENCE, by_hand, figures


def test_the_file_has_the_access_counts_and_the_program_sleeps_on(probe, lives, tmp_path):
    command = [lives("instrumented"), "serve", "waiting"]
    server = subprocess.Popen(command, env=by_hand(probe, tmp_path), stdout=subprocess.PIPE)
    try:
        server.stdout.readline()
        raw, deadline = tmp_path / f"heap.{server.pid}", time.monotonic() + PATIENCE
        server.send_signal(signal.SIGURG)
        while not raw.read_bytes().startswith(MAGIC_BYTES) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert figures(raw, command[:1])["kept"] == (7, 7000, 7000, 7000, 7)
        assert server.poll() is None
    finally:
        server.kill()
        server.communicate()
