"""Peak and live bytes and the site options, on changed copies of the shop's snapshot."""

from dataclasses import replace

import numpy as np
import pytest

from memprof.analysis.sites.attribution import attribute
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.measures import measure_bits
from memprof.model.processes import Ending, RecordedProcess
from memprof.saving import Target, save_heap
from tests.check.builds import failures
from tests.check.test_check import BASE, NEXT
from tests.support.cli import memprof
from tests.support.indexes import LLVM_INDEX
from tests.support.toolchain import INPUTS

RUNS = 3  # of the shop's snapshot


@pytest.fixture
def probed(tmp_path):
    """A snapshot in which one context of each named function holds so many bytes in each run."""
    heap = merge_inputs(Reading.of([str(BASE)]))
    attribution = attribute(heap)
    sites = [attribution.frames[site].function for site in attribution.sites]

    def write(name, peak, live):
        columns = {}
        for kind, held in (("peak", peak), ("live", live)):
            sizes = np.zeros(len(heap), np.uint64)
            sizes[[sites.index(function) for function in held]] = list(held.values())
            columns |= {f"{kind}_size": sizes * RUNS, f"{kind}_count": np.sign(sizes) * RUNS}
        known = heap.mibs.known | measure_bits(columns)
        series = np.zeros((3, 1), np.uint64)
        changed = replace(
            heap,
            origin=heap.origin._replace(lacks_probe=False),
            mibs=replace(heap.mibs, columns=heap.mibs.columns | columns, known=known),
            processes=(RecordedProcess(41, "shop", Ending("exit", 0), 0, 0, *series, None),),
        )
        save_heap(changed, Target(str(tmp_path / name), "snapshot"))
        return tmp_path / name

    return write


def warnings(*words):
    checks = memprof("check", *words, "--json").json()["checks"]
    return {check["name"]: check["message"] for check in checks if check["status"] == "warn"}


def test_a_higher_peak_fails_and_names_its_site(probed):
    base = probed("base", {"store_fill": 10_240}, {})
    new = probed("new", {"store_fill": 10_240, "open_archive()": 1024}, {})
    site, total = failures(new, "--baseline", base)
    assert site.startswith("open_archive() (") and "most of all at open_archive()" in total
    assert "bytes at the peak went from 10.0 KiB to 11.0 KiB" in total
    assert failures(new, "--baseline", base, "--max-growth", "10%") == [site.replace("5%", "10%")]


def test_a_peak_that_only_moves_passes(probed):
    base = probed("base", {"store_fill": 10_240}, {})
    assert not failures(probed("new", {"load_orders()": 10_241}, {}), "--baseline", base)


def test_more_live_at_exit_fails_at_its_site(probed):
    base = probed("base", {}, {"store_fill": 100_000})
    new = probed("new", {}, {"store_fill": 100_000, "open_archive()": 2048})
    (message,) = failures(new, "--baseline", base)
    assert message.startswith("open_archive() (")
    assert "bytes live at exit went from 0 B to 2.0 KiB" in message
    assert not failures(new, "--baseline", base, "--min-growth", "2KiB")


@pytest.mark.parametrize(
    ("key", "value"),
    [("peak_size", 5000), ("peak_count", 1), ("live_size", 70), ("live_count", 1)],
)
def test_budgets(probed, save, key, value):
    profile = probed("new", {"store_fill": 5000}, {"store_fill": 70, "open_archive()": 9})

    def budget(limit):
        return save(f"budgets:\n- {{function: store_fill, {key}: {limit}}}")

    assert not failures(profile, "--budgets", budget(value))
    assert "most at store_fill" in failures(profile, "--budgets", budget(value - 1))[0]
    assert "were not recorded" in failures(BASE, "--budgets", budget(value))[0]


def test_a_baseline_without_the_probe_only_warns(probed):
    new = probed("new", {"store_fill": 5000}, {"store_fill": 5000})
    assert "the baseline is from LLVM's runtime" in warnings(new, "--baseline", BASE)["probe"]


def test_hide_and_focus():
    assert all("load_orders" in message for message in failures(NEXT, "--baseline", BASE))
    assert not failures(NEXT, "--baseline", BASE, "--focus", "store_fill", "--focus", "clerk")
    hidden = failures(NEXT, "--baseline", BASE, "--hide", "load_orders", "--hide", "clerk")
    assert hidden and all("main" in text and "load_orders" not in text for text in hidden)


def test_more_budgets_than_share_one_pass(save):
    rules = [
        f"- {{function: '^main$', cumulative: true, total_size: {2**21 if n != 130 else 1}}}"
        for n in range(140)
    ]
    (message,) = failures(BASE, "--budgets", save("\n".join(["budgets:", *rules])))
    assert "where the budget is 1;" in message


def test_an_index_has_no_count_of_runs(save):
    assert "runs" in warnings(LLVM_INDEX, "--budgets", save("budgets:\n- total_size: 1 GB"))


def test_a_profile_without_the_probe_is_a_warning():
    assert "memprof run" in warnings(BASE)["probe"]
    assert "probe" not in warnings(INPUTS / "probe/service.parquet")
