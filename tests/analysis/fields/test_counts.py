"""Each field's accesses and verdict, in a program whose accesses are known by construction."""

import json

import numpy as np
import pytest

from memprof.analysis.fields.usage import folded
from memprof.base.arrays.ragged import Ragged
from tests.analysis.fields.builds import PROGRAMS, fields_by_path, recorded, types_by_name
from tests.support.cli import memprof
from tests.support.toolchain import build, call, record, tool

OBJECTS = 50
EXPECTED = {
    "Record": {
        "hot": (100, "hot"),
        "never": (0, "untouched"),
        "cold": (5, "cold"),
        "once": (1, "once"),
        "left": (30, "shared cell"),
        "right": (30, "shared cell"),
        "copied": (3, "once"),
        "spare": (0, "untouched"),
    },
    "Busy": {"flat_out": (1000, "hot"), "idle": (0, "untouched")},
    "Wide": {"a": (3, "hot"), "b": (0, "untouched"), "c": (7, "hot")},
    "Narrow": {"a": (0.5, "shared cell"), "b": (1, "shared cell"), "c": (0.5, "shared cell")},
    "Pair": {"x": (20, "hot"), "y": (20, "hot")},
}
OLD_FLAGS = "-g", "-mllvm", "-memprof-histogram", "-mllvm", "-memprof-use-callbacks"


def usage(type_):
    """The raw format rounds large counts."""
    fields = fields_by_path(type_).items()
    return {path: (round(f["per_object"], 1), f["verdict"]) for path, f in fields}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("counts"), ["counts.c"], "-O1")


@pytest.mark.parametrize("flags", ["-O0", "-O1", "-O2", "-O2 -fuse-ld=lld", "-O2 -fuse-ld=gold"])
def test_counts_and_verdicts(tmp_path, flags):
    types = types_by_name(*recorded(tmp_path, ["counts.c"], *flags.split()))
    found = {name: usage(types[name]) for name in EXPECTED}
    assert found["Record"].pop("lock")[1] == "unknown"  # its count depends on what libc overwrote
    assert found == EXPECTED
    assert {types[name]["objects"] for name in EXPECTED} == {OBJECTS}


def from_llvms_runtime(folder, *flags):
    """The arguments that name a raw profile of LLVM's runtime, with ranges in the right cells."""
    name = "__memprof_record_access_range"
    wrapped = f"-Wl,--wrap={name},--defsym=__wrap_{name}={name}_hist"
    binary = build(PROGRAMS / "counts.c", folder / "program", *OLD_FLAGS, wrapped, *flags)
    return record(binary, folder / "heap.raw"), "-b", binary


def test_llvms_runtime_stops_at_255(tmp_path):
    busy = types_by_name(*from_llvms_runtime(tmp_path))["Busy"]
    assert usage(busy)["flat_out"] == (255, "saturated")


def test_a_rounded_count_is_still_once(tmp_path):
    types = types_by_name(*from_llvms_runtime(tmp_path, "-DOBJECTS=8195"))
    once = fields_by_path(types["Record"])["once"]
    assert once["access_count"] > 8195 and once["verdict"] == "once"


def test_dhat_agrees(tmp_path, program):
    """It counts each byte, so a cell's count is that of the first byte of each access."""
    call(tool("clang", 22), "-O1", "-gdwarf-4", PROGRAMS / "counts.c", "-o", "plain", cwd=tmp_path)
    call(tool("valgrind"), "--tool=dhat", "--dhat-out-file=dhat.json", "./plain", cwd=tmp_path)
    record_type = types_by_name(*program)["Record"]
    points = json.loads((tmp_path / "dhat.json").read_text())["pps"]
    (point,) = [each for each in points if each["tb"] == record_type["total_size"]]
    counts, repeat = [], 1
    for number in point["acc"]:
        counts += [number] * repeat if number >= 0 else []
        repeat = -number if number < 0 else 1
    fields = fields_by_path(record_type)
    for name in ("hot", "never", "cold", "once", "left", "spare"):
        assert fields[name]["access_count"] == counts[fields[name]["offset"]], name


def test_only_what_is_idle_and_the_programs_own_is_moved(program):
    advice = types_by_name(*program)["Record"]["advice"]
    assert [each["fields"] for each in advice if each["kind"] == "move"] == [["spare"]]


def test_a_stale_last_cell_is_not_believed_without_the_probe(tmp_path):
    program = from_llvms_runtime(tmp_path)
    assert usage(types_by_name(*program)["Short"])["d"][1] == "unknown"
    assert "no multiple of 8" in memprof("top", "--offsets", *program).stderr
    memprof("run", "-o", tmp_path / "heap.parquet", "--", program[2])
    assert usage(types_by_name(tmp_path / "heap.parquet")["Short"])["d"] == (2, "hot")
    for command in (["fields"], ["top", "--offsets"]):
        assert memprof(*command, tmp_path / "heap.parquet").stderr == ""


@pytest.mark.parametrize(("release", "cause"), [(22, "wrong offsets"), (19, "clang 19")])
def test_untrusted_counts_are_said_also_from_a_snapshot(tmp_path, release, cause):
    binary = build(PROGRAMS / "counts.c", tmp_path / "program", *OLD_FLAGS, release=release)
    profile, snapshot = record(binary, tmp_path / "heap.raw"), tmp_path / "heap.parquet"
    memprof("merge", profile, "-b", binary, "-o", snapshot)
    binary.unlink()
    for command in (["fields"], ["top", "--offsets"]):
        assert cause in memprof(*command, snapshot).stderr
    found = types_by_name(snapshot)["Record"]
    assert {verdict for _, verdict in usage(found).values()} == {"unknown"}
    assert not found["advice"] and found["untouched_size"] is None


def test_histogram_flags_put_a_copy_in_its_own_cells(tmp_path):
    arguments = recorded(tmp_path, ["counts.c"], "-O1", kind=["--histogram"])
    result = memprof("top", "--offsets", "--json", *arguments)
    never, (start, end), *_ = result.json()["rows"][0]["untouched_offsets"]
    assert (never, start) == ([8, 16], 64) and end >= 128  # there begins a mutex, which libc sets
    assert "cannot be trusted" not in result.stderr
    assert "trusted" not in memprof("top", "--offsets", arguments[0]).stderr


def test_llvms_counts_are_not_trusted_without_the_program(tmp_path):
    assert "give the program" in memprof("top", "--offsets", from_llvms_runtime(tmp_path)[0]).stderr


@pytest.mark.parametrize("seed", range(20))
def test_folding_is_a_sum_by_position(seed):
    random = np.random.default_rng(seed)
    rows = [random.integers(0, 9, random.choice([1, 3, 7, 40])).tolist() for _ in range(6)]
    chosen = np.flatnonzero(random.random(6) < 0.7)
    skipped, period = int(random.integers(3)), int(random.integers(6))
    expected = np.zeros(40, int)
    for row in chosen:
        for position, count in enumerate(rows[row][skipped:]):
            expected[position % period if period else position] += count
    found = folded(Ragged.from_lists(rows, np.uint32), chosen, skipped, period)
    assert np.trim_zeros(found, "b").tolist() == np.trim_zeros(expected, "b").tolist()
