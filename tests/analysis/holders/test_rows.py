"""A stored tree of holders through the commands, the API, merges and exports."""

import io
from dataclasses import replace

import pytest

import memprof as api
from memprof.formats.snapshot.holders import decode_holders, encode_holders
from memprof.formats.snapshot.parquet import write_snapshot
from memprof.model.holders import Holder, HolderTree
from tests.support.cli import ADD_ALL, memprof, refusal
from tests.support.toolchain import INPUTS, call, tool

SERVICE = INPUTS / "probe" / "service.parquet"
pytestmark = pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")
ORDERS, NOTE = ("g_shop", "Shop.orders"), ("g_shop", "Shop.orders", "Order.note")


def snapshot(path, note_size=300):
    """Returns the path of a snapshot with a tree at the peak, and the sites of its two contexts."""
    profile = api.load(SERVICE)
    contexts = profile.top("context").drop_duplicates("name").head(2)
    (one, other), sites = contexts.context.tolist(), contexts.name.tolist()
    nodes = {
        ("g_log",): Holder("char *", 1, 0, {one: 50}),
        ("g_shop",): Holder("Shop"),
        ORDERS: Holder("std::vector<Order>", 4, 64, {one: 100}),
        NOTE: Holder("std::string", 3, 1, {other: note_size}),
    }
    out = io.BytesIO()
    write_snapshot(replace(profile._heap, holders={"peak": HolderTree(nodes)}), out, "")
    path.write_bytes(out.getvalue())
    return path, sites


def figures(*words):
    document = memprof("holders", "--json", *words).json()
    assert document["total_size"] == sum(row["own_size"] for row in document["holders"])
    return [(tuple(r["path"]), r["held_size"], r["own_size"]) for r in document["holders"]]


def test_rows_are_depth_first_and_largest_first(tmp_path):
    path, sites = snapshot(tmp_path / "a.parquet")
    assert figures(path) == [
        (("g_shop",), 400, 0),
        (ORDERS, 400, 100),
        (NOTE, 300, 300),
        (("g_log",), 50, 50),
    ]
    shop = api.load(path).holders().iloc[0]
    assert (shop.sites, shop.site_sizes, shop.untouched_size) == (sites[::-1], [300, 100], 65)
    assert "    Order.note" in memprof("holders", path).text


def test_a_depth_keeps_every_byte(tmp_path):
    path, _ = snapshot(tmp_path / "a.parquet")
    assert figures(path, "--depth", 1) == [(("g_shop",), 400, 400), (("g_log",), 50, 50)]


def test_a_merge_adds_trees_and_a_diff_is_per_run(tmp_path):
    small, _ = snapshot(tmp_path / "a.parquet")
    large, _ = snapshot(tmp_path / "b.parquet", 900)
    memprof("merge", ADD_ALL, small, large, "-o", both := tmp_path / "both.parquet")
    assert (NOTE, 1200, 1200) in figures(both)
    first, *others = memprof("diff", small, both, "--by", "holder", "--json").json()["rows"]
    assert (tuple(first["path"]), first["delta_own_size"], first["status"]) == (NOTE, 300, "grown")
    assert [row["delta_own_size"] for row in others] == [0, 0]
    assert api.diff(small, large, by="holder").delta_held_size.tolist() == [600] * 3
    assert "g_shop > Shop.orders > Order.note" in memprof("diff", small, both, "--by=holder").text


def test_folded_stacks_are_paths(tmp_path):
    path, _ = snapshot(tmp_path / "a.parquet")
    text = memprof("export", path, "--holders", "peak", "--format", "folded", "-o", "-").text
    assert text == "g_shop;Shop.orders 100\ng_shop;Shop.orders;Order.note 300\ng_log 50\n"


def test_what_was_not_recorded_is_refused(tmp_path):
    assert "run --holders" in refusal("holders", SERVICE)
    assert "--at peak" in refusal("holders", snapshot(tmp_path / "a.parquet")[0], "--at", "end")


@pytest.mark.parametrize("depth", [0, 2, -1])
def test_a_node_without_a_parent_is_damage(depth):
    document = encode_holders({"end": HolderTree({("a",): Holder()})})
    document["end"]["nodes"][0][0] = depth
    with pytest.raises(ValueError):
        decode_holders(document)


def test_pprof_reads_the_tree(tmp_path):
    path, _ = snapshot(tmp_path / "a.parquet")
    memprof("export", path, "--holders=peak", "--format=pprof", "-o", out := tmp_path / "h.pb.gz")
    listed = call(tool("go"), "tool", "pprof", "-top", "-unit=B", out).decode().splitlines()
    assert ["100B", "400B", "Shop.orders"] in [
        line.split()[:4:3] + line.split()[-1:] for line in listed
    ]
