"""Each proposed size is the `sizeof` that the compiler gives the struct once it is changed.

TYPE_SEEDS=100 tries more types than the default.
"""

import os
import random

import pytest

from memprof.analysis.fields.leaves import leaves_of
from memprof.analysis.fields.planning import plan
from memprof.analysis.fields.usage import Usage
from memprof.symbols.dwarf.symbolizer import UnitReader
from memprof.symbols.dwarf.types.layouts import Layouts
from memprof.symbols.dwarf.types.tree import Tree
from memprof.symbols.elf.file import ElfFile
from tests.analysis.fields.generated_types import PRELUDE, generated
from tests.support.toolchain import call, tool

STRUCTS = 300
COMPILERS = {
    "clang++-22": ("-std=c++20", "-fstandalone-debug"),
    "clang++-14": ("-std=c++17", "-fstandalone-debug", "-gdwarf-4"),
    "g++": ("-std=c++20",),
}
USAGES = (
    Usage(0, verdict="untouched", is_idle=True),
    Usage(5, verdict="cold"),
    Usage(99, verdict="hot", is_hot=True),
)


def layouts_in(binary, names):
    with ElfFile(binary) as elf:
        tree, layouts = Tree(UnitReader(elf, ())), Layouts()
        return [layouts.of(next(iter(tree.types_anywhere(name)))) for name in names]


@pytest.mark.parametrize("seed", range(int(os.environ.get("TYPE_SEEDS", 1))))
@pytest.mark.parametrize("compiler", COMPILERS)
def test_proposed_sizes_are_the_compilers(tmp_path, compiler, seed):
    draw = random.Random(seed)
    structs = [generated(draw, f"S{number}") for number in range(STRUCTS)]
    command = tool(compiler), "-w", *COMPILERS[compiler]
    source = PRELUDE + "".join(f"{each.text()}{each.name} v{each.name};\n" for each in structs)
    (tmp_path / "types.cpp").write_text(f"{source}int main() {{}}")
    call(*command, "-g", "types.cpp", "-o", "types", cwd=tmp_path)

    checks, kinds = [], []
    layouts = layouts_in(tmp_path / "types", [each.name for each in structs])
    for struct, layout in zip(structs, layouts, strict=True):
        usages = [draw.choice(USAGES) for _ in layout.fields]
        used = [(leaf, usages[leaf.route[0]]) for leaf in leaves_of(layout) if leaf.route]
        members = struct.members
        for number, step in enumerate(plan(layout, used).steps):
            if step.kind == "reorder":
                assert sorted(step.fields) == sorted(members)
                members = {name: members[name] for name in step.fields}
            else:
                members = members | {name: f"void *{name};" for name in step.fields}
            name, size = f"{struct.name}_{number}", step.layout.size
            checks.append(struct.text(name, members))
            checks.append(f'static_assert(sizeof({name}) == {size}, "{struct.text().strip()}");\n')
            kinds.append(step.kind)
    assert kinds.count("reorder") > STRUCTS / 3 and kinds.count("move") > STRUCTS / 20
    (tmp_path / "checks.cpp").write_text(PRELUDE + "".join(checks))
    call(*command, "-fsyntax-only", tmp_path / "checks.cpp")
