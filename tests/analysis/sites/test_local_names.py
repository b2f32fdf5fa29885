"""Names that the debug information or the kernel would get wrong by themselves."""

import sys
from pathlib import Path

import pytest

from tests.support.profiles import top
from tests.support.toolchain import call, tool

SOURCE = Path(__file__).with_name("programs") / "local.cpp"
LOCAL = "app::(anonymous namespace)::"
NAMES = {
    101: f"{LOCAL}Reader::fill()",
    102: f"{LOCAL}Reader::fill(const char *)",
    103: f"{LOCAL}Reader::grow()",
    104: f"{LOCAL}Writer::fill()",
    105: f"{LOCAL}Writer::grow()",
    106: "app::reset(int)",
    107: "app_start",
    108: "parse(int)::{lambda#1}::operator()()",
    109: "parse(int)::{lambda#2}::operator()()",
    110: "main::{lambda#1}::operator()()",
}


def recorded(folder, *command):
    call(sys.executable, "-m", "memprof", "run", "-o", folder / "p.parquet", "--", *command)
    return folder / "p.parquet"


@pytest.mark.parametrize("flags", [["-O2"], ["-O2", "-flto"], ["-O0", "-gsplit-dwarf"]])
def test_gccs_local_functions_are_separate_rows_with_qualified_names(tmp_path, flags):
    call(tool("g++"), "-g", *flags, SOURCE, "-o", tmp_path / "app", cwd=tmp_path)
    rows = top(recorded(tmp_path, tmp_path / "app"))["rows"]
    assert {row["total_size"]: row["name"] for row in rows if row["total_size"] in NAMES} == NAMES


@pytest.mark.parametrize("place", ["elsewhere", "beside, from a shell"])
def test_a_program_goes_by_the_link_that_started_it(tmp_path, place):
    call(tool("g++"), "-g", SOURCE, "-o", tmp_path / "all-in-one")
    (tmp_path / "bin").mkdir()
    link = tmp_path / ("bin/server" if place == "elsewhere" else "server")
    link.symlink_to(tmp_path / "all-in-one")
    shell = () if place == "elsewhere" else ("sh", "-c", '"$0"; true')
    snapshot = recorded(tmp_path, *shell, link)
    link.unlink()
    modules = {row["name"] for row in top(snapshot, "--by", "module")["rows"]}
    assert "server" in modules and "all-in-one" not in modules
