"""LLVM's own indexes, in every version, through `show`, `info`, `top` and `load`."""

import gzip

import pytest

from tests.support.cli import memprof
from tests.support.indexes import (
    BUSY,
    CACHE,
    FOLDER,
    LIBRARY,
    LLVM_INDEX,
    LONG1,
    MOVED,
    contexts,
    index_yaml,
    records,
)
from tests.support.profiles import load, sites, top
from tests.support.toolchain import INPUTS

PRINTED = sorted(FOLDER.glob("*.llvm*.yaml"))
YAML = FOLDER / "cache-22-v3.llvm22.yaml"


@pytest.mark.parametrize("golden", PRINTED, ids=lambda path: path.stem)
def test_show_prints_what_llvm_prints(golden):
    name, release = golden.stem.split(".llvm")
    shown = memprof("show", FOLDER / f"{name}.profdata", "--llvm", release)
    assert shown.stdout == golden.read_bytes()


@pytest.mark.parametrize("golden", PRINTED, ids=lambda path: path.stem)
def test_yaml_reads_back_to_itself(golden):
    assert memprof("show", golden, "--llvm", golden.stem[-2:]).stdout == golden.read_bytes()


@pytest.mark.parametrize("version", [0, 1, 2])
def test_the_versions_of_one_profile_hold_the_same(version):
    def without_pointers(name):
        lines = memprof("show", FOLDER / f"{name}.profdata").text.splitlines()
        return [line for line in lines if "AccessHistogram:" not in line]

    assert without_pointers(f"tour-19-v{version}") == without_pointers("tour-19-v3")


@pytest.mark.parametrize(
    "save_as",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: f"# old\n{text}".replace("\n", "\r").encode(),
        lambda text: gzip.compress(text.encode()),
        lambda text: f"# from the nightly run\n\n{text}".replace("---", "--- ").encode(),
        lambda text: text.replace("{ Function", "{Function").encode(),
    ],
)
def test_yaml_as_users_save_it(save, save_as):
    assert records(save(save_as(YAML.read_text()))) == records(LLVM_INDEX)


@pytest.mark.parametrize(
    ("name", "version", "readers"),
    [
        ("tour-15", 0, []),
        ("tour-17", 0, [17, 18, 19]),
        ("tour-19-v0", 0, [19]),
        ("tour-19-v1", 1, [19]),
        ("tour-19-v2", 2, [19, 20, 21, 22, 23]),
        ("tour-19-v3", 3, [19, 20, 21, 22, 23]),
        ("extras", 4, [21, 22, 23]),
        ("cache-22-v3", 3, [22, 23]),
    ],
)
def test_info_says_which_clang_reads_it(name, version, readers):
    path = FOLDER / f"{name}.profdata"
    (file,) = memprof("info", path, "--json").json()["files"]
    assert (file["format"], file["version"], file["read_by"]) == ("indexed", version, readers)
    assert f"MemProf V{version}" in memprof("info", path).text


def test_the_outer_version_of_llvm_23(save):
    data = bytearray(LLVM_INDEX.read_bytes())
    data[8] = 14
    path = save(bytes(data))
    assert memprof("show", path).stdout == YAML.read_bytes()
    assert memprof("info", path, "--json").json()["files"][0]["read_by"] == [23]


def test_check_knows_the_release():
    memprof("check", LLVM_INDEX, "--llvm", 22)
    assert "memprof merge" in memprof("check", LLVM_INDEX, "--llvm", 19, status=1).text


@pytest.mark.parametrize("path", [LLVM_INDEX, YAML], ids=["binary", "yaml"])
def test_names_come_from_the_binary_and_an_inlined_context_counts_once(path):
    found = contexts(path, "-b", CACHE)
    assert found == {
        "load_archive()": (1, 40_000, "cold"),
        "serve_requests()": (100, 25_600, "notcold"),
        "new_table()": (1, 20_000, "cold"),
        "open_session()": (1, 10_000, "cold"),
        "main": (1, 5000, "cold"),  # LLVM drops the library's frame
    }
    lines = {row["name"] for row in top(path, "-b", CACHE, "--by", "line")["rows"]}
    assert {"cache.cpp:16", "cache.cpp:37"} <= lines


@pytest.mark.parametrize(("name", "raw"), [("15", "v1"), ("17", "v3"), ("19-v2", "v4")])
def test_an_index_has_the_sites_of_its_raw_profile(name, raw):
    binary = INPUTS / raw / "tour"
    expected = sites(top(INPUTS / raw / "basic.raw", "-b", binary))
    found = sites(top(FOLDER / f"tour-{name}.profdata", "-b", binary))
    assert len(found) > 3 and found.items() <= expected.items()


def test_a_newer_binary_still_gives_names():
    assert contexts(LLVM_INDEX, "-b", MOVED).keys() == contexts(LLVM_INDEX, "-b", CACHE).keys()


def test_functions_without_a_binary_go_by_guid():
    result = memprof("top", LLVM_INDEX)
    assert "0xdb956436e78dd5fa" in result.text and "--profiled-binary" in result.stderr
    assert "in no binary that was given" in memprof("top", LLVM_INDEX, "-b", LIBRARY).stderr


def test_fields_that_an_index_lacks_are_missing():
    table = load(LLVM_INDEX, CACHE).contexts()
    assert table.total_access_count.isna().all() and table.max_size.isna().all()
    assert table.total_size.sum() == 100_600
    old = load(FOLDER / "tour-15.profdata").contexts()
    assert old.max_size.isna().all() and old.min_size.notna().all()


def test_equal_sites_of_one_record_are_contexts_of_their_own(save):
    twice = save(index_yaml((["f", "main"], BUSY), (["f", "main"], BUSY)))
    assert top(twice)["total"]["total_size"] == 200


def test_an_index_is_compared_with_a_run_by_name():
    rows = memprof("diff", LLVM_INDEX, LONG1, "-b", CACHE, "--json", "-n", 0).json()["rows"]
    changed = {row["name"] for row in rows if row["delta_total_size"]}
    # The index charges a library's block to `main`, and it is still matched with the run's.
    assert changed == {"libstdc++'s reserve for exceptions"}
