"""Refactorings pass and regressions fail, on builds of programs/orders.c."""

from dataclasses import replace

import numpy as np
import pytest

from memprof.analysis.sites.attribution import attribute
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.identities import RunIdentity
from memprof.model.run_figures import MOST_RUNS
from memprof.saving import Target, save_heap
from tests.check.builds import failures, place_of, recorded
from tests.support.cli import memprof

REFACTORINGS = [("RENAMED",), ("EXTRACTED",), ("INLINED",), ("RENAMED", "EXTRACTED", "INLINED")]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("orders")
    return lambda *macros: recorded(folder, *macros)


@pytest.mark.parametrize("macros", REFACTORINGS, ids="+".join)
def test_moved_code_is_no_change_in_either_direction(run, macros):
    for base, new in ((run(), run(*macros)), (run(*macros), run())):
        assert not failures(new, "--baseline", base, "--max-growth", "0%")
        for by in ("function", "line", "context", "file"):
            rows = memprof("diff", base, new, "--by", by, "--json").json()["rows"]
            assert not [row for row in rows if row["delta_total_size"] or row["delta_alloc_count"]]


@pytest.mark.parametrize(
    ("macros", "mark", "change"),
    [
        (("ORDER=1250",), "order", "bytes went from 97.7 KiB to 122.1 KiB (+25.0%)"),
        (("RENAMED", "EXTRACTED", "ORDER=1250"), "extracted order", "once in load_orders: bytes"),
        (("LEAKED",), "message", "went from 0 B to 1."),
        (("UNCLOSED",), "settings", "bytes live at exit went from 0 B"),
        (("KEPT",), "scratch", "bytes at the peak went from 0 B to 1.0 MiB"),
        (("ADDED",), "added", "bytes went from 0 B to 48.8 KiB"),
    ],
    ids=["grown", "moved and grown", "leaked", "unclosed", "kept past the peak", "added"],
)
def test_a_regression_far_below_the_total_is_named_first(run, macros, mark, change):
    first, *_ = failures(run(*macros), "--baseline", run())
    assert place_of(mark) in first and change in first


def test_diff_names_what_a_grown_function_was(run):
    grown = run("RENAMED", "EXTRACTED", "ORDER=1250")
    rows = memprof("diff", run(), grown, "--json").json()["rows"]
    (row,) = [row for row in rows if row["delta_total_size"]]
    assert (row["name"], row["moved_from"], row["status"]) == ("new_order", "load_orders", "grown")
    assert "moved from load_orders" in memprof("diff", run(), grown).text


@pytest.fixture
def varied(run, tmp_path):
    """Writes a run in which two functions allocate so many percent of their usual bytes."""
    heap = merge_inputs(Reading.of([str(run())]))
    profile = attribute(heap)

    def write(name, notes=100, prepare=100, sampled=None):
        sizes = heap.mibs["total_size"].copy()
        for function, percent in (("^add_note$", notes), ("^prepare$", prepare)):
            rows = profile.passing_through(profile.matching([function]))
            sizes[rows] = sizes[rows] * percent // 100
        mibs = replace(heap.mibs, columns=heap.mibs.columns | {"total_size": sizes})
        origin = heap.origin._replace(sampled=sampled, identities=(RunIdentity(notes),))
        changed = replace(heap, mibs=mibs, origin=origin)
        save_heap(changed, Target(str(tmp_path / name), "snapshot"))
        return tmp_path / name

    return write


def test_each_site_has_the_noise_of_the_baselines_runs(varied, tmp_path):
    runs = [varied(f"run{notes}.parquet", notes) for notes in (70, 100, 130)]
    memprof("merge", *runs[:2], "-o", tmp_path / "two.parquet")
    memprof("merge", tmp_path / "two.parquet", runs[2], "-o", tmp_path / "base.parquet")
    against = ("--baseline", tmp_path / "base.parquet")
    noisy = varied("noisy", notes=160)
    assert "add_note" in failures(noisy, "--baseline", runs[1])[0]
    assert not failures(noisy, *against)
    assert "allowed for noise" in failures(varied("far", notes=300), *against)[0]
    (message,) = failures(varied("steady", notes=160, prepare=110), *against)
    assert message.startswith("prepare")


def test_a_merge_keeps_the_same_few_runs_in_any_order(varied):
    paths = [str(varied(f"run{notes}", notes)) for notes in range(90, 92 + MOST_RUNS)]
    forward, backward = (merge_inputs(Reading.of(order)) for order in (paths, paths[::-1]))
    assert forward.run_figures["total_size"].shape == (MOST_RUNS, len(forward))
    assert np.array_equal(forward.run_figures["total_size"], backward.run_figures["total_size"])


def test_sampling_error_is_noise(varied):
    base = varied("base")
    assert not failures(varied("a", notes=200, prepare=120, sampled=16384), "--baseline", base)
    assert failures(varied("b", prepare=300, sampled=16384), "--baseline", base)


def test_a_budget_may_name_a_wrapper_or_its_caller(run, save):
    for function, size in (("xmalloc", 34_043_176), ("add_note", 15_000)):
        for cumulative in ("false", "true"):
            rule = f"{{function: ^{function}$, cumulative: {cumulative}, total_size: 1}}"
            (message,) = failures(run(), "--budgets", save(f"budgets: [{rule}]"))
            assert f"{size:,} bytes, where the budget is 1;" in message


def test_a_budget_that_matches_nothing_fails_and_offers_names(run, save):
    rule = "budgets:\n- function: '^laod_orders\\b'\n  total_size: 0\n"
    (message,) = failures(run(), "--budgets", save(rule))
    assert "the nearest names are load_orders, " in message
    assert not failures(run(), "--budgets", save(f"{rule}  allow_empty: true"))
