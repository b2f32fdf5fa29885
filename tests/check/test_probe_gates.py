"""Peak and live bytes, endings, and the site options, on changed copies of the shop's snapshot."""

import re
from dataclasses import replace

import numpy as np
import pytest

from memprof.analysis.sites.attribution import attribute
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.measures import measure_bits
from memprof.model.processes import Ending, RecordedProcess
from memprof.saving import Target, save_heap
from tests.check.test_check import BASE, NEXT, failures
from tests.support.cli import memprof
from tests.support.indexes import LLVM_INDEX
from tests.support.toolchain import INPUTS, build, record

RUNS = 3  # of the shop's snapshot


@pytest.fixture
def probed(tmp_path):
    """A snapshot in which one context of each named function holds so many bytes in each run."""
    heap = merge_inputs(Reading.of([str(BASE)]))
    attribution = attribute(heap)
    sites = [attribution.frames[site].function for site in attribution.sites]

    def write(name, peak, live, ending=Ending("exit", 0)):  # noqa: B008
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
            processes=(RecordedProcess(41, "shop", ending, 0, 0, *series, None),),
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
    (message,) = failures(new, "--baseline", base)
    assert "bytes at the peak went from 10.0 KiB to 11.0 KiB" in message
    assert "most of all at open_archive()" in message
    assert not failures(new, "--baseline", base, "--max-growth", "10%")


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


def test_a_crash_fails_and_a_signal_warns(probed):
    (message,) = failures(probed("crash", {}, {}, Ending("crash", 11)))
    assert message.startswith("shop (pid 41) crashed with SIGSEGV")
    cut = warnings(probed("signal", {}, {}, Ending("signal", 2)))
    assert "cut short by SIGINT" in cut["ending: signal"]
    for kind in ("exit", "duration", "running"):
        assert not any("ending" in name for name in warnings(probed(kind, {}, {}, Ending(kind))))


def test_a_baseline_without_the_probe_only_warns(probed):
    new = probed("new", {"store_fill": 5000}, {"store_fill": 5000})
    assert (
        "the baseline was recorded without the probe" in warnings(new, "--baseline", BASE)["probe"]
    )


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


def test_a_failure_names_the_caller_of_a_wrapper(save, tmp_path):
    source = save(
        """
        #include <stdlib.h>
        #include <string.h>
        #define APART __attribute__((noinline))
        char *volatile kept;
        APART void *xmalloc(size_t size) { void *p = malloc(size); if (!p) abort(); return p; }
        APART void steady(void) { kept = xmalloc(50000); kept[0] = 1; free(kept); }
        APART void planted(int size) { kept = xmalloc(size); kept[0] = 2; free(kept); }
        int main(int count, char **words) { steady(); planted(atoi(words[1])); return count - 2; }
        """,
        "app.c",
    )
    program = build(source, tmp_path / "app")
    base, new = (record(program, tmp_path / size, size) for size in ("1000", "21480"))
    failed = failures(new, "--baseline", base, "-b", program)
    assert failed and all(re.search(r"planted \(.*app.c:8\)", text) for text in failed)
    direct = failures(new, "--baseline", base, "-b", program, "--no-through-wrappers")
    assert direct and all("xmalloc" in text for text in direct)


def test_a_profile_without_the_probe_is_a_warning():
    assert "memprof run" in warnings(BASE)["probe"]
    assert "probe" not in warnings(INPUTS / "probe/service.parquet")
