"""`run --holders` on programs whose holders are known by construction."""

import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, tool

PROGRAMS = Path(__file__).with_name("programs")
PATIENCE = 300
SHOP = {  # the bytes and the count of each node that only holds text
    ("g_shop", "Shop.orders", "Order.note"): (1000, 300),
    ("g_shop", "Shop.customers", "Customer.address"): (1100, 200),
    ("g_shop", "Shop.returns", "Order.note"): (1200, 200),
    ("g_shop", "Shop.archive", "Folder.children", "Folder.title"): (1500, 62),
    ("t_scratch",): (50_000, 1),
}
VALUES = ("g_server", "server.table", "table.buckets", "entry.value")


def start(tmp_path, compiler, source, *flags, arguments=(), **options):
    binary, profile = tmp_path / "program", tmp_path / "profile.parquet"
    call(tool(compiler), PROGRAMS / source, "-pthread", *flags, "-o", binary)
    command = [sys.executable, "-m", "memprof", "run", "--holders", "-o", profile, "--", binary]
    return subprocess.Popen([*command, *arguments], stderr=subprocess.PIPE, **options), profile


def recorded(tmp_path, *words):
    running, profile = start(tmp_path, *words)
    said = running.communicate(timeout=PATIENCE)[1]
    assert running.returncode == 0 and b"Nothing leaked" in said, said
    return profile


def nodes(profile, *words):
    rows = memprof("holders", profile, "--json", *words).json()["holders"]
    return {tuple(row["path"]): row for row in rows}


@pytest.mark.parametrize(
    "build",
    [
        ("g++", "-O0"),
        ("g++", "-O2", "-gdwarf-4"),
        ("clang++-22", "-O2"),
        ("clang++-22", "-O1", "-stdlib=libc++"),
    ],
    ids=" ".join,
)
def test_owners_win_and_containers_fold(tmp_path, build):
    profile = recorded(tmp_path, build[0], "shop.cpp", "-g", *build[1:])
    found = nodes(profile, "--at", "end")
    for path, (size, count) in SHOP.items():
        assert found[path]["count"] == count
        assert size * count <= found[path]["own_size"] <= (size + 16) * count
    assert found["g_shop", "Shop.orders"]["count"] == 300
    assert found["g_shop", "Shop.customers"]["count"] == 200
    for field, size in (("Index.titles", 1300), ("Index.covers", 1400)):
        row = found["g_shop", "Shop.index", field]
        assert row["count"] == 200 and row["own_size"] == row["held_size"] > 200 * size
    assert found["g_shop", "Shop.printer", "Laser.page"]["own_size"] == 70_000
    assert found["session (in main)", "Session.history"]["own_size"] == 80_000
    assert found["g_recent",]["held_size"] == 512 * 8 and ("g_last_order",) not in found
    live = memprof("top", profile, "--json").json()["total"]["live_size"]
    assert sum(row["own_size"] for row in found.values()) == live
    assert {path[:2] for path in nodes(profile, "--focus", "^fill")} == {
        ("g_shop",),
        ("g_shop", "Shop.archive"),
    }


@pytest.mark.parametrize("build", [("gcc", "-O0"), ("clang-22", "-O1")], ids=" ".join)
def test_raw_pointers_of_c(tmp_path, build):
    found = nodes(recorded(tmp_path, build[0], "store.c", "-g", build[1]), "--at", "end")
    assert (found[VALUES]["own_size"], found[VALUES]["count"]) == (500_000, 500)
    assert found[VALUES[:-1]]["count"] == 500
    assert found["g_server", "server.clients"]["held_size"] == 10 * (40 + 20_000)
    assert found["scratch (in work)", "table.buckets", "entry.value"]["own_size"] == 50_000


def test_without_types_symbols_and_sites_name_the_holders(tmp_path):
    profile = recorded(tmp_path, "gcc", "store.c", "-O1")
    assert nodes(profile, "--at", "end")["g_server",]["held_size"] > 700_000
    result = memprof("holders", profile)
    assert "program: no types" in result.stderr and "(allocated in " in result.text


def test_an_instrumented_build_tells_what_was_never_touched(tmp_path):
    flags = memprof("flags").text.split()
    found = nodes(recorded(tmp_path, "clang-22", "store.c", "-O1", *flags, "-g"), "--at", "end")
    assert found["g_server", "server.clients", "client.reply"]["untouched_size"] == 200_000
    assert found[VALUES]["untouched_size"] == 0


def test_both_buffers_of_a_growing_vector_are_its_own(tmp_path):
    found = nodes(recorded(tmp_path, "g++", "growing.cpp", "-g", "-O1"))
    assert found["log (in main)", "Log.times"]["own_size"] == 3 << 20


def test_what_grew_between_two_snapshots_of_an_idle_server(tmp_path):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    running, profile = start(tmp_path, "gcc", "store.c", "-g", arguments=["serve"], **pipes)
    with running:
        for name in ("before", "after"):
            assert running.stdout.readline() == b"ready\n"
            running.send_signal(signal.SIGUSR1)
            assert any(b"so far" in line for line in running.stderr)
            shutil.copy(profile, tmp_path / name)
            running.stdin.write(b"+")
        running.communicate(timeout=PATIENCE)
    assert running.returncode == 0  # its epoll_wait was never interrupted
    for at in ("peak", "end"):
        words = (tmp_path / "before", tmp_path / "after", "--by", "holder", "--at", at, "--json")
        first = memprof("diff", *words).json()["rows"][0]
        assert (tuple(first["path"]), first["delta_own_size"]) == (VALUES, 100_000)


def test_holders_need_every_block():
    assert "--sample" in refusal("run", "--holders", "--sample", "1KiB", "--", "true")
