"""Errors and notices carry their data."""

import pickle
import warnings

import pytest

import memprof
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from tests.support.profiles import BASIC, RUNS


def test_an_error_has_its_path_offset_and_remedy(save):
    path = save(BASIC.read_bytes()[:1000])
    with pytest.raises(memprof.MemprofError) as caught:
        memprof.load(path)
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.path, error.offset) == (str(path), 1000)
        assert error.remedy.startswith("record it again")
        assert str(error).startswith(f"{path}: cut off at byte 1000: ")
        assert str(error).endswith(f"; {error.remedy}")


def test_what_does_not_apply_is_none():
    with pytest.raises(memprof.MemprofError) as caught:
        memprof.load("nowhere.raw")
    error = caught.value
    assert (error.path, error.offset, error.remedy) == ("nowhere.raw", None, "check the path")
    assert str(memprof.MemprofError("only a text")) == "only a text"


def test_the_loader_returns_its_notices_and_says_nothing(save):
    bad = save(b"no profile")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        reading = Reading.of([str(RUNS[0]), str(bad)], keep_going=True)
        heap = merge_inputs(reading)
    assert heap.runs == 1
    assert [each.path for each in reading.notices(heap) if each.kind == "skipped"] == [str(bad), ""]
