"""The next build of shop.cpp was made in another folder, with every line moved."""

from pathlib import Path

import pytest

from memprof.analysis.compare.pairing import PairedPlace, pair_lines
from memprof.analysis.sites.attribution import NamedFrame
from tests.support.cli import ADD_ALL, memprof
from tests.support.dumps import context, dump
from tests.support.profiles import RUNS, SHOP, sites, top
from tests.support.toolchain import INPUTS, build, record

BASE, NEXT = SHOP / "base.parquet", SHOP / "next.parquet"


def diff(*words):
    return memprof("diff", *words, "--json", "-n", 0).json()


@pytest.mark.parametrize("by", ["context", "function", "line", "file", "module"])
def test_the_planted_regression_is_the_only_change(by):
    (row,) = diff(BASE, NEXT, "--by", by)["rows"]
    assert (row["status"], row["delta_total_size"], row["delta_alloc_count"]) == (
        "grown",
        40_000,
        100,
    )


def test_its_figures_and_text():
    document = diff(SHOP / "runs", NEXT, "-b", SHOP)
    row = document["rows"][0]
    assert (row["name"], row["base_total_size"], row["new_total_size"]) == (
        "load_orders()",
        400_000,
        440_000,
    )
    assert (row["relative_total_size"], document["base_runs"]) == (0.1, 3)
    assert "+39.1 KiB  +10.0%" in memprof("diff", BASE, NEXT).text
    assert diff(NEXT, BASE)["rows"][0]["status"] == "shrunk"


def test_runs_of_one_build_do_not_differ_however_they_are_kept():
    for side in (RUNS[1], SHOP / "runs", SHOP / "merged.raw"):
        assert not diff(BASE, side)["rows"]  # the snapshot lends its names
    assert "no function changed" in memprof("diff", BASE, BASE).text


def test_new_and_gone_across_compilers():
    old, new = INPUTS / "v3", INPUTS / "v5"
    rows = diff(
        old / "basic.raw", new / "dumps.raw", ADD_ALL, "-b", old / "tour", "-b", new / "tour"
    )["rows"]
    found = {row["name"]: (row["status"], row["relative_total_size"]) for row in rows}
    assert (found["long_lived()"], found["uneven(int)"]) == (("new", None), ("gone", -1))
    sizes = [abs(row["delta_total_size"]) for row in rows]
    assert sizes == sorted(sizes, reverse=True)


def test_means_per_run_and_exact_changes(save):
    one = save(dump([context(0x1100, total_size=2**60)]))
    other = save(dump([context(0x1100, total_size=2**60 + 1)], slide=1))
    assert diff(one, other)["rows"][0]["delta_total_size"] == 1
    both = save(one.read_bytes() + other.read_bytes())
    assert diff(one, both)["rows"][0]["delta_total_size"] == 0.5


def test_a_rebuilt_library_without_names_is_no_change(save):
    old = dump([context(0x1100, ("lib", 0x1100), total_size=9)])
    new = dump([context(0x1100, ("lib", 0x1234), total_size=9)]).replace(b"\xab" * 20, b"\xac" * 20)
    assert not diff(save(old), save(new))["rows"]


@pytest.mark.parametrize("by", ["context", "function", "line", "file", "module"])
def test_empty_sides(save, by):
    empty = save(dump([]))
    assert not diff(empty, empty, "--by", by)["rows"]
    assert {row["status"] for row in diff(empty, BASE, "--by", by)["rows"]} == {"new"}


def test_an_inserted_line_does_not_shift_the_others():
    def lines(*rows):
        made = [PairedPlace(NamedFrame("f", line=line, column=9, decl_line=1)) for line, _ in rows]
        for line, (_, size) in zip(made, rows, strict=True):
            line.size = size
        return made

    old, new = lines((2, 10), (3, 20)), lines((2, 5), (3, 10), (4, 20))
    pair_lines(old, new)
    assert [line.key for line in new] == [new[0], *old]


@pytest.fixture(scope="module")
def lambdas(tmp_path_factory):
    def snapshot(*flags):
        folder = tmp_path_factory.mktemp("lambdas")
        source = Path(__file__).with_name("programs") / "lambdas.cpp"
        binary = build(source, folder / "app", "-std=c++20", *flags)
        memprof("merge", record(binary, folder / "raw"), "-b", binary, "-o", folder / "a.parquet")
        return folder / "a.parquet"

    return snapshot(), snapshot("-DEDITED"), snapshot("-DEDITED", "-DSECOND=2500")


@pytest.mark.parametrize("by", ["context", "function", "line"])
def test_names_that_compilers_make_up_are_no_change(lambdas, by):
    base, edited, grown = lambdas
    assert sites(top(base)).keys() != sites(top(edited)).keys()
    assert not diff(base, edited, "--by", by)["rows"]
    (row,) = diff(base, grown, "--by", by)["rows"]
    assert (row["base_total_size"], row["new_total_size"]) == (2000, 2500)
    assert row.get("function", row["name"]).startswith("main::$_2")


def test_the_gate_tells_a_renumbered_lambda_from_a_grown_one(lambdas):
    base, edited, grown = lambdas
    memprof("check", edited, "--baseline", base)
    assert (
        "main::$_2" in memprof("check", grown, "--baseline", base, "--min-growth", 0, status=1).text
    )


def test_a_side_without_its_binary_matches_as_unnamed_code():
    old, new = INPUTS / "v4", INPUTS / "v5"
    result = memprof("diff", old / "basic.raw", new / "basic.raw", "-b", new / "tour", "--json")
    assert "a binary of the baseline is missing" in result.stderr
    assert {row["status"] for row in result.json()["rows"]}.isdisjoint({"new", "gone"})


def test_site_options():
    assert not diff(BASE, NEXT, "--focus", "store_fill", "--focus", "descend")["rows"]
    (row,) = diff(BASE, NEXT, "--hide", "load_orders", "--hide", "nothing")["rows"]
    assert (row["name"], row["delta_total_size"]) == ("main", 40_000)


def test_by_type():
    sides = (INPUTS / "fields/orders.parquet", INPUTS / "fields/slim.parquet")
    (row,) = diff(*sides, "--by", "type")["rows"]
    assert (row["name"], row["base_total_size"], row["new_total_size"]) == (
        "Order",
        272_000,
        64_000,
    )
    assert sites(top(sides[0], "--by", "type"))["Order"] == (2000, 272_000)
    assert list(sites(top(BASE, "--by", "type"))) == ["(untyped)"]


def test_an_index_has_no_runs():
    index = INPUTS / "indexed/tour-19-v3.profdata"
    assert "how many runs" in memprof("diff", index, index).stderr
    result = memprof("top", index, "--churn", "--json")
    assert "how many runs" in result.stderr and not result.json()["rows"]
