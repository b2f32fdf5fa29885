"""The table of types and the byte map. inputs/fields/orders.cpp has the layouts."""

import pytest

from memprof.report import layouts
from tests.report.profiles import ORDERS, SHOP, index
from tests.report.reading import (
    PANEL,
    VIEW,
    column,
    control,
    follow,
    level,
    opened,
    row_button,
    tab,
    table,
    value,
)
from tests.support.cli import memprof

FIGURES = (
    *("peak_saving", "saving", "size", "proposed_size"),
    *("padding", "objects", "total_size", "peak_size"),
)


@pytest.fixture(scope="module")
def listing():
    return memprof("fields", *ORDERS, "-n", 0, "--sort", "saving", "--json").json()


def open_type(page, name):
    page.locator(f"{VIEW} tbody button").nth(column(page, "type").index(name)).click()


def pieces(page, number):
    """The (path, offset, size) of what a map draws, as measured on the screen."""
    found = (
        page.locator(".byte-map")
        .nth(number)
        .locator("span")
        .evaluate_all(
            """all => all.map(piece => {
            const [box, row] = [piece, piece.parentNode].map(part => part.getBoundingClientRect());
            const bytes = (pixels) => Math.round((64 * pixels) / row.width);
            const offset = +piece.parentNode.dataset.offset + bytes(box.left - row.left);
            return [piece.dataset.path, offset, bytes(box.width)];
        })"""
        )
    )
    return list(map(tuple, found))


def colour(page, path):
    piece = page.locator(f'.byte-map [data-path="{path}"]').first
    return piece.evaluate("piece => getComputedStyle(piece).backgroundColor")


def test_every_type_has_the_figures_of_the_command(report, listing):
    page = report(*ORDERS, at="view=types")
    rows = table(page)
    assert [row["type"] for row in rows] == [row["type"] for row in listing["types"]]
    assert sum(map(value, page.locator(".untyped data").all())) == listing["untyped_size"]
    for row, expected in zip(rows, listing["types"], strict=True):
        open_type(page, row["type"])
        shown = opened(page)
        assert [shown[key] for key in FIGURES] == [row[key] for key in FIGURES]
        assert [row[key] for key in FIGURES] == [expected[key] for key in FIGURES]
        assert page.locator(".advice li").count() == len(expected["advice"])
        page.keyboard.press("Escape")
    open_type(page, "Order")
    follow(page, "Show in the flame graph", PANEL)
    assert level(page, 0) == [("all", 2000 * 136)]


def test_the_byte_map_stands_beside_the_proposed_layout(report):
    page = report(*ORDERS, at="view=types")
    open_type(page, "Order")
    assert pieces(page, 0) == [
        *(("is_open", 0, 1), ("(padding)", 1, 7), ("id", 8, 8), ("is_urgent", 16, 1)),
        *(("(padding)", 17, 7), ("price", 24, 8), ("note", 32, 32), ("note", 64, 64)),
        *(("quantity", 128, 4), ("(padding)", 132, 4)),
    ]
    proposed = pieces(page, 1)
    assert sum(size for *_, size in proposed) == opened(page)["proposed_size"] == 32
    assert page.inner_text(".byte-map .pointer") == "note"
    now, then = (figure.bounding_box() for figure in page.locator(".byte-map").all())
    assert now["y"] == then["y"]
    assert len({colour(page, path) for path in ("note", "id", "price")}) == 3
    assert column(page, "verdict", ".fields")[6] == "untouched"


def test_what_is_left_out_is_said(report, monkeypatch, listing):
    monkeypatch.setattr(layouts, "MOST_TYPES", 2)
    monkeypatch.setattr(layouts, "_MOST_FIELDS", 3)
    page = report(*ORDERS, at="view=types")
    assert f"leaves out {len(listing['types']) - 2} smaller type" in page.inner_text(VIEW)
    control(page, "filter").fill("order ")
    open_type(page, "Order")
    assert "leaves out the last 4 fields" in page.inner_text(PANEL)
    assert (
        page.inner_text(".byte-map figcaption") == "Now: 136 B, of which the first 16 B are drawn"
    )
    assert "120 B more are not drawn" in page.inner_text(".byte-map .omitted")


def test_a_build_without_types_is_told_the_flags(report):
    assert "-g" in report(*SHOP, at="view=types").inner_text(VIEW)


def test_an_index_says_that_it_cannot_have_types(report, tmp_path):
    page = report(*index(tmp_path), at="view=types")
    assert "An index cannot have types" in page.inner_text(VIEW)
    tab(page, "Sites")
    page.click(f"{VIEW} tbody button")
    assert "--fields" not in page.inner_text(PANEL) + page.inner_text("#view-types")


def test_a_large_type_is_drawn_to_its_end(report, odd_layouts):
    page = report(*odd_layouts.words, at="view=types")
    open_type(page, "Page")
    drawn = [("number", 0, 8), ("bytes", 8, 56), ("bytes", 8192, 8), ("checksum", 8200, 8)]
    assert pieces(page, 0) == drawn
    assert page.inner_text(".byte-map .omitted").endswith("8,128 B more of bytes")


def test_a_bit_field_has_its_byte_and_bit(report, odd_layouts):
    page = report(*odd_layouts.words, at="view=types")
    open_type(page, "Options")
    offsets, sizes = (
        page.locator(f'.fields td[data-key="{key}"]').all_inner_texts()[1:4]
        for key in ("offset", "size")
    )
    assert offsets == ["8, bit 0", "8, bit 1", "9, bit 3"]
    assert sizes == ["1 bit", "10 bits", "3 bits"]
    title = page.get_attribute('.byte-map [data-path="mode"]', "title")
    assert title.startswith("mode: 3 bits at byte 9, bit 3")


def test_a_capped_count_is_marked_wherever_it_is_shown(report, odd_layouts):
    page = report(*odd_layouts.words, at="view=types")
    assert page.inner_text('[data-total="total_access_count"]').startswith("≥")
    open_type(page, "Counter")
    assert page.locator('.fields td[data-key="per_object"]').all_inner_texts() == ["≥ 255", "1"]
    assert "at least" in page.inner_text(PANEL)
    follow(page, "Close", PANEL)
    tab(page, "Sites")
    counts = page.locator(f'{VIEW} td[data-key="total_access_count"]').all_inner_texts()
    marked = [name for name, text in zip(column(page, "name"), counts, strict=True) if "≥" in text]
    assert marked == ["count()"]
    row_button(page, "count()").click()
    assert page.inner_text(f'{PANEL} [data-key="total_access_count"]') == "≥ 256"
    bars = page.locator(".histogram title").all_text_contents()
    assert bars == ["offsets 0 to 7: ≥ 255", "offsets 8 to 15: 1"]
