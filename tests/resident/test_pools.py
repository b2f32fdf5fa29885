"""Objects that a program's own allocator reports through heaptrack's functions."""

import pytest

from tests.resident.answers import by_site, mib, rss
from tests.support.cli import memprof
from tests.support.profiles import top

CHUNK, ORDERS, NOTES = 8 << 20, 40000 * 128, 999 * 64
OBJECTS = {"make_order": ORDERS, "make_note": NOTES, "lengthen_note": 128}
REST = CHUNK - sum(OBJECTS.values())


@pytest.fixture
def pool(record, built):
    return lambda *words: record(*words, program=built("pools"))


def test_a_chunk_is_charged_with_the_rest(pool):
    path = pool("heap")
    assert by_site(path, "live_size") == {**OBJECTS, "from_heap": REST}
    assert by_site(path, "total_size")["from_heap"] == REST
    peaks = by_site(path, "peak_size")
    assert (peaks["make_order"], sum(peaks.values())) == (ORDERS, CHUNK)
    assert by_site(path, "alloc_count")["make_order"] == 40000
    assert rss(path)["parts"]["heap"] == mib(8, 0.01)
    assert by_site(path, "live_size", "--by", "type")["Order"] == ORDERS


def test_a_mapping_is_charged_with_the_rest(pool):
    path = pool("mapping")
    assert by_site(path, "peak_size") == OBJECTS
    assert by_site(path, "mapped_size") == {"from_mapping": REST}
    parts = rss(path)["parts"]
    assert (parts["heap"], parts["mapped"]) == (CHUNK - REST, REST)


def test_a_freed_object_goes_back_to_its_chunk(pool):
    path = pool("heap", "free")
    live = by_site(path, "live_size")
    assert (live["make_order"], live["from_heap"]) == (ORDERS // 2, REST + ORDERS // 2)
    assert by_site(path, "peak_size")["make_order"] == ORDERS


@pytest.mark.parametrize("source", ["heap", "mapping"])
def test_objects_end_with_their_memory(pool, source):
    path = pool(source, "release")
    assert by_site(path, "live_size") == {}
    assert by_site(path, "peak_size")["make_order"] == ORDERS
    assert rss(path)["rss"] == mib(10, 1)


def test_a_new_object_ends_those_that_it_overlaps(pool):
    live = by_site(pool("heap", "reset"), "live_size")
    assert live == {"make_note": ORDERS + NOTES, "lengthen_note": 128, "from_heap": REST}


@pytest.mark.parametrize(("source", "options"), [("mapping", []), ("heap", ["--fields"])])
def test_objects_have_their_own_access_counts(record, built, source, options):
    """In the mapping, no two objects lie on one line."""
    flags = memprof("flags", *options).text.split()
    path = record(source, program=built("pools", "clang-22", *flags))
    counts = {row["name"]: row["total_access_count"] for row in top(path)["rows"]}
    assert (counts["make_order"], counts["make_note"]) == (40000, 0)
    assert counts[f"from_{source}"] <= CHUNK // 4096
