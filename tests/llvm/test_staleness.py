"""How much of an index still fits a newer binary."""

import re

import pytest

from memprof import MemprofError, MemprofWarning
from memprof.analysis.tables.hotness import Thresholds
from memprof.formats.indexed.guids import identify
from memprof.llvm.hints.staleness import Staleness, stale_hints
from memprof.loading.reading import Reading
from memprof.symbols.binaries import Binaries
from tests.support.cli import memprof
from tests.support.indexes import CACHE, LIBRARY, LLVM_INDEX, LONG1, MOVED, ONE_SECOND
from tests.support.toolchain import INPUTS


def staleness(*binaries, index=LLVM_INDEX):
    return stale_hints(
        Reading.of([str(index)]).decoded()[0].contents,
        Binaries(binaries),
        Thresholds(cold_lifetime=1),
    )


def test_the_profiled_binary_matches_fully():
    assert staleness(CACHE) == Staleness(75_000, 75_000, 100_600, 100_600, [])


def test_a_moved_line_loses_its_bytes():
    assert staleness(MOVED) == Staleness(75_000, 35_000, 100_600, 60_600, ["load_archive()"])


def test_check_says_the_share():
    result = memprof("check", LLVM_INDEX, "-b", MOVED, *ONE_SECOND, status=None)
    text = result.text + result.stderr
    assert "46.7% of the cold bytes" in " ".join(text.split()) and "load_archive()" in text


def test_what_a_library_allocates_is_judged_only_if_it_is_given(tmp_path):
    index = tmp_path / "with-library.profdata"
    memprof("merge", LONG1, "-b", CACHE, "-b", LIBRARY, "-o", index)
    assert staleness(CACHE, LIBRARY, index=index) == Staleness(75_000, 75_000, 100_600, 100_600, [])
    alone = staleness(CACHE, index=index)
    assert alone == Staleness(70_000, 70_000, 95_600, 95_600, [], 5000, 5000)
    said = " ".join(memprof("check", index, "-b", CACHE, *ONE_SECOND).text.split())
    assert "100% of the cold bytes" in said and "apart from 4.9 KiB" in said


def test_a_librarys_namesake_of_the_programs_function(save):
    stack = ["_Z11make_bufferm", "library_entry"]
    text = memprof("show", LLVM_INDEX).text.removesuffix("...\n")
    frames = ", ".join(
        f"{{Function: {name}, LineOffset: 99, Column: 1, IsInlineFrame: false}}" for name in stack
    )
    site = f"{{Callstack: [{frames}], MemInfoBlock: {{TotalSize: 7}}}}"
    found = staleness(CACHE, index=save(f"{text}  - {{GUID: other, AllocSites: [{site}]}}\n...\n"))
    assert (found.matching_size, found.total_size, found.other_size) == (100_600, 100_600, 7)


def test_a_function_that_is_gone_is_stale_and_no_librarys(save):
    guid = f"{identify('_Z11make_bufferm')[0]:#x}"
    text = memprof("show", LLVM_INDEX).text.replace(guid, "_Z10old_bufferm")
    with pytest.warns(MemprofWarning, match="1 function is in no binary"):
        found = staleness(CACHE, index=save(text))
    assert (found.matching_cold_size, found.other_size) == (35_000, 0)


def test_another_program_matches_nothing():
    with pytest.warns(MemprofWarning, match="in no binary that was given"):
        assert staleness(INPUTS / "v5/tour").matching_size == 0


def test_a_binary_without_dwarf_is_refused(tmp_path):
    with pytest.raises(MemprofError, match="no binary with DWARF"):
        staleness(tmp_path)


def test_an_index_without_columns_matches_by_line(save):
    text = re.sub(r"Column: \d+", "Column: 0", memprof("show", LLVM_INDEX).text)
    assert staleness(CACHE, index=save(text)).matching_size == 100_600
    assert staleness(MOVED, index=save(text)).matching_size == 60_600


def test_an_index_without_records(save):
    assert staleness(CACHE, index=save("HeapProfileRecords: []")) == Staleness(0, 0, 0, 0, [])
