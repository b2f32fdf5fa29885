"""Run independent jobs in worker processes. This process does any that they fail to finish.

A worker is a new interpreter that reads pickled jobs from its standard input. Forking would be
unsafe beside threads, as in Jupyter. `multiprocessing` cannot start from a daemon, as under Dask,
and would run the caller's main module again.
"""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from typing import TYPE_CHECKING, Any, TypeVar

from memprof.base.files.mapped import require_unchanged_inputs, watching_inputs

if TYPE_CHECKING:
    from subprocess import Popen

Job = TypeVar("Job")
Result = TypeVar("Result")

# It finds modules where its parent does.
_START = f"import sys; sys.path[:] = sys.argv[1:]; import {__name__} as workers; workers.serve()"


def usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def results_of(
    work: Callable[[Job], Result],
    start_worker: Callable[[], Any],
    jobs: Sequence[Job],
    processes: int,
) -> Iterator[Iterator[Result]]:
    """Yield `work(job)` for each job in order. In a worker, `start_worker()` gives the `work`.

    A job that fails there, or whose worker is killed, is done here, where it can raise its error.
    """
    if min(processes, len(jobs)) < 2:
        yield map(work, jobs)
        return
    from concurrent.futures import ThreadPoolExecutor
    from queue import SimpleQueue

    idle: SimpleQueue[Popen[bytes] | None] = SimpleQueue()

    def delegate(job: Job) -> list[Result]:
        worker = idle.get()
        try:
            return _ask(worker, (start_worker, job)) if worker else []
        finally:
            idle.put(worker)

    workers = [_launch() for _ in range(processes)]
    with ExitStack() as cleanup:  # kills the workers first, which unblocks the threads
        threads = ThreadPoolExecutor(processes)
        for started in filter(None, workers):
            cleanup.callback(_reap, started)
        cleanup.callback(threads.shutdown, cancel_futures=True)
        for worker in workers:
            idle.put(worker)
            if worker:
                cleanup.callback(worker.kill)
        answers: Iterable[list[Result]] = [[] for _ in jobs]
        with suppress(RuntimeError):  # no more threads
            answers = threads.map(delegate, jobs)
        yield (found[0] if found else work(job) for job, found in zip(jobs, answers, strict=True))


def _launch() -> "Popen[bytes] | None":
    from subprocess import DEVNULL, PIPE, Popen

    command = [sys.executable, "-c", _START, *map(str, sys.path)]
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    try:
        return Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment)
    except OSError:  # no more processes
        return None


def _ask(worker: "Popen[bytes]", request: object) -> list[Any]:
    """Sends a job, and returns a list with its result. The list is empty if the worker has died."""
    assert worker.stdin and worker.stdout
    try:
        pickle.dump(request, worker.stdin)
        worker.stdin.flush()
        return [pickle.load(worker.stdout)]
    except (OSError, EOFError, pickle.UnpicklingError):
        worker.kill()
        return []


def _reap(worker: "Popen[bytes]") -> None:
    with suppress(OSError), worker:  # closes its pipes, and waits
        pass


def serve() -> None:
    """Runs a worker's loop, until reading the next job fails because the parent has gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    work = None
    with watching_inputs():
        while True:
            start_worker, job = pickle.load(sys.stdin.buffer)
            work = work or start_worker()
            result = work(job)
            require_unchanged_inputs()
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()
