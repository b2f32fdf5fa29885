"""Every byte of code, built in every way, against llvm-symbolizer."""

import pytest

from memprof.symbols.dwarf import symbolize
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.find.debugfiles import find_debug_file
from tests.support.toolchain import DEBIAN_RELEASES, build, call, tool
from tests.symbols.builds import DWZ, FIXTURES, GMLT, PACKAGE, RECORDED, Build, make
from tests.symbols.conftest import read_in_bulk
from tests.symbols.oracle import code_addresses, differences, llvm_chains

pytestmark = pytest.mark.filterwarnings("error")

SECTIONS = "-ffunction-sections"
BUILDS = [
    *RECORDED.values(),
    *(Build(f"{debug} -O{level}") for debug in (GMLT, "-g") for level in range(4)),
    *(Build(flags, f"clang++-{n}") for n in DEBIAN_RELEASES[:-1] for flags in (GMLT, "-g")),
    *(Build(f"-gdwarf-{version} {SECTIONS}") for version in (2, 3, 4, 5)),
    Build("-gmlt"),
    Build("-gdwarf-4 -gdwarf64"),
    Build("-g -fdebug-types-section"),
    Build("-g -fbasic-block-sections=all"),
    Build("-g -mllvm -minimize-addr-in-v5=Form -fbasic-block-sections=all"),
    Build("-g -gdwarf-aranges -no-pie"),
    Build("-g -fdebug-compilation-dir=/some/folder/"),
    Build("-g --target=aarch64-linux-gnu -fuse-ld=lld"),
    Build("-g -flto=thin -fuse-ld=lld"),
    Build("-gdwarf-4 -flto -fuse-ld=lld -no-pie"),
    Build(f"-g {SECTIONS} -Wl,--gc-sections"),
    Build(f"-g {SECTIONS} -fuse-ld=lld -Wl,--gc-sections,--icf=all"),
    Build(f"-gdwarf-4 {SECTIONS} -fuse-ld=lld -Wl,--gc-sections,--icf=all"),
    Build(f"-g {SECTIONS} -fuse-ld=gold -Wl,--icf=all"),
    Build("-g -fuse-ld=lld -Wl,--compress-debug-sections=zstd"),
    Build(f"-gdwarf-4 -gsplit-dwarf {SECTIONS}"),
    Build(f"{GMLT} -gsplit-dwarf -fsplit-dwarf-inlining"),
    Build("-g -gsplit-dwarf=single"),
    Build("-g -gsplit-dwarf -gdwarf64"),
    Build("-g -gsplit-dwarf -fdebug-types-section", then=PACKAGE),
    *(Build(f"-gdwarf-{v} -O{o} -shared -fPIC", "g++") for v in (2, 4, 5) for o in (0, 3)),
    Build("-g -flto", "g++"),
    Build("-g -gsplit-dwarf -fdebug-types-section", "g++"),
    Build("-gdwarf-4 -gsplit-dwarf", "g++", ("dwp -e APP", PACKAGE[1])),
    Build("-gdwarf-4 -gsplit-dwarf", "g++"),
    Build("-gdwarf-5 -gsplit-dwarf", "g++"),
]


def check(binary, addresses, chains, compiler):
    theirs = llvm_chains(binary, addresses)
    assert sum(map(bool, theirs)) > 100
    assert differences(addresses, chains, theirs, decl_files=compiler != "g++")[:3] == []


@pytest.mark.parametrize("way", BUILDS, ids=lambda way: " ".join((way.compiler, way.flags)))
def test_sample_program(way, monkeypatch, tmp_path):
    binary = make(way, tmp_path)
    addresses = code_addresses(binary)
    chains = symbolize(ElfFile(binary), addresses)
    check(binary, addresses, chains, way.compiler)
    read_in_bulk(monkeypatch)
    assert symbolize(ElfFile(binary), addresses) == chains


@pytest.mark.parametrize("flags", [(), ("-g", "-O3")], ids=["gmlt", "g"])
def test_instrumented_standard_library(flags, tmp_path):
    binary = build(FIXTURES / "src" / "containers.cpp", tmp_path / "app", *flags)
    addresses = code_addresses(binary, step=7)
    check(binary, addresses, symbolize(ElfFile(binary), addresses), "clang++")


@pytest.mark.parametrize("options", ["", "--dwarf-5"])
def test_dwz_changes_no_answer(options, tmp_path):
    """LLVM cannot read dwz's output, so it is asked about the input."""
    steps = ("cp APP before", DWZ[0], f"{DWZ[1]} {options}")
    binary = make(Build("-g", "g++", steps), tmp_path)
    addresses = code_addresses(binary)
    check(tmp_path / "before", addresses, symbolize(ElfFile(binary), addresses), "g++")


def test_debug_link_without_build_id_is_checked_by_crc(tmp_path):
    binary = make(Build("-g -Wl,--build-id=none"), tmp_path)
    call(tool("objcopy"), "--only-keep-debug", "app", "app.debug", cwd=tmp_path)
    call(tool("objcopy"), "-S", "--add-gnu-debuglink=app.debug", "app", "bare", cwd=tmp_path)
    bare, addresses = ElfFile(tmp_path / "bare"), code_addresses(binary)
    assert bare.build_id == b""
    check(binary, addresses, symbolize(find_debug_file(bare), addresses), "clang++")
    with open(tmp_path / "app.debug", "ab") as file:
        file.write(b"\0")
    with pytest.warns(UserWarning, match="another build"):
        assert find_debug_file(bare) is None
