"""A saving is what the program's own allocator would give back."""

import os

import numpy as np
import pytest

from memprof.analysis.fields.size_classes import ALLOCATORS
from tests.analysis.fields.builds import compiled, types_by_name
from tests.support.cli import memprof
from tests.support.toolchain import call, missing, tool

LIBRARIES = {
    "glibc": "libc.so.6",
    "jemalloc": "libjemalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
    "mimalloc": "libmimalloc.so.2",
}
USABLE_SIZES = r"""
#include <malloc.h>
#include <stdio.h>
int main(void) {
  for (size_t size = 1; size <= 16384; size += size < 1100 ? 1 : 61)
    printf("%zu %zu\n", size, malloc_usable_size(malloc(size)));
}"""


def library_of(allocator):
    path = call(tool("gcc"), f"-print-file-name={LIBRARIES[allocator]}").decode().strip()
    return path if "/" in path else missing(allocator)


def snapshot_of(folder, *flags):
    binary = compiled(folder, ["savings.cpp"], "-O1", "-g", *flags, kind=())
    memprof("run", "-o", folder / "heap.parquet", "--", binary)
    return folder / "heap.parquet"


@pytest.fixture(scope="module")
def snapshot(tmp_path_factory):
    return snapshot_of(tmp_path_factory.mktemp("savings"))


@pytest.mark.parametrize("allocator", ALLOCATORS, ids=lambda each: each.name)
def test_size_classes_are_the_real_allocators(tmp_path, allocator):
    call(tool("gcc"), "-x", "c", "-", "-o", tmp_path / "sizes", input=USABLE_SIZES.encode())
    printed = call(tmp_path / "sizes", env={**os.environ, "LD_PRELOAD": library_of(allocator.name)})
    requests, usable = np.array(printed.split(), int).reshape(-1, 2).T
    assert (allocator.footprints(requests) - allocator.header).tolist() == usable.tolist()


def test_savings_under_glibc(snapshot):
    types = types_by_name(snapshot)
    figures = {
        name: [types[name][key] for key in ("proposed_size", "saving", "to_next_class")]
        for name in ("Small", "Kept", "Churned", "Item")
    }
    assert figures == {
        "Small": [16, 0, None],
        "Kept": [24, 16 * 1000, None],
        "Churned": [40, 16 * 5000, 16],
        "Item": [24, 16 * 100, None],
    }
    assert "same size class of glibc" in types["Small"]["advice"][0]["text"]


@pytest.mark.parametrize("allocator", ["jemalloc", "tcmalloc", "mimalloc"])
def test_the_allocator_is_the_one_that_the_program_loaded(tmp_path, allocator):
    found = types_by_name(snapshot_of(tmp_path, "-Wl,--no-as-needed", library_of(allocator)))[
        "Small"
    ]
    assert (found["allocator"], found["saving"]) == (allocator, 1000 * 16)


def test_types_are_ranked_by_the_saving_at_the_peak(snapshot):
    types = types_by_name(snapshot, "--sort", "saving")
    assert next(iter(types)) == "Kept"
    assert (types["Kept"]["peak_saving"], types["Churned"]["peak_saving"]) == (16_000, 0)
    lines = memprof("fields", snapshot, "-n", 1).text.splitlines()
    first = lines[next(n for n, line in enumerate(lines) if "saving at peak" in line) + 1]
    assert first.split()[-2:] == ["reorder", "Kept"]


@pytest.mark.parametrize("library", ["libstdc++", "libc++"])
def test_a_node_shrinks_as_predicted(tmp_path_factory, library):
    if library == "libc++" and b"/" not in call(tool("clang++", 22), "-print-file-name=libc++.so"):
        missing("libc++")
    before, after = (
        types_by_name(snapshot_of(tmp_path_factory.mktemp("nodes"), f"-stdlib={library}", flag))
        for flag in ("-USLIM", "-DSLIM")
    )
    nodes = [name for name, each in before.items() if "std::" in name and each["objects"] == 100]
    nodes = [name for name in nodes if before[name]["shape"] == "object"]
    assert len(nodes) == 4
    for name in nodes:
        assert before[name]["proposed_size"] == after[name]["size"], name
        assert before[name]["saving"] == 100 * (before[name]["size"] - after[name]["size"]) > 0
