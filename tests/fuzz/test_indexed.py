"""Damaged indexes, in each version and as YAML."""

import io

import pytest

import memprof
from memprof.analysis.tables.hotness import CLANG_THRESHOLDS
from memprof.base.files.source import Source, read_source
from memprof.formats.indexed.reader import read_index
from memprof.llvm.hints.staleness import stale_hints
from memprof.llvm.show.choice import load_view
from memprof.llvm.show.index_yaml import write_index_yaml
from memprof.llvm.show.view import IndexView
from memprof.loading.reading import Reading
from memprof.saving import Target, merge
from memprof.symbols.binaries import Binaries
from tests.support.fuzz import fuzz
from tests.support.indexes import FOLDER, LLVM_INDEX, MOVED

# numpy reports an overflow or a bad cast as a warning, which must not reach a user.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def use(tmp_path):
    path, out = tmp_path / "damaged", tmp_path / "out.profdata"

    def show_query_and_merge(data):
        path.write_bytes(data)
        view, _ = load_view(Reading.of([str(path)]), Binaries(), None, "")
        assert isinstance(view, IndexView)
        write_index_yaml(view, io.BytesIO())
        profile = memprof.load(path)
        assert sum(profile.top().total_size.dropna().tolist()) == profile.total_size
        target = Target(str(out), "indexed", memprof_version=sum(data) % 5)
        merge(Reading.of([str(path)]), Binaries(), target)
        try:
            written = read_index(Source("written", out.read_bytes())).profile
        except memprof.MemprofError as error:
            pytest.fail(f"what was written cannot be read: {error}")
        assert written.mibs.total("total_size") == view.profile.mibs.total("total_size")

    return show_query_and_merge


def test_indexes(use):
    samples = [path.read_bytes() for path in sorted(FOLDER.glob("*.profdata"))]
    fuzz(samples, use, regions=lambda data: [(0, 72), (512, 700), *[(512, len(data))] * 4])


def test_yaml(use):
    names = ("extras.yaml", "cache-22-v3.llvm22.yaml", "tour-19-v3.llvm20.yaml")
    fuzz([(FOLDER / name).read_bytes() for name in names], use, examples=100)


def test_binaries_that_an_index_is_checked_against(tmp_path):
    binary, index = tmp_path / "binary", read_index(read_source(LLVM_INDEX))

    def check(data):
        binary.write_bytes(data)
        found = stale_hints(index, Binaries([binary]), CLANG_THRESHOLDS)
        assert found.matching_size <= found.total_size

    fuzz([MOVED.read_bytes()], check, lambda data: [(0, 900), (0, len(data))], examples=60)
