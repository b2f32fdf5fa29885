"""How much of an index still fits a newer binary."""

import re

import pytest

from memprof import MemprofError, MemprofWarning
from memprof.analysis.hotness import Thresholds
from memprof.llvm.hints.staleness import Staleness, stale_hints
from memprof.loading.reading import Reading
from memprof.symbols.binaries import Binaries
from tests.support.cli import memprof
from tests.support.indexes import CACHE, LLVM_INDEX, MOVED, ONE_SECOND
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
