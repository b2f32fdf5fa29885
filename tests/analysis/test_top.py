"""`top` on programs whose allocations are known by construction."""

import io
import re

import pytest

from memprof.analysis.sites.names import readable, shortened
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.top import Query
from memprof.analysis.top import top as top_of
from memprof.api.opening import open_profiles
from memprof.loading.reading import Reading
from memprof.output.terminal.layout import Style, TextColumn, render_table
from memprof.symbols.binaries import Binaries
from tests.support.cli import memprof, refusal
from tests.support.dumps import context, dump
from tests.support.profiles import BASIC, RUNS, SHOP, SHOP_SITES, TOUR, sites, top
from tests.support.toolchain import INPUTS

RUN = (RUNS[0], "-b", SHOP)


def line_of(file, text):
    lines = (INPUTS / "src" / file).read_text().splitlines()
    return next(number for number, line in enumerate(lines, start=1) if text in line)


def row_of(document, name):
    (row,) = [row for row in document["rows"] if row["name"] == name]
    return row


def test_sites_in_the_program_its_library_and_its_plugin():
    document = top(*RUN)
    assert SHOP_SITES.items() <= sites(document).items()
    assert [row["name"] for row in document["rows"][:2]] == ["store_fill", "load_orders()"]
    assert not [name for name in sites(document) if name.startswith(("std::", "operator"))]
    row = row_of(document, "containers()")
    assert (row["file"], row["line"]) == ("src/shop.cpp", line_of("shop.cpp", "prices(1000"))


@pytest.mark.parametrize("by", ["context", "function", "line", "file", "module"])
@pytest.mark.parametrize(
    "filters", [(), ("--hide", "store|descend"), ("--hide", "."), ("--churn",)]
)
def test_rows_add_up_to_the_total(by, filters):
    document = top(*RUN, "--by", by, *filters)
    for column in ("alloc_count", "total_size", "total_access_count"):
        assert sum(row[column] for row in document["rows"]) == document["total"][column] > 0


def test_other_groupings():
    assert sites(top(*RUN, "--by", "module"))["libstore.so"] == (201, 600_222)
    assert sites(top(*RUN, "--by", "file"))["src/plugin.c"] == (7, 6300)
    line = line_of("shop.cpp", "queue.push_back")
    assert sites(top(*RUN, "--by", "line"))[f"src/shop.cpp:{line}"] == (10, 240)


def test_contexts_have_stacks():
    rows = top(*RUN, "--by", "context")["rows"]
    depths = [row["stack"].count("descend(int)") for row in rows if row["name"] == "descend(int)"]
    assert sorted(depths) == [1, 2, 3, 4, 5]
    (vector,) = [row["stack"] for row in rows if row["total_size"] == 8000]
    assert vector[0].startswith("std::") and vector[-3:-1] == ["containers()", "main"]


def test_two_static_functions_of_one_name_stay_apart():
    rows = [row for row in top(*RUN)["rows"] if row["name"] == "scratch"]
    assert {(r["file"], r["total_size"]) for r in rows} == {
        ("src/shop.cpp", 111),
        ("src/store.c", 222),
    }


def test_cumulative_counts_recursion_once():
    document = top(*RUN, "--sort", "cumulative_size")
    assert row_of(document, "descend(int)")["cumulative_size"] == 320
    under_main = sum(size for name, (_, size) in SHOP_SITES.items() if "clerk" not in name) + 333
    main = row_of(document, "main")
    assert (main["total_size"], main["cumulative_size"], main["min_size"]) == (0, under_main, None)


def test_every_column_sorts():
    for by in ("function", "context"):
        for column, example in top(*RUN, "--by", by)["rows"][0].items():
            values = [row[column] for row in top(*RUN, "--by", by, "--sort", column)["rows"]]
            known = [len(v) if isinstance(v, list) else v for v in values if v is not None]
            assert known == sorted(known, reverse=not isinstance(example, str)), column
            assert memprof("top", *RUN, "--by", by, "--sort", column).text.count("\n") > 5


def test_focus_and_hide():
    assert top(*RUN, "--focus", r"libstore\.so")["total"]["total_size"] == 600_222
    assert (
        sites(top(*RUN, "--focus", "^store_setup$", "--hide", "scratch")).items()
        >= {"store_setup": (1, 222)}.items()
    )
    assert "no function, file or module matches" in memprof("top", *RUN, "--focus", "nix").stderr


def test_bad_choices_are_listed():
    assert "total_size" in refusal("top", *RUN, "--sort", "weight")
    assert "not a regular expression" in refusal("top", *RUN, "--focus", "f(")
    assert "-n" in refusal("top", *RUN, "-n", "-1")


def test_cold():
    result = memprof("top", *RUN, "--cold", "--json")
    assert not result.json()["rows"] and "--cold-lifetime" in result.stderr
    cold = top(*RUN, "--cold", "--cold-lifetime", 1, "--by", "context", "--focus", "^main$")
    assert [(r["name"], r["hotness"]) for r in cold["rows"]] == [("open_archive()", "cold")]


def test_clangs_rule_at_its_edges(save):
    edges = [(9, 400_000), (10, 400_000), (9, 399_999), (200_000, 0), (200_001, 0)]
    profile = dump(
        [
            context(
                0x1100 + n,
                alloc_count=2,
                total_size=9 - n,
                total_lifetime=lifetime,
                total_lifetime_access_density=density,
            )
            for n, (density, lifetime) in enumerate(edges)
        ]
    )
    hotness = [row["hotness"] for row in top(save(profile), "--by", "context")["rows"]]
    assert hotness == ["cold", "notcold", "notcold", "notcold", "hot"]


def test_untouched():
    result = memprof("top", *RUN, "--untouched", "--by", "line", "--focus", "^main$", "--json")
    assert sites(result.json()) == {f"src/shop.cpp:{line_of('shop.cpp', '50000')}": (1, 50_000)}
    assert "not instrumented" in result.stderr


def test_no_accesses_at_all_is_a_warning_instead(save):
    result = memprof("top", save(dump([context(0x1100, total_size=9)])), "--untouched", "--json")
    assert not result.json()["rows"] and "no accesses at all" in result.stderr


def test_churn():
    churn = top(*RUNS, "-b", SHOP, "--churn", "--by", "line")
    assert [row["function"] for row in churn["rows"]] == ["load_orders()", "store_fill"]
    assert len(top(*RUNS, "-b", SHOP, "--churn", "--by", "line", "--churn-count", 201)["rows"]) == 1


@pytest.mark.parametrize("folder", ["v4", "v5-histogram"])
def test_offsets(folder):
    words = (INPUTS / folder / "basic.raw", "-b", INPUTS / folder / "tour", "--offsets")
    row = row_of(top(*words), "uneven(int)")
    assert (row["hot_offsets"], row["untouched_offsets"]) == ([0], [[8, 56], [64, 120]])
    assert "8-55,64-119" in memprof("top", *words).text


def test_offsets_without_histograms():
    assert "--histogram" in memprof("top", BASIC, "-b", TOUR, "--offsets").stderr


def test_blind_spots(save):
    contexts = [
        context(*range(0x1100, 0x1100 + 30), total_size=1024),
        context(0x1100, ("lib", 0x1100), total_size=2048),
        context(0x1100, ("abs", 0x42), 0x1200, ("lib", 0x1200), total_size=3072),
        context(0x1100, 0x1300, ("lib", 0x1200), total_size=4096),
    ]
    warnings = memprof("top", save(dump(contexts))).stderr
    assert "1.0 KiB (10.0% of the bytes) lie in stacks cut off" in warnings
    assert "2.0 KiB (20.0% of the bytes) lie in stacks that end inside a system library" in warnings
    assert "3.0 KiB (30.0% of the bytes) were allocated by code that was no longer" in warnings
    assert "cut off" not in memprof("top", *RUN).stderr


def test_an_empty_profile(save):
    path = save(dump([]))
    assert top(path)["rows"] == top(path, "--offsets")["rows"] == []
    assert memprof("top", path, "--cold").text.startswith("0 B in 0 allocations")


@pytest.mark.parametrize("width", [50, 80, 120])
@pytest.mark.parametrize("by", ["function", "context"])
def test_tables_fit(monkeypatch, width, by):
    monkeypatch.setenv("COLUMNS", str(width))
    text = memprof("top", *RUN, "--by", by).text
    assert max(map(len, text.splitlines())) <= width
    assert "585.9 KiB" in text and "store_fill" in text and "\x1b" not in text


def test_colour_only_on_a_terminal_without_no_color(monkeypatch):
    terminal = type("Terminal", (io.StringIO,), {"isatty": lambda _: True})()
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)
    assert Style.of(terminal).colour
    monkeypatch.setenv("NO_COLOR", "1")
    assert not Style.of(terminal).colour


def test_a_symbol_cannot_drive_the_terminal(save):
    binary = save(TOUR.read_bytes().replace(b"_Z10two_blocksi", b"two\x1b[2J\xff\nblocks"), "tour")
    assert "two\\x1b[2J\\udcff\\nblocks" in memprof("top", BASIC, "-b", binary).text


def test_a_cut_name_keeps_its_end():
    name = "std::pair<a::b, c>* outer::Inner<a::b>::operator new(a::b, int) const"
    column = TextColumn("function", [name], is_text=True)
    assert (
        render_table([column], Style(50)).split("\n")[1]
        == "...Inner<a::b>::operator new(a::b, int) const"
    )
    assert render_table([column], Style(20)).split("\n")[1] == "...operator new(a..."


def test_names():
    assert readable("_ZN4core3fmt5write17h0123456789abcdefE") == "core::fmt::write"
    assert readable("_Z3fooi.isra.0") == "foo(int)"
    long = "std::map<std::pair<int, long>, std::vector<int>>::at(int) const"
    assert shortened(long) == "std::map<...>::at(int) const"
    for name in (
        "fill<int, 100>()",
        "A::operator<(B)",
        "(anonymous namespace)::A::operator->()",
    ):
        assert shortened(name) == name


def test_a_site_in_stripped_code_names_its_module(save):
    data = (SHOP / "libstore.so").read_bytes().replace(b".debug_", b".nodbg_")
    library = save(data.replace(b"\0scratch\0", b"\0\0cratch\0"), "libstore.so")
    words = ("top", RUNS[0], "-b", SHOP / "shop", "-b", library)
    assert "stripped" not in memprof(*words).stderr
    warnings = memprof(*words, "--verbose").stderr
    assert (
        "222 B (<0.1% of the bytes) have a site with no name, in stripped code of libstore"
        in warnings
    )


def test_hide_and_focus_may_be_repeated():
    both = sites(top(*RUN, "--hide", "store_fill", "--hide", "load_orders"))
    assert both == sites(top(*RUN, "--hide", "store_fill|load_orders")) != sites(top(*RUN))
    assert (
        top(*RUN, "--focus", "store_fill", "--focus", "descend")["total"]["total_size"] == 600_320
    )
    assert "'nix'" in memprof("top", *RUN, "--focus", "main", "--focus", "nix").stderr


def test_rows_of_no_bytes_are_printed_only_for_a_cumulative_sort():
    assert " 0 B " not in memprof("top", *RUN, "-n", 0).text
    assert " main " in memprof("top", *RUN, "--sort", "cumulative").text


@pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
@pytest.mark.parametrize("hide", [(), ("store_fill", "descend", "clerk"), (".",)])
def test_the_rows_that_are_printed_have_the_figures_of_json(hide):
    profile = open_profiles(Reading.of([str(RUNS[0])]), binaries=Binaries([SHOP])).profiles[0]
    query = Query(options=SiteOptions(hide))
    every, printed = (top_of(profile, query._replace(with_empty_rows=x)) for x in (True, False))
    expected = [row for row in every.rows.records() if row["total_size"]]
    assert printed.rows.records() == expected
    sizes = profile.heap.mibs["total_size"]
    summed = [sizes[printed.members == group].sum() for group in printed.groups]
    assert summed == [row["total_size"] for row in expected]


def test_every_heading_sorts():
    for by in ("function", "context", "module"):
        headings = memprof("top", *RUN, "--by", by).text.splitlines()[2]
        for heading in re.split("  +", headings.strip()):
            assert top(*RUN, "--by", by, "--sort", heading)["rows"]
    assert top(*RUN, "--sort", "mean-life") == top(*RUN, "--sort", "mean_lifetime")
    assert top(*RUN, "--sort", "allocs")["rows"][0]["name"] == "load_orders()"


def test_warnings_fit_two_lines_and_the_minor_ones_wait_for_verbose(save):
    deep = context(*range(0x1100, 0x1100 + 30), total_size=5 << 20)
    lost = context(0x1100, ("lib", 0x1100), total_size=500 << 20)
    stray = context(0x1100, ("abs", 0x42), 0x1200, 0x1300, total_size=100 << 20)
    path = save(dump([deep, lost, stray]))
    assert "cut off" not in memprof("top", path).stderr
    lines = memprof("top", path, "--verbose").stderr.splitlines()
    assert "cut off" in str(lines) and len(lines) >= 4 and max(map(len, lines)) <= 160


@pytest.mark.parametrize("slowdown", [0.5, 1, 3, 10])
def test_churn_is_the_same_on_a_slower_machine(save, slowdown):
    def living(address, count, mean, longest):
        times = {"total_lifetime": mean * count + longest, "max_lifetime": longest}
        times = {name: int(time * slowdown) for name, time in times.items()}
        return context(0x1100, address, alloc_count=count, total_size=count, **times)

    # The last block of the second stays to the end, as a list that is reallocated does.
    contexts = [
        living(0x1200, 5000, 9, 50),
        living(0x1300, 120, 1, 5000),
        living(0x1400, 900, 900, 0),
    ]
    path = save(dump(contexts))
    assert top(path, "--churn")["total"]["total_size"] == 5120
    fixed = top(path, "--churn", "--churn-lifetime", 10)["total"]["total_size"]
    assert (fixed == 5120) == (slowdown <= 1)


def test_churn_near_its_limit_is_told(save):
    path = save(dump([context(0x1100, alloc_count=1000, total_size=1000, total_lifetime=11_000)]))
    assert "churn 0 B (0%, and nearly 100%; top --churn)" in memprof("top", path).text
    assert "--churn-lifetime 20" in memprof("top", path, "--churn").stderr
