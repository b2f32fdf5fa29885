import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.record.running import run
from tests.support.toolchain import call, tool

PROGRAMS = Path(__file__).parent / "programs"


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """Build one of the programs, once for each command."""

    @cache
    def build(name, compiler="gcc", *flags):
        binary = tmp_path_factory.mktemp(name) / name
        call(tool(compiler), "-O1", "-g", "-pthread", PROGRAMS / f"{name}.c", *flags, "-o", binary)
        return binary

    return build


@pytest.fixture
def record(built, tmp_path):
    """Record a command, or some steps of programs/sizes.c. Returns the snapshot's path."""

    def recorded(*steps, program=None, options=(), status=0, **environment):
        command = [program or built("sizes"), *steps]
        found, messages = run(tmp_path, *options, "--", *command, **environment)
        assert found == status, messages
        return tmp_path / "out.parquet"

    return recorded


@pytest.fixture
def bare(built):
    """The number that some steps of programs/sizes.c print without the recorder."""
    return lambda *steps: int(subprocess.check_output([built("sizes"), *steps], timeout=60))
