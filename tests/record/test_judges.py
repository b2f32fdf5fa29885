"""heaptrack judges the peak and the live bytes, and valgrind's DHAT what is never touched."""

import json
import re
from collections import Counter

import pytest

from tests.record.recording import PROGRAMS, figures, record
from tests.support.toolchain import call, tool

SOURCE = "mixed.c"


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    binary = tmp_path_factory.mktemp("plain") / "mixed"
    flags = ("-O1", "-gdwarf-4", "-fno-optimize-sibling-calls")
    call(tool("clang", 22), *flags, PROGRAMS / SOURCE, "-o", binary)
    return binary


@pytest.fixture(scope="module")
def ours(probe, program, tmp_path_factory):
    binary = program(SOURCE)
    folder = record(probe, tmp_path_factory.mktemp("heaps"), binary)
    return lambda column: {
        site: value for site, (value,) in figures(folder, [binary], [column]).items()
    }


@pytest.mark.parametrize(("column", "cost"), [("peak_size", "peak"), ("live_size", "leaked")])
def test_heaptrack(ours, plain, tmp_path, column, cost):
    call(tool("heaptrack"), "-o", tmp_path / "trace", plain)
    (trace,), stacks = tmp_path.glob("trace.*"), tmp_path / "stacks"
    call(tool("heaptrack_print"), trace, "--flamegraph-cost-type", cost, "-F", stacks)
    theirs = Counter()
    for site, size in re.findall(r"(?m);(\w+) \(mixed\.c\);? (\d+)$", stacks.read_text()):
        theirs[site] += int(size)
    assert len(+theirs) >= 3
    assert +Counter(ours(column)) == pytest.approx(+theirs, rel=0.01)


def test_dhat(ours, plain, tmp_path):
    call(tool("valgrind"), "--tool=dhat", f"--dhat-out-file={tmp_path}/dhat.json", plain)
    document = json.loads((tmp_path / "dhat.json").read_text())
    touched = Counter()
    for point in document["pps"]:
        frames = (document["ftbl"][number] for number in point["fs"])
        site = next(frame for frame in frames if SOURCE in frame).split()[1]
        touched[site] += point["rb"] + point["wb"]
    never_touched = {site for site, size in touched.items() if not size}
    assert len(never_touched) == 2
    assert {
        site for site, count in ours("total_access_count").items() if not count
    } == never_touched
