"""One binary's variables, classes and functions, by address."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from memprof.base.arrays.records import Data, read_record, read_table, size_of, text_at
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.schemas import elf as elf_schema
from memprof.symbols.demangle import demangle
from memprof.symbols.dwarf.abbreviations import Abbreviation
from memprof.symbols.dwarf.encoding import read_uleb
from memprof.symbols.dwarf.types.tree import Node
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.elf.symtab import read_symbols, symbol_names
from memprof.symbols.pointers.call_frames import CallFrames
from memprof.symbols.pointers.shapes import Shape, Shapes
from memprof.symbols.types.program import Program

_STT_OBJECT, _STT_TLS, _PT_TLS = 1, 6, 7
_FIXED_OPERANDS = {0x03: 8, 0x0C: 4, 0x0E: 8}  # DW_OP_addr, const4u and const8u
_INDEXED = (0xA1, 0xA2, 0xFB, 0xFC)  # DW_OP_addrx and constx, and their GNU forms
_THREAD_LOCAL = (b"\x9b", b"\xe0")  # DW_OP_form_tls_address, and its GNU form
_VTABLE = "vtable for "
_DECORATION = re.compile(r"\(anonymous namespace\)::|\[abi:\w+\]|@.*|\.(lto_priv\.)?\d+$")


class Variable(NamedTuple):
    start: int
    size: int
    name: str
    shape: Shape | None = None  # None if only its symbol is known
    type: str = ""


class TypedBinary:
    """`program` is None for a binary without types. Addresses are the file's own."""

    def __init__(self, files: Sequence[ElfFile], program: Program | None, shapes: Shapes) -> None:
        self.file, self._files, self.program, self._shapes = files[0], files, program, shapes
        self.name = posixpath.basename(self.file.path)
        self.function_name = cache(self._function_name)
        self.frame_rule = cache(CallFrames(self.file).rule_at)

    def variable_at(self, address: int, is_thread_local: bool = False) -> Variable | None:
        """Returns the static variable that covers an address, or an offset in the TLS block."""
        symbol = self._symbol_at(address, _STT_TLS if is_thread_local else _STT_OBJECT)
        starts, nodes = self._described[is_thread_local]
        if (row := bisect_right(starts, address) - 1) < 0:
            return symbol
        variable = self.described(nodes[row], starts[row])
        if not variable.size and symbol and symbol.start == variable.start:
            return variable._replace(size=symbol.size)
        return variable if address < variable.start + variable.size else symbol

    def described(self, node: Node, start: int) -> Variable:
        """Returns the variable that a debugging entry describes."""
        names, shape = self._shapes.names, self._shapes.of(node.type)
        *_, declared = node.origins()
        function = next((s for s in declared.ancestors() if s.tag == dw.TAG_subprogram), None)
        name = (
            f"{node.name} (in {_untemplated(function.name)})" if function else names.qualified(node)
        )
        return Variable(start, shape.size, _plain(name), shape, names.spelled(node.type))

    def class_of_vtable(self, address: int) -> str:
        """Returns the class whose vtable covers an address, or ""."""
        symbol = self._symbol_at(address, _STT_OBJECT, keeps_scopes=True)
        return symbol.name[len(_VTABLE) :] if symbol and symbol.name.startswith(_VTABLE) else ""

    def type_named(self, name: str, size: int = 0) -> Shape | None:
        return self._shapes.named(self.program.tree, name, size) if self.program else None

    @cached_property
    def thread_local_size(self) -> int:
        """How far below a thread's pointer the TLS block of a program starts."""
        header = read_record(elf_schema.HEADER, self.file.read(0, size_of(elf_schema.HEADER)))
        size = header["e_phnum"] * size_of(elf_schema.PROGRAM_HEADER)
        parts = read_table(elf_schema.PROGRAM_HEADER, self.file.read(header["e_phoff"], size))
        found = parts[parts["p_type"] == _PT_TLS][["p_memsz", "p_align"]].tolist()
        return int(sum(size + -size % max(alignment, 1) for size, alignment in found))

    def _function_name(self, address: int) -> str:
        if self.program and (function := self.program.function_at(address)):
            return _untemplated(function.name)
        symbol = next(filter(None, (symbol_names(file, [address])[0] for file in self._files)), "")
        return _plain(demangle(symbol)).partition("(")[0]

    def _symbol_at(self, address: int, kind: int, keeps_scopes: bool = False) -> Variable | None:
        for symbols, starts, strings in self._symbol_tables[kind]:
            row = int(starts.searchsorted(np.uint64(address), "right")) - 1
            if row >= 0 and address < int(starts[row] + symbols["st_size"][row]):
                symbol = text_at(strings, int(symbols["st_name"][row])).partition("@")[0]
                name = demangle(symbol) if keeps_scopes else _plain(demangle(symbol))
                return Variable(int(starts[row]), int(symbols["st_size"][row]), name)
        return None

    @cached_property
    def _symbol_tables(self) -> dict[int, list[tuple[np.ndarray, np.ndarray, Data]]]:
        """By kind of symbol, each table's sorted rows, their addresses and its strings."""
        tables: dict[int, list[tuple[np.ndarray, np.ndarray, Data]]] = {
            _STT_OBJECT: [],
            _STT_TLS: [],
        }
        for file in self._files:
            with file.reading("symbol table"):
                found = [read_symbols(file, section) for section in (".symtab", ".dynsym")]
            for (symbols, strings), kind in product(found, tables):
                rows = symbols[(symbols["st_info"] & 0xF == kind) & (symbols["st_size"] > 0)]
                rows = rows[np.argsort(rows["st_value"], kind="stable")]
                tables[kind].append((rows, np.ascontiguousarray(rows["st_value"]), strings))
        return tables

    @cached_property
    def _described(self) -> dict[bool, tuple[list[int], list[Node]]]:
        """The sorted addresses and the entries of the variables that are thread-local, or not."""
        found: dict[bool, dict[int, Node]] = {False: {}, True: {}}
        for node in self.program.tree.nodes_where(_has_fixed_place) if self.program else ():
            for address, is_thread_local in _static_place(node):
                found[is_thread_local].setdefault(address, node)
        return {
            key: (sorted(nodes), [nodes[address] for address in sorted(nodes)])
            for key, nodes in found.items()
        }


def _has_fixed_place(entry: Abbreviation) -> bool:
    forms = {spec.attribute: spec.form for spec in entry.specs}
    is_expression = forms.get(dt.AT_location) in (dw.FORM_exprloc, dw.FORM_block1)
    return entry.tag == dt.TAG_variable and is_expression and dw.AT_abstract_origin not in forms


def _static_place(node: Node) -> Iterator[tuple[int, bool]]:
    """Yields a variable's address and whether it is thread-local, if it is in one static piece."""
    expression = node.block(dt.AT_location) or b"\0"
    if width := _FIXED_OPERANDS.get(expression[0]):
        address, end = int.from_bytes(expression[1 : 1 + width], "little"), 1 + width
    elif expression[0] in _INDEXED:
        index, end = read_uleb(expression, 1)
        address = node.unit.address_table[index]
    else:
        return
    if expression[end:] in _THREAD_LOCAL or (address and end == len(expression)):
        yield address, end < len(expression)


def _untemplated(function: str) -> str:
    return function if function.startswith("operator") else function.partition("<")[0]


def _plain(name: str) -> str:
    return _DECORATION.sub("", name)
