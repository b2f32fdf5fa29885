"""One line and exit 2, with nothing written."""

import struct

import pytest

from memprof import MemprofError
from memprof.base.files.source import Source
from memprof.formats.indexed.reader import read_index
from tests.support.cli import memprof, refusal
from tests.support.indexes import BUSY, CACHE, FOLDER, LLVM_INDEX, LONG1, index_yaml, records
from tests.support.toolchain import INPUTS

SOUND = LLVM_INDEX.read_bytes()
(SECTION,) = struct.unpack_from("<Q", SOUND, 40)
(RADIX,) = struct.unpack_from("<Q", SOUND, SECTION + 8)
YAML = index_yaml((["f", "main"], BUSY))


def patched(offset, code, value):
    data = bytearray(SOUND)
    struct.pack_into(code, data, offset, value)
    return bytes(data)


@pytest.mark.parametrize("name", ["tour-17", "cache-22-v2", "cache-22-v3", "extras"])
def test_every_cut_is_noticed(name):
    data = (FOLDER / f"{name}.profdata").read_bytes()
    for size in (*range(8, len(data), 37), len(data) - 1):
        with pytest.raises(MemprofError, match="cut: damaged or cut-off index"):
            read_index(Source("cut", data[:size]))


@pytest.mark.parametrize("command", ["show", "info", "top"])
@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (SOUND[:5], "cut off"),
        (SOUND[:900], "cut-off index"),
        (patched(8, "<I", 15), "index version 15 is unknown"),
        (patched(SECTION, "<Q", 5), "MemProf version 5 is unknown"),
        (patched(SECTION + 40, "<Q", 28), "unknown or a repeated field"),
        (patched(SECTION + 32, "<Q", 2**62), "its schema lists"),
        (patched(RADIX, "<i", 2**31 - 1), "deeper than the limit"),
        (patched(RADIX + 4, "<i", -(2**31)), "leads out of its array"),
        (patched(RADIX + 4, "<i", 9999), "a frame that is not there"),
        ((FOLDER / "counters.profdata").read_bytes(), "no MemProf section"),
        (YAML.replace("AllocCount", "Count"), "the key 'Count' is unknown"),
        (YAML.replace("AllocCount: 1", "AllocCount: 4294967296"), "32 bits"),
        (YAML.replace("GUID: f", "GUID: 12"), "neither a GUID in hex"),
        (YAML.replace("      LineOffset: 1\n", "", 1), "LineOffset is missing"),
        ("HeapProfileRecords: " + "[" * 100_000, "nesting"),
        ("HeapProfileRecords: [&a [x, x], *a]", "an alias"),
        (memprof("show", LLVM_INDEX).text.removesuffix("...\n"), "lacks the closing"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 32 else "",
)
def test_damage(save, command, content, cause):
    path = save(content, "bad.profdata")
    line = refusal(command, path)
    assert str(path) in line and cause in line


@pytest.mark.parametrize(
    ("words", "name", "cause"),
    [
        ((INPUTS / "v1/basic.raw", "-b", INPUTS / "v1/tour"), "x.profdata", "can give no hints"),
        ((FOLDER / "tour-15.profdata",), "x.profdata", "can give no hints"),
        ((LONG1,), "x.profdata", "--profiled-binary"),
        ((LONG1, "-b", CACHE, "--llvm", 16), "x.profdata", "takes no hints"),
        ((FOLDER / "counters.profdata",), "x.profdata", "no MemProf section"),
        ((LLVM_INDEX,), "x.raw", "holds no addresses"),
        ((LLVM_INDEX,), "x.parquet", "holds no addresses"),
    ],
)
def test_merges_that_are_refused(tmp_path, words, name, cause):
    assert cause in refusal("merge", *words, "-o", tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_an_index_is_not_added_to_runs():
    assert "holds no addresses" in refusal("top", LONG1, LLVM_INDEX)


def test_the_heap_profile_can_be_taken_from_beside_pgo_counters(tmp_path):
    assert "PGO counters" in memprof("show", FOLDER / "both.profdata", "-o", tmp_path / "y").stderr
    memprof("merge", tmp_path / "y", "-o", tmp_path / "heap.profdata")
    assert records(tmp_path / "heap.profdata") == records(LLVM_INDEX)


def test_show_for_a_release_that_cannot():
    assert "cannot print an index" in refusal("show", LLVM_INDEX, "--llvm", 19)
    assert "LLVM 21 cannot read" in refusal("show", LLVM_INDEX, "--llvm", 21)


def test_keep_going_skips_a_damaged_index(tmp_path, save):
    out = tmp_path / "out.profdata"
    said = memprof("merge", save(SOUND[:900]), LLVM_INDEX, "--keep-going", "-o", out).stderr
    assert "skipped 1 of 2 files" in said and records(out) == records(LLVM_INDEX)
