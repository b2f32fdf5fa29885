"""Names for an index, which knows a function only by the hash of its name."""

import os
import shutil

import pytest

from tests.support.cli import memprof
from tests.support.indexes import CACHE, LLVM_INDEX, MOVED
from tests.support.profiles import top
from tests.support.toolchain import build, record

UNIT = """\
#include <stdlib.h>
extern void *volatile sink;
static __attribute__((noinline)) void take(int size) { sink = malloc(size); }
static __attribute__((noinline)) void helper(int size) { take(size); }
static inline __attribute__((always_inline)) void inlined(int size) { sink = malloc(size); }
static void handler(int size) { sink = malloc(size); }
void (*volatile UNIT_pointer)(int) = handler;
void UNIT(int size) { helper(size); inlined(size + 1); }
"""
MAIN = """\
void *volatile sink;
void left(int), right(int);
extern void (*volatile left_pointer)(int), (*volatile right_pointer)(int);
int main() {
  left(1000);
  right(2000);
  left_pointer(30);
  right_pointer(400);
}
"""


def indexed(folder, padding=""):
    folder.mkdir(exist_ok=True)
    (folder / "main.c").write_text(MAIN)
    for name in ("left", "right"):
        (folder / f"{name}.c").write_text(padding + UNIT.replace("UNIT", name))
    binary = build(folder / "main.c", folder / "app", folder / "left.c", folder / "right.c")
    memprof("merge", record(binary, folder / "raw"), "-b", binary, "-o", folder / "app.profdata")
    return folder / "app.profdata", binary


@pytest.fixture(scope="module")
def namesakes(tmp_path_factory):
    return indexed(tmp_path_factory.mktemp("namesakes"))


def test_static_namesakes_are_told_apart_by_their_callers(namesakes):
    index, binary = namesakes
    result = memprof("top", index, "-b", binary, "--json", "-n", 0)
    found = {
        (row["name"], (row["file"] or "").rpartition("/")[2]): row["total_size"]
        for row in result.json()["rows"]
        if row["total_size"]
    }
    assert found == {
        ("take", "left.c"): 1000,
        ("inlined", "left.c"): 1001,
        ("take", "right.c"): 2000,
        ("inlined", "right.c"): 2001,
        ("handler", ""): 430,
    }
    assert "handler: several static functions have that name" in result.stderr


def test_each_index_is_named_by_the_build_that_fits_it():
    def lines(*binaries):
        words = [word for binary in binaries for word in ("-b", binary)]
        return top(LLVM_INDEX, *words, "--by", "line")["rows"]

    assert lines(MOVED, CACHE) == lines(CACHE, MOVED) == lines(CACHE) != lines(MOVED)


def test_of_builds_that_fit_alike_an_index_takes_the_nearer_or_says_so(namesakes, tmp_path):
    (old_index, old), (new_index, new) = namesakes, indexed(tmp_path / "new", padding="\n\n")

    def line(index):
        result = memprof("top", index, "-b", old, "-b", new, "--by", "line", "--json")
        return result.json()["rows"][0]["line"], "equally well" in result.stderr

    assert (line(old_index), line(new_index)) == ((5, False), (7, False))
    apart = shutil.copy(new_index, tmp_path.parent / "apart.profdata")
    assert line(apart) == (7, True)
    os.utime(apart, (old.stat().st_mtime + 1e-3,) * 2)
    assert line(apart) == (5, True)


def test_functions_that_the_symbol_table_names_otherwise(save, tmp_path):
    """Some DWARF has no linkage names."""
    source = save(
        "char *volatile s;\n[[gnu::noinline]] void grow() { s = new char[77]; }\n"
        "int main() { grow(); }",
        "plain.cpp",
    )
    binary = build(source, tmp_path / "plain", "-g", "-mllvm", "-dwarf-linkage-names=Abstract")
    memprof("merge", record(binary, tmp_path / "raw"), "-b", binary, "-o", tmp_path / "x.profdata")
    assert top(tmp_path / "x.profdata", "-b", binary)["rows"][0]["name"] == "grow"
