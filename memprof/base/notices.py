"""Warnings about data that was dropped, guessed or is in doubt.

A notice goes straight to the current listener: the command line prints it, and the API raises a
Python warning. Nothing holds notices back or sends them twice.
"""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from memprof.errors import MemprofWarning, without_secrets


class Notice(NamedTuple):
    message: str
    kind: str = ""  # lets a caller such as `check` treat some notices differently
    path: str = ""
    is_minor: bool = False  # it cannot change the result, so only --verbose shows it


def _as_python_warning(notice: Notice) -> None:
    if not notice.is_minor:
        warnings.warn(notice.message, MemprofWarning, stacklevel=3)


_listener: ContextVar[Callable[[Notice], None]] = ContextVar("listener", default=_as_python_warning)


def warn(message: str, kind: str = "", *, is_minor: bool = False) -> None:
    """Send one warning to the listener."""
    _listener.get()(Notice(without_secrets(message), kind, is_minor=is_minor))


def announce(notices: Iterable[Notice]) -> None:
    """Send notices that a function has returned to the listener."""
    for notice in notices:
        _listener.get()(notice._replace(message=without_secrets(notice.message)))


@contextmanager
def listening(listener: Callable[[Notice], None]) -> Iterator[None]:
    """Make `listener` the only receiver of this thread's notices inside the block."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def muted(*kinds: str) -> AbstractContextManager[None]:
    """Drop the notices of these kinds inside the block, or all notices if no kind is given."""
    outer = _listener.get()
    return listening(lambda notice: outer(notice) if kinds and notice.kind not in kinds else None)


@contextmanager
def recorded() -> Iterator[list[Notice]]:
    """Yield a list that gets a copy of each notice. The listener still receives them."""
    outer = _listener.get()
    notices: list[Notice] = []

    def record(notice: Notice) -> None:
        notices.append(notice)
        outer(notice)

    with listening(record):
        yield notices
