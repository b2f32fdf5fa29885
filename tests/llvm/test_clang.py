"""The real clang, given our index and LLVM's."""

import re
import shutil
from typing import NamedTuple

import pytest

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.files.source import read_source
from memprof.formats.indexed.reader import read_index
from memprof.llvm.hints.staleness import stale_hints
from memprof.symbols.binaries import Binaries
from tests.support.cli import memprof
from tests.support.indexes import (
    BRIEF,
    CACHE,
    FOLDER,
    LONG1,
    LONG2,
    ONE_SECOND,
    records,
    records_in,
)
from tests.support.toolchain import build, call, record, tool

SOURCE = FOLDER / "cache.cpp"
DEBUG = ("-O2", "-gmlt", "-fdebug-info-for-profiling")


class Recording(NamedTuple):
    release: int
    ours: object
    theirs: object


@pytest.fixture(scope="module", params=[19, 22])
def recording(request, tmp_path_factory):
    release, folder = request.param, tmp_path_factory.mktemp("hints")
    flags = ("-O2", "-shared", "-fPIC")
    library = build(FOLDER / "ledger.cpp", folder / "libledger.so", *flags, release=release)
    binary = build(SOURCE, folder / "cache", "-O2", library, release=release)
    words = ("merge", record(binary, folder / "run.raw"), "--profiled-binary", binary, "-o")
    memprof(*words, folder / "ours.profdata")
    call(tool("llvm-profdata", release), *words, folder / "theirs.profdata")
    return Recording(release, folder / "ours.profdata", folder / "theirs.profdata")


def using(index):
    return (
        *DEBUG,
        f"-fmemory-profile-use={index}",
        "-mllvm",
        "-memprof-ave-lifetime-cold-threshold=1",
    )


def compiled(index, release=22, source=SOURCE):
    return call(tool("clang++", release), *using(index), "-S", "-emit-llvm", source, "-o-").decode()


def hints(ir):
    """For each function that calls new: its one hint, or those that depend on the caller."""
    attributes = dict(re.findall(r'attributes (#\d+) = .*"memprof"="(cold|notcold)"', ir))
    nodes = dict(re.findall(r"^(!\d+) = !\{(.*)\}$", ir, re.M))
    found = {}
    for name, body in re.findall(r"^define .*?@_Z\d+([a-z_]+)[vm]\((.*?)^}", ir, re.M | re.S):
        if new := re.search(r"@_Znam\(.*\) (#\d+)(?:.*!memprof (!\d+))?", body):
            listed = " ".join(nodes[node] for node in nodes[new[2]].split(", ")) if new[2] else ""
            kinds = re.findall(r'!"(\w+)"', listed) or [attributes.get(new[1], "none")]
            found[name] = "+".join(sorted(kinds))
    return found


def test_our_index_gives_the_ir_of_llvms(recording):
    ir = compiled(recording.ours, recording.release)
    assert ir == compiled(recording.theirs, recording.release)
    assert hints(ir) == {
        "make_buffer": "cold+notcold",
        "build_table": "cold",
        "open_session": "cold",
    }


def test_llvm_profdata_reads_ours(recording):
    shown = call(tool("llvm-profdata", 22), "show", "--memory", recording.ours)
    assert shown == memprof("show", recording.ours).stdout
    sites = sum(allocs.total() for allocs, _ in records_in(shown).values())
    assert sites == sum(allocs.total() for allocs, _ in records(recording.theirs).values()) > 4


def test_the_form_for_17_and_18_gives_the_same_hints_in_19(recording, tmp_path):
    memprof("merge", recording.ours, "--llvm", 17, "-o", tmp_path / "old.profdata")
    assert compiled(tmp_path / "old.profdata", 19) == compiled(recording.ours, 19)


@pytest.mark.parametrize("release", [19, 22])
def test_one_dissenting_run_and_a_library(release, tmp_path):
    index = tmp_path / "runs.profdata"
    runs = (LONG2, BRIEF, "--weighted-input", f"50,{LONG1}")
    memprof("merge", *runs, "-b", FOLDER, *ONE_SECOND, "-o", index)
    found = hints(compiled(index, release))
    assert (found["open_session"], found["build_table"]) == ("notcold", "cold")
    assert hints(compiled(index, release, FOLDER / "ledger.cpp")) == {"open_ledger": "cold"}


@pytest.mark.parametrize(
    ("place", "line", "lost", "dropped"),
    [
        ("between functions", "", 0, {}),
        ("in main", "", 0, {}),  # no hint depends on main's lines
        ("in the inlined allocator", "", 20_000, {"build_table": "none"}),
        ("in the cold caller", "", 40_000, {}),
        ("in the cold caller", " " * 14 + "open_ledger();", 40_000, {}),  # in make_buffer's place
    ],
)
def test_staleness_follows_clang(tmp_path, place, line, lost, dropped):
    index, source = tmp_path / "cache.profdata", tmp_path / "cache.cpp"
    memprof("merge", LONG1, "-b", CACHE, "-b", FOLDER / "libledger.so", "-o", index)
    source.write_text(SOURCE.read_text().replace(f"// a line {place}", f"\n{line}"))
    shutil.copy(FOLDER / "ledger.cpp", tmp_path)
    call(tool("clang++", 22), *DEBUG, source, tmp_path / "ledger.cpp", "-o", tmp_path / "new")
    found = stale_hints(
        read_index(read_source(index)), Binaries([tmp_path / "new"]), Thresholds(cold_lifetime=1)
    )
    assert (found.cold_size, found.matching_cold_size) == (75_000, 75_000 - lost)

    ir = compiled(index, source=source)
    assert hints(ir) == hints(compiled(index)) | dropped
    cold_call = re.search(r"call .*@_Z11make_bufferm\(i64 noundef 40000\).*", ir)[0]
    assert ("!callsite" in cold_call) == (place != "in the cold caller")
