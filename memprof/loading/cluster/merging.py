"""Merge as a tree reduction on Dask.

Workers pass on complete `Heap` objects, so the result equals that of a local merge.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from memprof.base.files.mapped import watching_inputs
from memprof.base.files.overwriting import require_not_an_output
from memprof.base.files.source import Source
from memprof.base.progress import progress
from memprof.base.version import VERSION
from memprof.errors import MemprofError
from memprof.loading.collect import collect
from memprof.loading.distinct_runs import distinct_runs, merged_once
from memprof.loading.inputs import Input
from memprof.loading.reading import DoubleCountingRule, Reading, open_local
from memprof.loading.reading_log import ReadingLog
from memprof.loading.remote.urls import expand_url, fetch
from memprof.model.heap import Heap
from memprof.model.merge import merge_heaps

CONNECT_SECONDS = 10
WORKERLESS_SECONDS = 60  # how long a scheduler may have no worker before the merge gives up

_TASKS_PER_THREAD = 4
_FAN_IN = 4


class _Part(NamedTuple):
    heap: Heap
    log: ReadingLog


def collect_on_cluster(reading: Reading, scheduler: str) -> Heap:
    """Do `merge_inputs` on a cluster. `scheduler` is an address, or "local" to start one here."""
    try:
        import distributed
        import fsspec  # noqa: F401
    except ImportError as error:
        raise MemprofError(
            f"--scheduler needs the package {error.name}",
            remedy="install memprof with its `cluster` extra",
        ) from error

    reading.inputs = [file for item in reading.inputs for file in _for_workers(item)]
    with _connect(distributed, scheduler) as client:
        heap = merged_once(reading, lambda: _reduce(client, reading, scheduler))
    if not heap.origin.has_addresses:
        raise MemprofError(
            "a cluster merges raw profiles and snapshots, but an input is an index",
            path=scheduler,
            remedy="merge without --scheduler",
        )
    return heap


def _reduce(client: Any, reading: Reading, scheduler: str) -> Heap:
    files, threads = reading.inputs, max(1, sum(client.nthreads().values()))
    size = -(-len(files) // (threads * _TASKS_PER_THREAD))
    chunks = [tuple(files[start : start + size]) for start in range(0, len(files), size)]
    settings = reading.keep_going, reading.double_counting, VERSION
    tasks: list[Any] = [client.submit(_read_chunk, each, *settings, pure=False) for each in chunks]
    while len(tasks) > 1:
        groups = [tasks[start : start + _FAN_IN] for start in range(0, len(tasks), _FAN_IN)]
        tasks = [client.submit(_combine, *group, pure=False) for group in groups]
    heap, reading.log = _wait_for(client, tasks[0], scheduler)
    return heap


def _for_workers(item: Input) -> list[Input]:
    """Return the files of an input as absolute paths or URLs, which a worker can open."""
    if item.origin == "-":
        raise MemprofError(
            "a cluster's workers cannot read it", path="standard input", remedy="save it to a file"
        )
    if item.is_url:
        return expand_url(item)
    with suppress(OSError):  # the worker will report a missing file
        require_not_an_output(os.stat(item.name))
    return [item._replace(origin=os.path.abspath(item.name))]


@contextmanager
def _connect(distributed: Any, scheduler: str) -> Iterator[Any]:
    with ExitStack() as cleanup:
        logging.disable(logging.CRITICAL)  # Dask would log a traceback for each of our errors
        cleanup.callback(logging.disable, logging.NOTSET)
        try:
            address = scheduler
            if scheduler == "local":
                address = cleanup.enter_context(
                    distributed.LocalCluster(
                        host="127.0.0.1",
                        dashboard_address=None,
                        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
                        threads_per_worker=1,
                        silence_logs=logging.CRITICAL,
                    )
                )
            client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, RuntimeError, ValueError) as error:
            raise MemprofError(
                f"cannot reach a Dask scheduler there ({error})",
                path=scheduler,
                remedy="check the address, or merge without --scheduler",
            ) from error
        yield cleanup.enter_context(client)


def _wait_for(client: Any, task: Any, scheduler: str) -> _Part:
    last_worker = time.monotonic()
    try:
        with progress("merging on the cluster", 0, " s") as advance:
            while True:
                try:
                    outcome: _Part | MemprofError = task.result(timeout=1)
                    break
                except TimeoutError:
                    advance(1)
                if client.nthreads():
                    last_worker = time.monotonic()
                elif time.monotonic() - last_worker > WORKERLESS_SECONDS:
                    raise TimeoutError(f"it has had no worker for {WORKERLESS_SECONDS} s")
    except Exception as error:  # whatever a worker raised, or the loss of the cluster
        cause = f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(".")
        raise MemprofError(
            f"the merge failed on the cluster ({cause})",
            path=scheduler,
            remedy="check that it is up, with this release of memprof and enough memory",
        ) from error
    if isinstance(outcome, MemprofError):
        raise outcome
    return outcome


# The tasks. They return a MemprofError instead of raising it, because Dask would log a crash.


def _read_chunk(
    chunk: tuple[Input, ...], keep_going: bool, double_counting: DoubleCountingRule, release: str
) -> _Part | MemprofError:
    if release != VERSION:
        return MemprofError(
            f"a worker has memprof {VERSION}, not {release}", remedy="install the same on all"
        )
    reading = Reading(list(chunk), keep_going, _open_anywhere, double_counting)
    try:
        with watching_inputs():
            return _Part(collect(distinct_runs(reading, reading), reading.log), reading.log)
    except MemprofError as error:
        return _portable(error)


def _open_anywhere(item: Input) -> Source:
    return fetch(item.name) if item.is_url else open_local(item)


def _combine(*parts: _Part | MemprofError) -> _Part | MemprofError:
    log, heaps = ReadingLog(), []
    for part in parts:
        if isinstance(part, MemprofError):
            return part
        log.update(part.log)
        if part.heap.runs:  # a chunk may hold only side files, or files that were skipped
            heaps.append(part.heap)
    try:
        return _Part(merge_heaps(*heaps), log)
    except MemprofError as error:
        return _portable(error)


def _portable(error: MemprofError) -> MemprofError:
    """Return a copy without the traceback and the salvaged bytes, which cannot be pickled."""
    plain = MemprofError(error)
    plain.path, plain.offset, plain.remedy = error.path, error.offset, error.remedy
    return plain
