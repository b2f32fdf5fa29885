"""`Profile.save` follows the same rules for outputs as the commands."""

import os
import shutil

import pytest

import memprof
from tests.support.profiles import RUNS, SHOP
from tests.support.toolchain import INPUTS

pytestmark = pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    os.mkdir("runs")
    for source, copy in (
        (RUNS[0], "a.raw"),
        (RUNS[1], "runs/b.raw"),
        (SHOP / "shop", "app"),
        (SHOP / "base.parquet", "all.parquet"),
        (INPUTS / "probe/service.raw", "service.raw"),
        (INPUTS / "probe/service.raw.probe", "service.raw.probe"),
    ):
        shutil.copyfile(source, copy)
    (tmp_path / "cut.raw").write_bytes(RUNS[2].read_bytes()[:-9])


@pytest.mark.parametrize(
    "inputs, output, form",
    [
        ("a.raw", "app", "raw"),
        ("a.raw", "a.raw", "yaml"),
        ("a.raw", "a.raw", "indexed"),
        ("all.parquet", "all.parquet", "raw"),
        ("runs", "runs/b.raw", "snapshot"),
        ("service.raw", "service.raw.probe", "raw"),
        ("a.raw cut.raw", "cut.raw", "raw"),
    ],
)
def test_an_input_or_a_binary_is_never_replaced(tmp_path, inputs, output, form):
    before = (tmp_path / output).read_bytes()
    profile = memprof.load(inputs.split(), keep_going=True)
    with pytest.raises(memprof.MemprofError, match="would be lost"):
        profile.save(output, form)
    assert (tmp_path / output).read_bytes() == before
    assert not list(tmp_path.rglob(".memprof-*"))


def test_a_merge_may_replace_a_profile_that_it_holds():
    profile = memprof.load(["all.parquet", "runs"])
    for _ in range(2):
        profile.save("all.parquet")
        assert memprof.load("all.parquet").total_size == profile.total_size


def test_a_change_since_the_load_is_not_undone():
    slow = memprof.load(["all.parquet", "a.raw"])
    fast = memprof.load(["all.parquet", "runs"])
    fast.save("all.parquet")
    with pytest.raises(memprof.MemprofError, match="changed it meanwhile"):
        slow.save("all.parquet")
    assert memprof.load("all.parquet").total_size == fast.total_size


def test_the_whole_file_is_synced_before_it_is_renamed(monkeypatch):
    synced = []

    def note(descriptor):
        synced.append((os.fstat(descriptor).st_size, os.path.exists("new.raw")))

    monkeypatch.setattr(os, "fsync", note)
    memprof.load("a.raw").save("new.raw")
    assert synced == [(os.path.getsize("new.raw"), False)]
