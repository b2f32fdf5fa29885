"""Every view in Firefox, from a `file:` URL. Mozilla's own client drives it."""

import pytest

from tests.report.browser import READY, firefox
from tests.report.profiles import BASE, NEXT, ORDERS, SERVICE
from tests.support.cli import memprof

_WATCH = """window.faults = [];
  addEventListener("error", (event) => window.faults.push(event.message));"""


class Tab:
    def __init__(self, driver, path):
        self.driver, self.path = driver, path

    def open(self, *words):
        memprof("report", *words, "-o", self.path)
        self.driver.navigate("about:blank")
        self.driver.navigate(self.path.as_uri())
        self.find(READY)
        self.driver.execute_script(_WATCH, sandbox=None)

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def click(self, selector):
        self.find(selector).click()

    def value(self, selector):
        return float(self.find(selector).get_attribute("data-value"))

    def opened(self, key):
        """A figure of the panel, which it then closes."""
        figure = self.value(f'dialog[open] dd[data-key="{key}"]')
        self.click("dialog .close")
        return figure


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    with firefox(tmp_path_factory.mktemp("firefox")) as launched:
        yield launched


@pytest.fixture
def tab(driver, tmp_path):
    yield Tab(driver, tmp_path / "report.html")
    assert driver.execute_script("return window.faults", sandbox=None) == []


def test_the_views_of_a_profile(tab):
    tab.open(*SERVICE)
    assert tab.find(".chart .band").rect["width"] > 300
    tab.click(".moment tbody button")
    assert tab.opened("then") == 3_000_000

    tab.click('[data-finding="live"] .more')
    assert tab.value('#view-flame [aria-label="all"]') == 1_710_720
    tab.click('#view-flame [aria-label="load_table"]')
    tab.find('#view-flame [name="search"]').send_keys("main")
    tab.driver.go_back()
    assert tab.find("#view-flame .matched").text.startswith("Zoomed to 1.0 MiB live at exit")

    tab.click('[data-view="sites"]')
    tab.click("#view-sites tbody button")
    assert tab.opened("total_size") == 3_000_000

    tab.click('[data-view="plot"]')
    tab.find(".plot").send_keys("\ue00f")  # Page Down
    size = tab.value('#tooltip [data-key="total_size"]')
    tab.find(".plot").send_keys("\ue007")  # Enter
    assert tab.opened("total_size") == size > 0


def test_a_byte_map(tab):
    tab.open(*ORDERS)
    tab.click('[data-view="types"]')
    tab.click("#view-types tbody button")
    row, price = (tab.find(f".byte-map {part}").rect for part in ("div", '[data-path="price"]'))
    assert price["width"] == pytest.approx(row["width"] / 8, abs=1)
    assert tab.opened("total_size") == 2000 * 136


def test_the_rss_and_the_holders(tab, phases):
    tab.open(phases.sound)
    tab.click('[data-view="resident"]')
    assert tab.value('#view-resident td[data-key="size"]') >= 8_000_000
    tab.click('[data-view="holders"]')
    tab.click('#view-holders [data-name="g_shop"]')
    assert tab.value('#view-holders td[data-key="held_size"]') == 100 * 3016 + 50_000


def test_changes(tab):
    tab.open(NEXT, "--baseline", BASE)
    tab.click("#view-diff tbody button")
    assert tab.opened("delta_total_size") == 40_000
