"""The table of index versions, and what memprof writes, against each clang."""

import subprocess

import pytest

from memprof.schemas.indexed import INDEX_READERS
from tests.llvm.test_clang import DEBUG, SOURCE, hints, using
from tests.support.cli import memprof
from tests.support.indexes import CACHE, LONG1
from tests.support.toolchain import build, call, record, tool

pytestmark = pytest.mark.since(17)

BRANCHY = """\
int total;
int pick(int n) { if (n % 10) total += n; else total -= 2; return total; }
int main() { for (int n = 0; n < 70; n++) pick(n); }
"""


def assert_check_agrees(index, compiler):
    """Returns whether clang takes the index, in which case it must give the hints."""
    command = [tool("clang++", compiler), *using(index), "-S", "-emit-llvm", SOURCE, "-o-"]
    done = subprocess.run([*command, "-fno-crash-diagnostics"], capture_output=True, text=True)
    is_taken = done.returncode == 0 and hints(done.stdout).get("open_session") == "cold"
    assert (memprof("check", index, "--llvm", compiler, status=None).status == 0) == is_taken
    return is_taken


@pytest.mark.parametrize("version", range(5))
def test_each_memprof_version(tmp_path, compiler, version):
    index = tmp_path / "index"
    memprof("merge", LONG1, "-b", CACHE, f"--memprof-version={version}", "-o", index)
    assert assert_check_agrees(index, compiler) == (version in INDEX_READERS[compiler].versions)


@pytest.mark.since(19)
@pytest.mark.parametrize("outer", [13, 14, 15])
def test_each_outer_version(tmp_path, compiler, outer):
    """From 12 on they differ only in their counters, and this file has none."""
    index = tmp_path / "index"
    memprof("merge", LONG1, "-b", CACHE, "--instr", "-o", index)
    data = bytearray(index.read_bytes())
    data[8] = outer
    index.write_bytes(data)
    assert assert_check_agrees(index, compiler) == (outer <= INDEX_READERS[compiler].newest_outer)


def test_from_a_run_to_the_hints(tmp_path, compiler):
    ledger, index = SOURCE.with_name("ledger.cpp"), tmp_path / "index.profdata"
    binary = build(SOURCE, tmp_path / "cache", "-O2", ledger, release=compiler)
    memprof(
        "merge", record(binary, tmp_path / "raw"), "-b", binary, "--llvm", compiler, "-o", index
    )
    assert assert_check_agrees(index, compiler)
    assert "100% of the cold" in memprof("check", index, "-b", binary, "--cold-lifetime", 1).text


def test_one_file_gives_counters_and_hints(save, tmp_path, release):
    source, clang = save(BRANCHY, "branchy.cpp"), tool("clang++", release)
    raw, counters, both = tmp_path / "raw", tmp_path / "counters", tmp_path / "both"
    call(clang, "-O2", "-fprofile-generate", source, "-o", tmp_path / "counting")
    call(tmp_path / "counting", env={"LLVM_PROFILE_FILE": str(raw)})
    call(tool("llvm-profdata", release), "merge", raw, "-o", counters)
    memprof("merge", counters, LONG1, "-b", CACHE, "--llvm", release, "-o", both)

    def optimized(profile):
        return call(clang, *DEBUG, f"-fprofile-use={profile}", "-S", "-emit-llvm", source, "-o-")

    assert b"branch_weights" in optimized(both) and optimized(both) == optimized(counters)
    assert assert_check_agrees(both, release)
