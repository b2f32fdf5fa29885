"""Profiles that are empty, nameless, incomplete, oddly named or too large for a page."""

import shutil

import pytest

from memprof.report import packing
from memprof.report import page as writer
from tests.report import profiles
from tests.report.profiles import BASE, NEXT, ODD_NAMES, SHOP, UNNAMED, snapshot, top, tour
from tests.report.reading import (
    card,
    column,
    control,
    frame,
    level,
    show_all,
    status,
    tab,
    table,
    total,
)
from tests.support.cli import memprof
from tests.support.toolchain import INPUTS


def test_names_stay_text(report, tmp_path):
    odd = snapshot(tmp_path, profiles.with_odd_names)
    page = report(*odd, "--baseline", BASE, "--hide", "</code><i>", at="view=flame")
    name = ODD_NAMES["store_fill"]
    assert page.inner_text("h1") == "<i>shop"
    assert card(page, "churn").locator("a").first.get_attribute("title") == name
    frame(page, name).hover()
    assert page.inner_text("#tooltip b") == name
    for view in ("Changes", "Sites"):
        tab(page, view)
        show_all(page)
        assert {name, ODD_NAMES["plugin_main"]} <= set(column(page, "name"))
    page.locator("#view-sites tbody button").first.click()
    assert page.inner_text("dialog h2") == name and profiles.ODD_FILE in page.inner_text("dialog")
    assert page.evaluate("window.broken") is None and not page.locator("img, header i").count()


def test_empty(report, tmp_path):
    empty = snapshot(tmp_path, profiles.without_contexts)
    assert "This profile is empty" in report(*empty, ready="#empty").inner_text("main")
    page = report(*empty, "--baseline", BASE)
    assert set(column(page, "status")) == {"gone"}
    for view, text in (("Flame graph", "No stack"), ("Lifetime", "0 contexts")):
        tab(page, view)
        assert status(page).startswith(text)
    assert set(column(report(BASE, "--baseline", *empty), "status")) == {"new"}


def test_unsymbolized(report, tmp_path):
    assert report(profiles.index(tmp_path)[0]).locator("#unsymbolized").count()
    assert "--profiled-binary" in report(*UNNAMED).inner_text("#unsymbolized")
    assert not report(*SHOP).locator("#unsymbolized").count()


def test_a_missing_program_is_blamed_even_if_its_libraries_have_names(report, tmp_path):
    page = report(*UNNAMED, "-b", INPUTS / "shop/libstore.so", at="view=sites")
    assert "store_fill" in column(page, "name")
    assert "binary of the profile is missing" in page.inner_text("#unsymbolized")
    page.locator("#view-sites tbody button", has_text="+0x").first.click()
    assert "binary of this code was not found" in page.inner_text("figure.source")
    page = report(*SHOP, "--baseline", shutil.copy(INPUTS / "v5/basic.raw", tmp_path))
    assert "binary of the baseline is missing" in page.inner_text("#unsymbolized")


def test_the_page_has_the_warnings_of_stderr(report):
    counts = []
    for words in ((), ("--verbose",)):
        page = report(*SHOP[:1], *SHOP, *words)
        said = [line.removeprefix("memprof: warning: ") for line in page.stderr.splitlines()]
        assert page.locator("#warnings li").all_text_contents() == said
        assert ("lost stacks" in page.inner_text("#warnings summary")) == bool(words)
        counts.append(len(said))
    assert 1 < counts[0] < counts[1]


def test_a_context_with_no_frames(report, tmp_path):
    odd = snapshot(tmp_path, profiles.without_frames)
    page = report(*odd, at="flame.search=no frames&flame.focus=on")
    (row,) = (row for row in top(odd)["rows"] if row["name"] == "[no frames]")
    assert level(page, 1) == [("[no frames]", row["total_size"])]


def test_no_density_is_not_cold(report):
    page = report(*tour("v1"))
    assert "unknown" in card(page, "cold").locator("h2").inner_text()
    assert page.inner_text("#view-flame .legend") == "hotness unknown; coloured by source file"
    assert "cold" not in control(page, "only").locator("option").all_inner_texts()
    tab(page, "Sites")
    page.click('th [data-key="cumulative"]')
    assert set(column(page, "cold_size")) == {None} and 0 in column(page, "total_size")
    tab(page, "Lifetime")
    assert status(page).startswith("0 contexts") and "no access density" in status(page)


def test_no_accesses_is_not_untouched(report, tmp_path):
    page = report(*profiles.index(tmp_path))
    assert "unknown" in card(page, "untouched").locator("h2").inner_text()
    assert control(page, "width").locator("option").all_inner_texts() == [
        "bytes allocated",
        "allocations",
    ]
    assert total(page, "total_access_count") is None
    tab(page, "Sites")
    assert "total_access_count" not in table(page)[0]


def test_an_index_has_no_run_count(report, tmp_path):
    """It sums three runs of the shop, and is compared with one of them."""
    index = tmp_path / "shop.memprofdata"
    memprof("merge", *SHOP[:3], "--format", "indexed", "-o", index)
    page = report(index, "-b", INPUTS / "shop")
    assert "an index" in page.inner_text("header") and " run" not in page.inner_text("header")
    assert "unknown" in card(page, "churn").locator("h2").inner_text()
    page = report(INPUTS / "shop/runs/run1.raw", "--baseline", index, "-b", INPUTS / "shop")
    assert not page.locator('[data-total="delta_total_size"]').count()
    assert page.is_visible("#shares") and status(page) == "In view: 100% → 100% (0 pt)"


def test_the_footer_says_what_is_not_recorded(report):
    footer = report(*SHOP).inner_text("footer")
    assert "mmap is not recorded" in footer and "LLVM's runtime alone" in footer


def test_totals_past_64_bits(report, tmp_path, monkeypatch):
    monkeypatch.setattr(packing, "MOST_STACKS", 2)
    page = report(*snapshot(tmp_path, profiles.with_sizes(2**61)))
    assert total(page, "total_size") == float(level(page, 0)[0][1]) == 26 * 2**61


@pytest.mark.parametrize("limit", ["MOST_STACKS", "MOST_FRAMES", "PAGE_SIZE"])
def test_pruning_keeps_every_total(report, monkeypatch, limit):
    def figures(page):
        found = []
        for only in ("", "cold", "hot", "untouched", "churn"):
            for width in ("total_size", "alloc_count", "total_access_count"):
                page.evaluate(
                    "changeState", {"flame": {"only": only, "width": width, "direction": "up"}}
                )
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


def test_pruning_marks_what_may_fall_short(report, monkeypatch):
    monkeypatch.setattr(packing, "MOST_STACKS", 3)
    page = report(*SHOP, at="view=sites")
    assert sum(column(page, "total_size")) == top(SHOP)["total"]["total_size"]
    assert page.inner_text('td[data-key="cumulative"]').startswith("≥")


def test_a_forgotten_baseline_binary_makes_nothing_new(report, templates, next_templates, tmp_path):
    baseline = shutil.copy(templates.raw, tmp_path)
    page = report(*next_templates.words, "--baseline", baseline)
    assert "--profiled-binary" in page.inner_text(".notice.caveat")
    assert not {"new", "gone"} & set(column(page, "status"))


@pytest.mark.parametrize("order", [1, -1])
def test_two_indexes_have_their_own_source(report, templates, next_templates, order):
    builds = (templates, next_templates)
    old, new = (build.raw.with_name("run.memprofdata") for build in builds)
    for build, index in zip(builds, (old, new), strict=True):
        memprof("merge", *build.words, "--format", "indexed", "-o", index)
    binaries = [word for build in builds[::order] for word in ("-b", build.binary)]
    page = report(new, "--baseline", old, *binaries, at="diff.by=line")
    page.click("#view-diff tbody button")
    for side, build in zip(("base", "new"), builds, strict=True):
        figure = page.locator(f'figure[data-side="{side}"]')
        assert str(build.source) in figure.inner_text()
        assert "last = " in figure.locator("mark").inner_text()
