"""`show` against the recorded output of each llvm-profdata, and where LLVM has none."""

import subprocess
import sys

import pytest
import yaml

from memprof.formats.indexed.guids import identify
from tests.support.cli import memprof, refusal
from tests.support.dumps import assemble, context, dump
from tests.support.profiles import BASIC, RUNS, SHOP, TOUR, masked
from tests.support.toolchain import INPUTS

GOLDENS = sorted(INPUTS.glob("v*/*.llvm*.yaml"))


def parsed(result):
    return list(yaml.safe_load_all(result.stdout))[-1]["MemprofProfile"]


def blocks(document, function):
    sites = [site for record in document["Records"] for site in record.get("AllocSites", ())]
    return [s["MemInfoBlock"] for s in sites if s["Callstack"][0]["SymbolName"] == function]


@pytest.mark.parametrize("golden", GOLDENS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_output_equals_llvms(golden):
    scene, release = golden.stem.split(".llvm")
    profile, binary = golden.with_name(f"{scene}.raw"), golden.with_name("tour")
    result = memprof("show", profile, "-b", binary, "--llvm", release)
    assert masked(result.stdout) == masked(golden.read_bytes())


@pytest.mark.parametrize(("folder", "release"), [("v1", 15), ("v2", 16), ("v3", 22), ("v5", 22)])
def test_the_default_is_the_newest_reader(folder, release):
    result = memprof("show", INPUTS / folder / "basic.raw", "-b", INPUTS / folder / "tour")
    assert result.stdout == (INPUTS / folder / f"basic.llvm{release}.yaml").read_bytes()


@pytest.mark.parametrize("dashes", ["-", "--"])
@pytest.mark.parametrize("joined", [False, True])
def test_llvms_spellings(tmp_path, dashes, joined):
    output = tmp_path / "out.yaml"
    pairs = [(f"{dashes}profiled-binary", TOUR), (f"{dashes}output", output), (f"{dashes}llvm", 22)]
    words = [f"{k}={v}" for k, v in pairs] if joined else [word for pair in pairs for word in pair]
    assert not memprof("show", f"{dashes}memory", BASIC, *words).stdout
    assert output.read_bytes() == (INPUTS / "v5/basic.llvm22.yaml").read_bytes()


def test_densities_and_inlining():
    document = parsed(memprof("show", BASIC, "-b", TOUR))
    (block,) = blocks(document, "_Z10two_blocksi")
    assert (block["MaxAccessDensity"], block["MaxLifetimeAccessDensity"]) == (20, 20000)
    assert [block["TotalSize"] for block in blocks(document, "_ZL9innermostm")] == [100] * 3


def test_a_release_that_cannot_read_the_file():
    line = refusal("show", BASIC, "-b", TOUR, "--llvm", 19)
    assert "raw v5" in line and "22, 23" in line and "memprof merge" in line
    assert "upgrade" in refusal("show", BASIC, "--llvm", 99)
    assert "--llvm 15" in refusal("show", INPUTS / "v1/basic.raw", "--llvm", 14)


def test_no_binary_gives_addresses():
    result = memprof("show", BASIC)
    document = parsed(result)
    program = document["Segments"][0]
    leaves = [entry["Callstack"][0] for entry in document["Contexts"]]
    assert leaves and all(program["Start"] <= pc < program["End"] for pc in leaves)
    assert "--profiled-binary" in result.stderr and str(program["BuildId"]) in result.stderr


def test_what_llvm_hides_is_said():
    (line,) = memprof("show", RUNS[0], "-b", SHOP / "shop").stderr.splitlines()
    assert "hides" in line and "charges 592.3 KiB" in line and "memprof top" in line  # 606,522 B


def test_double_counting_is_said():
    lines = memprof("show", INPUTS / "v5/dumps.raw", "-b", TOUR).stderr.splitlines()
    assert sum("up to 72.0 KiB" in line for line in lines) == 1  # 72,704 + 1,000 live bytes


def test_two_runs_in_one_file_show_their_true_merge(save):
    result = memprof("show", save(RUNS[0].read_bytes() + RUNS[1].read_bytes()), "-b", SHOP)
    assert [block["AllocCount"] for block in blocks(parsed(result), "store_fill")] == [400]
    assert "true merge" in result.stderr


def test_two_dumps_with_histograms_show_their_true_merge():
    result = memprof("show", INPUTS / "v4/dumps.raw", "-b", INPUTS / "v4/tour")
    (block,) = blocks(parsed(result), "_Z10long_livedv")
    assert (block["AllocCount"], block["AccessHistogramSize"]) == (2, 125)
    assert "true merge" in result.stderr


def test_a_snapshot_shows_without_a_binary():
    result = memprof("show", SHOP / "base.parquet")
    assert [block["TotalSize"] for block in blocks(parsed(result), "plugin_main")] == [3 * 6300]


def test_a_profile_with_no_allocations(save):
    data = BASIC.read_bytes()
    segments = [data[56 + 64 * number :][:64] for number in range(data[48])]
    document = parsed(memprof("show", save(assemble(5, segments, [], [])), "-b", TOUR))
    assert document["Summary"]["NumMibInfo"] == 0 and document["Records"] is None


def test_head_ends_quietly(save):
    profile = save(dump([context(0x1100, 0x1200 + number) for number in range(3000)]))
    command = [sys.executable, "-m", "memprof", "show", profile]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        assert child.stdout.readline() == b"MemprofProfile:\n"
        child.stdout.close()
        assert child.stderr.read().count(b"\n") == 1  # the note about names
    assert child.returncode == 0


def test_guids():
    assert identify("foo") == identify("foo.part.1.llvm.9") == (6699318081062747564, "foo")
    assert identify("foo.llvm.9", cut_suffixes=False) == (6699318081062747564, "foo.llvm.9")
    assert identify("foo.llvm.1.cold")[1] == "foo.llvm.1.cold"


def test_a_merge_quotes_a_name_that_would_break_its_yaml(save):
    binary = save(TOUR.read_bytes().replace(b"_Z10two_blocksi", b"*a: b #\n- [{'\"x"), "tour")
    result = memprof("merge", BASIC, "-b", binary, "--format", "yaml", "-o", "-")
    assert len(blocks(parsed(result), "*a: b #\n- [{'\"x")) == 1
