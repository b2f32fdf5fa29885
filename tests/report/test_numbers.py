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
from tests.report.reading import column, control, frame, level, status, table, value
from tests.support.cli import memprof

MEASURES = ("total_size", "alloc_count", "total_access_count")
PROFILES = {"shop": SHOP, "unnamed": UNNAMED, "v1": tour("v1"), "v5": tour("v5")}


def assert_rows_equal(shown, expected):
    assert len(shown) == len(expected) > 0
    for ours, theirs in zip(shown, expected, strict=True):
        assert ours.pop("function") == theirs.get("function", theirs["name"])
        for key, text in ours.items():
            is_number = text is not None and key not in ("file", "status")
            assert (float(text) if is_number else text) == theirs[key], key


@pytest.mark.parametrize("name", PROFILES)
def test_summary_and_table(report, name):
    page = report(*PROFILES[name], at="view=sites")
    for key in (*MEASURES, "contexts"):
        assert value(page, f"#{key}") == top(PROFILES[name])["total"][key]
    for by in ("function", "line"):
        control(page, "by").select_option(by)
        rows = top(PROFILES[name], "--by", by)["rows"]
        for row in rows:
            if name == "v1" and row["contexts"]:
                row["cold_size"] = None
        assert_rows_equal(table(page), rows)


@pytest.mark.parametrize("finding", ["cold", "untouched", "churn"])
def test_findings(report, finding):
    page = report(*SHOP)
    expected = top(SHOP, f"--{finding}", "--by", "line", "--sort", "total_size")
    assert value(page, f"#finding-{finding} h2 data") == expected["total"]["total_size"] > 0
    items = page.locator(f"#finding-{finding} li").all_inner_texts()
    for text, row in zip(items, expected["rows"][:3], strict=True):
        place = [row["name"].rpartition("/")[2]] if row["file"] else []
        assert text.splitlines() == [units.human_bytes(row["total_size"]), row["function"], *place]
    page.click(f"#finding-{finding} .more")
    assert level(page, 0) == [("all", expected["total"]["total_size"])]


@pytest.mark.parametrize("measure", MEASURES)
def test_flame_widths(report, measure):
    page, expected = report(*SHOP, at="direction=up"), top(SHOP, "--sort", measure)
    control(page, "width").select_option(measure)
    total = expected["total"][measure]
    assert level(page, 0) == [("all", total)]
    wide = [(row["name"], row[measure]) for row in expected["rows"] if row[measure] > total / 100]
    assert level(page, 1)[: len(wide)] == wide
    drawn = frame(page, wide[0][0]).bounding_box()["width"]
    whole = frame(page, "all").bounding_box()["width"]
    assert drawn / whole == pytest.approx(wide[0][1] / total, abs=0.001)

    control(page, "direction").select_option("down")
    (main,) = (row for row in expected["rows"] if row["name"] == "main")
    if key := {"total_size": "cumulative_size", "alloc_count": "cumulative_count"}.get(measure):
        assert ("main", main[key]) in level(page, 2)


@pytest.mark.parametrize("deep", [False, True])
def test_every_stack_arrives(report, tmp_path, deep):
    profile = (*snapshot(tmp_path, with_deep_stacks), *THRESHOLDS) if deep else SHOP
    page = report(*profile)
    arrived = page.evaluate(
        """async () => {
          const stacks = new Stacks(await unpack("profile-stacks"));
          const names = (row) => stacks.framesFromSite(row).map((f) => stacks.describe(f).name);
          return Array.from(stacks.rows, (row) => ({ stack: names(row), ...stacks.figures(row) }));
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
    words = (*SHOP, "--hide", "store_fill")
    page = report(*words, at="view=sites")
    assert_rows_equal(table(page), top(words)["rows"])
    assert column(page, "function")[0] == "main"


def test_baseline(report):
    page = report(NEXT, "--baseline", BASE)
    for by in ("line", "function"):
        control(page, "by").select_option(by)
        expected = memprof("diff", BASE, NEXT, "--by", by, "--json").json()
        assert_rows_equal(table(page), expected["rows"])
    assert value(page, "#delta_total_size") == expected["total"]["delta_total_size"] == 40_000
    assert frame(page, "load_orders()").get_attribute("data-value") == str(400_000 + 440_000)
    page.click("tbody button")
    assert status(page).endswith("390.6 KiB → 429.7 KiB (+39.1 KiB, +10.0%)")


def test_baseline_shows_what_is_gone(report):
    page = report(*tour("v5"), "--baseline", BASE)
    frame(page, "store_fill").hover()
    assert "585.9 KiB → 0 B (-585.9 KiB, -100.0%)" in page.inner_text("#tooltip")
    assert {"gone", "new"} <= set(column(page, "status"))


def test_a_baseline_without_names_borrows_them(report):
    page = report(BASE, "--baseline", *UNNAMED, "--hide", "store_fill")
    assert "Nothing changed." in page.inner_text("#view-diff")
    assert level(page, 3)[0] == ("load_orders()", 2 * 400_000)


def test_units_read_as_in_the_terminal(report):
    page, seeded = report(*SHOP), random.Random(1)
    values = [0, 0.25, 0.125, 2304, 1280, 1023, 1024, 9999, 10_250, 999_960, 59_999]
    values += [10 ** seeded.uniform(-4, 15) for _ in range(300)]
    values += [round(10 ** seeded.uniform(0, 15)) for _ in range(300)]
    for script, unit in (
        ("humanBytes(v)", units.human_bytes),
        ("humanCount(v)", units.human_count),
        ("humanTime(v)", units.human_time),
        ("percent(v, 1e15)", lambda part: units.percent(part, 1e15)),
    ):
        assert page.evaluate(f"all => all.map(v => {script})", values) == list(map(unit, values))
