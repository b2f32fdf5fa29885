from functools import cache

import pytest

from memprof.record.probe.build import built_probe
from tests.record.recording import PROGRAMS
from tests.support.toolchain import build, tool


@pytest.fixture(scope="session")
def probe(tmp_path_factory):
    tool("cc")
    return built_probe(tmp_path_factory.mktemp("probe"))


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Build one of the programs, once for each set of flags."""

    @cache
    def built(source, *flags, release=22):
        binary = tmp_path_factory.mktemp("program") / source.partition(".")[0]
        return build(PROGRAMS / source, binary, "-pthread", *flags, release=release)

    return built


@pytest.fixture(scope="session")
def known(program):
    return program("known.c")
