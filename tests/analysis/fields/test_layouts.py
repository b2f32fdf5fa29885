"""Layouts against pahole's, and proposed sizes against the compiler's."""

import random
import re

import pytest

from tests.analysis.fields.builds import fields_by_path, recorded, types_by_name
from tests.support.toolchain import call, tool

SCALARS = ("char", "short", "int", "long", "long double", "void *")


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
    changed = {name: t["proposed_size"] for name, t in types.items() if t["saving"]}
    assert changed == {
        "Padded": 16,
        "Derived": 24,
        "Mixed": 32,
        "Aligned": 64,
        "Scalars": 80,
        "Holder": 88,
        "Nest": 72,
    }


def test_the_compiler_gives_each_order_its_predicted_size(tmp_path):
    draw, structs = random.Random(1), {}
    for number in range(60):
        members = {}
        for name in (f"m{n}" for n in range(draw.randint(2, 9))):
            members[name] = draw.choice(
                [
                    f"{draw.choice(SCALARS)} {name};",
                    f"{draw.choice(SCALARS[:3])} {name}[{draw.randint(2, 5)}];",
                    f"unsigned {draw.choice(SCALARS[:4])} {name} : {draw.randint(1, 8)};",
                    f"alignas({draw.choice((8, 16))}) char {name};",
                ]
            )
        structs[f"S{number} {draw.choice(('', '', ': Plain', ': Virtual'))}"] = members
    bases = "struct Plain { long a; char b; }; struct Virtual { virtual void f() {} char c; };\n"

    def text(head, members):
        return f"struct {head} {{ {' '.join(members)} }};\n"

    source = bases + "".join(text(head, members.values()) for head, members in structs.items())
    allocations = "".join(f"kept = new {head.split()[0]};" for head in structs)
    (tmp_path / "random.cpp").write_text(
        f"{source}void *volatile kept; int main() {{ {allocations} }}"
    )
    types = types_by_name(*recorded(tmp_path, [tmp_path / "random.cpp"], "-O1", "-g", kind=()))
    checks = []
    for head, members in structs.items():
        for advice in types[head.split()[0]]["advice"]:
            checks.append(text(head, [members[name] for name in advice["fields"]]))
            checks.append(f"static_assert(sizeof({advice['type']}) == {advice['size']});\n")
    assert len(checks) > 30
    (tmp_path / "check.cpp").write_text(bases + "".join(checks))
    call(tool("clang++", 22), "-fsyntax-only", tmp_path / "check.cpp")


def test_an_array_that_a_payload_follows_stays_last(tmp_path):
    (tmp_path / "tails.c").write_text(
        "#include <stdlib.h>\nvoid *volatile kept;\n"
        "struct Flexible { char a; long b; char c; char bytes[]; };\n"
        "struct Chunk { char a; long b; char c; long words[2]; };\nint main(void) {\n"
        "struct Flexible *flexible = malloc(sizeof *flexible + 99); kept = flexible;\n"
        "struct Chunk *chunk = malloc(sizeof *chunk + 99); kept = chunk; }"
    )
    types = types_by_name(*recorded(tmp_path, [tmp_path / "tails.c"], "-O0"))
    assert [each["fields"] for each in types["Flexible"]["advice"]] == [["b", "a", "c", "bytes"]]
    assert types["Chunk"]["advice"] == []
