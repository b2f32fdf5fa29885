"""Stored files of the recorder, of inputs/probe/service.c, whose figures are known."""

import lzma

import pytest

from tests.support.cli import memprof, refusal
from tests.support.profiles import load
from tests.support.toolchain import INPUTS

PLAIN, FIELDS = (INPUTS / f"recorder/{build}.probe.xz" for build in ("plain", "fields"))


@pytest.mark.parametrize("path", [PLAIN, FIELDS])
def test_a_stored_recording_opens_whole(path):
    profile = load(path)
    contexts = profile.contexts()
    assert contexts.alloc_count.sum() == 6410 and contexts.leaked_size.notna().all()
    assert (contexts.peak_size.sum(), contexts.live_size.sum()) == (4_443_488, 1_710_720)
    assert contexts.total_access_count.notna().all() == (path == FIELDS)
    assert profile.timeline().groupby("time").live_size.sum().max() == 4_443_488


@pytest.mark.parametrize("size", [100, 3000, 20_000])
def test_a_cut_one_is_refused(save, size):
    assert "is cut off" in refusal("top", save(lzma.decompress(PLAIN.read_bytes())[:size]))


def test_a_raw_file_says_that_it_drops_what_fields_hold(tmp_path):
    for path in (PLAIN, FIELDS):
        said = memprof("merge", path, "-o", tmp_path / f"{path.stem}.raw").stderr
        assert ("cannot keep how fields were used" in said) == (path == FIELDS)
