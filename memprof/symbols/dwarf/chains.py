"""From the scope and the source position of an address to its chain of named frames."""

from collections.abc import Sequence
from typing import NamedTuple

from memprof.base.arrays.records import DamageError
from memprof.model.frames import Frame, InlineChain
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.lines import Position, positions
from memprof.symbols.dwarf.scopes import Scope
from memprof.symbols.dwarf.units import Entry, Unit

MAX_REFERENCE_DEPTH = 64


class _Function(NamedTuple):
    """What an entry says of its function, or inherits. None: not said."""

    linkage_name: str | None = None
    name: str | None = None
    decl_file: str | None = None
    decl_line: int | None = None


_UNKNOWN = _Function()
_OWN_ATTRIBUTES = frozenset(
    {dw.AT_MIPS_linkage_name, dw.AT_linkage_name, dw.AT_name, dw.AT_decl_file, dw.AT_decl_line}
)


def chains_in(
    unit: Unit, addresses: Sequence[int], scopes: Sequence[Scope | None], code_start: int = 0
) -> list[InlineChain]:
    """The chain of each of the sorted addresses that belong to a unit, from its innermost scope."""
    if not any(scopes):
        return [()] * len(addresses)
    namer = _Namer(unit)
    found = positions(unit.line_header, addresses, code_start)
    return [
        namer.chain(scope, position) if scope else ()
        for scope, position in zip(scopes, found, strict=True)
    ]


def function_name(entry: Entry) -> str:
    function = _Namer(entry.unit).describe(entry)
    return function.linkage_name or function.name or ""


class _Namer:
    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        self._referenced: dict[tuple[Unit, int], _Function] = {}
        self._functions: dict[Scope, _Function] = {}
        self._callers: dict[Scope, Frame] = {}

    def chain(self, scope: Scope, position: Position) -> InlineChain:
        frames = [self._frame(scope, *position)]
        if not frames[0].function:
            return ()
        while caller := scope.caller:
            if scope not in self._callers:
                call = scope.entry
                self._callers[scope] = self._frame(
                    caller,
                    self._unit.file_path(call.number(dw.AT_call_file) or 0),
                    call.number(dw.AT_call_line) or 0,
                    call.number(dw.AT_call_column) or 0,
                )
            frames.append(self._callers[scope])
            scope = caller
        return tuple(frames)

    def _frame(self, scope: Scope, file: str, line: int, column: int) -> Frame:
        if scope not in self._functions:
            self._functions[scope] = self.describe(scope.entry)
        linkage_name, name, decl_file, decl_line = self._functions[scope]
        return Frame(
            linkage_name or name or "", file, line, column, decl_file or "", decl_line or 0, True
        )

    def describe(self, entry: Entry, depth: int = 0) -> _Function:
        """Each field comes from the nearest entry that has it, the specification first."""
        function = _UNKNOWN if _OWN_ATTRIBUTES.isdisjoint(entry.slots) else _own_fields(entry)
        for attribute in (dw.AT_specification, dw.AT_abstract_origin):
            if target := entry.reference(attribute):
                function = _inherit(function, self._follow(target, depth + 1))
        return function

    def _follow(self, target: tuple[Unit, int], depth: int) -> _Function:
        if target not in self._referenced:
            if depth > MAX_REFERENCE_DEPTH:
                raise DamageError(
                    f"a function's declaration is more than {MAX_REFERENCE_DEPTH} references away"
                )
            self._referenced[target] = _UNKNOWN  # ends a cycle
            self._referenced[target] = self.describe(target[0].entry_at(target[1]), depth)
        return self._referenced[target]


def _own_fields(entry: Entry) -> _Function:
    linkage_name = entry.string(dw.AT_MIPS_linkage_name) or entry.string(dw.AT_linkage_name)
    file = entry.number(dw.AT_decl_file)
    return _Function(
        linkage_name,
        None if linkage_name else entry.string(dw.AT_name),
        None if file is None else entry.unit.file_path(file),
        entry.number(dw.AT_decl_line),
    )


def _inherit(near: _Function, far: _Function) -> _Function:
    if near is _UNKNOWN:
        return far
    return _Function._make([b if a is None else a for a, b in zip(near, far, strict=True)])
