"""Profiles that are empty, nameless, incomplete, oddly named or too large for a page."""

import pytest

from memprof.report import content, packing
from memprof.report import page as writer
from tests.report import profiles
from tests.report.profiles import BASE, NEXT, ODD_NAMES, SHOP, UNNAMED, snapshot, top, tour
from tests.report.reading import column, control, frame, level, status, table, value


def test_names_stay_text(report, tmp_path):
    odd = snapshot(tmp_path, profiles.with_odd_names)
    page = report(*odd, "--baseline", BASE, "--hide", "</code><i>", at="view=flame")
    name = ODD_NAMES["store_fill"]
    assert page.inner_text("h1") == "<i>shop"
    assert page.locator("#finding-churn a").first.get_attribute("title") == name
    frame(page, name).hover()
    assert page.inner_text("#tooltip b") == name
    for view in ("Changes", "Sites"):
        page.get_by_role("button", name=view).click()
        assert {name, ODD_NAMES["plugin_main"]} <= set(column(page, "function"))
    page.locator("#view-sites tbody button").first.click()
    assert page.inner_text("dialog h2") == name and profiles.ODD_FILE in page.inner_text("dialog")
    assert page.evaluate("window.broken") is None and not page.locator("img, header i").count()


def test_empty(report, tmp_path):
    empty = snapshot(tmp_path, profiles.without_contexts)
    assert "This profile is empty" in report(*empty, ready="#empty").inner_text("main")
    page = report(*empty, "--baseline", BASE)
    assert set(column(page, "status")) == {"gone"}
    for view, text in (("Flame graph", "No stack"), ("Lifetime", "0 contexts")):
        page.get_by_role("button", name=view).click()
        assert status(page).startswith(text)
    assert set(column(report(BASE, "--baseline", *empty), "status")) == {"new"}


def test_unsymbolized(report, tmp_path):
    assert report(profiles.index(tmp_path)[0]).locator("#unsymbolized").count()
    assert "--profiled-binary" in report(*UNNAMED).inner_text("#unsymbolized")
    assert not report(*SHOP).locator("#unsymbolized").count()


def test_warnings_are_on_the_page_too(report):
    page = report(*SHOP[:1], *SHOP)
    said = [line.removeprefix("memprof: warning: ") for line in page.stderr.splitlines()]
    assert page.locator("#warnings li").all_text_contents() == said and len(said) > 2
    assert "lost stacks: 6.5%" in page.inner_text("#warnings summary")


def test_a_context_with_no_frames(report, tmp_path):
    odd = snapshot(tmp_path, profiles.without_frames)
    page = report(*odd, at="search=no frames&focus=on")
    (row,) = (row for row in top(odd)["rows"] if row["name"] == "[no frames]")
    assert level(page, 1) == [("[no frames]", row["total_size"])]


def test_no_density_is_not_cold(report):
    page = report(*tour("v1"))
    assert "unknown" in page.inner_text("#finding-cold h2")
    assert page.inner_text("#view-flame .legend") == "hotness unknown"
    page.get_by_role("button", name="Lifetime").click()
    assert status(page).startswith("0 contexts") and "no access density" in status(page)


def test_no_accesses_is_not_untouched(report, tmp_path):
    page = report(*profiles.index(tmp_path))
    assert "unknown" in page.inner_text("#finding-untouched h2")
    assert control(page, "width").locator("option").all_inner_texts() == ["bytes", "allocations"]
    assert not page.locator("#total_access_count").count()
    page.get_by_role("button", name="Sites").click()
    assert table(page, "textContent")[0]["total_access_count"] == "\N{EN DASH}"


def test_totals_past_64_bits(report, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MOST_STACKS", 2)
    page = report(*snapshot(tmp_path, profiles.with_sizes(2**61)))
    assert value(page, "#total_size") == float(level(page, 0)[0][1]) == 26 * 2**61


@pytest.mark.parametrize("limit", ["MOST_STACKS", "MOST_FRAMES", "PAGE_SIZE"])
def test_pruning_keeps_every_total(report, monkeypatch, limit):
    def figures(page):
        found = []
        for only in ("", "cold", "hot", "untouched", "churn"):
            for width in ("total_size", "alloc_count", "total_access_count"):
                page.evaluate("changeState", {"only": only, "width": width, "direction": "up"})
                found.append(level(page, 0) + level(page, 1))
        return found

    whole = report(*SHOP)
    assert "[other]" not in whole.stderr
    expected = figures(whole)
    monkeypatch.setattr(packing, "_FEWEST_STACKS", 3)
    monkeypatch.setattr(writer if limit == "PAGE_SIZE" else packing, limit, 8)
    page = report(*SHOP)
    assert "[other]" in dict(level(page, 1)) and "[other]" in page.stderr
    assert "summed into [other]" in page.inner_text(".pruning")
    assert figures(page) == expected


def test_pruning_invents_no_change(report, monkeypatch):
    monkeypatch.setattr(packing, "MOST_STACKS", 3)
    page = report(NEXT, "--baseline", BASE)
    assert status(page).endswith("(+39.1 KiB, +3.4%)")
    frame(page, "[other]").hover()
    assert "(0 B, 0%)" in page.inner_text("#tooltip")


def test_a_long_table_ends_in_a_sum(report, monkeypatch):
    monkeypatch.setattr(content, "MOST_ROWS", 4)
    page, expected = report(*SHOP, at="view=sites&sort=total_size"), top(SHOP)
    assert column(page, "function")[4:] == [f"[other: {len(expected['rows']) - 4} smaller rows]"]
    for key in ("total_size", "alloc_count", "total_access_count"):
        assert sum(map(int, column(page, key))) == expected["total"][key]
