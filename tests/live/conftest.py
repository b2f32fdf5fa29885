"""Tests against real toolchains. LLVM_RELEASES=17,18 picks other releases than Debian's."""

import functools
import os

import pytest

from tests.support.toolchain import DEBIAN_RELEASES, INPUTS, build

RELEASES = [int(n) for n in os.environ.get("LLVM_RELEASES", "").split(",") if n] or DEBIAN_RELEASES


def pytest_generate_tests(metafunc):
    if "release" in metafunc.fixturenames:
        oldest = metafunc.definition.get_closest_marker("since")
        metafunc.parametrize("release", [n for n in RELEASES if not oldest or n >= oldest.args[0]])


@pytest.fixture(scope="session")
def tour(tmp_path_factory):
    """Builds inputs/src/tour.cpp. Releases before 17 read no PIE."""

    @functools.cache
    def built(release, *flags):
        flags = ("-no-pie", *flags) if release < 17 else flags
        binary = tmp_path_factory.mktemp("tour") / "tour"
        return build(INPUTS / "src/tour.cpp", binary, *flags, release=release)

    return built
