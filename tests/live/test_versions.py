"""The table of releases, the merged files and the schemas, against the real tools."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.cli import memprof, refusal
from tests.support.profiles import masked
from tests.support.toolchain import INPUTS, call, missing, record, tool


def llvm_show(release, profile, binary):
    words = ["--profiled-binary", binary] if release > 14 else []
    command = [tool("llvm-profdata", release), "show", "--memory", profile, *words]
    return subprocess.run(command, capture_output=True)


@pytest.mark.parametrize("version", range(1, 6))
def test_check_says_what_llvm_profdata_does(release, version):
    profile, binary = INPUTS / f"v{version}/basic.raw", INPUTS / f"v{version}/tour"
    ours = memprof("check", profile, "--llvm", tool("llvm-profdata", release), status=None)
    assert ours.status == (0 if llvm_show(release, profile, binary).returncode == 0 else 1)


def test_the_table_says_what_clang_writes(tour, tmp_path, compiler):
    profile = record(tour(compiler), tmp_path / "raw")
    (file,) = memprof("info", profile, "--json").json()["files"]
    assert compiler in file["written_by"] and file["alloc_count"] > 50
    memprof("check", profile, "-b", tour(compiler), "--llvm", tool("clang", compiler))


@pytest.mark.since(15)
def test_llvm_reads_a_merge_of_runs_under_aslr(tour, tmp_path, release):
    binary, merged = tour(release), tmp_path / "merged"
    memprof("merge", *(record(binary, tmp_path / str(n)) for n in range(4)), "-o", merged)
    theirs = llvm_show(release, merged, binary).stdout
    assert b"AllocCount: 120\n" in theirs and b"TotalSize: 11520\n" in theirs  # uneven(), 4 times
    assert theirs == memprof("show", merged, "-b", binary, "--llvm", release).stdout


@pytest.mark.since(15)
@pytest.mark.parametrize("source", ["v1", "v2", "v4", "v5-histogram"])
def test_llvm_reads_a_conversion(tmp_path, release, source):
    profile, binary, converted = (
        INPUTS / source / "basic.raw",
        INPUTS / source / "tour",
        tmp_path / "c",
    )
    warnings = memprof("merge", profile, "-b", binary, "--llvm", release, "-o", converted).stderr
    done = llvm_show(release, converted, binary)
    assert (done.returncode != 0) == ("-no-pie" in warnings)
    if done.returncode == 0:
        ours = memprof("show", converted, "-b", binary, "--llvm", release).stdout
        assert b"TotalSize: 2880\n" in ours and masked(ours) == masked(done.stdout)


@pytest.fixture
def headers():
    folder = Path(call(tool("llvm-config", 22), "--includedir").decode().strip())
    return (
        folder if (folder / "llvm/ProfileData/MemProfData.inc").exists() else missing("llvm-22-dev")
    )


def test_the_schemas_are_llvms(headers, tmp_path):
    assert "0 failed, 6 passed" in memprof("check", "--headers", headers).text
    assert "--includedir" in refusal("check", "--headers", tmp_path)


@pytest.mark.parametrize(
    ("old", "new", "noticed"),
    [
        ("RAW_VERSION 5ULL", "RAW_VERSION 6ULL", "raw version 6"),
        ("{3ULL, 4ULL, 5ULL}", "{4ULL, 5ULL}", "versions read"),
        ("(uint64_t)129", "(uint64_t)130", "magic"),
        ("MinSize, uint32_t", "MinSize, uint64_t", "MinSize of 8 bytes"),
        ("uintptr_t)", "uintptr_t)\nMIBEntryDef(Peak = 28, Peak, uint64_t)", "28: Peak"),
        (
            "uint64_t Start;\n  uint64_t End;",
            "uint64_t End;\n  uint64_t Start;",
            "`End of 8 bytes`",
        ),
        ("uint64_t StackOffset;", "uint64_t StackOffset;\n  uint32_t Flags;", "Flags of 4 bytes"),
        ("MAX_SIZE 32ULL", "MAX_SIZE 64ULL", "BuildId of 64 bytes"),
        ("MantissaBits = 12", "MantissaBits = 11", "mantissa"),
    ],
)
def test_drift_is_noticed(headers, tmp_path, old, new, noticed):
    for name in ("MemProfData.inc", "MIBEntryDef.inc"):
        copy = Path(shutil.copy(headers / "llvm/ProfileData" / name, tmp_path))
        copy.write_text(copy.read_text().replace(old, new))
    text = memprof("check", "--headers", tmp_path, status=1).text
    assert noticed in text.partition("FAIL")[2]
