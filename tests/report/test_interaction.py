"""Zoom, search, sort and go back, by mouse and by keyboard."""

import pytest

from memprof.base.units import human_bytes
from tests.report.browser import READY
from tests.report.profiles import SERVICE, SHOP, top
from tests.report.reading import (
    PANEL,
    VIEW,
    card,
    column,
    control,
    follow,
    frame,
    level,
    row_button,
    status,
    tab,
)
from tests.support.toolchain import INPUTS

SOURCES = ("--source-dir", INPUTS)
WHOLE = "In view: 3.4 MiB allocated (100%)"
ZOOMED = "Zoomed to 1.1 MiB allocated (33.8%)"


def width(page, name):
    return frame(page, name).bounding_box()["width"]


def colour(locator):
    return locator.evaluate("box => getComputedStyle(box).backgroundColor")


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel")


def centre(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_zoom_and_reset(report):
    page = report(*SHOP)
    assert width(page, "load_orders()") < width(page, "all") / 2
    frame(page, "load_orders()").click()
    assert width(page, "load_orders()") == width(page, "all") and status(page) == ZOOMED
    follow(page, "Reset zoom")
    assert status(page) == WHOLE and focused(page) == "all"


def test_back_undoes_a_search_and_then_a_zoom_but_never_the_theme(report):
    page = report(*SHOP)
    frame(page, "load_orders()").click()
    control(page, "search").press_sequentially("main")
    page.click("#theme")
    page.go_back()
    assert status(page) == ZOOMED and control(page, "search").input_value() == ""
    page.go_back()
    assert status(page) == WHOLE and page.get_attribute("html", "data-theme") == "dark"


def test_each_tab_keeps_its_own_state(report):
    page = report(*SHOP, "--baseline", INPUTS / "shop/next.parquet", at="view=flame")
    frame(page, "load_orders()").click()
    tab(page, "Sites")
    page.click('th [data-key="alloc_count"]')
    control(page, "filter").fill("store.c")
    names = column(page, "name")
    tab(page, "Changes")
    assert control(page, "filter").input_value() == "" and column(page, "name")
    tab(page, "Flame graph")
    assert status(page) == ZOOMED
    tab(page, "Sites")
    assert column(page, "name") == names
    assert page.inner_text(f"{VIEW} th[aria-sort]") == "allocations"


def test_tooltip_and_colour_tell_hotness(report):
    page = report(*SHOP)
    frame(page, "open_archive()").hover()
    text = page.inner_text("#tooltip")
    assert "src/shop.cpp" in text and "cold\n87.9 KiB, 100% of its width" in text
    cold, not_cold, _ = map(colour, page.locator("#view-flame .legend i").all())
    assert colour(frame(page, "open_archive()")) == cold != not_cold
    assert colour(frame(page, "load_orders()")) == not_cold


def test_search_counts_each_stack_once(report):
    page = report(*SHOP)
    page.keyboard.press("/")
    page.keyboard.type("/descend|LOAD_/")
    size = top(SHOP, "--focus", "descend|load_")["total"]["total_size"]
    assert status(page).startswith(f"Stacks through 2 matching functions: {human_bytes(size)}")
    assert page.locator(".match[role]").all_inner_texts() == ["load_orders()"]
    control(page, "focus").check()
    assert level(page, 0) == [("all", size)]
    for query in ("clerk(void*)", "clerk( ", '"clerk(void*)"'):
        control(page, "search").fill(query)
        assert level(page, 0) == [("all", 36_000)]
    control(page, "search").fill('"clerk"')
    assert status(page) == "No stack to show."


def test_a_search_is_plain_text(report, templates):
    page = report(*templates.words, at="flame.focus=on")
    for query, size in (("load()", 9000), ("operator|", 7000), ("std::string", 5000)):
        control(page, "search").fill(query)
        assert level(page, 0) == [("all", size)]


def test_a_match_that_is_too_narrow_to_draw_is_marked(report, templates):
    page = report(*templates.words, at="flame.search=needle")
    assert not frame(page, "needle()").count()
    assert page.locator(".match").bounding_box()["width"] >= 3
    page.locator(".match").click()
    assert width(page, "needle()") == width(page, "all")


def test_the_filter_finds_any_text_on_screen(report, templates):
    page = report(*templates.words, at="view=sites")
    rows = page.locator(f"{VIEW} .site")
    for name, place in [text.splitlines()[-2:] for text in rows.all_inner_texts()]:
        for query in (name, place, f"{place} "):
            control(page, "filter").fill(query)
            assert any(name in text and place in text for text in rows.all_inner_texts()), query
    control(page, "filter").fill("std::string")
    assert column(page, "total_size")[0] == 5000


def test_flame_by_keyboard(report):
    page = report(*SHOP)
    page.get_by_role("button", name="Open what is in view").focus()
    page.keyboard.press("Tab")
    assert focused(page) == "all"
    depth = int(frame(page, "load_orders()").get_attribute("aria-level")) - 1
    for key in (*["ArrowDown"] * depth, "ArrowRight"):
        page.keyboard.press(key)
    assert focused(page) == "load_orders()" and "3,000" in page.inner_text("#tooltip")
    page.keyboard.press("Enter")
    assert level(page, depth) == [("load_orders()", 1_200_000)] and focused(page) == "load_orders()"
    page.keyboard.press("Escape")
    assert len(level(page, depth)) > 1 and focused(page) == "all"


def test_sort_and_filter(report):
    page = report(*SHOP, at="view=sites")
    page.click('th [data-key="alloc_count"]')
    counts = column(page, "alloc_count")
    assert counts == sorted(counts, reverse=True) and counts[0] == 3000
    page.keyboard.press("Enter")
    assert column(page, "alloc_count") == counts[::-1]
    page.click('th [data-key="name"]')
    assert column(page, "name") == sorted(column(page, "name"))
    control(page, "filter").fill("store.c")
    assert column(page, "name") == ["scratch", "store_fill", "store_setup"]


def test_a_site_opens_its_stacks_and_source(report):
    page = report(*SHOP, *SOURCES, at="view=sites")
    row_button(page, "descend(int)").click()
    assert page.inner_text("dialog mark").strip() == "use(malloc(64));"
    depths = sorted(stack.locator("li").count() for stack in page.locator(".stack").all())
    assert depths == [*range(depths[0], depths[0] + 5)]
    page.keyboard.press("Escape")
    assert not page.locator(PANEL).count()


def test_namesakes_stay_apart(report):
    page = report(*SHOP, *SOURCES, at="view=sites&sites.filter=scratch")
    for button, size in zip(page.locator(f"{VIEW} tbody button").all(), (222, 111), strict=True):
        button.click()
        assert f"malloc({size})" in page.inner_text("dialog mark")
        follow(page, "Close", PANEL)


def test_only_a_plain_click_beside_the_panel_closes_it(report):
    page = report(*SHOP, *SOURCES)
    card(page, "cold").get_by_role("link", name="open_archive").dblclick()
    assert page.locator(PANEL).count()
    page.mouse.move(*centre(page.locator(f"{PANEL} mark")))
    page.mouse.down()
    page.mouse.move(20, 300, steps=3)
    page.mouse.up()
    assert page.locator(PANEL).count()
    page.mouse.click(20, 300)
    assert not page.locator(PANEL).count()


def test_a_cold_point_lies_in_the_region_and_leads_to_its_stack(report):
    page = report(*SHOP, at="view=plot&plot.only=cold")
    page.focus(".plot")
    page.keyboard.press("PageDown")
    name = page.inner_text("#tooltip b")
    (x, y), region = centre(page.locator(".cursor")), page.locator(".cold-region").bounding_box()
    assert 0 < x - region["x"] < region["width"] and 0 < y - region["y"] < region["height"]
    page.mouse.click(x, y)
    assert page.locator(".stack .own").first.text_content() == name


@pytest.mark.parametrize(("forth", "back", "axis"), [("Right", "Left", 0), ("Down", "Up", 1)])
def test_arrow_keys_move_across_the_plot(report, forth, back, axis):
    page = report(*SHOP, at="view=plot")
    page.focus(".plot")
    for key, sign in ((forth, 1), (back, -1), (forth, 1)):
        trail = []
        for _ in range(8):
            page.keyboard.press(f"Arrow{key}")
            trail.append(sign * centre(page.locator(".cursor"))[axis])
        assert trail == sorted(trail)
    assert trail[0] < trail[-1]


def test_the_url_keeps_the_view(report):
    page = report(*SHOP)
    light = colour(page.locator("body"))
    page.click("#theme")
    control(page, "direction").select_option("up")
    control(page, "width").select_option("alloc_count")
    frame(page, "store_fill").click()
    control(page, "search").fill("main")
    follow(page, "Open the matches")
    before = page.inner_html("#view-flame"), page.inner_html(PANEL)
    page.reload()
    page.wait_for_selector(READY)
    assert (page.inner_html("#view-flame"), page.inner_html(PANEL)) == before
    assert level(page, 1) == [("store_fill", 600)]
    assert colour(page.locator("body")) != light


def test_the_theme_follows_the_system(report):
    page = report(*SHOP)
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html[data-theme=dark]")
    assert page.inner_text("#theme") == "Light"


@pytest.mark.parametrize(
    "pick", ["line:9999", "calls:x", "nonsense", "match:%25", "up:-2", "only:x"]
)
def test_a_stale_url_shows_the_default(report, pick):
    stale = "view=diff&mode=x&flame.width=x&flame.zoom=9999.a&flame.only=x&sites.sort=x&a.b=c"
    page = report(*SHOP, at=f"{stale}&open.pick={pick}&open.width=x")
    assert status(page) == WHOLE and not page.locator(PANEL).count()


def test_a_zoom_stays_when_the_width_or_the_selection_changes(report):
    """`build_index` is live at the peak, and not at exit."""
    page = report(*SERVICE, at="view=flame")
    frame(page, "build_index").click()
    for name, choice in (("width", "live_size"), ("only", "live"), ("width", "alloc_count")):
        control(page, name).select_option(choice)
        assert width(page, "build_index") == width(page, "all") and "Zoomed to 0" in status(page)
    control(page, "only").select_option("")
    assert level(page, 0)[0][1] > 0 and not status(page).startswith("Zoomed to 0")


def test_a_double_click_zooms_once(report):
    """The first click can scroll the page, so that the second lands on another frame."""
    page = report(*SHOP)
    frame(page, "load_orders()").click()
    x, y = centre(frame(page, "main"))
    page.mouse.move(x, y)
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert status(page) == ZOOMED
