"""Mappings by call stack: each site is charged with what is resident of what it still has."""

import pytest

from tests.record.running import run
from tests.resident.answers import MIB, by_site, rss
from tests.support.cli import memprof
from tests.support.profiles import top

SITES = {
    "reserve": 3,
    "holed": 6,
    "advised": 2,
    "moved": 5,
    "below": 7,
    "on_top": 1,
    "from_break": 4,
    "many": 8,
    "first_caller": 11,
    "second_caller": 12,
}
SIZES = {name: size * MIB for name, size in SITES.items()}


@pytest.fixture(scope="module")
def mapped(built, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mapped")
    status, messages = run(folder, "--", built("sizes"), "mappings")
    assert status == 0
    (folder / "summary").write_text(messages)
    return folder / "out.parquet"


def test_each_site(mapped):
    assert by_site(mapped, "mapped_size", "--mapped") == SIZES
    assert rss(mapped)["parts"]["mapped"] == sum(SIZES.values())
    assert top(mapped)["total"]["total_size"] < MIB


def test_wrappers_and_hidden_frames(mapped):
    as_they_are = by_site(mapped, "mapped_size", "--mapped", "--no-through-wrappers")
    assert as_they_are["map_or_die"] == 23 * MIB
    assert by_site(mapped, "mapped_size", "--mapped", "--hide", "^holed$")["mappings"] == 6 * MIB


def test_the_summary_leads_with_the_rss_and_ranks_mappings(mapped):
    lines = (mapped.parent / "summary").read_text().strip().splitlines()
    assert lines[0].startswith("peak RSS: ") and "= mapped 59.0 MiB" in lines[0]
    assert "second_caller" in next(line for line in lines if "sizes.c:" in line)


def test_exports_and_raw_files(mapped, tmp_path):
    words = ["export", mapped, "--format", "folded", "--weight", "mapped_size", "-o", "-"]
    assert f";holed {6 * MIB}\n" in memprof(*words).text
    memprof("merge", mapped, "--format", "raw", "-o", tmp_path / "raw")
    assert top(tmp_path / "raw")["total"]["mapped_size"] == sum(SIZES.values())
    assert rss(tmp_path / "raw") == rss(mapped)


def test_a_mapping_is_no_block_of_size_0(record):
    (row,) = top(record("blocks", "arena"), "--by", "file", "--focus", "arena|small_blocks")["rows"]
    assert (row["min_size"], row["alloc_count"], row["mapped_size"]) == (1000, 30000, 48 * MIB)


def test_diff_and_the_gate(record, tmp_path):
    base = record("blocks").rename(tmp_path / "base.parquet")
    new = record("blocks", "arena")
    first = memprof("diff", base, new, "--json").json()["rows"][0]
    assert (first["name"], first["status"], first["delta_mapped_size"]) == (
        "arena",
        "new",
        48 * MIB,
    )
    assert "arena" in memprof("check", new, "--baseline", base, status=1).text


def test_a_budget_for_the_rss(mapped, tmp_path):
    budgets = tmp_path / "budgets.yaml"
    budgets.write_text("budgets: [{peak_rss: 70 MiB}, {function: holed, mapped_size: 6 MiB}]")
    memprof("check", mapped, "--budgets", budgets, "--process", "sizes")
    budgets.write_text("budgets: [{peak_rss: 50 MiB}]")
    assert (
        "most is mapped, 59.0 MiB" in memprof("check", mapped, "--budgets", budgets, status=1).text
    )
    budgets.write_text("budgets: [{function: holed, peak_rss: 50 MiB}]")
    assert "whole program" in memprof("check", mapped, "--budgets", budgets, status=2).stderr


def test_threads_that_map_while_the_process_forks(record):
    sizes = by_site(record("storm"), "mapped_size")
    assert (sizes["left_behind"], sizes["arena"]) == (4 * MIB, 10 * 4096)


def test_mappings_get_no_hints(record, built, tmp_path):
    program = built("sizes", "clang-22", *memprof("flags").text.split())
    memprof("merge", record("blocks", "arena", program=program), "-o", tmp_path / "a.profdata")
    names = by_site(tmp_path / "a.profdata", "contexts", "-b", program)
    assert "small_blocks" in names and "arena" not in names
