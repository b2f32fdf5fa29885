"""Many threads allocate while signals arrive: nothing hangs, and nothing is miscounted."""

import signal
import subprocess
import time
from contextlib import contextmanager

import pytest

from tests.record.plain import ALLOCATORS, linked_with
from tests.record.recording import PATIENCE, by_hand, endings, figures
from tests.support.cli import memprof

THREADS, ROUNDS, SLOTS = 8, 20_000, 64
COLUMNS = ["alloc_count", "total_size", "live_size"]


@contextmanager
def storm(probe, binary, folder, *arguments):
    command = [binary, *map(str, arguments)]
    with subprocess.Popen(command, env=by_hand(probe, folder), stdout=subprocess.PIPE) as running:
        try:
            assert running.stdout.readline() == b"ready\n"
            yield running
        finally:
            running.kill()


@pytest.fixture(params=["llvm", "instrumented"])
def counting(request, program, plain):
    """The program, built to count accesses with LLVM's runtime or with ours."""
    if request.param == "llvm":
        return program("storm.c")
    return plain("storm.c", *memprof("flags").text.split(), compiler="clang-22")


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_forks_leave_the_totals_exact(probe, plain, tmp_path, allocator):
    binary = plain("storm.c", *linked_with(allocator))
    with storm(probe, binary, tmp_path, ROUNDS, 10) as running:
        assert running.wait(PATIENCE) == 0
    assert_exact_totals(tmp_path, binary)


def assert_exact_totals(folder, binary):
    found, count = figures(folder, [binary], COLUMNS), THREADS * ROUNDS
    assert found["busy"] == found["idle"] == (count, count * 96, 0)
    assert found["large"] == (count // 100, count * 1400, 0)
    assert (found["kept"], found["in_child"]) == ((1, 200_000, 200_000), (10, 500, 0))


def test_dumps_and_forks_leave_the_accesses_right(probe, counting, tmp_path):
    binary, count = counting, THREADS * ROUNDS
    with storm(probe, binary, tmp_path, ROUNDS, 10) as running:
        deadline = time.monotonic() + PATIENCE
        while running.poll() is None and time.monotonic() < deadline:
            running.send_signal(signal.SIGURG)
            time.sleep(0.03)
        assert running.returncode == 0
    assert_exact_totals(tmp_path, binary)
    # A neighbour's access can still slip in while the runtime sums a block.
    accesses = figures(tmp_path, [binary], ["total_access_count", "max_access_count"])
    assert accesses["busy"][0] == pytest.approx(count, rel=0.01)
    assert accesses["idle"][0] < count // 100 and accesses["idle"][1] < 10


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP] * 2)
def test_a_fatal_signal_always_gives_a_profile(probe, counting, tmp_path, number):
    binary = counting
    with storm(probe, binary, tmp_path, 0) as running:
        time.sleep(0.05)
        for _ in range(3):
            running.send_signal(number)
            time.sleep(0.002)
        assert running.wait(PATIENCE) == -number
    assert endings(tmp_path) == [("signal", number)]
    found = figures(tmp_path, [binary], COLUMNS)
    assert found["kept"] == (1, 200_000, 200_000)
    assert max(figures(tmp_path, [binary], ["max_access_count"]).values()) < (10,)
    assert abs(found["busy"][0] - found["idle"][0]) <= THREADS
    assert found["busy"][2] + found["idle"][2] <= (SLOTS + THREADS) * 96
