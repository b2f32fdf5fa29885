"""Filters, searches and the order of text columns."""

import pytest

from tests.report.profiles import BASE, NEXT, ORDERS, SHOP
from tests.report.reading import VIEW, column, control, follow, level, status

NOTE = f"{VIEW} .query-note:visible"


@pytest.mark.parametrize("query", ['"store.c"', "/store\\.c$/"])
def test_a_filter_finds_a_files_whole_name(report, query):
    page = report(*SHOP, at="view=sites")
    control(page, "filter").fill(query)
    assert sorted(column(page, "name")) == ["scratch", "store_fill", "store_setup"]


def test_an_invalid_regular_expression_is_explained_in_every_box(report):
    page = report(*ORDERS, "--baseline", *ORDERS)
    boxes = [("diff", "filter"), ("diff", "search"), ("flame", "search"), ("sites", "filter")]
    for view, name in [*boxes, ("types", "filter")]:
        page.click(f'[data-view="{view}"]')
        control(page, name).fill("/load(/")
        assert "not a valid regular expression (unterminated group)" in page.inner_text(NOTE)
        control(page, name).fill("/load/")
        assert not page.locator(NOTE).count()


@pytest.mark.parametrize(
    ("view", "name"), [("flame", "search"), ("sites", "filter"), ("diff", "filter")]
)
def test_a_search_says_that_a_wrapper_is_hidden(report, templates, next_templates, view, name):
    page = report(*next_templates.words, "--baseline", *templates.words, at=f"view={view}")
    control(page, name).fill("xmalloc")
    assert "xmalloc(unsigned long) is an allocation wrapper" in page.inner_text(NOTE)
    follow(page, "Show wrappers")
    assert not page.is_checked("#through") and not page.locator(NOTE).count()
    if view == "flame":
        assert "1 matching function" in status(page)


@pytest.mark.parametrize("by", ["function", "line"])
def test_a_text_column_sorts_by_what_it_shows(report, templates, by):
    """A template's full name starts with its return type, which is not shown."""
    page = report(*templates.words, at=f"view=sites&sites.by={by}&sites.sort=name")
    names = page.locator(f"{VIEW} .name").all_text_contents()
    initials = [name[:4].lower() for name in names if name[:4].isalpha()]
    assert initials == sorted(initials) and {"clie", "make", "reba"} <= set(initials)


def test_types_sort_by_what_they_show(report):
    page = report(*ORDERS, at="view=types&types.sort=-type")
    names = [name.lower() for name in page.locator(f"{VIEW} .name").all_text_contents()]
    assert names == sorted(names, reverse=True) and len(names) > 2


def test_a_filter_of_changes_finds_a_files_whole_name(report):
    page = report(NEXT, "--baseline", BASE, at='diff.filter="shop.cpp"')
    assert column(page, "name") == ["load_orders()"] and level(page, 0)
