"""What reads, writes and values show of fields, and the spare capacity of containers."""

import numpy as np
import pyarrow.parquet as pq
import pytest

from memprof.base.arrays.ragged import Ragged
from memprof.model.byte_uses import ByteUseSums
from tests.analysis.fields.builds import compiled, fields_by_path, recorded, types_by_name
from tests.support.cli import memprof
from tests.support.profiles import load
from tests.support.toolchain import record

FINDINGS = {
    "Item": {
        "never_read": "never read",
        "always_null": "always null",
        "null_owner": "always null",
        "one_value": "one value",
        "small_one_value": "one value",
        "always_zero": "always zero",
    },
    "Point": {"never_read": "never read", "always_null": "always null"},
}
SPARE = {("reserve_text()", "string"): 10 * 800, ("grow()", "vector"): 63 * 8}
SECRET = (0x5EC2E75EC2E7).to_bytes(6, "little")


def findings(*arguments):
    types = types_by_name(*arguments)
    return {
        name: {
            path: f["finding"] for path, f in fields_by_path(types[name]).items() if f["finding"]
        }
        for name in FINDINGS
    }


def spare(*arguments):
    rows = memprof("fields", *arguments, "--json").json()["spare_capacity"]
    return {(row["site"], row["container"]): row["spare_size"] for row in rows}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return compiled(tmp_path_factory.mktemp("contents"), ["contents.cpp"], "-O1")


@pytest.fixture(scope="module")
def snapshot(program):
    memprof("run", "-o", path := program.with_name("heap.parquet"), "--", program)
    return path


@pytest.mark.parametrize(("release", "flags"), [(22, "-O0"), (22, "-O2"), (16, "-O1")])
def test_findings_and_spare_capacity(tmp_path, release, flags):
    arguments = recorded(tmp_path, ["contents.cpp"], flags, release=release)
    assert (findings(*arguments), spare(*arguments)) == (FINDINGS, SPARE)


def test_a_snapshot_has_them_and_no_value(snapshot):
    assert (findings(snapshot), spare(snapshot)) == (FINDINGS, SPARE)
    rows = pq.read_table(snapshot)["byte_uses"].to_pylist()
    uses = np.frombuffer(b"".join(rows), "<u2")
    assert len(uses) and SECRET not in uses.tobytes() and SECRET not in uses.astype("u1").tobytes()


def test_what_the_kernel_writes_is_not_untouched(snapshot):
    item = types_by_name(snapshot)["Item"]
    field = fields_by_path(item)["from_the_kernel"]
    assert field["per_object"] == 4 and not field["finding"]  # two cells, cleared and then written
    assert not [each for each in item["advice"] if each["fields"] == ["from_the_kernel"]]


def test_the_text_says_what_to_do(snapshot):
    text = " ".join(memprof("fields", snapshot).text.split())
    assert "never_read (8 B) is written and never read" in text
    assert "always_null and null_owner (16 B) are null in every object" in text
    assert "7.8 KiB 80.0% 7.8 KiB 10 string reserve_text()" in text


def test_the_api_has_them(snapshot):
    profile = load(snapshot)
    assert profile.spare_capacity().spare_size.tolist() == list(SPARE.values())
    assert set(profile.fields().query("finding == 'one value'").path) >= {"one_value"}


def test_a_merge_keeps_them_unless_a_run_lacks_them(program, snapshot, tmp_path):
    other = record(program, tmp_path / "other.raw")
    assert findings(snapshot, other, "-b", program) == FINDINGS
    assert spare(snapshot, other, "-b", program) == {key: 2 * size for key, size in SPARE.items()}
    memprof("merge", other, "-o", tmp_path / "merged.raw")  # which has no room for them
    assert findings(snapshot, tmp_path / "merged.raw", "-b", program) == {"Item": {}, "Point": {}}


def test_code_built_without_fields_hides_no_access(tmp_path):
    linking = memprof("flags", "--fields", "--link").text.split()
    arguments = recorded(tmp_path, ["contents.cpp"], "-O1", "-g", *linking, kind=["--compile"])
    assert findings(*arguments)["Item"] == {}
    verdicts = {f["verdict"] for f in fields_by_path(types_by_name(*arguments)["Item"]).values()}
    assert "untouched" not in verdicts


@pytest.mark.parametrize("seed", range(10))
def test_uses_combine_by_position(seed):
    random, sums = np.random.default_rng(seed), ByteUseSums()
    expected, is_lacking = np.zeros((4, 5000), np.uint16), np.zeros(4, bool)
    for _ in range(6):
        rows = random.integers(4, size=3)
        lengths = random.choice([0, 3, 40, 5000], 3, p=[0.04, 0.4, 0.4, 0.16])
        lists = [(1 << random.integers(15, size=length)).tolist() for length in lengths]
        sums.add(rows, Ragged.from_lists(lists, np.uint16), 4)
        for row, uses in zip(rows, lists, strict=True):
            expected[row, : len(uses)] |= np.array(uses, np.uint16)
            is_lacking[row] |= not uses
    order = random.permutation(4)
    wanted = [
        [] if is_lacking[row] else np.trim_zeros(expected[row], "b").tolist() for row in order
    ]
    assert sums.result(order).to_lists() == wanted
