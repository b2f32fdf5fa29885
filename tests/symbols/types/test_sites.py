"""The type of each allocation, in programs whose types are known."""

import shutil
from fnmatch import fnmatchcase

import pytest

from memprof.model.types import Statements
from tests.analysis.fields.builds import (
    PROGRAMS,
    expected_cases,
    fields_by_path,
    found_cases,
    recorded,
    types_by_name,
)
from tests.support.cli import memprof, refusal
from tests.support.toolchain import call, missing, record, tool

CXX = ["sites.cpp", "elsewhere.cpp"]


def mistakes(source, arguments, allow_unknown=False):
    expected = expected_cases(source)
    return {
        name: found
        for name, found in found_cases(expected, *arguments).items()
        if not fnmatchcase(found, expected[name]) or "|" in found
        if not (allow_unknown and found == "untyped")
    }


@pytest.fixture(scope="module")
def c_program(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("c"), ["sites.c"], "-O1")


@pytest.mark.parametrize(
    "flags", ["-O0", "-O1", "-O2", "-O2 -gdwarf-4", "-O2 -gsplit-dwarf", "-O2 -gdwarf64 -gz"]
)
def test_c(tmp_path, flags):
    assert mistakes("sites.c", recorded(tmp_path, ["sites.c"], *flags.split())) == {}


@pytest.mark.parametrize(
    "flags", ["-O0", "-O2", "-O2 -gsplit-dwarf", "-O2 -gsplit-dwarf -gdwarf-4"]
)
def test_c_without_its_source_is_never_wrong(tmp_path, flags):
    arguments = recorded(
        tmp_path, ["sites.c"], *flags.split(), f"-ffile-prefix-map={PROGRAMS}=/gone"
    )
    # Only the source tells an array of one length from a header with a payload.
    assert mistakes("sites.c", arguments, allow_unknown=True) == {"array": "Point header"}
    found = found_cases(["by_variable", "common_header", "behind_prefix"], *arguments)
    assert "untyped" not in found.values()


@pytest.mark.parametrize(
    ("release", "flags"),
    [
        (22, "-O0"),
        (22, "-O2"),
        (19, "-O2"),
        (22, "-O1 -fdebug-types-section"),
        (22, "-O0 -fdebug-types-section -gdwarf-4"),
        (22, "-O1 -fdebug-types-section -gsplit-dwarf"),
        (22, "-O1 -fdebug-types-section -gsplit-dwarf -gdwarf-4"),
        (22, "-O2 -flto=thin -fuse-ld=lld"),
    ],
)
def test_cxx(tmp_path, release, flags):
    assert mistakes("sites.cpp", recorded(tmp_path, CXX, *flags.split(), release=release)) == {}


@pytest.mark.parametrize(
    ("command", "missed"),
    [
        # GCC gives a call in another call's argument the column of the outer one.
        ("g++ -O0", {"by_malloc": "untyped"}),
        ("g++ -O2 -fno-plt", {"by_malloc": "untyped"}),
        ("clang++-22 -O2", {}),
    ],
)
def test_a_build_without_memprofs_flags(tmp_path, command, missed):
    compiler, *flags = command.split()
    binary, snapshot = tmp_path / "program", tmp_path / "heap.parquet"
    flags += "-w", "-g", "-std=c++20", "-fno-optimize-sibling-calls"
    call(tool(compiler), *flags, *(PROGRAMS / each for each in CXX), "-o", binary)
    memprof("run", "-o", snapshot, "--", binary)
    assert mistakes("sites.cpp", (snapshot, "-b", binary)) == missed


@pytest.mark.parametrize("version", [4, 5])
def test_type_units_in_a_package(tmp_path, version):
    flags = "-O1", "-fdebug-types-section", "-gsplit-dwarf", f"-gdwarf-{version}"
    arguments = recorded(tmp_path, CXX, *flags)
    call(tool("llvm-dwp", 22), "-e", "program", "-o", "program.dwp", cwd=tmp_path)
    for split in tmp_path.glob("*.dwo"):
        split.unlink()
    assert mistakes("sites.cpp", arguments) == {}


@pytest.mark.parametrize("library", ["libstdc++", "libc++"])
def test_nodes_show_the_programs_fields(tmp_path, library):
    if library == "libc++" and b"/" not in call(tool("clang++", 22), "-print-file-name=libc++.so"):
        missing("libc++")
    arguments = recorded(tmp_path, CXX, "-O1", f"-stdlib={library}")
    # libc++ keeps so small a closure inside the std::function.
    assert mistakes("sites.cpp", arguments) in ({}, {"in_function": ""})
    nodes = [each for name, each in types_by_name(*arguments).items() if name.startswith("std::")]
    assert len(nodes) == 3
    for node in nodes:
        (amount,) = [f for path, f in fields_by_path(node).items() if path.endswith(".amount")]
        assert (amount["offset"], amount["field_type"]) == (node["size"] - 8, "double")
        assert (node["saving"], node["proposed_size"]) == (0, node["size"])


def test_a_shared_library_takes_the_same_flags(tmp_path):
    flags = memprof("flags", "--fields").text.split()
    compiler, source = tool("clang", 22), PROGRAMS / "counts.c"
    call(compiler, *flags, "-fPIC", "-shared", "-Dmain=work", source, "-o", tmp_path / "libwork.so")
    (tmp_path / "main.c").write_text("int work(void); int main(void) { work(); }")
    call(
        compiler,
        *flags,
        "main.c",
        "-L.",
        "-lwork",
        "-Wl,-rpath,$ORIGIN",
        "-o",
        "main",
        cwd=tmp_path,
    )
    profile = record(tmp_path / "main", tmp_path / "heap.raw")
    fields = fields_by_path(types_by_name(profile, "-b", tmp_path)["Record"])
    assert (fields["hot"]["verdict"], fields["copied"]["per_object"]) == ("hot", 3)


def test_the_evidence_is_shown(tmp_path, c_program):
    types = types_by_name(*recorded(tmp_path, CXX, "-O1"))
    assert types["Square"]["evidence"] == "compiler" and types["char"]["evidence"] == "string"
    assert types["Square"]["site"].endswith("sites.cpp:53")
    types = types_by_name(*c_program)
    assert (types["Text"]["evidence"], types["Tagged"]["evidence"]) == ("variable", "source")


def test_a_stated_prefix(c_program):
    statements = Statements(prefixes=(("masked_malloc", 16),))
    found = found_cases(["behind_hidden_prefix", "behind_prefix"], *c_program, statements)
    assert found == {"behind_hidden_prefix": "Point object 16", "behind_prefix": "Point object 8"}


@pytest.mark.parametrize(
    ("site", "name", "case", "answer"),
    [
        ("no_clue", "struct Twin", "no_clue", "Twin object"),
        ("sites.c:101", "Point", "no_clue", "Point object"),
        ("pool_malloc", "Twin[]", "from_pool", "Twin array"),
        ("same_size", "Point", "same_size", "Point object"),
        ("main", "Point", "same_size", "Twin object"),
        ("behind_prefix", "Twin", "behind_prefix", "Twin object 8"),
    ],
)
def test_a_stated_type(c_program, site, name, case, answer):
    assert found_cases([case], *c_program, Statements(((site, name),))) == {case: answer}


def test_a_statement_overrules_a_snapshot(tmp_path, c_program):
    memprof("merge", *c_program, "-o", tmp_path / "heap.parquet")
    arguments = tmp_path / "heap.parquet", *c_program[1:], "--focus", "same_size"
    assert (
        types_by_name(*arguments, "--site-type", "same_size=Point")["Point"]["evidence"] == "stated"
    )
    assert "give the binary" in refusal("fields", arguments[0], "--site-type", "same_size=Point")


def test_statements_that_cannot_hold(c_program):
    assert "no type Nothing" in refusal("fields", *c_program, "--site-type", "no_clue=Nothing")
    assert "SITE=TYPE" in refusal("fields", *c_program, "--site-type", "no_clue")
    assert "FUNCTION=BYTES" in refusal("fields", *c_program, "--prefix", "xmalloc=-8")
    assert "does not fit" in memprof("fields", *c_program, "--site-type", "no_clue=Table").stderr
    assert "no stack passes" in memprof("fields", *c_program, "--prefix", "absent=8").stderr


def test_a_changed_source_makes_no_wrong_type(tmp_path):
    source = shutil.copy(PROGRAMS / "sites.c", tmp_path)
    arguments = recorded(tmp_path, [source], "-O1")
    text = (PROGRAMS / "sites.c").read_text()
    (tmp_path / "sites.c").write_text(
        text.replace("keep(malloc(24))", "keep(malloc(sizeof(Point)))")
    )
    assert found_cases(["no_clue"], *arguments) == {"no_clue": "untyped"}


@pytest.mark.parametrize("flags", [(), (f"-ffile-prefix-map={PROGRAMS}=/gone",)])
def test_gcc_gives_no_wrong_type(tmp_path, flags):
    """Its objects are not instrumented, but clang can link them with the runtime."""
    sources = [PROGRAMS / name for name in CXX]
    frames = "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls"
    call(tool("g++"), "-std=c++20", "-O2", "-g", *frames, *flags, "-c", *sources, cwd=tmp_path)
    arguments = recorded(tmp_path, sorted(tmp_path.glob("*.o")))
    assert mistakes("sites.cpp", arguments, allow_unknown=True) == {}
    assert "Value" in types_by_name(*arguments)
