"""Links from cards, and links that were shared."""

import pytest

from tests.report.browser import READY
from tests.report.profiles import SERVICE, SHOP
from tests.report.reading import PANEL, VIEW, card, is_in_window, value


@pytest.mark.parametrize("is_through", [True, False])
def test_a_cards_link_keeps_the_wrapper_switch(report, templates, is_through):
    page = report(*templates.words, *(["--no-through-wrappers"] if is_through else []))
    page.get_by_role("switch").set_checked(is_through)
    links = card(page, "untouched").locator("a")
    urls = links.evaluate_all("links => links.map(link => link.href)")
    links.last.click()
    assert page.get_by_role("switch").is_checked() == is_through
    for url in (urls[0], urls[-1]):  # as in a new tab
        page.goto("about:blank")
        page.goto(url)
        page.wait_for_selector(READY)
        assert page.is_checked("#through") == is_through


@pytest.mark.parametrize("at", ["view=sites", "view=plot", "view=types", "timeline.moment=3"])
def test_a_shared_link_scrolls_to_its_view(report, at):
    page = report(*SERVICE, at=at)
    assert page.locator("nav").bounding_box()["y"] < 20


def test_a_link_that_is_pasted_into_an_open_page_scrolls_too(report):
    page = report(*SHOP)
    assert is_in_window(page, page.locator("h1"))
    page.evaluate("location.hash = 'view=sites'")
    page.wait_for_function("() => document.querySelector('nav').getBoundingClientRect().y < 20")


@pytest.mark.parametrize("process", ["7", "-1", "x", "length"])
def test_a_process_that_is_not_there_becomes_the_first(report, process):
    stale = f"sites.program={process}&open.pick=then:{process}.3,function:1"
    page = report(*SERVICE, at=f"timeline.process={process}&timeline.moment=length&{stale}")
    assert value(page.locator(".moment h3 data")) == 4_443_488 and not page.locator(PANEL).count()
    page.click('[data-view="sites"]')
    assert page.locator(f"{VIEW} tbody tr").count()
