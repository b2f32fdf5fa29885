import pytest

from memprof.symbols.demangle import demangle

HASH = "17h0123456789abcdefE"


@pytest.mark.parametrize(
    ("name", "readable"),
    [
        ("_ZN5store4PoolIlE4pushEl", "store::Pool<long>::push(long)"),
        ("_Z3fooi.cold", "foo(int) (.cold)"),
        ("_Z1fIJilEEvDpT_", "void f<int, long>(int, long)"),
        ("_Z1f1a" + "S_" * 20, "f(" + ", ".join("a" * 21) + ")"),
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
    assert demangle(name) == name
    assert demangle.__wrapped__("_Z1g1a" + "S_" * 9) == "g(" + ", ".join("a" * 10) + ")"
