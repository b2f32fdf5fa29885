"""Compile, run, and compare `show` with the same release's llvm-profdata."""

import random
import struct

import pytest

from memprof.schemas.releases import NEWEST_TESTED
from tests.support.cli import ADD_ALL, memprof
from tests.support.dumps import FIELD_COUNT, FIELDS, offsets
from tests.support.profiles import masked, sites, top
from tests.support.toolchain import INPUTS, build, call, record, tool

pytestmark = pytest.mark.since(15)


def assert_parity(profile, binary, release):
    theirs = call(
        tool("llvm-profdata", release), "show", "--memory", profile, "--profiled-binary", binary
    )
    ours = memprof("show", profile, "-b", binary, "--llvm", release).stdout
    assert b"AllocSites" in theirs and masked(ours) == masked(theirs)
    return theirs


@pytest.mark.parametrize("scene", ["basic", "dumps", "fork"])
def test_scenes(tour, tmp_path, release, scene):
    assert_parity(record(tour(release), tmp_path / "raw", scene), tour(release), release)


@pytest.mark.since(19)
def test_the_newest_llvm_profdata_on_each_clangs_run(tour, tmp_path, compiler):
    assert_parity(record(tour(compiler), tmp_path / "raw"), tour(compiler), NEWEST_TESTED)


@pytest.mark.parametrize(
    "flags",
    ["-O0 -g -gdwarf-4", "-O3 -no-pie", "-O2 -fuse-ld=lld", "-O2 -g -gsplit-dwarf -gz"],
)
def test_builds(tmp_path, monkeypatch, release, flags):
    monkeypatch.chdir(tmp_path)
    linker = [f"--ld-path={tool('ld.lld', 22)}"] * ("lld" in flags)
    words = [*flags.split(), *linker, *["-no-pie"] * (release < 17)]
    binary = build(INPUTS / "src/tour.cpp", tmp_path / "tour", *words, release=release)
    assert_parity(record(binary, tmp_path / "raw"), binary, release)


@pytest.mark.since(19)
def test_histograms(tour, tmp_path, release):
    binary = tour(release, "-mllvm", "-memprof-histogram", "-mllvm", "-memprof-use-callbacks")
    assert b"Values: 6030 0" in assert_parity(record(binary, tmp_path / "raw"), binary, release)


def test_many_functions_and_odd_names(save, tmp_path, release):
    """Enough records for LLVM 15's table to grow, suffixes, and files like the runtime's."""
    rng = random.Random(1)
    names = [f"f{n}" for n in range(300)] + ["a.llvm.1", "b.part.0", "c.__uniq.5", "d.llvm.1.cold"]
    source = ["#include <stdlib.h>", "void *volatile sink;"]
    for n, name in enumerate(names):
        kind = (
            "static inline __attribute__((always_inline))"
            if n % 3 == 1 and n < 300
            else "__attribute__((noinline))"
        )
        calls = "".join(f"g{rng.randrange(n)}(d - 1);" for _ in range(2) if n)
        body = f"sink = malloc({n + 1});" * (n % 4 == 0 or n >= 300)
        source.append(f'{kind} void g{n}(int d) asm("{name}");')
        source.append(f"{kind} void g{n}(int d) {{ {body} if (d) {{ {calls} }} }}")
    source.append('#line 1 "lib/memprof/memprof_new_delete.cpp"')
    source.append("__attribute__((noinline)) void runtime(void) { sink = malloc(1); }")
    source.append('#line 1 "lib/memprof/memprof_other.cpp"')
    source.append("__attribute__((noinline)) void almost(void) { sink = malloc(1); }")
    calls = "".join(f"g{n}(depth);" for n in range(len(names)))
    source.append(
        f'#line 1 "main.c"\nint main() {{ volatile int depth = 3; {calls} runtime(); almost(); }}'
    )
    binary = build(
        save("\n".join(source), "many.c"), tmp_path / "many", "-O0", "-no-pie", release=release
    )
    assert_parity(record(binary, tmp_path / "raw"), binary, release)


@pytest.mark.parametrize("dwarf", [4, 5])
def test_a_unit_that_is_named_like_the_runtimes(save, tmp_path, release, dwarf):
    """15 and 16 go by the line table's own entry, which has the folder only in DWARF 5."""
    allocator = "#include <stdlib.h>\nvoid *volatile sink;\nvoid take(void) { sink = malloc(1); }"
    unit = save(allocator, "lib/memprof/memprof_extra.c")
    main = save("void take(void);\nint main() { take(); }", "main.c")
    binary = build(main, tmp_path / "named", unit, f"-gdwarf-{dwarf}", "-no-pie", release=release)
    assert_parity(record(binary, tmp_path / "raw"), binary, release)


def test_llvms_own_merge_of_random_fields(tour, save, tmp_path, release):
    """Three dumps with random MIBs: 32-bit sums wrap, and some contexts are cold."""
    data = record(tour(release), tmp_path / "raw").read_bytes()
    version, start, rng = data[8], offsets(data)[1], random.Random(release)
    layout = "<" + "".join(list(FIELDS.values())[: min(25, FIELD_COUNT[version])])
    stride = 8 + struct.calcsize("<" + "".join(list(FIELDS.values())[: FIELD_COUNT[version]]))
    dumps = [bytearray(data) for _ in range(3)]
    for copy in dumps:
        for number in range(data[start]):
            values = [
                rng.getrandbits(rng.choice((1, 32 if kind == "I" else 60))) for kind in layout[1:]
            ]
            struct.pack_into(layout, copy, start + 16 + number * stride, *values)
    assert_parity(save(b"".join(dumps)), tour(release), release)
    assert_parity(save(bytes(dumps[0])), tour(release), release)


def test_binaries_that_llvm_refuses(save, tmp_path, release):
    """No build id, two executable segments, and before 17 a PIE."""
    source = save(
        "#include <stdlib.h>\nvoid *volatile sink;\n"
        '__attribute__((noinline, section(".far"))) void far(void) { sink = malloc(77); }\n'
        "int main() { far(); sink = malloc(11); }\n",
        "two.c",
    )
    for flags in (
        ["-Wl,--build-id=none"],
        ["-no-pie", "-Wl,--section-start=.far=0x2000000"],
        ["-fPIE", "-pie"],
    ):
        binary = build(source, tmp_path / "two", *flags, release=release)
        profile = record(binary, tmp_path / "raw")
        assert (
            sites(top(profile, "-b", binary)).items() >= {"far": (1, 77), "main": (1, 11)}.items()
        )
        assert b"SymbolName: far" in memprof("show", profile, "-b", binary).stdout
        merged = save(memprof("merge", profile, profile, ADD_ALL, "-o", "-").stdout)
        assert sites(top(merged, "-b", binary))["far"] == (2, 154)


@pytest.mark.since(22)
def test_a_stripped_binary_with_a_debug_link(tour, tmp_path, release):
    objcopy, debug, stripped = (
        tool("llvm-objcopy", release),
        tmp_path / "tour.debug",
        tmp_path / "tour",
    )
    call(objcopy, "--only-keep-debug", tour(release), debug)
    call(objcopy, "--strip-all", f"--add-gnu-debuglink={debug}", tour(release), stripped)
    profile = record(stripped, tmp_path / "raw")
    assert memprof("show", profile, "-b", stripped).stdout == assert_parity(profile, debug, release)
    assert (
        top(profile, "-b", stripped)
        == top(profile, "-b", tour(release))
        == top(profile, "-b", tmp_path)
    )
