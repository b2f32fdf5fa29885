import itertools
import os
import signal

import pytest


@pytest.fixture(autouse=True, scope="session")
def apart_from_this_machine(tmp_path_factory):
    """No test sees the user's cache, the system's libraries or a debuginfod server, unasked."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("DEBUGINFOD_", "MEMPROF_"))]:
            patch.delenv(name)
        patch.delenv("COLUMNS", raising=False)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        patch.setenv("MEMPROF_SYSROOT", str(tmp_path_factory.mktemp("sysroot")))
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")  # whatever an S3 test forgets
        yield


@pytest.fixture(autouse=True, scope="session")
def signals_as_in_a_terminal():
    """A background job ignores these, and the programs that the tests start would inherit that."""
    for name in ("SIGINT", "SIGQUIT", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(
                number, signal.default_int_handler if name == "SIGINT" else signal.SIG_DFL
            )


@pytest.fixture
def save(tmp_path):
    """Write bytes or text to a new file in the test's folder, and return its path."""
    numbers = itertools.count()

    def write(content, name=None):
        path = tmp_path / (name or f"file{next(numbers)}.raw")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write
