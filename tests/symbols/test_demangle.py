import subprocess
import sys

import pytest

from memprof.symbols.demangle import demangle, demangle_all
from tests.support.toolchain import ROOT

HASH = "17h0123456789abcdefE"


@pytest.mark.parametrize(
    ("name", "readable"),
    [
        ("_ZN5store4PoolIlE4pushEl", "store::Pool<long>::push(long)"),
        ("_Z3fooi.cold", "foo(int) (.cold)"),
        ("_Z1fIJilEEvDpT_", "void f<int, long>(int, long)"),
        ("_Z1f1a" + "S_" * 20, "f(" + ", ".join("a" * 21) + ")"),
        ("_ZZ4mainENK3$_0clIiEEDaT_", "auto main::$_0::operator()<int>(int) const"),
        (
            "_ZZ1fSt6vectorIiSaIiEEENK3$_1clIlEEDaRKT_",
            "auto f(std::vector<int, std::allocator<int>>)::$_1::operator()<long>"
            "(long const&) const",
        ),
        (
            "_ZZZ4mainENK3$_0clIiEEDaT_ENK3$_1clIcEEDaPT_",
            "auto auto main::$_0::operator()<int>(int) const::$_1::operator()<char>(char*) const",
        ),
        (
            "_Z4ZoneIZZ4mainENK3$_0clIiEEDaT_EUlvE_Evv",
            "void Zone<auto main::$_0::operator()<int>(int) const::'lambda'()>()",
        ),
        (
            "_ZNK4PathcvNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEEEv",
            "Path::operator std::__cxx11::basic_string<char, std::char_traits<char>, "
            "std::allocator<char>>() const",
        ),
        (
            "_ZSt11make_sharedI4NodeJEESt10shared_ptr"
            "INSt9enable_ifIXntsrSt8is_arrayIT_E5valueES4_E4typeEEDpOT0_",
            "std::shared_ptr<std::enable_if<!std::is_array<Node>::value, Node>::type> "
            "std::make_shared<Node>()",
        ),
        ("_RNvCs1234_5crate4main", "crate::main"),
        (f"_ZN4core3ptr4drop{HASH}.llvm.123", "core::ptr::drop"),
        (f"_ZN33_$LT$a..B$u20$as$u20$c..Clone$GT$5clone{HASH}", "<a::B as c::Clone>::clone"),
    ],
)
def test_mangled(name, readable):
    assert demangle(name) == readable


@pytest.mark.parametrize(
    "name", ["", "main", "i", "_Z", "_Zx!", "_Run", "_Z1\0", "_Z1\udcff", "?a"]
)
def test_not_mangled(name):
    assert demangle(name) == name


DOUBLING = "".join(f"FvS{digit}_S{digit}_E" for digit in "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")


@pytest.mark.parametrize(
    "name", [f"_Z1f1aFvS_S_E{DOUBLING}", f"_Z1f{'P' * 1_000_000}i"], ids=["terabytes", "deep"]
)
def test_explosive_name_stays_mangled_and_the_next_is_served(name):
    others = {f"_Z{len(f)}{f}1a{'S_' * 9}": f for f in (f"g{len(name)}_{n}" for n in range(400))}
    demangle_all([*list(others)[:200], name, *others])
    assert demangle(name) == name
    assert [*map(demangle, others)] == [f"{f}({', '.join('a' * 10)})" for f in others.values()]


def test_the_child_keeps_its_limit_without_unix_calls():
    script = (
        "import signal, sys; del signal.SIGPROF, signal.setitimer;"
        "import resource; resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30));"
        "sys.modules['resource'] = None; from memprof.symbols import demangle_child as child;"
        "child.SECONDS_PER_NAME = 0.5; child.main()"
    )
    names = f"_Z1fi\n_Z1f1aFvS_S_E{DOUBLING}\n_Z1gi\n"
    done = subprocess.run(
        [sys.executable, "-c", script], input=names, text=True, capture_output=True, cwd=ROOT
    )
    assert (done.stdout, done.returncode) == ("f(int)\n", 1)
    assert "Timeout" in done.stderr
