"""`Profile.save` writes the index that `merge` writes."""

import io
import pickle

import pytest

from memprof import MemprofWarning, Thresholds
from tests.support.cli import memprof
from tests.support.indexes import CACHE, FOLDER, LLVM_INDEX, LONG1, LONG2
from tests.support.profiles import load

pytestmark = pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
DISAGREEING = [LONG1, LONG2, FOLDER / "brief.raw"]
HALF_A_SECOND = Thresholds(cold_lifetime=0.5)  # the mean of the three runs is above it


def merged(*inputs):
    words = ("-b", CACHE, "--cold-lifetime", 0.5, "--format", "indexed", "-o", "-")
    return memprof("merge", *inputs, *words)


@pytest.mark.parametrize("given", [lambda path: path, lambda path: io.BytesIO(path.read_bytes())])
def test_runs_that_disagree(tmp_path, given):
    expected = merged(*DISAGREEING)
    assert "disagree" in expected.stderr
    load(map(given, DISAGREEING), CACHE).save(tmp_path / "x.profdata", thresholds=HALF_A_SECOND)
    assert (tmp_path / "x.profdata").read_bytes() == expected.stdout


def test_an_index(tmp_path):
    load(LLVM_INDEX, CACHE).save(tmp_path / "x.profdata", thresholds=HALF_A_SECOND)
    assert (tmp_path / "x.profdata").read_bytes() == merged(LLVM_INDEX).stdout


def test_runs_that_are_gone_are_still_compared(save, tmp_path):
    copies = [save(path.read_bytes()) for path in DISAGREEING]
    profile = load(copies, CACHE)
    copies[0].unlink()
    for each in (profile, pickle.loads(pickle.dumps(profile))):
        with pytest.warns(MemprofWarning, match="disagree"):
            each.save(tmp_path / "x.profdata", thresholds=HALF_A_SECOND)
