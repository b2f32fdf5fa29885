"""A real Dask scheduler and worker processes, on loopback."""

import os
import socket
import subprocess
import sys
import time

import pytest
from distributed import Client

from memprof.loading.cluster import merging as cluster_module
from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.profiles import RUNS, SHOP

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


def free_address():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return f"tcp://127.0.0.1:{server.getsockname()[1]}"


def dask(*words):
    command = [sys.executable, "-m", "dask", *words, *LOOPBACK]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


@pytest.fixture(scope="module")
def cluster():
    address = free_address()
    processes = [dask("scheduler", "--port", address.rpartition(":")[2])]
    processes += [dask("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
    try:
        with Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize("to", ["raw", "snapshot"])
@pytest.mark.parametrize("rule", [(), (ADD_ALL,)], ids=["repeats count once", "all count"])
def test_the_result_is_the_single_machines(cluster, to, rule):
    words = ("merge", *rule, *RUNS * 7, "--weighted-input", f"5,{SHOP}/base.parquet", "-b", SHOP)
    words += ("--format", to, "-o", "-")
    assert memprof(*words, "--scheduler", cluster[0]) == memprof(*words)


def test_urls(cluster):
    urls = (f"file://{SHOP}/runs", RUNS[0].as_uri())
    remote = memprof("merge", *urls, "-o", "-", "--scheduler", cluster[0])
    assert remote.stdout == memprof("merge", *RUNS, RUNS[0], "-o", "-").stdout
    assert "--scheduler" in refusal("merge", *urls, "-o", "-")
    assert "nosuch://" in refusal("merge", "nosuch://x", "-o", "-", "--scheduler", cluster[0])


def test_a_bad_file_on_a_worker(cluster, save):
    words = ("merge", *RUNS, save(b"junk"), "-o", "-")
    assert refusal(*words, "--scheduler", cluster[0]) == refusal(*words)
    words += ("--keep-going",)
    assert memprof(*words, "--scheduler", cluster[0]) == memprof(*words)


def test_a_worker_that_is_killed_half_way(cluster, tmp_path):
    """One input is a pipe, which holds the worker that reads it until that worker is killed."""
    address, workers = cluster
    os.mkfifo(pipe := tmp_path / "slow.raw")
    words = ["merge", ADD_ALL, *RUNS * 4, pipe, *RUNS, "-o", tmp_path / "out.raw"]
    merge = subprocess.Popen([sys.executable, "-m", "memprof", *words, "--scheduler", address])
    try:
        with pipe.open("wb"):
            deadline = time.monotonic() + 60
            while not (readers := [worker for worker in workers if has_open(worker, pipe)]):
                assert time.monotonic() < deadline
            pipe.unlink()
            pipe.write_bytes(RUNS[0].read_bytes())
            readers[0].kill()
            readers[0].wait()
        assert merge.wait(120) == 0
    finally:
        merge.kill()
    assert (tmp_path / "out.raw").read_bytes() == memprof(*words[:-1], "-").stdout


def has_open(process, path):
    folder = f"/proc/{process.pid}/fd"
    return any(os.path.realpath(f"{folder}/{fd}") == str(path) for fd in os.listdir(folder))


def test_a_local_cluster():
    command = [sys.executable, "-m", "memprof", "merge", *RUNS, "-o", "-", "--scheduler", "local"]
    done = subprocess.run(command, capture_output=True, timeout=300)
    expected = memprof("merge", *RUNS, "-o", "-")
    assert (done.stdout, done.stderr.decode()) == (expected.stdout, expected.stderr)


def test_no_scheduler_there(monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 0.3)
    assert "cannot reach" in refusal("merge", RUNS[0], "-o", "-", "--scheduler", free_address())


def test_a_scheduler_that_has_no_worker_or_dies(monkeypatch):
    address = free_address()
    scheduler = dask("scheduler", "--port", address.rpartition(":")[2])
    words = ("merge", RUNS[0], "-o", "-", "--scheduler", address)
    try:
        Client(address, timeout=120, set_as_default=False).close()
        with monkeypatch.context() as patch:
            patch.setattr(cluster_module, "WORKERLESS_SECONDS", 0.5)
            assert "no worker" in refusal(*words)
        wait_for = cluster_module._wait_for
        monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
        monkeypatch.setattr(
            cluster_module, "_wait_for", lambda *a: scheduler.kill() or wait_for(*a)
        )
        assert "failed on the cluster" in refusal(*words)
    finally:
        scheduler.kill()
        scheduler.wait()


def test_without_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "`cluster` extra" in refusal("merge", RUNS[0], "-o", "-", "--scheduler", "local")
