"""Qualify the names of GCC's C++ functions that have internal linkage.

GCC gives them no linkage name, so the methods of two classes in an anonymous namespace, two
overloads or two lambdas would all go by one short name. This spells them as a demangler would.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cache

from memprof.base.arrays.records import DamageError
from memprof.errors import MemprofError
from memprof.model.frames import Frame, InlineChain
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.demangle import demangle
from memprof.symbols.dwarf.sections import reading_dwarf
from memprof.symbols.dwarf.symbolizer import UnitReader
from memprof.symbols.dwarf.types.blocks import Blocks
from memprof.symbols.dwarf.types.names import MAX_NAME_LENGTH, MAX_TYPE_DEPTH, TypeNames
from memprof.symbols.dwarf.types.tree import Node, Tree, has_types
from memprof.symbols.dwarf.units import MissingSupplementError, Unit
from memprof.symbols.elf.file import ElfFile

_SCOPES = (*dt.STRUCT_TAGS, dt.TAG_namespace, dw.TAG_subprogram)


def with_qualified_names(
    elf: ElfFile,
    folders: Sequence[str],
    addresses: Sequence[int],
    chains: list[InlineChain],
    is_wanted: Callable[[Frame], bool],
) -> list[InlineChain]:
    """Returns the chains, with full names for the wanted frames that have only a short one."""

    @cache
    def is_short(frame: Frame) -> bool:
        is_c = frame.function == "main" or frame.decl_file.endswith(".c")
        return not frame.function.startswith(("_Z", "_R")) and not is_c and is_wanted(frame)

    named = {
        at: chain for at, chain in zip(addresses, chains, strict=True) if any(map(is_short, chain))
    }
    if not named:
        return chains
    # The short names stay if the types are damaged or missing, as the stacks do not need them.
    with suppress(MemprofError, MissingSupplementError), reading_dwarf(elf.path):
        reader = UnitReader(elf, folders, elf.code_start)
        tree, blocks, namer = Tree(reader), Blocks(), _Namer()
        units = [(tree.unit(job.unit), job.addresses) for job in reader.plan(sorted(named))]
        units = [(unit, some) for unit, some in units if _is_gcc_cxx(unit)]
        tree.read_together([unit for unit, _ in units])
        for unit, some in units:
            for address in some:
                outermost = tree.function_at(unit, address, elf.code_start)
                functions = [scopes[-1] for scopes in blocks.at(outermost, address)]
                if len(functions) == len(named[address]):
                    named[address] = tuple(
                        frame._replace(function=namer.name(function)) if is_short(frame) else frame
                        for frame, function in zip(named[address], functions, strict=True)
                    )
    return [named.get(address, chain) for address, chain in zip(addresses, chains, strict=True)]


def _is_gcc_cxx(unit: Unit) -> bool:
    is_c = unit.root.number(dt.AT_language) in dt.C_LANGUAGES
    producer = unit.root.string(dt.AT_producer) or ""
    return (
        producer.startswith(("GNU C++", "GNU GIMPLE")) and not is_c and _has_scopes(unit, producer)
    )


def _has_scopes(unit: Unit, producer: str) -> bool:
    """-g1 describes neither scopes nor parameters. With LTO, they are in other units."""
    return has_types(unit) or "GIMPLE" in producer


class _Namer:
    def __init__(self) -> None:
        self._types = TypeNames()
        self.name = cache(self._name)

    def _name(self, function: Node) -> str:
        *_, node = function.origins()
        is_member = next(node.ancestors(), node).tag in dt.STRUCT_TAGS
        if dt.AT_external in node.slots and not is_member and "<" not in node.name:
            return node.name  # extern "C"
        parts = []
        for _ in range(MAX_TYPE_DEPTH):
            if linkage_name := node.string(dw.AT_linkage_name):
                parts.append(demangle(linkage_name) if node.tag == dw.TAG_subprogram else node.name)
                break
            outer = next((each for each in node.ancestors() if each.tag in _SCOPES), None)
            parts.append(self._part(node))
            if outer is None:
                break
            *_, node = outer.origins()
        else:
            raise DamageError("a function is declared inside itself")
        return "::".join(reversed(parts))[:MAX_NAME_LENGTH]

    def _part(self, node: Node) -> str:
        if node.tag == dw.TAG_subprogram:
            given = [
                p for p in node.children(dt.TAG_formal_parameter) if dt.AT_artificial not in p.slots
            ]
            parameters = ", ".join(self._types.spelled(each.type) for each in given)
            return "main" if node.name == "main" else f"{node.name}({parameters})"
        if node.name:
            return node.name
        if node.tag == dt.TAG_namespace:
            return "(anonymous namespace)"
        return f"{{{'lambda' if _is_lambda(node) else 'unnamed type'}#{_number(node)}}}"


def _is_lambda(struct: Node) -> bool:
    return any(
        "lambda" in each.name or each.name.startswith("operator()")
        for each in struct.children(dw.TAG_subprogram)
    )


def _number(struct: Node) -> int:
    """Returns the place of an unnamed type among those of its scope, in the order of the source."""
    scope = next((each for each in struct.ancestors() if each.tag in _SCOPES), None)
    scope = scope or struct.tree.node(struct.unit, struct.unit.root_offset)
    places, pending = set(), [scope]
    while pending:
        for each in pending.pop().children(*dt.STRUCT_TAGS, dt.TAG_lexical_block):
            if each.tag == dt.TAG_lexical_block:
                pending.append(each)
            elif not each.name:
                places.add(_place(each))
    return sum(place < _place(struct) for place in places) + 1


def _place(node: Node) -> tuple[int, int]:
    return node.constant(dw.AT_decl_line) or 0, node.constant(dt.AT_decl_column) or 0
