"""Long C++ names and narrow windows."""

import pytest

from memprof.report.labels import label_of
from tests.report.reading import PANEL, VIEW, column, is_in_window, row_button

WIDTHS = (1280, 390)


def is_cut(locator):
    return locator.evaluate("part => part.scrollWidth > part.clientWidth + 1")


@pytest.mark.parametrize(
    ("function", "own"),
    [
        ("main", "main"),
        ("void json::basic<int, char>::push_back<int>(int&&) const", "push_back<int>(int&&) const"),
        ("shop::Order::operator<(shop::Order)", "operator<(shop::Order)"),
        ("shop::sort(int)::$_0::operator()() const", "sort(int)::$_0::operator()() const"),
        ("shop::Hash::operator()(int)", "Hash::operator()(int)"),
        ("(anonymous namespace)::scan(a::b)", "scan(a::b)"),
        ("operator new(unsigned long)", "operator new(unsigned long)"),
        ("[no frames]", "[no frames]"),
    ],
)
def test_a_functions_own_name(function, own):
    assert label_of(function).own == own


@pytest.mark.parametrize("width", WIDTHS)
def test_a_long_name_leaves_room_for_its_figures(report, templates, width):
    page = report(*templates.words, at="flame.direction=up")
    page.set_viewport_size({"width": width, "height": 700})
    box = page.get_by_role("treeitem", name="parse_value")
    assert box.inner_text().startswith("parse_value")
    box.hover()
    assert is_in_window(page, page.locator("#tooltip"))
    assert "29.3 KiB" in page.inner_text("#tooltip")

    page.click('[data-view="sites"]')
    (name,) = (name for name in column(page, "name") if "parse_value" in name)
    assert len(name) > 3000
    assert not is_cut(page.locator(f"{VIEW} .table")) and not is_cut(page.locator("html"))
    assert row_button(page, name).locator(".own").bounding_box()["width"] > 80
    row_button(page, name).click()
    assert is_in_window(page, page.locator(f"{PANEL} dl")) and not is_cut(page.locator(PANEL))
    assert name in page.text_content(f"{PANEL} .whole")
