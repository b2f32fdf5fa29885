"""Which frame an allocation is charged to, and what it is called."""

import subprocess
from pathlib import Path

import pytest

from memprof.analysis.sites.names import own_name, readable, shortened, tails
from memprof.analysis.sites.reserve import RESERVE
from memprof.model.frames import Frame
from memprof.symbols.provenance import is_standard
from tests.support.cli import memprof
from tests.support.profiles import sites, top
from tests.support.toolchain import build, call, record, tool

PROGRAMS = Path(__file__).with_name("programs")
SITES = {
    "mine()": (1, 4000),
    "std::hash<Key>::operator()(Key) const": (1, 3000),
    "char* fill<7000>()": (1, 7000),
    "grow()": (2, 5024),
}


def recorded(source, folder, *flags, options="fast_unwind_on_malloc=0"):
    binary = build(source, folder / "app", *flags)
    library = call(tool("clang++", 22), "-print-file-name=libstdc++.so.6").decode().strip()
    return record(binary, folder / "app.raw", options=options), "-b", binary, "-b", library


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return recorded(PROGRAMS / "frames.cpp", tmp_path_factory.mktemp("frames"))


def test_the_users_code_is_no_library_wherever_it_stands(run):
    assert SITES.items() <= sites(top(*run)).items()


def test_a_replaced_operator_new_and_its_helpers_are_the_allocator(tmp_path):
    flags = ("-DREPLACED", "-fno-sanitize-link-c++-runtime")
    found = sites(top(*recorded(PROGRAMS / "frames.cpp", tmp_path, *flags)))
    assert SITES.items() <= found.items()
    assert not [name for name in found if "tracked" in name or "operator new" in name]


def test_a_templates_line_is_named_after_its_largest_instance(run):
    (row,) = [row for row in top(*run, "--by", "line")["rows"] if row["total_size"] == 7030]
    assert row["function"] == "char* fill<7000>()"
    assert (
        " fill<7000>() " in memprof("top", *run).text and "char*" not in memprof("top", *run).text
    )


@pytest.mark.parametrize("options", ["fast_unwind_on_malloc=0", ""])
def test_the_reserve_is_libstdcxxs_and_no_warning(tmp_path, save, options):
    source = save(b"char *volatile keep; int main() { keep = new char[100]; }", "small.cpp")
    result = memprof("top", *recorded(source, tmp_path, options=options), "--json")
    row = result.json()["rows"][0]
    assert row["name"] == RESERVE and row["module"].startswith("libstdc++")
    assert "of the bytes" not in result.stderr


def test_what_a_library_takes_for_itself_is_not_untouched(run):
    every = sites(top(*run))
    untouched = sites(top(*run, "--untouched"))
    assert every["open_file()"][1] > 8192 > untouched["open_file()"][1]
    assert untouched["mine()"] == (1, 4000) and RESERVE in every.keys() - untouched.keys()


def test_folded_functions_are_marked(tmp_path, save):
    tool("ld.lld", 22)
    source = save(
        b"char *volatile keep;\n"
        b"__attribute__((noinline)) void one() { keep = new char[9000]; }\n"
        b"__attribute__((noinline)) void two() { keep = new char[9000]; }\n"
        b"int main() { one(); two(); }\n",
        "twins.cpp",
    )
    flags = ("-ffunction-sections", "-fuse-ld=lld", "-Wl,--icf=all")
    words = recorded(source, tmp_path, *flags)
    (row,) = [row for row in top(*words)["rows"] if row["total_size"] == 18_000]
    assert sorted([row["name"], *row["folded_with"]]) == ["one()", "two()"]
    result = memprof("top", *words)
    assert "() [folded]" in result.text and "--icf=none" in result.stderr


RUST = b"""
use std::collections::{BTreeMap, HashMap, VecDeque};
#[inline(never)]
fn black_box<T>(value: T) { unsafe { std::ptr::read_volatile(&value as *const T as *const u8) }; }
struct Mine;
impl From<Mine> for Vec<u8> {
    #[inline(never)]
    fn from(_: Mine) -> Vec<u8> { Vec::with_capacity(7777) }
}
#[inline(never)]
fn collections() {
    black_box((0..100u64).map(|n| (n, n)).collect::<HashMap<_, _>>().clone());
    black_box((0..100u64).map(|n| (n, n)).collect::<BTreeMap<_, _>>());
    black_box((VecDeque::<u8>::with_capacity(99), vec![0u8; 500].to_vec(), format!("{}", 1)));
    black_box((Box::new(1u64), std::sync::Arc::new(2u64), 3.to_string()));
}
#[no_mangle]
pub extern "C" fn rust_work() { collections(); black_box(Vec::from(Mine)); }
"""


@pytest.mark.parametrize("flags", [["-g"], ["-g", "-O", "-Csymbol-mangling-version=v0"]], ids=str)
def test_rusts_collections_are_the_standard_library(tmp_path, save, flags):
    rustc = tool("rustc")
    if subprocess.run([rustc, "--version"], capture_output=True).returncode:
        pytest.skip("rustc has no toolchain")
    library = tmp_path / "libwork.a"
    words = ("-Cforce-frame-pointers=yes", "--crate-type=staticlib", "-o", library)
    call(rustc, *flags, *words, save(RUST, "work.rs"))
    main = save(b"void rust_work(void); int main(void) { rust_work(); }", "main.c")
    rows = top(*recorded(main, tmp_path, library, "-Wl,--gc-sections"), "--focus", "rust_work")[
        "rows"
    ]
    found = {row["name"]: row for row in rows if row["total_size"]}
    assert found.pop("work::collections")["alloc_count"] > 10
    ((name, row),) = found.items()
    assert "From<work::Mine>" in name and row["total_size"] == 7777


@pytest.mark.parametrize(
    ("symbol", "file", "expected"),
    [
        ("_ZNSt6vectorIiE7reserveEm", "/usr/include/c++/12/bits/vector.tcc", True),
        ("_ZNSt6vectorIiE7reserveEm", "", True),
        ("_ZNSt3__16vectorIiE7reserveEm", "external/toolchain/vector", True),
        ("_ZNSt3__19allocatorIiE8allocateEm", "deps/std/__memory/allocator.h", True),
        ("_ZNSs4_Rep9_S_createEmm", "/build/gcc/libstdc++-v3/src/c++11/string-inst.cc", True),
        ("allocate", "/opt/gcc/include/c++/13.2.0/ext/new_allocator.h", True),
        ("_ZNKSt4hashI3KeyEclES0_", "src/key.h", False),
        ("_ZSt4swapI3KeyEvRT_S2_", "src/key.cpp", False),
        ("_Z4minev", "include/c++/v1/mine.h", False),
        ("mine", "include/mylib/c++/mine.h", False),
        (
            "_ZN9hashbrown3raw5alloc17h0123456789abcdefE",
            "/rust/deps/hashbrown-0.15/src/raw.rs",
            True,
        ),
        (
            "_ZN5alloc3vec4push17h0123456789abcdefE",
            "/usr/src/rustc-1.63/library/alloc/src/v.rs",
            True,
        ),
        ("_ZN5alloc3vec4push17h0123456789abcdefE", "", True),
        ("_ZN4mine4push17h0123456789abcdefE", "library/core/src/lib.rs", False),
        ("_ZN4mine5alloc4push17h0123456789abcdefE", "", False),
    ],
)
def test_standard_code_is_told_by_name_and_file(symbol, file, expected):
    assert is_standard(Frame(symbol, file)) is expected


@pytest.mark.parametrize(
    "symbol",
    [
        "_Z4worki.resume",
        "_Z4worki.destroy",
        "_Z4worki.specialized.1",
        "_Z4worki.memprof.2",
        "_Z4worki.constprop.0.isra.0.cold",
        "_Z4workPZ4workiE14_Z4worki.Frame.actor",
    ],
)
def test_clones_and_parts_of_coroutines_have_their_functions_name(symbol):
    assert readable(symbol) == "work(int)"


@pytest.mark.parametrize(
    ("name", "short", "own"),
    [
        ("void fill<int, 100>()", "fill<int, 100>()", "fill"),
        ("std::pair<a, b> const& ns::get<c>(d) const", "ns::get<c>(d) const", "get"),
        ("unsigned long (anonymous namespace)::f<int>()", "(anonymous namespace)::f<int>()", "f"),
        (
            "void* Pool::operator new<int>(unsigned long)",
            "Pool::operator new<int>(unsigned long)",
            "operator new",
        ),
        (
            "auto run(int)::$_0::operator()<int>(int) const",
            "run(int)::$_0::operator()<int>(int) const",
            "run",
        ),
        ("List<int>::grow(unsigned long)", "List<int>::grow(unsigned long)", "grow"),
        ("<app::Order as core::clone::Clone>::clone", "<app::Order>::clone", "clone"),
    ],
)
def test_short_names_keep_the_functions_own(name, short, own):
    assert (shortened(name), own_name(name)) == (short, own)
    assert [short, *tails(short)][-1].startswith(own)
