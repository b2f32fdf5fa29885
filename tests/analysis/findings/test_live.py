"""The peak, what is live and what grows. The top of inputs/probe/service.c has the figures."""

from dataclasses import replace

import numpy as np
import pytest

from memprof.analysis.compare.comparable import LARGEST_SEEN, comparable
from memprof.analysis.compare.diff import diff
from memprof.analysis.findings.growth import keeps_rising
from memprof.analysis.findings.timeline import timeline_table
from memprof.analysis.overview import overview
from memprof.analysis.sites.attribution import attribute
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.top import Query
from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.model.measures import ACCESS_COLUMNS, OWN_MEASURES, measure_bits
from memprof.model.processes import Ending, LiveChanges
from memprof.output.terminal.layout import Style
from memprof.output.terminal.summary import summary
from tests.support.cli import memprof, refusal
from tests.support.notices import collecting
from tests.support.profiles import SHOP, top
from tests.support.toolchain import INPUTS

SERVICE, OLD = INPUTS / "probe/service.parquet", SHOP / "base.parquet"
PEAK, LIVE = 4_443_488, 1_710_720


@pytest.fixture(scope="module")
def heap():
    return merge_inputs(Reading.of([str(SERVICE)]))


def figures(document, column):
    return [(row["name"], row[column]) for row in document["rows"]]


def edited(heap, function, **figures):
    """With other figures for the one context of a function."""
    profile = attribute(heap)
    (row,) = [n for n, s in enumerate(profile.sites) if profile.frames[s].function == function]
    columns = {name: values.copy() for name, values in heap.mibs.columns.items()}
    for name, value in figures.items():
        columns[name][row] = value
    return replace(heap, mibs=replace(heap.mibs, columns=columns))


def lacking(heap, columns):
    mibs = heap.mibs
    zeros = {name: np.zeros_like(mibs[name]) for name in columns}
    known = mibs.known & ~np.uint64(measure_bits(columns))
    return replace(heap, mibs=replace(mibs, columns=mibs.columns | zeros, known=known))


def without_probe(heap):
    """As the runtime alone records the service: its two large live blocks are left out."""
    heap = heap.only((heap.mibs["live_count"] != 1) | (heap.mibs["min_size"] <= LARGEST_SEEN))
    heap = lacking(heap, [measure.column for measure in OWN_MEASURES])
    return replace(heap, processes=(), origin=heap.origin._replace(lacks_probe=True))


def changes(base, new):
    with collecting():
        rows = diff(attribute(base), attribute(new)).changes.records()
    return {row["name"]: row for row in rows}


def test_peak_live_and_growing():
    assert figures(top(SERVICE, "--peak"), "peak_size") == [
        ("build_index", 3_000_000),
        ("load_table", 1 << 20),
        ("spare_buffer", 1 << 18),
        ("remember", 100_000),
        ("open_pool", 32_768),
    ]
    live = top(SERVICE, "--live")
    assert figures(live, "live_count") == [
        ("load_table", 1),
        ("remember", 400),
        ("spare_buffer", 1),
    ]
    assert live["total"]["live_size"] == LIVE and top(SERVICE)["total"]["peak_size"] == PEAK
    for by in ("function", "context"):
        assert figures(top(SERVICE, "--growing", "--by", by), "gained_size") == [
            ("remember", 400_000)
        ]
    assert top(SERVICE, "--peak", "--sort", "cumulative")["rows"][0]["peak_size"] == 0


def test_the_summary_leads_with_the_peak():
    result = memprof("top", SERVICE)
    assert result.text.startswith("peak: 4.2 MiB in 2,110 blocks, after ") and not result.stderr
    assert "Most of the peak: build_index 67.5%, load_table 23.6%" in result.text
    assert "growing by 390.6 KiB (top --growing), live at exit 1.6 MiB" in result.text
    assert "summed" not in result.text and "exited" not in result.text


def test_several_processes_and_their_endings(heap):
    (process,) = heap.processes
    endings = (Ending("exit", 0), Ending("signal", 2), Ending("crash", 11), Ending("crash", 11))
    processes = tuple(replace(process, pid=n, ending=each) for n, each in enumerate(endings))
    text = summary(overview(attribute(replace(heap, processes=processes)), Query()), Style())
    assert "the peaks of 4 processes are summed" in text
    assert "service (1) was cut short by SIGINT\n" in text
    assert "service (2) crashed with SIGSEGV, like 1 other process\n" in text


def test_without_the_probe_the_figures_are_missing():
    document = top(OLD)
    assert document["total"]["peak_size"] is document["rows"][0]["live_count"] is None
    assert top(OLD, "--focus", "nothing")["total"]["live_size"] is None
    for question in ("--peak", "--live", "--growing"):
        assert "memprof run" in refusal("top", OLD, question)
    assert "peak" not in memprof("top", OLD).text
    assert "left out" in memprof("top", OLD, SERVICE, "--live").stderr
    assert top(OLD, SERVICE)["total"]["peak_size"] is None


def test_info_tells_of_the_probe():
    files = memprof("info", SERVICE, OLD, INPUTS / "probe/service.raw", "--json").json()["files"]
    assert [file["has_probe"] for file in files] == [True, False, True]
    assert "probe:       yes" in memprof("info", SERVICE).text


def test_accesses_that_were_not_counted_are_missing(heap):
    profile = attribute(lacking(heap, ACCESS_COLUMNS))
    text = summary(overview(profile, Query("context", limit=1)), Style())
    assert " -    1.5 KiB        -  build_index" in text and "never touched" not in text
    for finding in ("cold", "untouched"):
        with collecting() as notices:
            assert summary(overview(profile, Query(only=finding)), Style()).endswith(
                ": not known\n"
            )
        assert "holds no access counts" in notices[0].message


def test_the_timeline(heap):
    profile = attribute(heap)
    whole = timeline_table(profile).records()
    assert (max(row["live_size"] for row in whole), whole[-1]["live_size"]) == (PEAK, LIVE)
    by_site = timeline_table(profile, "function").records()
    assert sum(row["live_size"] for row in by_site) == sum(row["live_size"] for row in whole)
    leak = [row["live_size"] for row in by_site if row["name"] == "remember"]
    assert leak == sorted(leak) and leak[-1] == 400_000
    focused = timeline_table(profile, options=SiteOptions.of(focus="remember"))
    assert [size for size in focused.numbers("live_size") if size] == leak
    with collecting() as notices:
        assert not len(timeline_table(attribute(without_probe(heap)), "line"))
    assert "no timeline" in notices[0].message


TIME = np.arange(200)
NOISE = np.random.default_rng(1).integers(0, 5000, (50, 200))
SHAPES = {
    "a leak": (TIME * 10, True),
    "a leak under noise": (TIME * 100 + NOISE, True),
    "a slow leak beside a large table": (10**9 + TIME, True),
    "a leak that starts late": (np.maximum(TIME - 130, 0), True),
    "a buffer that doubles": (2 ** np.log2(TIME + 1).astype(int), True),
    "a cache that fills up": (np.minimum(TIME, 70), False),
    "two steps": ((TIME > 50) * 10 + (TIME > 180) * 10, False),
    "noise": (10**5 + NOISE, False),
    "a sawtooth": (TIME % 67, False),
    "a passing peak": (100 - abs(TIME - 100), False),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_what_keeps_rising(shape):
    sizes, expected = SHAPES[shape]
    assert set(keeps_rising(np.atleast_2d(sizes)).tolist()) == {expected}


@pytest.mark.parametrize(
    ("steady", "seconds", "is_told"),
    [(0, 0.5, False), (0, 10, True), (10_000_000, 0.5, True)],
    ids=["a short build-up", "a long rise", "a rise on a settled heap"],
)
def test_the_first_screen_waits_for_the_heap_to_settle(heap, steady, seconds, is_told):
    samples, step = np.arange(100), 10_000
    process = replace(
        heap.processes[0],
        times=(samples * seconds * 10).astype(np.uint64),
        live_sizes=(steady + step * (samples + 1)).astype(np.uint64),
        rss=np.zeros(100, np.uint64),
        changes=LiveChanges(np.zeros(100, np.int64), samples, np.full(100, step)),
    )
    profile = attribute(replace(heap, processes=(process,)))
    leads = [lead.finding for lead in overview(profile, Query()).leads]
    assert ("growing" in leads) == is_told
    with collecting() as notices:
        assert overview(profile, Query(only="growing")).top.total["gained_size"] == 99 * step
    assert any("still rising" in notice.message for notice in notices) != is_told


def test_a_new_leak_is_a_change_though_as_much_is_allocated(heap):
    leaky = edited(heap, "respond", live_size=1_024_000, live_count=4000)
    (row,) = changes(heap, leaky).values()
    assert (row["status"], row["delta_total_size"], row["delta_live_size"]) == (
        "grown",
        0,
        1_024_000,
    )


def test_the_probe_alone_is_no_change(heap):
    plain = without_probe(heap)
    assert not changes(plain, heap) and not changes(heap, plain)
    base, new, note = comparable(attribute(plain), attribute(heap))
    assert "the baseline is from LLVM's runtime, so 1.2 MiB" in note
    assert comparable(base, new) == (base, new, "")
    total = diff(base, new).total
    assert (total["base_peak_size"], total["new_peak_size"], total["delta_peak_size"]) == (
        None,
        PEAK,
        None,
    )
    assert list(changes(plain, edited(heap, "respond", total_size=2_000_000))) == ["respond"]


def test_large_blocks_that_the_runtime_may_have_seen(heap):
    plain = without_probe(heap)
    # Aligned ones it does see.
    aligned = replace(heap, origin=plain.origin)
    assert not changes(aligned, heap) and not changes(heap, aligned)
    # Among small ones, two large ones are live.
    more = {"max_size": 500_000, "alloc_count": 402, "live_count": 402}
    mixed = edited(heap, "remember", total_size=1_400_000, live_size=1_400_000, **more)
    assert not changes(plain, mixed) and not changes(mixed, plain)
    grown = edited(mixed, "remember", total_size=3_400_000)
    assert 1_990_000 < changes(plain, grown)["remember"]["delta_total_size"] <= 2_000_000


def test_exports():
    words = ("export", SERVICE, "-o", "-", "--format")
    lines = memprof(*words, "folded", "--weight", "live_size").text.splitlines()
    assert sorted(int(line.split()[-1]) for line in lines) == [1 << 18, 400_000, 1 << 20]
    assert memprof(*words, "csv").text.partition("\n")[0].endswith('"lost_size","dragged_size"')
    assert "memprof run" in refusal("export", OLD, "--format=folded", "--weight=peak_size", "-o-")
