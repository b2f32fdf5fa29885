"""Builds with `flags --use`: the hints that they pass, what `check` says, and the allocator."""

import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.files.source import read_source
from memprof.formats.indexed.reader import read_index
from memprof.llvm.hints.delivery import delivered_hints
from memprof.symbols.binaries import Binaries
from memprof.symbols.guid.linked_calls import NOT_NEW
from tests.support.cli import memprof, refusal
from tests.support.indexes import CACHE, FOLDER, LIBRARY, LONG1, ONE_SECOND
from tests.support.toolchain import call, missing, tool

PROGRAMS = Path(__file__).with_name("programs")
SOURCES = (FOLDER / "cache.cpp", FOLDER / "ledger.cpp")


def flags(*words):
    return memprof("flags", *words).text.split()


def clang(*words):
    tool("ld.lld", 22)
    call(tool("clang++", 22), "-O2", "-Werror", *words)


def check(index, binary, *words):
    found = memprof("check", index, "-b", binary, "--json", *words, status=None).json()
    return [
        (each["status"], each["message"]) for each in found["checks"] if each["check"] == "hints"
    ]


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    path = tmp_path_factory.mktemp("index") / "cache.profdata"
    memprof("merge", LONG1, "-b", CACHE, "-b", LIBRARY, "-o", path)
    return path


@pytest.fixture(scope="module")
def printer(tmp_path_factory):
    """A shared library whose operators print the size and the hint that they are given."""
    path = tmp_path_factory.mktemp("printer") / "libprinter.so"
    clang("-shared", "-fPIC", PROGRAMS / "print_hints.cpp", "-o", path)
    return path


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """The index of hinted_paths.cpp, from our own recorder."""
    folder = tmp_path_factory.mktemp("recorded")
    clang(*flags(), PROGRAMS / "hinted_paths.cpp", "-o", folder / "paths")
    memprof("run", "-o", folder / "run.raw", "--", folder / "paths", "wait")
    words = ("-b", folder / "paths", *ONE_SECOND, "-o", folder / "paths.profdata")
    said = memprof("merge", folder / "run.raw", *words).stderr
    assert re.findall(r"(\d+) of the cold contexts .* will get no hint", said) == ["1"]  # malloc
    return folder / "paths.profdata"


@pytest.mark.parametrize(
    "extra",
    [
        (),
        ("-Oz",),
        ("-fno-plt", "-fcf-protection"),
        ("-Wl,-mllvm,-enable-memprof-context-disambiguation=false",),
    ],
    ids=["plain", "small", "no-plt", "no-cloning"],
)
def test_check_knows_the_hints_that_a_run_passes(recorded, printer, tmp_path, extra):
    binary = tmp_path / "hinted"
    use = flags("--use", recorded, *ONE_SECOND)
    clang(*use, *extra, PROGRAMS / "hinted_paths.cpp", printer, "-o", binary)
    passed = Counter()
    for size, hint in re.findall(r"(\d+) bytes, hint (\d+)", call(binary).decode()):
        passed[int(hint)] += int(size) if int(size) >= 1000 else 0  # the busy ones are small
    profile = read_index(read_source(recorded)).profile
    found = delivered_hints(profile, Binaries([binary]), Thresholds(cold_lifetime=1))
    assert Counter({hint: size for hint, size in found.sizes.items() if hint >= 0}) == +passed
    assert found.sizes[NOT_NEW] == 128_000
    assert passed[0] == (15_032 if "false" in "".join(extra) else 15_032 + 16_000 + 32_000)


def test_what_check_says_of_each_build(index, printer, tmp_path):
    def verdicts(*words):
        clang(*words, *SOURCES, printer, "-o", tmp_path / "program")
        return check(index, tmp_path / "program", *ONE_SECOND)

    compiling = flags("--use", index, *ONE_SECOND, "--compile")
    _, (status, message) = verdicts(*compiling, *flags("--use", index, "--link"))
    assert status == "pass" and "100% of the cold bytes get a cold hint" in message

    ((status, message),) = verdicts("-gmlt", "-fdebug-info-for-profiling")
    assert status == "pass" and "it passes no hints" in message

    _, share, ambiguous, one = verdicts(*compiling, "-fno-lto", "-mllvm=-optimize-hot-cold-new")
    assert "46.7% of the cold bytes get a cold hint" in share[1]
    assert ambiguous[0] == "warn" and re.search(r"39.1 KiB in make_buffer.*222", ambiguous[1])
    assert one[0] == "warn" and "TCMalloc takes only 0" in one[1]

    _, share, reason = verdicts(*flags("--use", index))
    assert share[0] == "fail" and "0% of the cold bytes" in share[1]
    assert "other thresholds" in reason[1]


def test_the_flags_serve_each_step_in_any_directory(index, printer, tmp_path, monkeypatch):
    monkeypatch.chdir(index.parent)
    use = flags("--use", index.name, *ONE_SECOND, "--cold-density", 0.5)
    assert len(set(use)) == len(use)  # CMake drops repeated words
    monkeypatch.chdir(tmp_path)
    clang(*use, "-c", *SOURCES)
    clang(*use, "cache.o", "ledger.o", printer, "-o", "program")
    assert b"40000 bytes, hint 0" in call("./program")


def test_what_flags_refuses(index, tmp_path):
    assert "is not an uncompressed indexed profile" in refusal("flags", "--use", LONG1)
    assert "No such file" in refusal("flags", "--use", tmp_path / "gone")
    assert "whole seconds" in refusal("flags", "--use", index, "--cold-lifetime", 0.5)
    assert "add --use" in refusal("flags", "--jemalloc")
    assert "only one" in refusal("flags", "--use", index, "--fields")
    spaced = shutil.copy(index, tmp_path / "my index")
    assert "spaces" in refusal("flags", "--use", spaced, *ONE_SECOND)
    assert "no context is cold" in memprof("flags", "--use", index).stderr


@pytest.fixture(scope="module")
def jemalloc(index):
    if not Path("/usr/include/jemalloc").exists():
        missing("libjemalloc-dev")
    return flags("--use", index, *ONE_SECOND, "--jemalloc")


def test_every_operator_keeps_cold_blocks_on_their_own_pages(jemalloc, tmp_path):
    binary = tmp_path / "forms"
    clang(*jemalloc, "-O0", PROGRAMS / "hinted_forms.cpp", "-o", binary)
    assert call(binary) == b"0 shared, 0 misaligned\n" * 8
    failures = [call(binary, form).decode().strip() for form in range(8)]
    assert failures == ["bad_alloc", "bad_alloc", "null", "null"] * 2


def test_a_program_with_its_own_new_keeps_it(jemalloc, tmp_path):
    clang(*jemalloc, "-O0", "-DOWN_NEW", PROGRAMS / "hinted_forms.cpp", "-o", tmp_path / "own")
    assert b"cold hints are ignored" in call("sh", "-c", f"{tmp_path}/own 2>&1")


def test_the_flags_link_a_c_program_too(jemalloc, save, tmp_path):
    source = save("int main(void) { return 0; }", "main.c")
    call(tool("clang", 22), "-Werror", *jemalloc, source, "-o", tmp_path / "main")
    assert call(tmp_path / "main") == b""


@pytest.mark.parametrize("inlining", ["noinline", "always_inline"])
def test_the_callers_of_a_programs_own_new_get_hints(save, printer, tmp_path, inlining):
    own = f"""#include <cstdlib>
__attribute__((noinline)) void *checked(size_t n) {{ void *p = malloc(n); return p ? p : nullptr; }}
__attribute__(({inlining})) void *operator new[](size_t size) {{ return checked(size); }}
"""
    source = save(own + (FOLDER / "cache.cpp").read_text(), "own.cpp")
    sources, index = (source, SOURCES[1], "-w"), tmp_path / "own.profdata"
    clang(*flags(), *sources, "-o", tmp_path / "own")
    memprof("run", "-o", tmp_path / "run.raw", "--", tmp_path / "own")
    said = memprof("merge", tmp_path / "run.raw", "-b", tmp_path / "own", *ONE_SECOND, "-o", index)
    assert "will get no hint" not in said.stderr
    clang(*flags("--use", index, *ONE_SECOND), *sources, printer, "-o", tmp_path / "hinted")
    assert b"5000 bytes, hint 0" in call(tmp_path / "hinted")
