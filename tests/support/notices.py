"""Catch the warnings of code under test."""

from contextlib import contextmanager

from memprof.base.notices import listening


@contextmanager
def collecting():
    """Yield a list that receives the notices, in place of the listener."""
    notices = []
    with listening(notices.append):
        yield notices
