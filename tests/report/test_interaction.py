"""Zoom, search, sort and click through, by mouse and by keyboard."""

from memprof.base.units import human_bytes
from tests.report.browser import READY
from tests.report.profiles import SHOP, top, tour
from tests.report.reading import column, control, frame, level, status
from tests.support.toolchain import INPUTS

SOURCES = ("--source-dir", INPUTS)


def width(page, name):
    return frame(page, name).bounding_box()["width"]


def colour(locator):
    return locator.evaluate("box => getComputedStyle(box).backgroundColor")


def focused(page):
    return page.evaluate("document.activeElement.ariaLabel")


def test_zoom_and_back(report):
    page = report(*SHOP)
    assert width(page, "load_orders()") < width(page, "all") / 2
    frame(page, "load_orders()").click()
    assert width(page, "load_orders()") == width(page, "all")
    assert status(page) == "Zoomed to 1.1 MiB (33.8%)"
    page.go_back()
    frame(page, "store_fill").click()
    page.get_by_text("Reset zoom").click()
    assert status(page) == "In view: 3.4 MiB (100%)"


def test_tooltip_and_colour_tell_hotness(report):
    page = report(*SHOP)
    frame(page, "open_archive()").hover()
    text = page.inner_text("#tooltip")
    assert "src/shop.cpp" in text and "cold\n87.9 KiB, 100% of its bytes" in text
    cold, not_cold, _ = map(colour, page.locator("#view-flame .legend i").all())
    assert colour(frame(page, "open_archive()")) == cold != not_cold
    assert colour(frame(page, "load_orders()")) == not_cold


def test_search_counts_each_stack_once(report):
    page = report(*SHOP)
    page.keyboard.press("/")
    page.keyboard.type("descend|LOAD_")
    size = top(SHOP, "--focus", "descend|load_")["total"]["total_size"]
    assert status(page).startswith(f"Stacks through 2 matching functions: {human_bytes(size)}")
    assert page.locator(".match").all_inner_texts() == ["load_orders()"]
    control(page, "focus").check()
    assert level(page, 0) == [("all", size)]
    for query in ("clerk(void*)", "clerk(", '"clerk(void*)"'):
        control(page, "search").fill(query)
        assert level(page, 0) == [("all", 36_000)]
    control(page, "search").fill('"clerk"')
    assert status(page) == "No stack to show."


def test_flame_by_keyboard(report):
    page = report(*SHOP)
    control(page, "focus").focus()
    page.keyboard.press("Tab")
    assert focused(page) == "all"
    for key in ("ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
    assert focused(page) == "load_orders()" and "3,000" in page.inner_text("#tooltip")
    page.keyboard.press("Enter")
    assert level(page, 3) == [("load_orders()", 1_200_000)] and focused(page) == "load_orders()"
    page.keyboard.press("Escape")
    assert len(level(page, 3)) > 1 and focused(page) == "all"


def test_sort_and_filter(report):
    page = report(*SHOP)
    page.get_by_role("button", name="Sites").click()
    page.click('th [data-key="alloc_count"]')
    counts = list(map(int, column(page, "alloc_count")))
    assert counts == sorted(counts, reverse=True) and counts[0] == 3000
    page.keyboard.press("Enter")
    assert list(map(int, column(page, "alloc_count"))) == counts[::-1]
    page.click('th [data-key="function"]')
    assert column(page, "function") == sorted(column(page, "function"))
    control(page, "filter").fill("store.c")
    assert column(page, "function") == ["scratch", "store_fill", "store_setup"]


def test_a_site_opens_its_stacks_and_source(report):
    page = report(*SHOP, *SOURCES, at="view=sites")
    page.get_by_role("button", name="descend(int)").click()
    assert page.inner_text("dialog mark").strip() == "use(malloc(64));"
    assert "Stacks: 5 contexts, with 960 B" in page.inner_text("dialog")
    assert sorted(stack.locator("li").count() for stack in page.locator(".stack").all()) == [
        *range(3, 8)
    ]
    page.keyboard.press("Escape")
    assert page.locator("dialog").is_hidden()
    page.get_by_role("button", name="main", exact=True).click()
    assert "Stacks through it" in page.inner_text("dialog")
    page.get_by_text("Show in the flame graph").click()
    assert level(page, 0) == [("all", top(SHOP, "--focus", "^main$")["total"]["total_size"])]


def test_namesakes_stay_apart(report):
    page = report(*SHOP, *SOURCES, at="view=sites&filter=scratch")
    for button, size in zip(page.locator("tbody button").all(), (222, 111), strict=True):
        button.click()
        assert f"malloc({size})" in page.inner_text("dialog mark")
        page.get_by_text("Close").click()


def test_a_finding_opens_its_line(report):
    page = report(*SHOP, *SOURCES)
    page.locator("#finding-untouched").get_by_text("reserve_spare()").click()
    assert "malloc(50000)" in page.inner_text("dialog mark")


def test_histogram(report):
    page = report(*tour("v5-histogram"), at="view=sites")
    page.get_by_role("button", name="uneven(int)").click()
    rows = top(tour("v5-histogram"), "--offsets")["rows"]
    (row,) = (row for row in rows if row["name"] == "uneven(int)")
    bars = page.locator(".histogram rect").evaluate_all("all => all.map(bar => bar.classList[0])")
    untouched = [at for start, end in row["untouched_offsets"] for at in range(start, end, 8)]
    assert [8 * i for i, kind in enumerate(bars) if kind == "untouched"] == untouched
    assert len(bars) == row["max_size"] // 8


def test_a_cold_point_lies_in_the_region_and_leads_to_its_stack(report):
    page = report(*SHOP, at="view=plot&only=cold")
    page.focus(".plot")
    page.keyboard.press("ArrowRight")
    page.keyboard.press("ArrowRight")
    assert page.inner_text("#tooltip b") == "open_archive()"
    point, region = (page.locator(name).bounding_box() for name in (".cursor", ".cold-region"))
    x, y = point["x"] + point["width"] / 2, point["y"] + point["height"] / 2
    assert 0 < x - region["x"] < region["width"] and 0 < y - region["y"] < region["height"]
    for open_it in (lambda: page.keyboard.press("Enter"), lambda: page.mouse.click(x, y)):
        open_it()
        stack = page.locator(".stack li").all_inner_texts()
        assert stack[:2] == ["open_archive() shop.cpp:66", "main shop.cpp:78"]
        page.keyboard.press("Escape")


def test_the_url_keeps_the_view(report):
    page = report(*SHOP)
    light = colour(page.locator("body"))
    page.click("#theme")
    control(page, "direction").select_option("up")
    control(page, "width").select_option("alloc_count")
    frame(page, "store_fill").click()
    control(page, "search").fill("main")
    before = page.inner_html("#view-flame")
    page.reload()
    page.wait_for_selector(READY)
    assert page.inner_html("#view-flame") == before
    assert level(page, 1) == [("store_fill", 600)]
    assert colour(page.locator("body")) != light


def test_the_theme_follows_the_system(report):
    page = report(*SHOP)
    page.emulate_media(color_scheme="dark")
    page.wait_for_selector("html[data-theme=dark]")
    assert page.inner_text("#theme") == "Light"


def test_a_stale_url_shows_the_default(report):
    page = report(*SHOP, at="view=diff&width=x&zoom=9999.a&site=9999&context=9999&only=x&sort=x")
    assert status(page) == "In view: 3.4 MiB (100%)" and page.locator("dialog").is_hidden()
