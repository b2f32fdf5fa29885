"""Reading needs nothing that only Unix has. This imitates Windows; it does not run there."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from memprof.cli.main import COMMANDS
from tests.cli.shell import environment
from tests.support.cli import ADD_ALL, memprof
from tests.support.profiles import BASIC, RUNS, SHOP, TOUR
from tests.support.toolchain import INPUTS, call, tool
from tests.traces.lldb import need_libipt

WITHOUT_UNIX = Path(__file__).with_name("without_unix.py")
SHOP_RUNS = (SHOP / "runs", "-b", SHOP)
INDEX = (INPUTS / "indexed/cache-22-v4.profdata", "-b", INPUTS / "indexed/cache")
READING = [
    ("show", BASIC, "-b", TOUR),
    ("show", *INDEX),
    ("info", *SHOP_RUNS),
    ("top", *SHOP_RUNS, "--by", "context", "--full-names"),
    ("top", *INDEX),
    ("top", INPUTS / "probe/service.raw", "--peak"),
    ("fields", *SHOP_RUNS),
    ("diff", SHOP / "base.parquet", *SHOP_RUNS),
    ("check", *SHOP_RUNS, "--baseline", SHOP / "base.parquet"),
    ("report", *SHOP_RUNS, "-o", "out.html"),
    *(("export", *SHOP_RUNS, "--format", to, "-o", "out") for to in ("pprof", "folded", "csv")),
    *(("merge", *SHOP_RUNS, "-o", f"out.{to}") for to in ("raw", "parquet", "yaml", "profdata")),
    ("xray", "account", INPUTS / "xray/calls-fdr.xray", "-m", INPUTS / "xray/workload"),
    ("flags", "--compile"),
    ("completion", "bash"),
    ("versions",),
]


def without_unix(folder, *words):
    """With a cache of its own, so that all the work is done."""
    command = [sys.executable, WITHOUT_UNIX, *words]
    variables = environment(XDG_CACHE_HOME=folder / "cache")
    done = subprocess.run(command, cwd=folder, env=variables, capture_output=True, timeout=300)
    assert done.returncode == 0 and b"Traceback" not in done.stderr, done.stderr.decode()
    return done.stdout


def test_the_imitation_reaches_children(tmp_path):
    child = "import os, signal; print(hasattr(os, 'fork'), hasattr(signal, 'SIGPROF'))"
    parent = f"import subprocess, sys; subprocess.run([sys.executable, '-I', '-c', {child!r}])"
    assert without_unix(tmp_path, "-c", parent).split() == [b"False", b"False"]


def test_no_command_is_left_out():
    recording, tested_below = {"run", "watch", "probe"}, {"pt", "rss", "holders"}
    assert {words[0] for words in READING} | recording | tested_below >= set(COMMANDS)


@pytest.mark.parametrize("words", READING, ids=lambda words: f"{words[0]}-{Path(words[-1]).name}")
def test_a_command_gives_the_same(tmp_path, monkeypatch, words):
    def result(stdout):
        if "-o" in words:
            return (tmp_path / words[-1]).read_bytes()
        return stdout.splitlines()[:3] if words[0] == "info" else stdout  # it ends in timings

    monkeypatch.chdir(tmp_path)
    imitated = result(without_unix(tmp_path, "-m", "memprof", *words))
    assert imitated and imitated == result(memprof(*words).stdout)


def test_rss_and_holders(tmp_path):
    tool("cc")
    snapshot = tmp_path / "sort.parquet"
    record = ("run", "--holders", "-o", snapshot, "--", "sort", __file__)
    call(sys.executable, "-m", "memprof", *record)
    for command in ("rss", "holders"):
        imitated = without_unix(tmp_path, "-m", "memprof", command, snapshot)
        assert imitated and imitated == memprof(command, snapshot).stdout


def test_intel_pt(tmp_path):
    need_libipt()
    output = without_unix(tmp_path, "-m", "memprof", "pt", "info", INPUTS / "pt/migration")
    assert b"Total number of instructions: 16065" in output


def test_large_files_are_mapped_and_merged_in_place(tmp_path, save):
    data = RUNS[0].read_bytes()
    large = save(data + bytes(16 << 20) + data)
    expected = memprof("merge", large, large, ADD_ALL, "-o", "-").stdout
    without_unix(tmp_path, "-m", "memprof", "merge", large, large, ADD_ALL, "-o", large)
    assert large.read_bytes() == expected


def test_the_api(tmp_path):
    code = f"""
import memprof
profile = memprof.load({str(SHOP / "runs")!r}, {str(SHOP)!r})
profile.contexts(), profile.frames(), profile.modules(), profile.histograms()
profile.save("saved.parquet")
assert memprof.diff("saved.parquet", profile).empty
print(profile.top().name.to_json(orient="values"))
"""
    rows = memprof("top", *SHOP_RUNS, "--json").json()["rows"]
    assert json.loads(without_unix(tmp_path, "-c", code))[:5] == [row["name"] for row in rows[:5]]


def test_every_module_but_the_recorders_can_be_imported(tmp_path):
    code = """
import importlib, pkgutil, memprof
for module in pkgutil.walk_packages(memprof.__path__, "memprof."):
    if not module.name.startswith("memprof.record."):
        print(importlib.import_module(module.name).__name__)
"""
    assert b"memprof.symbols.demangle" in without_unix(tmp_path, "-c", code)


def test_a_name_that_is_demangled_in_a_child(tmp_path):
    code = "from memprof.symbols.demangle import demangle; print(demangle('_Z1fIJiEEvPDpT_S_'))"
    expected = subprocess.run([sys.executable, "-c", code], env=environment(), capture_output=True)
    assert without_unix(tmp_path, "-c", code) == expected.stdout
    assert expected.stdout.startswith(b"void f<int>(")
