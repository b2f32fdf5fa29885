"""The timeline and the site options through the API."""

import pytest

import memprof
from tests.support import cli
from tests.support.profiles import SHOP, load
from tests.support.toolchain import INPUTS

pytestmark = pytest.mark.filterwarnings("ignore::memprof.MemprofWarning")


def test_the_sites_of_the_timeline_add_up_to_its_total():
    profile = load(INPUTS / "probe/service.parquet")
    total, by_site = profile.timeline(), profile.timeline(by="function")
    assert {"process", "time", "live_size", "rss"} <= set(total)
    assert total.live_size.max() == profile.contexts().peak_size.sum() == 4_443_488
    assert by_site.live_size.sum() == total.live_size.sum()
    assert by_site[by_site.name == "remember"].live_size.max() == 400_000


def test_without_the_probe_the_figures_are_missing():
    profile = load(SHOP / "base.parquet")
    assert profile.contexts().peak_size.isna().all()
    with pytest.warns(memprof.MemprofWarning, match="recorder"):
        assert profile.timeline().empty


def test_patterns_come_singly_or_in_lists():
    profile, later = load(SHOP / "base.parquet"), load(SHOP / "next.parquet")
    names = set(profile.top(hide=["store_fill", "load_orders"]).name)
    assert not names & {"store_fill", "load_orders()"}
    assert "load_orders()" in set(profile.top(hide="store_fill").name)
    assert memprof.diff(profile, later, hide=["load_orders"]).name.tolist() == ["main"]
    assert memprof.diff(profile, later, focus=["store_fill", "clerk"]).empty


def test_a_side_file_is_picked_up():
    assert load(INPUTS / "probe/service.raw").contexts().peak_size.sum() == 4_443_488


def test_types_and_fields_are_those_of_the_command():
    snapshot = INPUTS / "fields/orders.parquet"
    profile = load(snapshot)
    listed = cli.memprof("fields", snapshot, "--json", "-n", 0).json()["types"]
    types, fields = profile.types().set_index("type"), profile.fields()
    assert listed and len(types) == len(listed)
    for entry in listed:
        assert types.total_size[entry["type"]] == entry["total_size"]
        own = fields[fields.type == entry["type"]]
        assert own.offset.tolist() == [field["offset"] for field in entry["fields"]]
    assert set(types.index) <= set(profile.top("type").name)
