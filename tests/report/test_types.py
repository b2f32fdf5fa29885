"""The table of types and the byte map. inputs/fields/orders.cpp has the layouts."""

import pytest

from memprof.report import layouts
from tests.report.profiles import ORDERS, SHOP
from tests.report.reading import (
    PANEL,
    VIEW,
    column,
    control,
    follow,
    level,
    opened,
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
    assert "Only the start of this type" in page.inner_text(PANEL)


def test_a_build_without_types_is_told_the_flags(report):
    assert "-g" in report(*SHOP, at="view=types").inner_text(VIEW)
