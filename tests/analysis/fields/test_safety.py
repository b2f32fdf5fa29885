"""Advice that would corrupt data or slow threads down is not given."""

import pytest

from tests.analysis.fields.builds import PROGRAMS, compiled, fields_by_path, types_by_name
from tests.support.cli import memprof
from tests.support.toolchain import call, tool


def types_of(binary):
    memprof("run", "-o", binary.with_name("heap.parquet"), "--", binary)
    return types_by_name(binary.with_name("heap.parquet"))


@pytest.fixture(scope="module")
def types(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unsafe")
    call(tool("gcc"), "-shared", "-fPIC", PROGRAMS / "library.c", "-o", folder / "libunseen.so")
    return types_of(compiled(folder, ["unsafe.c"], "-O1", folder / "libunseen.so"))


def changes(type_, kind):
    return [each["fields"] for each in type_["advice"] if each["kind"] == kind]


@pytest.mark.parametrize("name", ["Flexible", "Deep", "Old", "InUnion"])
def test_a_member_that_ends_in_a_flexible_array_stays_last(types, name):
    assert [order[-1] for order in changes(types[name], "reorder")] == ["last"]
    assert changes(types[name], "move") == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("Chunk", "may be reached through words"),
        ("Marker", "begin ends in an empty array"),
        ("Named", "pad1 looks like deliberate padding"),
        ("Unnamed", "x looks like deliberate padding"),
        ("Volatile", "x looks like deliberate padding"),
        ("Longs", "p1 looks like deliberate padding"),
        ("PerThread", "x looks like deliberate padding"),
        ("Aligned", "tail is aligned to a cache line"),
    ],
)
def test_a_deliberate_layout_gets_no_advice(types, name, reason):
    assert types[name]["advice"] == [] and reason in types[name]["notes"][0]


@pytest.mark.parametrize("name", ["Apart", "Locked"])
def test_what_threads_write_is_not_brought_together(types, name):
    assert types[name]["padding"] >= 8 and types[name]["advice"] == []


def test_a_header_that_is_reached_by_a_cast_stays_first(types):
    assert changes(types["Circle"], "reorder") == [["colour", "id", "kind", "is_filled", "radius"]]
    assert [order[0] for order in changes(types["Derived"], "reorder")] == ["base"]
    assert changes(types["Derived"], "move") == []


def test_what_a_library_uses_stays_in_the_object(types):
    assert fields_by_path(types["Hashed"])["digest"]["verdict"] == "unknown"
    assert changes(types["Hashed"], "move") == changes(types["Keyed"], "move") == []
    assert changes(types["Spare"], "move") == [["note"]]


def test_a_struct_that_a_library_may_know_keeps_its_layout(types):
    assert types["Shared"]["advice"] == []
    assert "count is written by code built without the flags" in types["Shared"]["notes"][0]


def test_members_are_destroyed_in_the_same_order(tmp_path):
    (tmp_path / "order.cpp").write_text(
        'struct Guard { ~Guard() { asm volatile(""); } char c; };\n'
        'struct Owner { ~Owner() { asm volatile(""); } long n; };\n'
        "struct Both { char a; Owner first; Guard second; Owner third; char z; };\n"
        "void *volatile kept;\nint main() { kept = new Both; }"
    )
    both = types_of(compiled(tmp_path, [tmp_path / "order.cpp"], "-O1"))["Both"]
    assert changes(both, "reorder") == [["a", "z", "first", "second", "third"]]


def test_only_a_container_that_stays_empty_is_moved(tmp_path):
    (tmp_path / "lists.cpp").write_text(
        "#include <vector>\nstruct Job { long id; std::vector<int> always, once, never; };\n"
        "Job *volatile kept;\nint main() { for (int n = 0; n < 99; n++) {\n"
        "  kept = new Job(); kept->always.resize(1); kept->once.resize(n == 50);\n"
        "  for (int i = 0; i < 99; i++) kept->id += i;\n  delete kept; } }"
    )
    job = types_of(compiled(tmp_path, [tmp_path / "lists.cpp"], "-O1"))["Job"]
    assert job["advice"][0]["saving"] == 99 * 16 and changes(job, "move") == [["never"]]
