"""The scan for leaks, on a program whose leaks are known by construction."""

import os
import re
import subprocess
from collections import Counter
from functools import cache

import pytest

from memprof.record.recorder.build import COMPILE_FLAGS, SOURCES
from memprof.schemas import heap_graph
from memprof.schemas.dtypes import dtype_of
from tests.record.recording import PROGRAMS, figures, record
from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, tool

COLUMNS = ["leaked_size", "leaked_count", "lost_size", "dragged_size"]
PLAIN = {"lose_plain": (1_005_024, 6, 1_005_024, 0)}
KINDS = {
    **PLAIN,
    "lose_behind_stale_pointers": (20_480, 512, 20_480, 0),
    "lose_list": (240, 10, 24, 1216),
    "lose_text": (1000, 10, 0, 0),
    "lose_cycle": (48, 2, 24, 24),
    "lose_in_thread": (777, 1, 777, 0),
}


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    @cache
    def built(*flags):
        binary = tmp_path_factory.mktemp("leaks") / "leaks"
        call(tool("gcc"), "-O2", "-g", "-w", "-pthread", PROGRAMS / "leaks.c", *flags, "-o", binary)
        return binary

    return built


def leaks(probe, folder, *command):
    found = figures(record(probe, folder, *command), command[0], columns=COLUMNS)
    return {name: row for name, row in found.items() if any(row)}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_each_kind_of_leak_is_found(probe, build, tmp_path, level):
    assert leaks(probe, tmp_path, build(level), "kinds") == KINDS


@pytest.mark.parametrize("case", ["places", "threads", "fork", "exit", "main-ends-first"])
def test_what_is_held_is_no_leak(probe, build, tmp_path, case):
    assert leaks(probe, tmp_path, build("-O2"), case) == PLAIN


@pytest.mark.parametrize("library", ["-ljemalloc", "-ltcmalloc_minimal", "-lmimalloc"])
def test_other_allocators(probe, build, tmp_path, library):
    """Their own data may still point to a block, and hide that it has leaked."""
    found = leaks(probe, tmp_path, build("-O2", library), "threads")
    assert found.keys() == PLAIN.keys() and found["lose_plain"][0] >= 804_000


def test_the_layouts_of_a_graph_are_those_of_the_schema(tmp_path):
    layouts = {"header": "HEADER", "part": "PART", "block": "BLOCK", "pointer": "POINTER"}
    layouts |= {"root_pointer": "ROOT_POINTER", "stack": "STACK"}
    lines = ['#include "scan/graph.h"']
    for name, layout in layouts.items():
        dtype, struct = dtype_of(getattr(heap_graph, layout)), f"struct graph_{name}"
        lines.append(f'_Static_assert(sizeof({struct}) == {dtype.itemsize}, "");')
        for field, (_, offset) in dtype.fields.items():
            lines.append(f'_Static_assert(offsetof({struct}, {field}) == {offset}, "");')
    (source := tmp_path / "layouts.c").write_text("\n".join(lines))
    call(tool("gcc"), *COMPILE_FLAGS, f"-I{SOURCES}", "-fsyntax-only", source)


def test_leak_sanitizer_agrees(build):
    environment = {**os.environ, "LSAN_OPTIONS": "malloc_context_size=2"}
    done = subprocess.run([build("-fsanitize=leak"), "kinds"], capture_output=True, env=environment)
    judged = Counter()
    for size, site in re.findall(r"leak of (\d+) b.*\n.*\n +#1 \w+ in (\w+)", done.stderr.decode()):
        judged[site] += int(size)
    assert judged == {site: row[0] for site, row in KINDS.items()}


@pytest.mark.parametrize(
    ("case", "options", "status"), [("sandbox", "", 0), ("killed", "", -9), ("", "sample=1K", 0)]
)
def test_without_a_scan_the_figures_are_missing(probe, build, tmp_path, case, options, status):
    record(probe, tmp_path, build("-O2"), case, options=options, status=status)
    assert memprof("top", tmp_path, "--json").json()["total"]["leaked_size"] is None
    assert "no figures of leaked bytes" in refusal("top", tmp_path, "--leaked")


def test_lost_blocks_are_listed_before_those_that_they_drag_along(probe, build, tmp_path):
    record(probe, tmp_path, build("-O2"), "kinds")
    rows = memprof("top", tmp_path, "-b", build("-O2"), "--leaked", "--json").json()["rows"]
    assert [row["name"] for row in rows[2:]] == [
        "lose_list",
        "lose_in_thread",
        "lose_cycle",
        "lose_text",
    ]
    assert (
        "Leaked: 1003.5 KiB in 541 blocks, from lose_plain, "
        in memprof("top", tmp_path, "-b", build("-O2")).text
    )
