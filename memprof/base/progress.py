"""A progress bar on stderr, shown only on a terminal and only for a job that takes a while."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_QUIET_SECONDS = 0.5


@contextmanager
def progress(label: str, total: int, unit: str) -> Iterator[Callable[[int], object]]:
    """Yield a function that advances the bar by so many `unit`s ("B" is scaled)."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda _: None
        return
    from tqdm import tqdm

    with tqdm(
        desc=label,
        total=total,
        unit=unit,
        unit_scale=unit == "B",
        delay=_QUIET_SECONDS,
        leave=False,
    ) as bar:
        yield bar.update
