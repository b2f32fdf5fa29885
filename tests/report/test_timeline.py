"""Memory over time, the peak and what is live. inputs/probe/service.c has the true figures."""

from dataclasses import replace

import pytest

import memprof
from memprof.base.units import human_bytes
from memprof.report import histories, timeline
from memprof.report import page as writer
from tests.report.profiles import BASE, SERVICE, snapshot, top
from tests.report.reading import (
    PANEL,
    VIEW,
    card,
    column,
    control,
    follow,
    level,
    opened,
    row_button,
    table,
    total,
    value,
)

PEAK, LIVE = 4_443_488, 1_710_720
AT_THE_PEAK = {
    "build_index": 3_000_000,
    "load_table": 1_048_576,
    "spare_buffer": 262_144,
    "remember": 100_000,
    "open_pool": 32_768,
}


def listed(page):
    """The moment's live bytes by site; the rows that sum the rest have no place."""
    names = page.locator(".moment td.wide").all_inner_texts()
    return dict(zip((name.splitlines()[0] for name in names), column(page, "then"), strict=True))


def live(page):
    return value(page.locator(".moment h3 data"))


def test_the_header_and_the_cards(report):
    page = report(*SERVICE)
    gained = sum(row["gained_size"] for row in top(SERVICE, "--growing")["rows"])
    assert 300_000 < gained <= 400_000
    assert "leak" not in page.inner_text("body") and "probe" not in page.inner_text("footer")
    for finding, key, size, first in (
        ("peak", "peak_size", PEAK, "build_index"),
        ("live", "live_size", LIVE, "load_table"),
        ("growing", "gained_size", gained, "remember"),
    ):
        assert total(page, key) == value(card(page, finding).locator("h2 data")) == size
        item = card(page, finding).locator("li").first
        item.get_by_role("link", name=first).click()
        assert opened(page)[key] == value(item.locator("data"))
        follow(page, "Show in the flame graph", PANEL)
        assert level(page, 0) == [("all", value(item.locator("data")))]
        card(page, finding).locator(".more").click()
        assert level(page, 0) == [("all", size)]


@pytest.mark.parametrize(("measure", "flag"), [("peak_size", "--peak"), ("live_size", "--live")])
def test_the_table_is_measured_by_peak_or_live_bytes(report, measure, flag):
    page = report(*SERVICE, at="view=sites")
    control(page, "width").select_option(measure)
    expected = [(row["name"], row[measure]) for row in top(SERVICE, flag)["rows"] if row[measure]]
    assert [(row["name"], row[measure]) for row in table(page)] == expected


def test_it_starts_at_the_peak_and_a_site_opens_what_it_had_then(report):
    page = report(*SERVICE)
    assert live(page) == PEAK and listed(page) == AT_THE_PEAK
    assert page.text_content(".peak-label").startswith(f"peak {human_bytes(PEAK)}")
    assert page.locator(".chart .rss").count() == 1
    page.locator(".moment").get_by_role("button", name="remember").click()
    assert opened(page)["then"] == 100_000 and opened(page)["live_size"] == 400_000


def test_a_moment_lists_what_the_api_has_for_it(report):
    page = report(*SERVICE)
    profile = memprof.load(*SERVICE)
    times, sites = profile.timeline()["time"].tolist(), profile.timeline(by="function")
    chart, seen = page.locator(".chart"), set()
    for share in (0.2, 0.5, 0.8):
        chart.hover(position={"x": share * chart.bounding_box()["width"], "y": 200})
        time = times[int(chart.get_attribute("aria-valuenow"))]
        then = sites[sites["time"] == time]
        assert listed(page) == dict(zip(then["name"], then["live_size"], strict=True))
        seen.add(time)
    assert len(seen) == 3
    page.hover("h1")
    assert live(page) == PEAK
    chart.press("End")
    assert live(page) == LIVE == sum(listed(page).values())


def test_what_is_not_listed_is_summed(report, monkeypatch):
    for module in (timeline, writer):
        monkeypatch.setattr(module, "LISTED_SITES", 2)
    page = report(*SERVICE, "--focus", "index|table|spare|remember")
    rest = {"all other sites": 362_144, "outside this page's stacks": 32_768}
    assert listed(page) == {"build_index": 3_000_000, "load_table": 1_048_576, **rest}


def test_several_processes(report, tmp_path):
    def with_a_second_process(heap):
        (first,) = heap.processes
        second = replace(first, pid=1, changes=None, rss=first.rss * 0)
        return replace(heap, processes=(first, second))

    page = report(*snapshot(tmp_path, with_a_second_process, *SERVICE))
    assert "peaks of 2 processes, summed" in page.inner_text("header")
    options = control(page, "process").locator("option").all_inner_texts()
    control(page, "process").select_option(next(text for text in options if "(1)" in text))
    assert live(page) == PEAK and "only this process's totals" in page.inner_text(".moment")
    assert "RSS was not recorded" in page.text_content(".chart")


def test_without_the_probe_nothing_reads_as_zero(report):
    page = report(BASE, at="view=timeline")
    assert total(page, "peak_size") is None and total(page, "live_size") is None
    assert not card(page, "live").count() and page.is_visible("#view-flame")
    assert "peak" not in page.inner_text(f"{VIEW} .controls")


def test_a_change_of_the_peak(report, tmp_path):
    def halved(heap):
        columns = {**heap.mibs.columns, "peak_size": heap.mibs["peak_size"] // 2}
        return replace(heap, mibs=replace(heap.mibs, columns=columns))

    page = report(*SERVICE, "--baseline", *snapshot(tmp_path, halved, *SERVICE))
    control(page, "width").select_option("peak_size")
    assert column(page, "delta_peak_size") == [size // 2 for size in AT_THE_PEAK.values()]
    row_button(page, "remember").click()
    assert opened(page)["delta_peak_size"] == 50_000 and opened(page)["delta_total_size"] == 0


def test_the_legend_names_each_band_and_the_peak_is_easy_to_hit(report):
    page = report(*SERVICE, at="view=timeline&timeline.moment=1")
    legend = page.locator(f"{VIEW} .legend > span").all_inner_texts()
    assert set(AT_THE_PEAK) <= set(legend) and len(legend) == page.locator(".band").count()
    assert live(page) != PEAK
    follow(page, "Go to the peak")
    assert live(page) == PEAK
    peak = page.locator(".chart .peak").bounding_box()
    for side in (-10, 10):
        page.press(".chart", "End")
        page.mouse.click(peak["x"] + peak["width"] / 2 + side, peak["y"] + 100)
        assert live(page) == PEAK


def test_the_views_open_at_the_peak(report):
    page = report(*SERVICE, at="view=flame")
    assert level(page, 0) == [("all", PEAK)]
    page.click('[data-view="sites"]')
    assert column(page, "name") == list(AT_THE_PEAK)


@pytest.mark.parametrize("limit", ["MOST_OWN_HISTORIES", "MOST_CHANGES"])
def test_stacks_that_are_not_followed_over_time_are_not_shown_as_live(report, monkeypatch, limit):
    monkeypatch.setattr(histories, limit, 1)
    page = report(*SERVICE)
    page.locator(".moment").get_by_role("button", name="remember").click()
    assert opened(page)["then"] == 100_000 and not page.locator(".stack").count()
    assert "97.7 KiB were in stacks too small" in page.inner_text(PANEL)
