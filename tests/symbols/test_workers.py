import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from memprof import MemprofError
from memprof.symbols import workers
from memprof.symbols.dwarf import symbolizer
from tests.support.toolchain import ROOT
from tests.symbols.builds import FIXTURES
from tests.symbols.dwarf.test_recorded import assert_as_recorded


def where_done(work, jobs):
    """Each result, and whether a worker gave it."""
    with workers.results_of(lambda job: (job, False), partial(partial, work), jobs, 2) as results:
        return list(results)


def in_worker(job):
    return job, True


def killed_at_the_third(job):
    return (job, True) if job < 2 else os.kill(os.getpid(), signal.SIGKILL)


def failing(job):
    raise MemprofError(job)


def all_by_workers():
    assert where_done(in_worker, range(5)) == [(job, True) for job in range(5)]


@pytest.mark.parametrize("name", ["dwp", "dwz"])
def test_workers_give_the_same_chains(name, monkeypatch):
    monkeypatch.setattr(symbolizer, "BYTES_PER_WORKER", 1)
    monkeypatch.setattr(symbolizer, "BATCH_BYTES", 1)
    monkeypatch.setattr(symbolizer, "usable_cores", lambda: 2)
    monkeypatch.delattr(symbolizer.UnitReader, "_outcome")  # only in this process
    assert_as_recorded(name, FIXTURES / name)


def test_beside_other_threads_as_in_jupyter():
    with ThreadPoolExecutor() as threads:
        threads.submit(all_by_workers).result()


def test_in_a_daemon_as_under_dask():
    daemon = multiprocessing.get_context("spawn").Process(target=all_by_workers, daemon=True)
    daemon.start()
    daemon.join()
    assert daemon.exitcode == 0


@pytest.mark.parametrize(("work", "by_workers"), [(killed_at_the_third, 2), (failing, 0)])
def test_what_workers_leave_is_done_here(work, by_workers):
    assert where_done(work, range(6)) == [(job, job < by_workers) for job in range(6)]


def test_with_no_more_processes(monkeypatch):
    monkeypatch.setattr(sys, "executable", os.devnull)
    assert where_done(in_worker, range(3)) == [(job, False) for job in range(3)]


def test_with_no_more_threads(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert where_done(in_worker, range(3)) == [(job, False) for job in range(3)]


def sleeping(path):
    Path(f"{path}-{os.getpid()}").touch()
    time.sleep(600)


def test_sigterm_ends_the_command_and_its_workers(tmp_path):
    script = (
        "import signal, sys; signal.signal(signal.SIGTERM, lambda *_: sys.exit(143));"
        f"import {__name__} as tests; tests.where_done(tests.sleeping, [sys.argv[1]] * 4)"
    )
    with subprocess.Popen([sys.executable, "-c", script, tmp_path / "pid"], cwd=ROOT) as command:
        while len(started := list(tmp_path.iterdir())) < 2 and command.poll() is None:
            time.sleep(0.05)
        command.terminate()
        assert command.wait(60) == 143
    for file in started:
        with pytest.raises(ProcessLookupError):
            os.kill(int(file.name.removeprefix("pid-")), 0)
