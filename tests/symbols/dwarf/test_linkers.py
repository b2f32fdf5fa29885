"""What linkers do to DWARF: they leave that of discarded code, and fold functions into one."""

import pytest

from memprof.symbols.binaries import Binaries, Match
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import symbol_names
from tests.support.toolchain import call, tool
from tests.symbols.oracle import code_addresses, llvm_chains

pytestmark = pytest.mark.filterwarnings("error")

LIVE = "int kept;\nint live(int n) { return kept += n; }\n"
DEAD = """
static inline __attribute__((always_inline)) void inside(void) { __asm__(".fill 20000, 1, 0x90"); }
__attribute__((visibility("hidden"))) void dropped(void) { inside(); }
int other(void) { return 1; }
"""


def link(save, tmp_path, linker, sources, *flags, compiler="clang-22"):
    paths = [save(text, name) for name, text in sources.items()]
    choice = f"--ld-path={tool('ld.lld', 22)}" if linker == "lld" else f"-fuse-ld={linker}"
    common = ("-O1", "-shared", "-fPIC", "-nostdlib", "-ffunction-sections", "-Wl,--build-id")
    call(tool(compiler), choice, *common, *flags, *paths, "-o", "lib.so", cwd=tmp_path)
    return tmp_path / "lib.so"


def chains_by_symbol(library, **options):
    binaries, addresses = Binaries([library]), code_addresses(library)
    match = Match(tuple(binaries.named))
    chains = binaries.symbolize(match, binaries.open_dwarf(match), addresses, **options)
    return list(zip(symbol_names(ElfFile(library), addresses), chains, strict=True))


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("debug", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("units", [(DEAD, LIVE), (LIVE, DEAD), (LIVE + DEAD,)], ids=range(3))
def test_discarded_code_names_nothing(linker, debug, units, save, tmp_path):
    sources = {f"unit{number}.c": text for number, text in enumerate(units)}
    library = link(save, tmp_path, linker, sources, debug, "-Wl,--gc-sections")
    found = chains_by_symbol(library)
    assert all([frame.function for frame in c] == ([name] if name else []) for name, c in found)
    assert {chain[0].line for name, chain in found if name == "live"} == {2}
    as_llvm = [chain for _, chain in chains_by_symbol(library, as_llvm=True)]
    assert as_llvm == llvm_chains(library, code_addresses(library))
    if debug == "-gdwarf-5" and len(units) > 1:  # in the other cases LLVM may be right too
        assert as_llvm != [chain for _, chain in found]


FIRST = """
extern "C" {
int first(int n) { return n * 7 + 1; }
int unique(int n) { return n * 9 + 2; }
int alias(int) __attribute__((alias("unique")));
}
struct Base { Base(int); ~Base(); volatile int n; };
Base::Base(int m) : n(m) {}
Base::~Base() { n = 5; }
struct Derived : Base { ~Derived(); };
Derived::~Derived() {}
"""
SECOND = "int second(int n) { return n * 7 + 1; }\nint third(int n) { return n * 7 + 1; }\n"


@pytest.mark.parametrize(
    ("compiler", "linker", "debug"),
    [
        ("clang-22", "lld", "-gmlt -fdebug-info-for-profiling"),
        ("clang-22", "lld", "-g -gsplit-dwarf"),
        ("clang-22", "gold", "-g"),
        ("gcc", "gold", "-g"),
    ],
)
def test_folded_functions_are_told_from_aliases(compiler, linker, debug, save, tmp_path):
    def folded(*flags):
        sources = {"a.cpp": FIRST, "b.cpp": SECOND}
        flags = (*debug.split(), "-Wl,-Bsymbolic", *flags)
        chains = chains_by_symbol(link(save, tmp_path, linker, sources, *flags, compiler=compiler))
        frames = {chain[-1] for _, chain in chains if chain and chain[-1].folded_with}
        return {frozenset((frame.function, *frame.folded_with)) for frame in frames}

    assert not folded()
    assert folded("-Wl,--icf=all") == {frozenset({"first", "_Z6secondi", "_Z5thirdi"})}
