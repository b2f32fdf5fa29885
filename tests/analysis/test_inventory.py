import pytest

from tests.support.cli import memprof
from tests.support.profiles import RUNS, SHOP
from tests.support.toolchain import INPUTS


@pytest.mark.parametrize(
    ("version", "writers"),
    [(1, [14, 15]), (2, [16]), (3, [17, 18]), (4, [19, 20, 21]), (5, [22, 23])],
)
def test_versions_and_dumps(version, writers):
    (file,) = memprof("info", INPUTS / f"v{version}/dumps.raw", "--json").json()["files"]
    assert (file["version"], file["written_by"]) == (version, writers)
    assert (file["dumps"], file["runs"]) == (2, 1)
    assert all((module["build_id"] is None) == (version < 3) for module in file["modules"])


def test_totals_modules_and_costs():
    document = memprof("info", *RUNS, "-b", SHOP, "--json").json()
    assert [file["path"] for file in document["files"]] == list(map(str, RUNS))
    file = document["files"][0]
    modules = {module["module"]: module for module in file["modules"]}
    assert modules["libstore.so"]["total_size"] == 600_222 and modules["shop"]["is_program"]
    for key in ("contexts", "alloc_count", "total_size"):
        assert sum(module[key] for module in modules.values()) == file[key]
    assert document["memory_bytes"] == 3 * file["memory_bytes"] > 200 * file["contexts"]
    assert list(document["seconds"]) == ["read", "decode", "merge", "summarize"]


def test_text():
    text = memprof("info", RUNS[0], SHOP / "base.parquet").text
    assert "clang 22, 23" in text and "libstore.so" in text and "decode" in text
    assert "runs:        3" in text
