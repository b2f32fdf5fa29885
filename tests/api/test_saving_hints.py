"""`Profile.save` writes the index that `merge` writes."""

import io
import pickle

import pytest

from memprof import MemprofWarning, Thresholds
from tests.support.cli import memprof
from tests.support.indexes import CACHE, FOLDER, LLVM_INDEX, LONG1
from tests.support.profiles import load

pytestmark = pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
DISAGREEING = [LONG1, FOLDER / "brief.raw"]
ONE_SECOND = Thresholds(cold_lifetime=1)


def merged(*inputs):
    words = ("-b", CACHE, "--cold-lifetime", 1, "--format", "indexed", "-o", "-")
    return memprof("merge", *inputs, *words)


@pytest.mark.parametrize("given", [lambda path: path, lambda path: io.BytesIO(path.read_bytes())])
def test_runs_that_disagree(tmp_path, given):
    expected = merged(*DISAGREEING)
    assert "disagree" in expected.stderr
    load(map(given, DISAGREEING), CACHE).save(tmp_path / "x.profdata", thresholds=ONE_SECOND)
    assert (tmp_path / "x.profdata").read_bytes() == expected.stdout


def test_an_index(tmp_path):
    load(LLVM_INDEX, CACHE).save(tmp_path / "x.profdata", thresholds=ONE_SECOND)
    assert (tmp_path / "x.profdata").read_bytes() == merged(LLVM_INDEX).stdout


def test_runs_that_are_gone_are_summed_with_a_warning(save, tmp_path):
    copies = [save(path.read_bytes()) for path in DISAGREEING]
    profile = load(copies, CACHE)
    copies[0].unlink()
    for each in (profile, pickle.loads(pickle.dumps(profile))):
        with pytest.warns(MemprofWarning, match="already summed"):
            each.save(tmp_path / "x.profdata", thresholds=ONE_SECOND)
