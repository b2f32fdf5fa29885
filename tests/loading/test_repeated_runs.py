"""A run that is given twice counts once, and dumps whose sum is unknown are refused."""

import gzip
import io
import itertools
import shutil

import pytest

from memprof import MemprofError
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.dumps import context, dump
from tests.support.profiles import RUNS, SHOP, load
from tests.support.toolchain import INPUTS

ONE, TWO, THREE = RUNS


def figures(*words):
    document = memprof("top", *words, "--json").json()
    return document["runs"], document["total"]["total_size"]


def merged(path, *words):
    memprof("merge", *words, "-o", path)
    return path


@pytest.mark.parametrize(
    "original",
    [
        ONE,
        SHOP / "base.parquet",
        INPUTS / "probe/service.parquet",
        *INPUTS.glob("**/merged.raw"),
        *list(INPUTS.glob("indexed/*.*profdata"))[:1],
    ],
    ids=lambda path: path.name,
)
def test_a_copy_counts_once_even_from_an_earlier_release(save, original):
    copy = save(gzip.compress(original.read_bytes()))
    assert figures(original, copy, original) == figures(original)
    assert f"{copy}: repeats runs of another input" in memprof("top", original, copy).stderr
    assert figures(original, copy, ADD_ALL)[1] == 2 * figures(original)[1]


@pytest.mark.parametrize("suffix", [".parquet", ".raw"])
def test_a_run_inside_a_merge_counts_once_in_any_order(tmp_path, suffix):
    both = merged(tmp_path / f"both{suffix}", ONE, TWO)
    first = merged(tmp_path / f"first{suffix}", ONE)
    expected = memprof("merge", *RUNS, "-o", "-").stdout
    for order in itertools.permutations([first, TWO, both, THREE]):
        assert memprof("merge", *order, "-o", "-").stdout == expected


def test_an_old_snapshot_is_recognized_inside_a_new_merge(tmp_path):
    for old in (SHOP / "base.parquet", INPUTS / "probe/service.parquet"):
        both = merged(tmp_path / "both.parquet", old, THREE)
        assert figures(old, both) == figures(both)


def test_identities_never_change_as_merged_files_store_them():
    expected = {
        ONE: 9375340537405871362,
        SHOP / "base.parquet": 15730636933017728943,
        SHOP / "merged.raw": 7912489031160296943,
        INPUTS / "probe/service.parquet": 843756059488470368,
    }
    for path, number in expected.items():
        assert merge_inputs(Reading.of([str(path)])).origin.identities == ((number, 1, 0),)


def test_adding_a_directory_again_adds_only_its_new_runs(tmp_path):
    (tmp_path / "runs").mkdir()
    total = merged(tmp_path / "all.parquet", ONE)
    for run in RUNS:
        shutil.copy(run, tmp_path / "runs")
        merged(total, total, tmp_path / "runs")
    assert figures(total) == figures(*RUNS)


def test_a_dump_that_is_twice_in_one_file_counts_once(save):
    assert figures(save(b"".join(p.read_bytes() for p in (ONE, TWO, ONE)))) == figures(ONE, TWO)


def test_a_weight_still_multiplies(tmp_path):
    runs, size = figures(ONE)
    thrice = merged(tmp_path / "3.parquet", ONE, "--weighted-input", f"3,{ONE}")
    assert figures(thrice) == figures(ONE, thrice) == (3 * runs, 3 * size)


def test_what_cannot_be_taken_out_is_refused(tmp_path):
    first, second = (merged(tmp_path / f"{run.stem}.parquet", run, TWO) for run in (ONE, THREE))
    assert f"{second}: shares runs with {first}" in refusal("top", first, second)
    with pytest.raises(MemprofError, match="shares runs"):  # a stream cannot be read again
        load([io.BytesIO(ONE.read_bytes()), first])


def test_runs_with_equal_totals_and_addresses_are_not_copies(save):
    sizes = [(8, 16), (16, 8)]
    dumps = [dump([context(0x1000, total_size=a), context(0x2000, total_size=b)]) for a, b in sizes]
    said = memprof("merge", *map(save, dumps), "--format", "yaml", "-o", "-").stderr
    assert "repeats runs" not in said


@pytest.mark.parametrize(
    "command", ["top", "merge", "export --format csv", "report", "fields", "check"]
)
def test_several_dumps_of_one_process_are_refused(tmp_path, command):
    words = (*command.split(), INPUTS / "v5/dumps.raw", "-o", tmp_path / "out.csv")
    line = refusal(*words)
    assert "several dumps of one process" in line and "memprof run" in line and ADD_ALL in line
    assert "may be counted twice" in memprof(*words, ADD_ALL).stderr


def test_show_and_info_still_read_them():
    for command in ("show", "info"):
        assert "may be counted twice" in memprof(*command.split(), INPUTS / "v5/dumps.raw").stderr


@pytest.mark.parametrize("slide, status", [(0, 2), (0xF7FC0, 0)], ids=["ASLR", "no ASLR"])
def test_a_shared_layout_proves_a_fork_only_with_aslr(save, slide, status):
    paths = [save(dump([context(0x1000, total_size=size)], slide=slide)) for size in (80, 160)]
    said = memprof("top", *paths, status=status).stderr
    assert "share an address layout" in said and ("without ASLR" in said) == (status == 0)
