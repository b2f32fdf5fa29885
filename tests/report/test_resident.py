"""The RSS, leaked, mapped and pinned bytes, processes and samples. See phases.cpp."""

from dataclasses import replace

import pytest

from tests.record.running import run
from tests.report.profiles import SERVICE, snapshot, top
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
    status,
    tab,
    table,
    total,
    value,
)
from tests.support.cli import memprof
from tests.support.toolchain import call, tool

ABOUT = "\N{ALMOST EQUAL TO}"


def parts(page):
    return dict(zip(column(page, "name"), column(page, "size"), strict=True))


def test_the_card_of_the_rss_has_the_parts_of_the_command(report, phases):
    page, expected = report(phases.leaking), memprof("rss", phases.leaking, "--json").json()
    assert total(page, "rss") == value(page.locator("#rss h2 data")) == expected["rss"]
    shown = {
        part.get_attribute("data-part"): value(part.locator("data"))
        for part in page.locator("#rss [data-part]").all()
    }
    assert shown == {name: size for name, size in expected["parts"].items() if size}
    page.locator("#rss").get_by_role("link", name="mapped").click()
    assert column(page, "mapped_size")[0] == 4 << 20


def test_the_parts_over_time(report, phases):
    page = report(phases.leaking, at="view=resident")
    peak, end = (
        memprof("rss", phases.leaking, "--json", "--at", at).json()["processes"][0]["parts"]
        for at in ("peak", "end")
    )
    assert parts(page) == peak and {"heap", "mapped"} <= set(
        page.inner_text(f"{VIEW} .legend").split()
    )
    page.press(f"{VIEW} .chart", "End")
    assert parts(page) == end != peak
    follow(page, "Go to the peak")
    assert parts(page) == peak
    follow(page, "heap")
    assert column(page, "peak_size")[0] == 8_000_000


@pytest.mark.parametrize("finding", ["leaked", "mapped", "pinned"])
def test_a_card_a_column_and_a_width(report, phases, finding):
    page, key = report(phases.leaking, at="view=sites"), f"{finding}_size"
    expected = top([phases.leaking], f"--{finding}", "--by", "line")
    size = expected["total"][key]
    assert value(card(page, finding).locator("h2 data")) == size > 0
    assert key in table(page)[0]
    control(page, "width").select_option(key)
    assert sum(column(page, key)) == size
    card(page, finding).locator("li a").first.click()
    assert opened(page)[key] == expected["rows"][0][key]
    follow(page, "Close", PANEL)
    card(page, finding).locator(".more").click()
    assert level(page, 0) == [("all", size)]


def test_no_leak_differs_from_no_scan(report, phases):
    page = report(phases.sound)
    assert total(page, "leaked_size") == 0 and "none" in card(page, "leaked").inner_text()
    assert not card(report(*SERVICE), "leaked").count()


def test_a_lost_free_leads_the_changes(report, phases):
    page = report(phases.leaking, "--baseline", phases.sound)
    first = table(page)[0]
    assert first["name"] == "handle(bool)" and first["delta_total_size"] == 0
    assert first["delta_leaked_size"] == first["delta_live_size"] == 7000
    assert max(column(page, "delta_total_size")) == 2_000_000 and "delta_peak_size" in first
    assert "+6.8 KiB" in status(page)
    control(page, "width").select_option("total_size")
    assert column(page, "name")[0] == "scratch(int)"


def test_a_process_is_chosen_for_every_view(report, phases):
    page = report(phases.leaking, at="view=sites&sites.width=total_size")
    rows = top([phases.leaking], "--by", "process")["rows"]
    assert sum(column(page, "total_size")) == sum(row["total_size"] for row in rows)
    for row in sorted(rows, key=lambda row: row["name"], reverse=True):
        control(page, "program").select_option(row["name"])
        assert sum(column(page, "total_size")) == row["total_size"]
    row_button(page, "scratch(int)").click()
    assert opened(page)["total_size"] == 7000 and "in process helper" in page.inner_text(".terms")
    follow(page, "Close", PANEL)
    tab(page, "Flame graph")
    assert level(page, 0) == [
        ("all", top([phases.leaking], "--process", "helper")["total"]["peak_size"])
    ]


def test_a_site_opens_with_the_line_and_the_stacks_of_the_held_moment(report, phases):
    page = report(phases.leaking, at="view=timeline")
    chart = page.locator(f"{VIEW} .chart")
    chart.press("Home")
    while 200_000 not in column(page, "then"):
        before = chart.get_attribute("aria-valuenow")
        chart.press("PageDown")
        assert chart.get_attribute("aria-valuenow") != before
    row = table(page)[column(page, "then").index(200_000)]
    page.locator(".moment").get_by_role("button", name="work").click()
    assert opened(page)["then"] == 200_000
    mark = page.locator(f"{PANEL} mark")
    assert "malloc(200000)" in mark.inner_text()
    assert row["place"] == f"phases.cpp:{mark.get_attribute('data-line')}"
    stacks = page.inner_text(f"{PANEL} .stacks")
    assert "warm_up" in stacks and "crunch" not in stacks


def test_estimates_are_marked(report, tmp_path):
    def sampled(heap):
        return replace(heap, origin=heap.origin._replace(sampled=4096))

    assert ABOUT not in report(*SERVICE).inner_text("body")
    profile = snapshot(tmp_path, sampled, *SERVICE)
    page = report(*profile, "--baseline", *SERVICE, at="view=timeline")
    assert "4.0 KiB" in page.inner_text("#sampled")
    for part in ('[data-total="peak_size"]', ".findings li data", ".moment h3", ".moment tbody"):
        assert ABOUT in page.inner_text(part), part
    for view in ("Changes", "Flame graph"):
        tab(page, view)
        assert ABOUT in status(page)
    tab(page, "Sites")
    assert page.inner_text(f'{VIEW} td[data-key="peak_size"]').startswith(ABOUT)
    page.click(f"{VIEW} tbody button")
    assert page.inner_text(f'{PANEL} [data-key="total_size"]').startswith(ABOUT)


def test_a_short_build_up_is_not_called_growing(report, tmp_path):
    (tmp_path / "app.c").write_text(
        "#include <stdlib.h>\n#include <unistd.h>\nvoid *volatile block;\n"
        "int main() { for (int n = 0; n < 100; n++) { block = malloc(9000); usleep(2000); } }"
    )
    call(tool("cc"), "-g", "app.c", "-o", "app", cwd=tmp_path)
    assert run(tmp_path, "./app")[0] == 0
    assert top([tmp_path / "out.parquet"], "--growing")["rows"]
    growing = card(report(tmp_path / "out.parquet"), "growing")
    assert growing.inner_text().split() == ["Growing:", "unknown"]
    assert "record a longer run" in growing.text_content()
