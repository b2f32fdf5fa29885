"""However something is opened, the figures shown are those of what was clicked."""

from dataclasses import replace

import pytest

from memprof.base.units import human_bytes
from memprof.report import histograms, packing
from tests.report.profiles import SHOP, snapshot, top
from tests.report.reading import (
    PANEL,
    VIEW,
    card,
    column,
    control,
    follow,
    frame,
    is_in_window,
    level,
    opened,
    row_button,
    show_all,
    status,
    table,
    value,
)
from tests.support.cli import memprof

FIGURES = ("total_size", "alloc_count", "total_access_count", "mean_size", "mean_lifetime")


def instance(cells, hot):
    record = f"Record<{cells}, {hot}>"
    return f"{record}* make<{record}>()"


def in_flame_graph(page):
    """The width of the graph that the panel leads to."""
    follow(page, "Show in the flame graph", PANEL)
    assert not page.locator(PANEL).count() and is_in_window(page, frame(page, "all"))
    return level(page, 0)[0][1]


def bars(page):
    """Each histogram's touched bars."""
    return page.locator(".histogram").evaluate_all(
        """all => all.map(svg => [...svg.querySelectorAll("rect")]
            .flatMap((bar, i) => bar.matches(".touched") ? [i] : []))"""
    )


@pytest.mark.parametrize("at", ["sites.by=function", "sites.by=line", "sites.only=cold"])
def test_every_row_of_the_table(report, at):
    page = report(*SHOP, at=f"view=sites&{at}")
    rows = table(page)
    for row, button in zip(rows, page.locator(f"{VIEW} tbody button").all(), strict=True):
        button.click()
        shown = opened(page)
        assert [shown[key] for key in FIGURES] == [row[key] for key in FIGURES]
        page.keyboard.press("Escape")
    page.locator(f"{VIEW} tbody button").last.click()
    assert in_flame_graph(page) == rows[-1]["total_size"]


def test_a_caller_opens_what_passes_through_it(report):
    page = report(*SHOP, at="view=sites&sites.sort=-cumulative")
    (main,) = (
        row for row in top(SHOP, "--sort", "cumulative_size")["rows"] if row["name"] == "main"
    )
    assert table(page)[column(page, "name").index("main")]["cumulative"] == main["cumulative_size"]
    row_button(page, "main").click()
    assert opened(page)["total_size"] == main["cumulative_size"] == in_flame_graph(page)


@pytest.mark.parametrize("finding", ["cold", "untouched", "churn"])
def test_every_line_of_a_card(report, finding):
    page = report(*SHOP)
    expected = top(SHOP, f"--{finding}", "--by", "line", "--sort", "total_size")["rows"][:3]
    for item, row in zip(card(page, finding).locator("li").all(), expected, strict=True):
        item.locator("a").click()
        shown = opened(page)
        assert [shown[key] for key in FIGURES] == [row[key] for key in FIGURES]
        assert value(item.locator("data")) == row["total_size"] == in_flame_graph(page)


def test_a_finding_on_the_line_of_a_template(report, templates):
    page = report(*templates.words)
    card(page, "untouched").get_by_role("link", name="make").click()
    assert opened(page)["total_size"] == 1000 * 80 + 30 * 96
    assert opened(page)["total_access_count"] == 0
    assert "never touched" in page.inner_text(".terms")
    assert column(page, "total_size", PANEL) == [1000 * 80, 30 * 96]
    assert in_flame_graph(page) == 1000 * 80 + 30 * 96
    page.go_back()
    row_button(page, instance(12, -1), PANEL).click()
    assert opened(page)["total_size"] == 30 * 96


@pytest.mark.parametrize("most", [histograms.MOST_HISTOGRAMS, 30])
def test_an_instance_has_its_own_histogram(report, templates, monkeypatch, most):
    monkeypatch.setattr(histograms, "MOST_HISTOGRAMS", most)
    page = report(*templates.words, at="view=sites")
    for cells, hot in ((2, 0), (4, 1), (4, 3), (6, 2), (8, 5)):
        row_button(page, instance(cells, hot)).click()
        assert bars(page) == [[hot]] and page.locator(".histogram rect").count() == cells
        page.keyboard.press("Escape")


def test_a_line_offers_every_object_size(report, templates):
    page = report(*templates.words, at="view=sites&sites.by=line")
    row_button(page, instance(10, -1)).click()
    assert "4 of 6 object sizes" in page.inner_text(PANEL)
    page.click(".histograms + .foot button")
    assert sorted(bars(page)) == [[], [], [0], [1, 3], [2], [5]]


def test_a_histogram_that_is_left_out_is_said_to_be(report, templates, monkeypatch):
    monkeypatch.setattr(histograms, "MOST_HISTOGRAMS", 1)
    page = report(*templates.words, at="view=sites")
    row_button(page, instance(2, 0)).click()
    assert not bars(page) and "no histogram of their own for 1 context" in page.inner_text(PANEL)


@pytest.mark.parametrize(
    "at", ["flame.width=total_access_count", "flame.search=clerk&flame.focus=on", "view=plot"]
)
def test_a_card_leads_to_its_stacks_from_any_state(report, at):
    page = report(*SHOP, at=at)
    size = value(card(page, "untouched").locator("h2 data"))
    card(page, "untouched").locator(".more").click()
    assert level(page, 0) == [("all", size)] and human_bytes(size) in status(page)
    assert page.locator("nav").bounding_box()["y"] < 20


@pytest.mark.parametrize("direction", ["down", "up"])
def test_a_frame_opens_its_own_path(report, direction):
    page = report(*SHOP, at=f"flame.direction={direction}")
    name, size = level(page, {"down": 3, "up": 2}[direction])[1]
    page.locator(f'{VIEW} [aria-label="{name}"][data-value="{size}"]').first.click()
    follow(page, "Open what is in view")
    assert opened(page)["total_size"] == size == in_flame_graph(page)
    follow(page, "Show all")
    assert level(page, 0) == [("all", top(SHOP)["total"]["total_size"])]


def test_a_search_opens_its_matches(report):
    page = report(*SHOP, at="flame.search=descend")
    follow(page, "Open the matches")
    assert opened(page)["total_size"] == 960 == in_flame_graph(page)


def test_every_point_opens_all_its_contexts(report, templates, tmp_path):
    def with_one_lifetime(heap):
        """Or the clock would decide which contexts share a point."""
        columns = heap.mibs.columns | {"total_lifetime": heap.mibs["alloc_count"]}
        return replace(heap, mibs=replace(heap.mibs, columns=columns))

    memprof("merge", *templates.words, "-o", tmp_path / "named.parquet")
    words = snapshot(tmp_path, with_one_lifetime, tmp_path / "named.parquet")
    page = report(*words, at="view=plot")
    page.focus(".plot")
    seen, most_sites = [], 0
    while sum(seen) < top(words)["total"]["total_size"]:
        page.keyboard.press("PageDown")
        size = float(page.get_attribute('#tooltip [data-key="total_size"]', "data-value"))
        page.keyboard.press("Enter")
        assert opened(page)["total_size"] == size
        show_all(page, PANEL)
        sites = column(page, "total_size", PANEL)
        assert not sites or sum(sites) == size
        seen, most_sites = [*seen, size], max(most_sites, len(sites))
        page.keyboard.press("Escape")
    assert sum(seen) == top(words)["total"]["total_size"] and most_sites > 2


def test_a_changed_line_opens_its_own_change_and_each_sides_source(
    report, templates, next_templates
):
    page = report(*next_templates.words, "--baseline", *templates.words, at="diff.by=line")
    assert is_in_window(page, page.locator(f"{VIEW} tbody tr").first)
    position = column(page, "relative_total_size").index(3)
    page.locator(f"{VIEW} tbody button").nth(position).click()
    assert opened(page)["delta_total_size"] == 3000 and "+300.0%" in page.inner_text(f"{PANEL} dl")
    marks = page.locator(f"{PANEL} mark")
    assert [text.strip() for text in marks.all_inner_texts()] == ["last = malloc(left);"] * 2
    new, old = (int(mark.get_attribute("data-line")) for mark in marks.all())
    assert new == old + 3
    assert in_flame_graph(page) == 1000 + 4000 and "+300.0%" in status(page)


@pytest.mark.parametrize("most", [packing.MOST_STACKS, 3])
def test_the_wrapper_switch(report, templates, monkeypatch, most):
    monkeypatch.setattr(packing, "MOST_STACKS", most)
    page = report(*templates.words, at="view=sites")
    for words in (("--no-through-wrappers",), ()):
        page.get_by_role("switch").set_checked(not words)
        expected = top(templates.words, *words)["rows"]
        sizes = {row["name"]: row["total_size"] for row in expected if row["total_size"]}
        assert {row["name"]: row["total_size"] for row in table(page)} == sizes
        assert ("xmalloc(unsigned long)" in sizes) == bool(words)
    row_button(page, "void client<100>()").click()
    assert opened(page)["total_size"] == 2000 == in_flame_graph(page)
    control(page, "direction").select_option("up")
    assert len(level(page, 1)) == 1 and "client<100>" in level(page, 1)[0][0]
    assert report(*templates.words).get_by_role("switch").is_checked()
    assert not report(*templates.words, "--no-through-wrappers").get_by_role("switch").is_checked()
