"""The page's numbers are those of `top --json` and `diff --json`."""

import random
from collections import Counter

import pytest

from memprof.base import units
from tests.report.profiles import (
    BASE,
    NEXT,
    SHOP,
    THRESHOLDS,
    UNNAMED,
    snapshot,
    top,
    tour,
    with_deep_stacks,
)
from tests.report.reading import card, column, control, frame, level, show_all, table, total, value
from tests.support.cli import memprof

MEASURES = ("total_size", "alloc_count", "total_access_count")
PROFILES = {"shop": SHOP, "unnamed": UNNAMED, "v1": tour("v1"), "v5": tour("v5")}


def assert_rows_equal(shown, expected):
    expected = [row for row in expected if row.get("total_size", True)]
    assert len(shown) == len(expected) > 0
    for ours, theirs in zip(shown, expected, strict=True):
        assert ours.pop("name") == theirs.get("function", theirs["name"])
        file, line = (theirs["file"] or theirs["module"]).rpartition("/")[2], theirs["line"]
        assert ours.pop("place") == (f"{file}:{line}" if line else file)
        if "cumulative" in ours:
            ours["cumulative_size"] = ours.pop("cumulative")
        assert ours == {key: theirs[key] for key in ours}


@pytest.mark.parametrize("name", PROFILES)
def test_summary_and_table(report, name):
    page = report(*PROFILES[name], at="view=sites")
    for key in (*MEASURES, "contexts", "peak_size", "live_size"):
        assert total(page, key) == top(PROFILES[name])["total"][key]
    for by in ("function", "line"):
        control(page, "by").select_option(by)
        rows = top(PROFILES[name], "--by", by)["rows"]
        if name == "v1":
            rows = [{**row, "cold_size": None} for row in rows]
        assert_rows_equal(table(page), rows)


@pytest.mark.parametrize("finding", ["cold", "untouched", "churn"])
def test_findings(report, finding):
    page = report(*SHOP, at=f"view=sites&sites.by=line&sites.only={finding}")
    expected = top(SHOP, f"--{finding}", "--by", "line", "--sort", "total_size")
    assert value(card(page, finding).locator("h2 data")) == expected["total"]["total_size"] > 0
    items = card(page, finding).locator("li").all_inner_texts()
    for text, row in zip(items, expected["rows"][:3], strict=True):
        place = [row["name"].rpartition("/")[2]] if row["file"] else []
        assert text.splitlines() == [units.human_bytes(row["total_size"]), row["function"], *place]
    assert_rows_equal(table(page), expected["rows"])


@pytest.mark.parametrize("measure", MEASURES)
def test_flame_widths(report, measure):
    page, expected = report(*SHOP, at="flame.direction=up"), top(SHOP, "--sort", measure)
    control(page, "width").select_option(measure)
    whole = expected["total"][measure]
    assert level(page, 0) == [("all", whole)]
    wide = [(row["name"], row[measure]) for row in expected["rows"] if row[measure] > whole / 100]
    assert level(page, 1)[: len(wide)] == wide
    drawn = frame(page, wide[0][0]).bounding_box()["width"]
    room = frame(page, "all").bounding_box()["width"]
    assert drawn / room == pytest.approx(wide[0][1] / whole, abs=0.001)

    control(page, "direction").select_option("down")
    (main,) = (
        row for row in top(SHOP, "--sort", "cumulative_size")["rows"] if row["name"] == "main"
    )
    if key := {"total_size": "cumulative_size", "alloc_count": "cumulative_count"}.get(measure):
        assert float(frame(page, "main").first.get_attribute("data-value")) == main[key]


@pytest.mark.parametrize("deep", [False, True])
def test_every_stack_arrives(report, tmp_path, deep):
    profile = (*snapshot(tmp_path, with_deep_stacks), *THRESHOLDS) if deep else SHOP
    page = report(*profile)
    arrived = page.evaluate(
        """async () => {
          const stacks = new Stacks(await unpack("profile-stacks"), "direct");
          const book = new ProfileBook(stacks);
          const names = (row) => stacks.framesFromSite(row).map((f) => stacks.describe(f).name);
          return Array.from(stacks.rows, (row) => ({
            stack: names(row),
            hotness: HOTNESS[stacks.columns.hotness[row]],
            ...book.figures([row]),
          }));
        }"""
    )
    rows = top(profile, "--by", "context")["rows"]
    for row in rows:
        row["stack"] = row["stack"][row["stack"].index(row["name"]) :]
    keys = (*MEASURES, "mean_lifetime", "lifetime_access_density")

    def counted(some):
        return Counter((*r["stack"], r["hotness"], *(float(r[k]) for k in keys)) for r in some)

    assert counted(arrived) == counted(rows)
    assert {row["hotness"] for row in rows} == {"cold", "notcold", "hot"}


def test_hiding_charges_the_callers(report):
    words = (*SHOP, "--hide", "store_fill", "--hide", "load_orders")
    page = report(*words, at="view=sites")
    assert_rows_equal(table(page), top(words)["rows"])
    assert column(page, "name")[0] == "main" and "load_orders()" not in column(page, "name")


def test_focus_narrows_the_whole_page(report):
    words = (*SHOP, "--focus", "descend", "--focus", "clerk")
    page, expected = report(*words, at="view=sites"), top(words)
    assert_rows_equal(table(page), expected["rows"])
    assert total(page, "total_size") == expected["total"]["total_size"] == 36_960
    assert "only through descend, clerk" in page.inner_text("header")
    page = report(*SHOP, "--focus", "absent", ready=".notice")
    assert "No function, file or module matches 'absent'" in page.inner_text("main")


def test_baseline(report):
    page = report(NEXT, "--baseline", BASE)
    for by in ("line", "function"):
        control(page, "by").select_option(by)
        expected = memprof("diff", BASE, NEXT, "--by", by, "--json").json()
        assert_rows_equal(table(page), expected["rows"])
    assert total(page, "delta_total_size") == expected["total"]["delta_total_size"] == 40_000
    assert frame(page, "load_orders()").get_attribute("data-value") == str(400_000 + 440_000)
    page.click("tbody button")
    assert "390.6 KiB → 429.7 KiB (+39.1 KiB, +10.0%)" in page.inner_text("dialog dl")


def test_baseline_shows_what_is_gone(report):
    page = report(*tour("v5"), "--baseline", BASE)
    frame(page, "store_fill").hover()
    assert "585.9 KiB → 0 B (-585.9 KiB, -100.0%)" in page.inner_text("#tooltip")
    show_all(page)
    assert {"gone", "new"} <= set(column(page, "status"))


def test_a_baseline_without_names_borrows_them(report):
    page = report(BASE, "--baseline", *UNNAMED, "--hide", "store_fill")
    assert "Nothing changed." in page.inner_text("#view-diff")
    assert frame(page, "load_orders()").get_attribute("data-value") == str(2 * 400_000)


def test_units_read_as_in_the_terminal(report):
    page, seeded = report(*SHOP), random.Random(1)
    values = [0, 0.25, 0.125, 2304, 1280, 1023, 1024, 9999, 10_250, 999_960, 59_999]
    values += [10 ** seeded.uniform(-4, 15) for _ in range(300)]
    values += [round(10 ** seeded.uniform(0, 15)) for _ in range(300)]
    for script, unit in (
        ("humanBytes(v)", units.human_bytes),
        ("humanCount(v)", units.human_count),
        ("humanTime(v)", units.human_time),
        ("signedPercent(v / 1e3)", lambda change: units.signed_percent(change / 1e3)),
        ("signedPercent(-v / 1e15)", lambda change: units.signed_percent(-change / 1e15)),
        ("percent(v, 1e15)", lambda part: units.percent(part, 1e15)),
    ):
        assert page.evaluate(f"all => all.map(v => {script})", values) == list(map(unit, values))
