"""Google's pprof opens the export, and prints what `top` does."""

import os
import random
import re
from collections import Counter

import pytest
from construct import VarInt

from memprof.output.export.pprof_wire import varints
from tests.report import profiles
from tests.report.profiles import ODD_NAMES, SHOP, UNNAMED, snapshot, top, tour
from tests.support.cli import memprof, refusal
from tests.support.toolchain import INPUTS, call, tool

TYPES = {
    "alloc_objects": "alloc_count",
    "alloc_space": "total_size",
    "accesses": "total_access_count",
}
_ROW = re.compile(
    r"^ *(\d+)B? +\S+% +\S+% +(\d+)B? +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", re.M
)


@pytest.fixture
def pprof(tmp_path):
    def run(profile, *flags):
        path = tmp_path / "heap.pb.gz"
        memprof("export", *profile, "--format", "pprof", "-o", path)
        environment = {**os.environ, "PPROF_TMPDIR": str(tmp_path)}
        return call(tool("go"), "tool", "pprof", *flags, path, env=environment).decode()

    return run


def listing(pprof, profile, *flags, unit="B"):
    """The total, and the flat and the cumulative value of each name."""
    text = pprof(profile, "-top", "-nodefraction=0", f"-unit={unit}", *flags)
    flat, cumulative = Counter(), Counter()
    for own, through, name in _ROW.findall(text):
        flat[name] += int(own)
        cumulative[name] += int(through)
    return int(re.search(r"of (\d+)B? total", text)[1]), +flat, +cumulative


def by_name(rows, key):
    sums = Counter()
    for row in rows:
        sums[row["name"]] += row[key]
    return +sums


@pytest.mark.parametrize(
    ("kind", "column"),
    [("inuse_space", "live_size"), ("inuse_objects", "live_count"), ("peak_space", "peak_size")],
)
def test_what_is_live(pprof, kind, column):
    profile, unit = [INPUTS / "probe/service.parquet"], "B" if "space" in kind else "count"
    total, flat, _ = listing(pprof, profile, f"-sample_index={kind}", unit=unit)
    expected = top(profile)
    assert (total, flat) == (expected["total"][column], by_name(expected["rows"], column))


@pytest.mark.parametrize("profile", [SHOP, UNNAMED, tour("v1"), tour("v5")])
@pytest.mark.parametrize("kind", TYPES)
def test_totals_and_functions(pprof, profile, kind):
    unit = "B" if kind == "alloc_space" else "count"
    total, flat, _ = listing(pprof, profile, f"-sample_index={kind}", unit=unit)
    expected = top(profile)
    assert total == expected["total"][TYPES[kind]]
    assert flat == by_name(expected["rows"], TYPES[kind])


def test_cumulative_bytes_count_inlined_callers(pprof):
    expected = by_name(top(tour("v5"))["rows"], "cumulative_size")
    cumulative = listing(pprof, tour("v5"))[2]
    assert {name: cumulative[name] for name in expected} == expected
    assert "innermost(unsigned long) (inline)" in pprof(tour("v5"), "-traces")


def test_lines_and_mappings(pprof):
    assert listing(pprof, SHOP, "-lines")[1]["load_orders() src/shop.cpp:34"] == 1_200_000
    mappings = pprof(SHOP, "-raw").partition("Mappings\n")[2].splitlines()
    assert re.fullmatch(r"1: \S+ shop [0-9a-f]{40} \[FN]\[FL]\[LN]\[IN]", mappings[0])
    assert any(" libstore.so " in mapping for mapping in mappings)


@pytest.mark.parametrize("hotness", ["cold", "notcold", "hot"])
def test_hotness_label(pprof, hotness):
    rows = [row for row in top(SHOP, "--by", "context")["rows"] if row["hotness"] == hotness]
    flat = listing(pprof, SHOP, f"-tagfocus=hotness=^{hotness}$")[1]
    assert rows and flat == by_name(rows, "total_size")


def test_what_is_missing_is_left_out(pprof, tmp_path):
    assert "hotness" not in pprof(tour("v1"), "-raw")
    profile = profiles.index(tmp_path)
    assert "\nalloc_objects/count alloc_space/bytes[dflt]\n" in pprof(profile, "-raw")
    said = memprof("export", *profile, "--format", "pprof", "-o", "-").stderr
    assert "accesses is left out" in said


def test_odd_profiles(pprof, tmp_path):
    flat = listing(pprof, snapshot(tmp_path, profiles.with_odd_names))[1]
    assert flat[ODD_NAMES["store_fill"]] == 1_800_000
    assert listing(pprof, snapshot(tmp_path, profiles.without_frames))[1]["[no frames]"]
    assert "alloc_space" in pprof(snapshot(tmp_path, profiles.without_contexts), "-raw")


def test_a_total_that_pprof_cannot_hold(tmp_path):
    profile, path = snapshot(tmp_path, profiles.with_sizes(2**60)), tmp_path / "out"
    assert "2^63" in refusal("export", *profile, "--format", "pprof", "-o", path)
    assert not path.exists()


def test_varints():
    seeded = random.Random(1)
    values = [0, 127, 128, 2**64 - 1, *(seeded.getrandbits(bits) for bits in range(1, 65))]
    assert list(map(bytes, varints(values).to_lists())) == list(map(VarInt.build, values))
