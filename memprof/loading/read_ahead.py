"""Decode the next dump on a second core, while the last one is merged."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from itertools import chain, islice
from typing import Any

from memprof.loading.reading import ProfileFile, Reading

LARGE_FILE = 4 << 20  # for smaller ones, the threads would mostly wait for each other


@contextmanager
def read_ahead(reading: Reading) -> Iterator[Iterator[ProfileFile]]:
    """Yield an iterator over the files. Use up each file's dumps before taking the next."""
    if not _is_worthwhile(reading):
        yield iter(reading)
        return
    from concurrent.futures import ThreadPoolExecutor

    steps, context = _steps(reading), copy_context()

    def work() -> Any:
        return context.run(lambda: next(steps, None))

    with ThreadPoolExecutor(1) as worker:
        pending = worker.submit(work)

        def next_step() -> Any:
            nonlocal pending
            step = pending.result()
            pending = worker.submit(work)
            return step

        yield _files(next_step)


def _is_worthwhile(reading: Reading) -> bool:
    """Whether there are several files, some large. A pipe could block the thread and Ctrl-C."""
    paths = [item.name for item in reading.inputs if isinstance(item.origin, str | os.PathLike)]
    with suppress(OSError):
        return (
            1 < len(paths) == len(reading.inputs)
            and all(os.path.isfile(path) or os.path.isdir(path) for path in paths)
            and max(map(os.path.getsize, paths)) >= LARGE_FILE
        )
    return False


def _steps(reading: Reading) -> Iterator[Any]:
    """Split the reading into similar steps: a file with its first dump, then each further dump."""
    for file in reading:
        if isinstance(dumps := file.contents, Iterator):
            yield file._replace(contents=list(islice(dumps, 1)))
            yield from dumps
        else:
            yield file


def _files(next_step: Callable[[], Any]) -> Iterator[ProfileFile]:
    step = next_step()

    def further_dumps() -> Iterator[Any]:
        nonlocal step
        while (step := next_step()) is not None and not isinstance(step, ProfileFile):
            yield step

    while (file := step) is not None:
        if isinstance(file.contents, list):
            yield file._replace(contents=chain(file.contents, further_dumps()))
        else:
            yield file
            step = next_step()
