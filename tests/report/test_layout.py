"""Long C++ names and narrow windows."""

from dataclasses import replace

import pytest

from memprof.report.labels import label_of, variants_of
from tests.report.profiles import SERVICE, snapshot
from tests.report.reading import CARDS, PANEL, VIEW, column, is_in_window, row_button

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


def test_names_with_one_label_get_the_words_in_which_they_differ():
    def put(key, value):
        return f"void store::Table<std::pair<{key} const, {value}>, store::Hash>::put(int)"

    names = [put("int", "Order"), put("int", "Item"), put("std::__cxx11::string", "Order")]
    variants = variants_of([*names, "main", "Other<int>::put(int)"], label_of)
    assert variants == dict(zip(names, ["int, Order", "int, Item", "string"], strict=True))
    nested = ["f<A_long_name_of_a_type<B<C>, D>>()", "f<A_long_name_of_a_type<B<C, D>>>()"]
    assert sorted(variants_of(nested, label_of).values()) == ["#1", "#2"]


@pytest.mark.parametrize("width", WIDTHS)
def test_instances_of_a_template_can_be_told_apart(report, odd_layouts, width):
    page = report(*odd_layouts.words, at="view=sites&sites.filter=reserve<")
    page.set_viewport_size({"width": width, "height": 700})
    variants = page.locator(f"{VIEW} .variant")
    assert sorted(text[:6] for text in variants.all_inner_texts()) == ["FirstK", "Second"]
    assert all(each.bounding_box()["width"] > 45 for each in variants.all())


@pytest.mark.parametrize("width", [*WIDTHS, 950])
def test_a_card_shows_the_whole_file_and_line(report, tmp_path, width):
    file = "cmGlobalNinjaMultiConfigGenerator.cxx"

    def with_long_names(heap):
        def renamed(frame):
            function = f"a_long_namespace::AndALongClass::{frame.function}_with_a_long_name"
            is_own = frame.file.endswith("service.c")
            return frame._replace(function=function, file=file) if is_own else frame

        chains = tuple(tuple(map(renamed, chain)) for chain in heap.locations.chains)
        return replace(heap, locations=replace(heap.locations, chains=chains))

    page = report(*snapshot(tmp_path, with_long_names, *SERVICE))
    page.set_viewport_size({"width": width, "height": 700})
    item = page.locator(f"{CARDS} li").first
    assert item.locator(".place").inner_text().startswith(f"{file}:")
    assert not is_cut(item.locator(".place")) and not is_cut(item)
    assert item.locator(".own").bounding_box()["width"] > 80
