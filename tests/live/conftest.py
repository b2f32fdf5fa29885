"""Tests against real toolchains. LLVM_RELEASES=17,18 picks other releases than Debian's."""

import functools
import os

import pytest

from memprof.schemas.releases import NEWEST_TESTED
from tests.support.toolchain import DEBIAN_RELEASES, INPUTS, build

RELEASES = [int(n) for n in os.environ.get("LLVM_RELEASES", "").split(",") if n] or DEBIAN_RELEASES


def pytest_generate_tests(metafunc):
    """A test of `release` runs its clang and llvm-profdata, and one of `compiler` only clang."""
    marker = metafunc.definition.get_closest_marker("since")
    releases = [n for n in RELEASES if not marker or n >= marker.args[0]]
    if "release" in metafunc.fixturenames:
        metafunc.parametrize("release", [n for n in releases if n <= NEWEST_TESTED])
    if "compiler" in metafunc.fixturenames:
        metafunc.parametrize("compiler", releases)


@pytest.fixture(scope="session")
def tour(tmp_path_factory):
    """Builds inputs/src/tour.cpp. Releases before 17 read no PIE."""

    @functools.cache
    def built(release, *flags):
        flags = ("-no-pie", *flags) if release < 17 else flags
        binary = tmp_path_factory.mktemp("tour") / "tour"
        return build(INPUTS / "src/tour.cpp", binary, *flags, release=release)

    return built
