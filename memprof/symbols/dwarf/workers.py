"""Run independent jobs on all cores where that is safe, and in this process where it is not.

Workers are forked: they share the decompressed sections, and the caller's main module is not run
again as it would be by a spawned worker.
"""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")

_work: Callable[[Any], Any]  # set in each worker


def usable_cores() -> int:
    """1 where forking is unsafe or forbidden: off Linux, beside other threads, in a daemon."""
    import multiprocessing

    if sys.platform != "linux" or multiprocessing.current_process().daemon:
        return 1
    # tqdm leaves a thread behind, but workers draw no bars, so they need none of its locks.
    threads = [t for t in threading.enumerate() if not type(t).__module__.startswith("tqdm.")]
    return len(os.sched_getaffinity(0)) if len(threads) == 1 else 1


@contextmanager
def results_of(
    work: Callable[[Job], Result], jobs: Sequence[Job], processes: int
) -> Iterator[Iterator[Result]]:
    """Yield `work(job)` for each job in order. What workers cannot do is done here."""
    if processes < 2:
        yield map(work, jobs)
        return
    import multiprocessing
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    def collect() -> Iterator[Result]:
        done = 0
        with suppress(BrokenExecutor):  # a worker was killed, perhaps for its memory
            for future in futures:
                yield future.result()
                done += 1
        yield from map(work, jobs[done:])

    futures: list[Future[Result]] = []
    pool, others = None, set(multiprocessing.active_children())
    try:
        try:
            pool = ProcessPoolExecutor(
                processes, multiprocessing.get_context("fork"), _start_worker, (work,)
            )
            futures = [pool.submit(_run, job) for job in jobs]
        except (OSError, RuntimeError):  # no semaphores, or no more processes or threads
            for orphan in set(multiprocessing.active_children()) - others:
                orphan.kill()
        yield collect()
    finally:
        if pool:
            pool.shutdown(wait=bool(futures), cancel_futures=True)


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _run(job: Any) -> Any:
    return _work(job)
