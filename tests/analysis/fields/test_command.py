"""`memprof fields` and `memprof flags` as users run them."""

import subprocess

import memprof as api
from memprof.output.terminal.fields import short_type_name
from tests.analysis.fields.builds import ORDERS, PROGRAMS, SLIM, compiled, recorded, types_by_name
from tests.support.cli import memprof, refusal
from tests.support.toolchain import INPUTS, call, record, tool

OWN_NEW = """
#include <cstdio>
#include <cstdlib>
struct Thing { long a, b; };
int calls;
__attribute__((noinline)) void *operator new(size_t size) { ++calls; return malloc(size); }
__attribute__((noinline)) void operator delete(void *block) noexcept { free(block); }
Thing *volatile kept;
int main() { kept = new Thing; fprintf(stderr, "%d", calls); }
"""


def test_the_predicted_size_is_the_recorded_one():
    before, after = types_by_name(ORDERS)["Order"], types_by_name(SLIM)["Order"]
    assert (before["size"], before["padding"], before["objects"]) == (136, 18, 2000)
    assert before["proposed_size"] == after["size"] == 32
    # glibc serves these sizes from chunks of 144 and 48 bytes.
    assert before["saving"] == 2000 * 96 == sum(each["saving"] for each in before["advice"])
    assert after["advice"] == []


def test_hot_fields_are_brought_onto_one_cache_line():
    (advice,) = types_by_name(ORDERS)["Particle"]["advice"]
    assert advice["fields"][:2] == ["x", "speed"] and advice["saving"] == 0
    assert "on 1 cache line, not 2" in advice["text"]


def test_advice_for_a_node_changes_only_the_programs_struct():
    (node,) = [each for name, each in types_by_name(ORDERS).items() if "_Rb_tree_node" in name]
    (advice,) = node["advice"]
    assert (advice["type"], advice["size"], advice["saving"]) == ("Quote", 16, 16 * 500)
    assert (node["proposed_size"], node["saving"], node["peak_saving"]) == (56, 8000, 8000)
    assert node["fields"][0]["verdict"] == "unknown"


def test_types_and_untyped_bytes_add_up():
    document = memprof("fields", ORDERS, "--json", "-n", 0).json()
    typed = sum(each["total_size"] for each in document["types"])
    assert typed + document["untyped_size"] == document["total_size"]
    assert document["untyped"] == {"reserve": document["untyped_size"]}
    assert document["types"][0]["peak_size"] == 2000 * 136


def test_choosing_types():
    assert list(types_by_name(ORDERS, "--type", "^(Order|Part)")) == ["Order", "Particle"]
    assert list(types_by_name(ORDERS, "--focus", "^place")) == ["Order"]
    assert next(iter(types_by_name(ORDERS, "--sort", "objects"))) == "Order"
    assert "and 3 more types" in memprof("fields", ORDERS, "-n", 1).text
    assert "no type matches" in memprof("fields", ORDERS, "--type", "Absent").stderr
    assert "not a regular expression" in refusal("fields", ORDERS, "--type", "(")


def test_the_text_fits_the_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "72")
    text = memprof("fields", ORDERS).text
    assert max(map(len, text.splitlines())) <= 72 and "untouched" in text


def test_the_api_gives_the_same_figures():
    types = api.load(ORDERS).types().set_index("type")
    assert types.loc["Order", "saving"] == 192_000
    assert types.loc["Order", "untouched_size"] == 96 * 2000


def test_without_histograms_there_are_types_and_padding(tmp_path):
    arguments = recorded(tmp_path, ["layouts.cpp"], "-O1", "-g", kind=())
    result = memprof("fields", *arguments, "--json", "--type", "^Padded")
    (padded,) = result.json()["types"]
    assert (padded["padding"], padded["proposed_size"]) == (17, 16)
    assert {field["access_count"] for field in padded["fields"]} == {None}
    assert "memprof flags --fields" in result.stderr


def test_without_types_the_flags_are_given(tmp_path):
    arguments = recorded(tmp_path, ["counts.c"], "-O1", kind=["--histogram"])
    result = memprof("fields", *arguments, "--json")
    assert result.json()["untyped_size"] == result.json()["total_size"] > 0
    assert "memprof flags --fields" in result.stderr
    assert "type" not in memprof("merge", *arguments, "-o", tmp_path / "heap.parquet").stderr


def test_an_index_has_no_types():
    index = next(path for path in sorted((INPUTS / "indexed").glob("*.profdata")))
    assert "an index keeps no types" in memprof("fields", index).stderr


def test_a_program_that_replaces_operator_new(tmp_path):
    (tmp_path / "new.cpp").write_text(OWN_NEW)
    binary = compiled(tmp_path, [tmp_path / "new.cpp"], "-O1")
    assert subprocess.run(binary, capture_output=True, cwd=tmp_path).stderr == b"1"
    assert (
        types_by_name(record(binary, tmp_path / "heap.raw"), "-b", binary)["Thing"]["objects"] == 1
    )


def test_compiling_and_linking_apart(tmp_path):
    compiling, linking = (
        memprof("flags", "--fields", step).text.split() for step in ("--compile", "--link")
    )
    clang = tool("clang", 22)
    call(clang, "-Werror", *compiling, "-c", PROGRAMS / "counts.c", cwd=tmp_path)
    call(clang, "-Werror", *linking, *linking, "counts.o", "-o", "program", cwd=tmp_path)
    profile = record(tmp_path / "program", tmp_path / "heap.raw")
    assert "trusted" not in memprof("fields", profile, "-b", tmp_path / "program").stderr


def test_short_names_keep_what_tells_types_apart():
    text = "std::__cxx11::basic_string<char, std::char_traits<char>, std::allocator<char> >"
    name = f"std::vector<{text}, std::allocator<{text} > >"
    assert short_type_name(name) == "std::vector<std::string>"
