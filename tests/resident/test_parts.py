"""`memprof rss` on programs whose parts are known by construction."""

import os
import re
import signal
import subprocess
import time

import pytest

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.record.recorder.build import built_recorder
from tests.record.running import PATIENCE, finish, start_run
from tests.resident.answers import MIB, by_site, mib, rss
from tests.support.cli import memprof
from tests.support.profiles import SHOP, load, top
from tests.support.toolchain import call, tool

BLOCKS = 1000 / MIB  # of one of `small_blocks`


def assert_parts(parts):
    assert parts["heap"] == mib(20000 * BLOCKS, 0.1)  # not the untouched block, nor the one read
    assert parts["mapped"] == 30 * MIB
    assert parts["static"] == mib(8.5, 1.5)
    assert parts["stacks"] == mib(4)
    assert 6 * MIB < parts["files"] < 14 * MIB


def test_each_part(record, bare):
    path = record("parts")
    for moment in ("peak", "end"):
        document = rss(path, "--at", moment)
        assert_parts(document["parts"])
        assert document["parts"]["pinned"] == mib(20000 * 8 / MIB, 0.05)
        assert document["parts"]["other"] < document["rss"] / 1000
        assert document["rss"] == pytest.approx(bare("parts", "peak"), rel=0.02)
        assert 0 < document["recorder"] < 3 * MIB
    assert {"name": "shared memory", "size": 6 * MIB} in document["files"]
    (row,) = load(path).rss("end").to_dict("records")
    assert (row["name"], row["rss"], row["mapped"]) == ("sizes", document["rss"], 30 * MIB)
    assert load(path).timeline()["rss"].iloc[-1] == pytest.approx(document["rss"], rel=0.01)
    text = memprof("rss", path).text
    assert "largest part is `mapped`" in text and f"top --mapped --by line {path}" in text


@pytest.mark.parametrize("allocator", ["jemalloc.so.2", "tcmalloc_minimal.so.4", "mimalloc.so.2"])
def test_what_an_allocator_maps_is_not_counted_again(record, built, allocator):
    library = subprocess.check_output([tool("gcc"), f"-print-file-name=lib{allocator}"], text=True)
    if not os.path.isabs(library):
        tool(f"lib{allocator}")
    path = record("blocks", "arena", program=built("sizes", "gcc", library.strip()))
    document = rss(path)
    assert by_site(path, "mapped_size") == {"arena": 48 * MIB}
    assert document["parts"]["heap"] == mib(30000 * BLOCKS)
    assert document["parts"]["other"] < document["rss"] / 100
    (process,) = merge_inputs(Reading.of([str(path)])).processes
    assert allocator.startswith(process.residency.allocator)


@pytest.mark.parametrize(
    ("step", "part"), [("brief-arena", "mapped"), ("brief-block", "heap"), ("shrunk-block", "heap")]
)
def test_a_peak_is_seen_before_it_falls(record, step, part):
    path = record(step)
    peak = rss(path)
    assert peak["parts"][part] == mib(48)
    assert peak["processes"][0]["nearness"] > 0.97
    assert rss(path, "--at", "end")["rss"] < 4 * MIB


def test_the_peak_is_due_to_the_blocks_that_were_freed_afterwards(record):
    path = record("no-survivors")
    peak, end = rss(path), rss(path, "--at", "end")
    assert peak["rss"] >= end["rss"]
    assert peak["parts"]["heap"] > 35 * MIB and end["parts"]["free"] > 35 * MIB
    assert "malloc_trim" in memprof("rss", path, "--at", "end").text


def test_removing_the_site_that_pins_pages_frees_them(record, bare):
    path = record("fragments", "trim")
    first = top(path, "--pinned")["rows"][0]
    assert first["name"] == "survivor"
    saved = bare("fragments", "trim", "rss") - bare("no-survivors", "trim", "rss")
    assert first["pinned_size"] + first["live_size"] == pytest.approx(saved, rel=0.03)
    assert top(path)["total"]["pinned_size"] == rss(path, "--at", "end")["parts"]["pinned"]


def test_shared_memory_counts_once(record):
    document = rss(record("share"))
    assert len(document["processes"]) == 4
    assert all(process["parts"]["mapped"] == 32 * MIB for process in document["processes"])
    assert document["parts"]["mapped"] == mib(32)
    assert document["parts"]["heap"] == mib((16000 + 3 * 4000) * BLOCKS)
    assert sum(f["size"] for f in document["files"] if f["name"] == "shared memory") == 24 * MIB
    assert document["parts"]["files"] == mib(25.5, 1)


def test_runs_share_nothing(record, tmp_path):
    first = record("parts").rename(tmp_path / "first.parquet")
    second = record("parts")
    assert rss(first, second)["rss"] == rss(first)["rss"] + rss(second)["rss"]


@pytest.mark.parametrize("steps", [["parts"], ["sandbox", "parts"]])
def test_an_idle_process_is_looked_at_from_outside(built, tmp_path, steps):
    running = start_run(tmp_path, "--", built("sizes"), *steps, "wait", "kill")
    assert running.stdout.readline() == "ready\n"
    time.sleep(0.2)
    running.send_signal(signal.SIGUSR1)
    assert "so far" in running.stderr.readline(), finish(running)
    assert_parts(rss(tmp_path / "out.parquet", "--at", "end")["parts"])
    assert finish(running)[0] == 128 + signal.SIGKILL
    assert_parts(rss(tmp_path / "out.parquet")["parts"])
    assert by_site(tmp_path / "out.parquet", "mapped_size") == {"arena": 30 * MIB}
    assert "last look before" in memprof("rss", tmp_path / "out.parquet", "--at", "end").text


def test_run_looks_without_being_asked(built, tmp_path):
    for seconds in (1, 5, PATIENCE / 2):  # `run` must have had the CPU by then
        running = start_run(tmp_path, "--", built("sizes"), "arena", "wait", "kill")
        assert running.stdout.readline() == "ready\n"
        time.sleep(seconds)
        finish(running)
        if top(tmp_path / "out.parquet")["total"]["mapped_size"] == 48 * MIB:
            return
    pytest.fail("no look saw the arena")


def test_a_killed_process_keeps_its_last_look(record):
    (process,) = rss(record("blocks", "kill", status=128 + signal.SIGKILL))["processes"]
    assert process["parts"]["heap"] > 30000 * 1000 / 3


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its user")
def test_a_process_that_has_given_up_root(record):
    parts = rss(record("nobody", "blocks", "arena"), "--at", "end")["parts"]
    assert (parts["heap"], parts["mapped"]) == (mib(30000 * BLOCKS), 48 * MIB)


def test_without_proc_the_figures_are_missing_and_the_rest_works(built, tmp_path):
    hide = ["-rm", "sh", "-c", 'mount -t tmpfs none /proc && exec "$0" "$@"']
    if subprocess.run([tool("unshare"), *hide, "true"]).returncode:
        pytest.skip("this system allows no mount namespace")
    recorder, command = built_recorder(tmp_path), (built("sizes"), "blocks", "arena")
    environment = {"LD_PRELOAD": recorder, "MEMPROF_OPTIONS": f"log_path={tmp_path}/heap"}
    settings = [f"{name}={value}" for name, value in environment.items()]
    call("unshare", *hide, "env", *settings, *command)
    (path,) = tmp_path.glob("heap.*[0-9]")
    total = top(path)["total"]
    assert (total["live_size"], total["mapped_size"], total["pinned_size"]) == (
        30_000_000,
        None,
        None,
    )
    assert memprof("rss", path, "--json").json()["rss"] is None


@pytest.mark.parametrize("way", ["sampled", "instrumented"])
def test_pinned_and_free_are_missing_where_they_cannot_be_told(record, built, way):
    flags = memprof("flags").text.split() if way == "instrumented" else None
    program = built("sizes", "clang-22", *flags) if flags else None
    path = record("blocks", "arena", program=program, options=() if flags else ["--sample=32KiB"])
    document = rss(path)
    parts = document["parts"]
    assert (parts["pinned"], parts["free"], parts["mapped"]) == (None, None, 48 * MIB)
    assert parts["heap"] == pytest.approx(30000 * 1000, rel=0.2)
    assert parts["other"] < 7 * MIB
    assert ("plain build" if flags else "without --sample") in memprof("rss", path).text
    assert "plain build" in memprof("top", path, "--pinned", status=2).stderr


def test_an_older_profile_is_refused():
    assert "record it with `memprof run`" in memprof("rss", SHOP / "base.parquet", status=2).stderr


def test_a_scan_for_holders_is_not_the_programs_memory(record):
    document = rss(record("no-survivors", options=["--holders"]))
    assert document["parts"]["other"] < document["rss"] / 100
    assert document["processes"][0]["nearness"] > 0.95


def test_a_peak_that_no_look_saw_still_counts(record, bare, tmp_path):
    path, true_peak = record("hidden-spike"), bare("hidden-spike", "peak")
    document = rss(path)
    assert document["rss"] + document["unseen"] == pytest.approx(true_peak, rel=0.05)
    assert re.match(r"peak RSS: 1[678]\.\d MiB = ", memprof("top", path).text)
    (budgets := tmp_path / "budgets.yaml").write_text("budgets: [{peak_rss: 15 MiB}]")
    memprof("check", path, "--budgets", budgets, status=1)
