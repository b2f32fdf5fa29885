"""The tree of holders. phases.cpp has the variables and fields."""

from dataclasses import replace

from memprof.report import holders as page_holders
from tests.report.profiles import ODD_NAMES, SERVICE, snapshot
from tests.report.reading import PANEL, VIEW, column, control, follow, opened, status, table
from tests.support.cli import memprof


def row_of(page, name):
    return page.locator(f"{VIEW} tbody tr").nth(column(page, "name").index(name))


def box(page, name):
    return page.locator(f'{VIEW} .flame [data-name="{name}"]')


def test_the_rows_are_those_of_the_command(report, phases):
    page = report(phases.sound, at="view=holders&holders.filter=/./")
    for at in ("peak", "end"):
        control(page, "at").select_option(at)
        rows = memprof("holders", phases.sound, "--json", "--at", at).json()["holders"]
        expected = [(row["path"][-1], row["held_size"], row["own_size"]) for row in rows]
        shown = [(row["name"], row["held_size"], row["own_size"]) for row in table(page)]
        assert shown == expected and "Order.note" in column(page, "name")


def test_expand_zoom_and_filter(report, phases):
    page = report(phases.sound, at="view=holders&holders.at=end")
    page.get_by_role("button", name="Expand Shop.orders").click()
    assert "Order.note" not in column(page, "name")
    page.keyboard.press("Enter")
    assert "Order.note" in column(page, "name")

    box(page, "Shop.orders").dblclick()
    assert column(page, "name") == ["Shop.orders", "Order.note"]
    assert (
        box(page, "Shop.orders").bounding_box()["width"] == box(page, "all").bounding_box()["width"]
    )
    control(page, "at").select_option("peak")
    assert status(page).startswith("Shop.orders holds") and "near the peak" in status(page)
    follow(page, "Reset zoom")
    control(page, "filter").fill("banner")
    assert column(page, "name") == ["g_shop", "Shop.banner"]


def test_a_holder_leads_to_its_site_and_its_type_and_back(report, phases):
    page = report(phases.sound, at="view=holders&holders.at=end")
    row_of(page, "Shop.orders").get_by_role("button", name="Order", exact=True).click()
    assert opened(page)["size"] == 16 and page.inner_text("#panel-title") == "Order"
    follow(page, "Close", PANEL)
    row_of(page, "Order.note").get_by_role("button", name="phases.cpp").click()
    assert "malloc(3000)" in page.inner_text(f"{PANEL} mark")
    assert column(page, "size", ".held-by") == [300_000]
    follow(page, "Order.note", ".held-by")
    assert not page.locator(PANEL).count() and column(page, "name") == ["Order.note"]


def test_a_large_tree_keeps_its_bytes_and_says_what_it_leaves_out(report, phases, monkeypatch):
    at = "view=holders&holders.at=end"
    whole = status(report(phases.sound, at=at))
    monkeypatch.setattr(page_holders, "MOST_HOLDERS", 1)
    page = report(phases.sound, at=at)
    assert status(page) == whole and "Order.note" not in column(page, "name")
    assert "holders --depth 0" in page.inner_text(VIEW)


def test_names_stay_text(report, phases, tmp_path):
    odd = ODD_NAMES["store_fill"]

    def renamed(heap):
        tree = heap.holders["end"]
        nodes = {(odd, *path[1:]): replace(node, type=odd) for path, node in tree.nodes.items()}
        return replace(heap, holders={"end": replace(tree, nodes=nodes)})

    page = report(*snapshot(tmp_path, renamed, phases.sound), at="view=holders")
    assert column(page, "name")[0] == odd and "at the end" in status(page)
    assert page.evaluate("window.broken") is None and not page.locator("img").count()


def test_a_recording_without_holders_is_told_the_option(report):
    assert "memprof run --holders" in report(*SERVICE, at="view=holders").inner_text(VIEW)
