import re
import shlex
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.check.builds import failures
from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.dumps import context, dump, patched
from tests.support.profiles import BASIC, RUNS, SHOP, TOUR
from tests.support.toolchain import INPUTS

BASE, NEXT = SHOP / "base.parquet", SHOP / "next.parquet"


def test_the_table_and_check_agree():
    table = memprof("versions", "--json").json()["releases"]
    assert [row["llvm"] for row in table] == list(range(14, 24))
    for row in table:
        paths = [INPUTS / f"v{version}/basic.raw" for version in range(1, 6)]
        assert len(failures(*paths, "--llvm", row["llvm"])) == 5 - len(row["reads"])
    assert re.search(r"19 +v4 +v3, v4", memprof("versions").text)


def test_the_advice_converts_the_file(save, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = save(BASIC.read_bytes(), "it's $(a) run.raw")
    (message,) = failures(path, "--llvm", 22, "--llvm", 19)
    assert str(path) in message and "raw v5" in message and "LLVM 22, 23 can" in message
    words = shlex.split(message.split("`")[1])
    memprof(*words[1:])
    assert not failures(words[-1], "--llvm", 19)
    assert "no release can" in failures(BASE, "--llvm", 22)[0]


@pytest.mark.parametrize(
    ("banner", "passes"), [("Debian clang version 19.1.7", False), ("LLVM version 22.1.8", True)]
)
def test_llvm_may_be_a_tool(save, banner, passes):
    (tool := save(f"#!/bin/sh\necho {banner}\n", "tool")).chmod(0o755)
    assert (not failures(BASIC, "--llvm", tool)) == passes


def test_bad_usage(save, tmp_path):
    assert "upgrade memprof" in refusal("check", BASIC, "--llvm", 99)
    assert "cannot run it" in refusal("check", BASIC, "--llvm", tmp_path / "none")
    assert "names no LLVM release" in refusal("check", BASIC, "--llvm", "true")
    assert "No such file" in refusal("check", tmp_path / "none")
    assert "swapped" in refusal("check", TOUR, "-b", BASIC)
    assert "--baseline" in refusal("check", BASIC, "--max-growth", "5%")
    assert "percentage" in refusal("check", BASIC, "--baseline", BASIC, "--max-growth", "5")
    assert "no profile" in refusal("check")


def test_health(save):
    assert not failures(RUNS[0], "-b", SHOP / "shop", "-b", SHOP / "libstore.so")
    cut = save(BASIC.read_bytes()[:-9])
    assert "cut off at byte" in failures(cut)[0]
    assert len(failures(cut, BASIC)) == 1 and not failures(cut, BASIC, "--keep-going")
    assert "is newer" in failures(save(patched(dump([]), 8, 6)), "--llvm", 22)[0]
    assert "no allocations" in failures(save(dump([])))[0]
    for wrong in (INPUTS / "v4/tour", INPUTS / "v4", SHOP / "plugin.so"):
        assert len(failures(BASIC, "-b", wrong)) == 1


def test_warnings_do_not_fail(save):
    deep = save(dump([context(*range(0x1100, 0x1100 + 30), total_size=10**6)]))
    result = memprof("check", deep, INPUTS / "v5/dumps.raw", ADD_ALL, "--json")
    warned = {check["name"] for check in result.json()["checks"] if check["status"] == "warn"}
    assert warned >= {"cut-off stacks", "missing binaries", "double counting"}
    assert "counted twice" in result.stderr


def test_two_runs_of_one_build_pass():
    assert not failures(RUNS[0], "-b", SHOP, "--baseline", RUNS[1], "--max-growth", "0%")
    assert not failures(RUNS[0], "--baseline", BASE)
    assert not failures(SHOP / "runs", "-b", SHOP, "--baseline", RUNS[0])


def test_a_baseline_that_was_unwound_differently(save):
    lost, whole = (
        save(dump([context(0x1100, ("lib", 0x1100), *rest, total_size=1)]))
        for rest in ((), (0x1200,))
    )
    assert "same options" in memprof("check", lost, "--baseline", whole).stderr
    assert "same options" not in memprof("check", lost, "--baseline", lost).stderr


def test_growth():
    def names(*limits):
        checks = memprof("check", NEXT, "--baseline", BASE, *limits, "--json", status=None).json()
        return {check["name"] for check in checks["checks"] if check["status"] == "fail"}

    # The site grew by 10%, the bytes by 3.4% and the allocations by 8%.
    at_site = {"bytes at load_orders()", "allocations at load_orders()"}
    assert names() == {*at_site, "total allocations"}
    assert names("--max-growth", "3%") == {*at_site, "total allocations", "total bytes"}
    assert names("--max-growth", "9.9%") == at_site
    assert not names("--max-growth", "10%")
    assert names("--max-growth", "9%", "--min-growth", "5%") == {"allocations at load_orders()"}
    assert not names("--max-growth", "9%", "--min-growth", "200 KiB")
    assert all("load_orders() (next/src/shop.cpp:" in m for m in failures(NEXT, "--baseline", BASE))


BUDGETS = """\
version: 1
budgets:
  - function: '^store_fill$'
    total_size: 600 kB
    alloc_count: 199

  - function: "^main$"
    cumulative: true
    total_size: 1,000,000
  - alloc_count: 2k
"""


@pytest.mark.parametrize(
    "saved",
    [
        BUDGETS.encode(),
        BUDGETS.replace("\n", " \t\r\n").encode("utf-8-sig"),
        BUDGETS.replace("\n", "\r\n").encode("utf-16"),
        BUDGETS.replace("600 ", "600\xa0").encode(),
        ("\n---\n" + BUDGETS.replace("199", '"199"')).encode(),
    ],
    ids=["plain", "notepad", "utf-16", "no-break space", "quoted"],
)
def test_budgets_as_editors_save_them(save, saved):
    count, size = failures(SHOP / "runs", "-b", SHOP, "--budgets", save(saved))
    assert "200 allocations, where the budget is 199; most at store_fill" in count
    assert "1,095,193 bytes, where the budget is 1,000,000" in size


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "expected the keys"),
        ("budgets: []", "no list of budgets"),
        ("version: 3\nbudgets: []", "upgrade"),
        ("budgets:\n\t- total_size: 1", "line 2: is not valid YAML"),
        ("budgets:\n- function: f", "line 2: a budget has no limit"),
        ("budgets:\n- bytes: 1", "choose from function"),
        ("budgets:\n- total_size: 1,5 MB", "is not a size"),
        ("budgets:\n- alloc_count: 1.500", "is not a count"),
        ("budgets:\n- total_size: 1\n  total_size: 2", "line 3: total_size is given twice"),
        ("budgets:\n- {function: 'f(', total_size: 1}", "not a regular expression"),
        ("[" * 100_000, "nests over"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_budget_file(save, text, cause):
    assert cause in refusal("check", BASE, "--budgets", save(text))


def test_a_budget_that_meets_nothing(save):
    budgets = save("budgets: [{function: ^main$, total_size: 1}]")
    assert "cumulative: true" in failures(BASE, "--budgets", budgets)[0]
    assert "without names" in failures(RUNS[0], "--budgets", budgets)[0]


def test_junit_and_markdown_keep_text_as_text(save, tmp_path):
    path = save(BASIC.read_bytes(), "<b>|*&\x01.raw")
    junit, summary = tmp_path / "junit.xml", tmp_path / "summary.md"
    words = ("check", path, "--llvm", 16, "--junit", junit, "--markdown", summary)
    assert "FAIL  " in memprof(*words, status=1).text
    suite = ElementTree.parse(junit).find("testsuite")
    (failure,) = suite.iter("failure")
    assert "<b>|*&\\x01.raw" in failure.text
    assert (suite.get("failures"), int(suite.get("tests"))) == ("1", len(suite))
    assert r"&lt;b&gt;\|\*&amp;" in summary.read_text() and "check failed" in summary.read_text()


def test_a_closed_pipe_does_not_hide_a_failure():
    command = [sys.executable, "-m", "memprof", "check", BASIC, "--llvm", "16"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
        child.stdout.close()
    assert child.returncode == 1


def test_an_index_has_no_blind_spots(tmp_path):
    memprof("merge", RUNS[0], "-b", SHOP, "-o", tmp_path / "shop.profdata")
    result = memprof("check", tmp_path / "shop.profdata", "--llvm", 19, "--llvm", 22)
    assert result.text.endswith("0 failed, 3 passed, 0 warnings\n")
    assert (
        "--llvm 17 -o converted.profdata" in failures(tmp_path / "shop.profdata", "--llvm", 17)[0]
    )
