"""Types that are cyclic, very deep or very wide, and damaged tables of them."""

import json

import pytest

from memprof.model.types import MAX_DEPTH, MAX_FIELDS, better, decode_table, encode_table
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.symbolizer import UnitReader
from memprof.symbols.dwarf.types.names import MAX_TYPE_DEPTH
from memprof.symbols.dwarf.types.tree import Tree
from memprof.symbols.elf.file import ElfFile
from tests.analysis.fields.builds import ORDERS, recorded, table_of, types_by_name
from tests.support.cli import memprof
from tests.support.toolchain import INPUTS


def program_with(tmp_path, declarations):
    """It allocates a Root, and a Sound that has nothing wrong with it."""
    (tmp_path / "main.c").write_text(
        f"#include <stdlib.h>\nstruct Sound {{ int a; }};\n{declarations}\nvoid *volatile kept;\n"
        "void other(void) { struct Sound *sound = malloc(4); kept = sound; }\n"
        "int main(void) { Root *root = malloc(sizeof *root); kept = root; other(); }"
    )
    return recorded(tmp_path, [tmp_path / "main.c"], "-O0")


def nested(depth, members="a"):
    levels = (f"struct S{n + 1} {{ struct S{n} {members}; }};" for n in range(depth))
    return f"struct S0 {{ char a; }}; {' '.join(levels)} typedef struct S{depth} Root;"


def one_warning(arguments):
    result = memprof("fields", *arguments, "--json")
    assert [each["type"] for each in result.json()["types"]] == ["Sound"]
    (line,) = [line for line in result.stderr.splitlines() if "left untyped" in line]
    return line


@pytest.mark.parametrize("name", ["Root", "S1"])
def test_a_type_that_holds_itself(tmp_path, name):
    arguments = program_with(tmp_path, nested(1))
    with ElfFile(arguments[2]) as elf:
        tree = Tree(UnitReader(elf, ()))
        (node,) = tree.types_anywhere(name)
        (referrer,) = node.children(dt.TAG_member) or [node]
        start = arguments[2].read_bytes().index(bytes(node.unit.data)) + referrer.offset
        old, new = (each.offset.to_bytes(4, "little") for each in (referrer.type, node))
    data = arguments[2].read_bytes()
    arguments[2].write_bytes(data[:start] + data[start:].replace(old, new, 1))
    assert "holds itself" in one_warning(arguments)
    memprof("merge", *arguments, "-o", tmp_path / "heap.parquet")  # the recording is not lost


def test_nesting_past_the_limit(tmp_path):
    line = one_warning(program_with(tmp_path, nested(MAX_TYPE_DEPTH + 50)))
    assert f"limit of {MAX_TYPE_DEPTH}" in line


@pytest.mark.parametrize(("depth", "members"), [(MAX_DEPTH + 20, "a"), (15, "a, b")])
def test_a_huge_tree_of_fields_is_shown_less_deeply(tmp_path, depth, members):
    arguments = program_with(tmp_path, nested(depth, members))
    memprof("merge", *arguments, "-o", tmp_path / "heap.parquet")
    root = types_by_name(tmp_path / "heap.parquet")[f"S{depth}"]
    assert sum(field["size"] for field in root["fields"]) == root["size"]
    assert len(root["fields"]) <= MAX_FIELDS


def test_a_table_survives_json():
    table = table_of(ORDERS)
    assert decode_table(json.loads(json.dumps(encode_table(table)))) == table


@pytest.mark.parametrize("snapshot", sorted(INPUTS.rglob("*.parquet")), ids=lambda path: path.name)
def test_stored_snapshots_open(snapshot):
    assert memprof("fields", snapshot, "--json").json()["total_size"] > 0


def test_a_type_is_better_than_none_in_either_order():
    table = table_of(ORDERS)
    untyped, typed = table[0], table[1]
    assert not untyped.name and better(untyped, typed) == better(typed, untyped) == typed


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"size": 136', '"size": 16'),
        ('"size": 136', '"size": -1'),
        ('"size": 136', '"size": "136"'),
        ('"alignment": 8', '"alignment": 0'),
        ('"compiler"', '"rumour"'),
        ('"layout": 0', '"layout": 99'),
        ('"layouts"', '"other"'),
    ],
)
def test_a_damaged_table_is_refused(old, new):
    text = json.dumps(encode_table(table_of(ORDERS)))
    assert old in text
    with pytest.raises(ValueError, match="table of types"):
        decode_table(json.loads(text.replace(old, new)))
