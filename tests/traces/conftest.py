"""Run a test with each release of libipt."""

import os
from pathlib import Path

import pytest

from memprof.traces.pt import libipt
from tests.support.toolchain import missing
from tests.traces.lldb import libipt_release, need_libipt


@pytest.fixture(params=["installed", "trixie", "sid"])
def each_libipt(request, monkeypatch):
    """Make memprof load that library, and return its release, such as (2, 1)."""
    need_libipt()
    if request.param != "installed":
        path = Path(os.environ.get("LIBIPT_RELEASES", ""), request.param, libipt.LIBRARY)
        if not path.exists():
            missing(f"the libipt of Debian {request.param} (tests/traces/libipt-releases.sh)")
        monkeypatch.setattr(libipt, "LIBRARY", str(path))
    libipt.library.cache_clear()
    yield libipt_release(libipt.library())
    libipt.library.cache_clear()
