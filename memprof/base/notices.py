"""What was dropped, guessed or is in doubt, as data on its way to whoever listens."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from memprof.errors import MemprofWarning


class Notice(NamedTuple):
    message: str
    kind: str = ""  # for those who treat one kind apart, as `check` does
    path: str = ""
    is_minor: bool = False  # it cannot change the answer, so it is said only on request


def _as_python_warning(notice: Notice) -> None:
    if not notice.is_minor:
        warnings.warn(notice.message, MemprofWarning, stacklevel=3)


_listener: ContextVar[Callable[[Notice], None]] = ContextVar("listener", default=_as_python_warning)


def warn(message: str, kind: str = "", *, is_minor: bool = False) -> None:
    _listener.get()(Notice(message, kind, is_minor=is_minor))


def announce(notices: Iterable[Notice]) -> None:
    for notice in notices:
        _listener.get()(notice)


@contextmanager
def listening(listener: Callable[[Notice], None]) -> Iterator[None]:
    """Meanwhile, the notices of this thread go to `listener` alone."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


@contextmanager
def collecting() -> Iterator[list[Notice]]:
    """Hold notices back in a list. A failure lets them through, as they may explain it."""
    notices: list[Notice] = []
    try:
        with listening(notices.append):
            yield notices
    except Exception:
        announce(notices)
        raise
