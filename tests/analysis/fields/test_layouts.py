"""Layouts against pahole's, and which of them get advice."""

import re

import pytest

from tests.analysis.fields.builds import fields_by_path, recorded, types_by_name
from tests.support.toolchain import call, tool


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return recorded(tmp_path_factory.mktemp("layouts"), ["layouts.cpp"], "-O1", "-g", kind=())


@pytest.fixture(scope="module")
def types(program):
    return types_by_name(*program)


def places(type_):
    return {path: (f["offset"], f["size"]) for path, f in fields_by_path(type_).items()}


@pytest.mark.parametrize("name", ["Padded", "Either", "Packed", "Aligned", "Line"])
def test_pahole_agrees(program, types, name):
    text = call(tool("pahole"), "-C", name, program[2]).decode()
    rows = re.findall(r" (\w+)(?:\[\d+\])*(?: __attribute__\S*)?;\s+/\* +(\d+) +(\d+) \*/", text)
    assert places(types[name]) == {field: (int(at), int(size)) for field, at, size in rows}
    holes = re.findall(r"(?:sum holes|padding): (\d+)", text)
    assert name == "Either" or types[name]["padding"] == sum(map(int, holes))


def test_fields_and_holes_fill_each_struct(types):
    for name in set(types) - {"Either", "char"}:
        covered = {
            byte
            for field in types[name]["fields"]
            for byte in range(field["offset"], field["offset"] + field["size"])
        }
        assert covered == set(range(types[name]["size"])), name


def test_nesting_and_bases(types):
    assert places(types["Nest"]) == {
        "a": (0, 1),
        "inner.a": (8, 1),
        "inner.b": (16, 8),
        "inner.c": (24, 1),
        "inner.d": (28, 4),
        "inner.e": (32, 1),
        "either": (40, 16),
        "grid": (56, 12),
        "x": (68, 4),
        "y": (72, 4),
    }
    assert places(types["Derived"]) == {
        "(vptr)": (0, 8),
        "a": (8, 4),
        "b": (12, 1),
        "c": (16, 8),
        "d": (24, 1),
    }
    assert types["Derived"]["fields"][0]["kind"] == "vptr"
    assert list(places(types["Shadow"])) == ["Plain::a", "b", "a"]
    assert types["Shared"]["fields"][-1]["kind"] == "base"
    assert list(places(types["Holder"])) == ["a", "text", "b", "map"]


def test_how_types_are_spelled(types):
    assert [field["field_type"] for field in fields_by_path(types["Scalars"]).values()] == [
        *("Small", "long double", "bool", "std::complex<float>", "void (*)(...)", "char"),
        *("int ::*", "void (::*)(...)", "const volatile char **"),
    ]
    assert fields_by_path(types["Nest"])["grid"]["field_type"] == "short[2][3]"


@pytest.mark.parametrize("flags", ["-gdwarf-2", "-gdwarf-4", "-gdwarf-5 -glldb"])
def test_bit_fields(tmp_path, flags):
    found = types_by_name(*recorded(tmp_path, ["layouts.cpp"], "-O0", *flags.split()))
    fields = fields_by_path(found["Bits"])
    bits = {name: (f["offset"], f["bit_offset"], f["bit_size"]) for name, f in fields.items()}
    assert [bits[name] for name in "bce"] == [(1, 0, 3), (1, 3, 9), (16, 0, 40)]


def test_what_is_proposed_and_what_is_left_alone(types):
    changed = {name: t["proposed_size"] for name, t in types.items() if t["advice"]}
    assert changed == {
        "Padded": 16,
        "Derived": 24,
        "Mixed": 32,
        "Scalars": 80,
        "Holder": 88,
        "Nest": 72,
    }
