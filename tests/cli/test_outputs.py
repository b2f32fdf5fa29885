"""An output never costs an input, another command's work or the old file."""

import gzip
import os
import shutil
import signal

import pytest

from tests.cli.shell import errors, shell, start
from tests.support.cli import memprof, refusal
from tests.support.profiles import RUNS, SHOP

# Stops a merge in the middle of writing, until a line comes on standard input.
PAUSE_IN_WRITING = """
import os
chmod = os.chmod
os.chmod = lambda *a: (print("writing", flush=True), sys.stdin.readline(), chmod(*a))
"""
NO_LOCKS = "sys.modules['fcntl'] = None\n"


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("runs", "bin"):
        os.mkdir(folder)
    for number, run in enumerate(RUNS, start=1):
        shutil.copy(run, f"runs/run{number}.raw")
    shutil.copy(SHOP / "shop", "bin/app")
    shutil.copy(SHOP / "base.parquet", "acc.parquet")
    shutil.copy(RUNS[0], "a.raw")
    os.link("a.raw", "linked")
    (tmp_path / "runs/packed.gz").write_bytes(gzip.compress(RUNS[0].read_bytes()))
    (tmp_path / "list").write_text("a.raw\n")
    (tmp_path / "options").write_text("-n 1\n")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def run_count(path):
    return memprof("top", path, "--json").json()["runs"]


@pytest.mark.parametrize(
    "line",
    [
        "report a.raw -b bin -o bin/app",
        "top a.raw -o linked",
        "top a.raw @options -o options",
        "top runs -o runs/run1.raw",
        "top runs --keep-going -o runs/packed.gz",
        "check runs --junit runs/run1.raw",
        "diff a.raw runs -o runs/run2.raw",
        "merge runs -o runs/run1.raw",
        "merge runs --format snapshot -o runs/run1.raw",
        "merge a.raw -b bin/app --format yaml -o a.raw",
        "merge a.raw -b bin/app --format indexed -o a.raw",
        "merge a.raw -b bin/app --memprof-version=3 -o a.raw",
        "merge acc.parquet --format raw -o acc.parquet",
        "merge --weighted-input 2,a.raw -b bin/app --format yaml -o a.raw",
        "merge -f list runs -b bin/app --keep-going --format yaml -o a.raw",
        "merge -f list -o list",
    ],
)
def test_an_input_is_never_replaced(project, line):
    before = contents(project)
    assert "would be lost" in refusal(*line.split())
    assert contents(project) == before


def test_nor_is_standard_input(project):
    done = shell("memprof top - -o a.raw < a.raw", project)
    assert done.returncode == 2 and (project / "a.raw").read_bytes() == RUNS[0].read_bytes()


@pytest.mark.parametrize(
    "line",
    [
        "top runs -b bin -o runs/top.txt",
        "check runs -b bin --junit runs/j.xml -o bin/check.txt",
        "merge runs -o runs/all.raw",
        "merge runs -o runs/all.parquet",
    ],
)
def test_an_earlier_output_in_an_input_folder_is(project, line):
    memprof(*line.split())
    first = contents(project)
    memprof(*line.split())
    assert contents(project) == first


def test_two_outputs_need_two_files(project):
    assert "two outputs" in refusal("check", "a.raw", "--junit", "out", "--markdown", "./out")


def test_a_read_only_output_stays(project):
    os.chmod("acc.parquet", 0o444)
    before = contents(project)
    assert "is read-only" in refusal("merge", "a.raw", "-o", "acc.parquet")
    assert "is read-only" in refusal("run", "-o", "acc.parquet", "--", "touch", "ran")
    assert contents(project) == before


def test_merges_into_one_file_all_count(project):
    before = run_count("acc.parquet")
    merges = [start("merge", "acc.parquet", run, "-o", "acc.parquet") for run in RUNS]
    assert [(errors(m.communicate()[1]), m.returncode) for m in merges] == [([], 0)] * 3
    assert run_count("acc.parquet") == before + 3
    assert not list(project.glob(".*"))


def paused_merge(before=""):
    words = ("merge", "acc.parquet", "a.raw", "-o", "acc.parquet")
    process = start(*words, before=before + PAUSE_IN_WRITING, stdin=-1)
    assert process.stdout.readline() == "writing\n"
    return process


def test_a_merge_waits_its_turn(project):
    before, first = run_count("acc.parquet"), paused_merge()
    second = start("merge", "acc.parquet", RUNS[1], "-o", "acc.parquet")
    assert "waiting for another command" in second.stderr.readline()
    first.communicate("\n")
    second.communicate()
    assert (first.returncode, second.returncode, run_count("acc.parquet")) == (0, 0, before + 2)


def test_without_locks_the_later_merge_fails(project):
    before, slow = run_count("acc.parquet"), paused_merge(NO_LOCKS)
    memprof("merge", "acc.parquet", "a.raw", "-o", "acc.parquet")
    (line,) = errors(slow.communicate("\n")[1])
    assert "changed it meanwhile" in line and slow.returncode == 2
    assert run_count("acc.parquet") == before + 1


@pytest.mark.parametrize("name", ["SIGHUP", "SIGTERM", "SIGQUIT", "SIGXCPU"])
def test_a_signal_leaves_nothing_behind(project, name):
    number, before = getattr(signal, name), contents(project)
    process = paused_merge(f"import signal; signal.signal({number}, signal.SIG_DFL)")
    process.send_signal(number)
    assert process.wait() == 128 + number
    assert (errors(process.communicate()[1]), contents(project)) == ([], before)


def test_nohup_holds(project):
    process = paused_merge("import signal; signal.signal(signal.SIGHUP, signal.SIG_IGN)")
    process.send_signal(signal.SIGHUP)
    process.communicate("\n")
    assert process.returncode == 0


def test_what_a_killed_merge_leaves_hinders_no_other(project):
    process = paused_merge()
    process.kill()
    process.communicate()
    (unfinished,) = project.glob(".*.tmp")
    expected = memprof("merge", "runs", "-o", "-")
    (project / "runs" / unfinished.name).write_bytes(RUNS[0].read_bytes()[:999])
    assert memprof("merge", "runs", "-o", "-") == expected
    memprof("merge", "acc.parquet", "a.raw", "-o", "acc.parquet")
