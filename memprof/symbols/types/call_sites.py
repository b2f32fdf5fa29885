"""Collect the clues that one call gives to the type of the block that it returns."""

import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import takewhile

from memprof.model.frames import InlineChain
from memprof.model.types import Field, Layout
from memprof.schemas import dwarf as dw
from memprof.schemas import dwarf_types as dt
from memprof.symbols.dwarf.ranges import ranges_of
from memprof.symbols.dwarf.types.layouts import UndefinedTypeError
from memprof.symbols.dwarf.types.names import is_pointer, plain, pointee
from memprof.symbols.dwarf.types.tree import Node
from memprof.symbols.provenance import is_standard
from memprof.symbols.types.clues import ANY, EXTENDED, MANY, NO_HEADER, ONE, Clue
from memprof.symbols.types.lookup import Lookup
from memprof.symbols.types.program import Program
from memprof.symbols.types.source_text import source_lines, statement_at
from memprof.symbols.types.variables import Holder, constructed_type
from memprof.symbols.x86.pointer_flow import BlockFlow, follow

_ALLOCATOR_METHODS = ("allocate", "_M_allocate")
_CALLS_AFTER_NEW = 8  # distinct ones, among which a constructor is looked for


class CallSite:
    """One call in the machine code. A "level" is one of its inlined frames, and 0 is the
    innermost."""

    def __init__(self, program: Program, address: int, chain: InlineChain) -> None:
        self._program, self._address, self._chain = program, address, chain
        self._scopes = program.scopes_at(address)
        self._functions = [scopes[-1] for scopes in self._scopes]
        self.has_undefined_type = False
        self.lacks_source = False

    def __bool__(self) -> bool:
        return bool(self._scopes)

    def lookup(self, level: int) -> Lookup:
        return Lookup(self._program.layouts, self._scopes[min(level, len(self._scopes) - 1)])

    @cached_property
    def callee(self) -> str:
        """The name of the function that is called, if it is in another module."""
        return self._program.callees.import_before(self._address + 1)

    @cached_property
    def compilers_clue(self) -> Clue | None:
        allocated = self._program.allocated_types(self._functions[-1]).get(self._address + 1)
        return self._clue(allocated, "compiler", 0, shapes=MANY, is_spelled=True)

    @cached_property
    def allocators_clue(self) -> Clue | None:
        for function in takewhile(lambda each: is_pointer(each.type), self._functions):
            if function.name in _ALLOCATOR_METHODS and (target := pointee(function.type)):
                *_, declared = function.origins()
                if next(declared.ancestors(), declared).tag in dt.STRUCT_TAGS:
                    return self._clue(target, "allocator", None, shapes=MANY, is_spelled=True)
        return None

    @cached_property
    def is_untyped_wrapper(self) -> bool:
        """Whether the call is made by a function that returns `void *`."""
        return self._returns_void(0)

    def clues(self, first_level: int = 0) -> list[Clue]:
        """Returns the clues other than the compiler's and the allocator's, from `first_level`
        outwards."""
        found = [(level, clue) for level, clue in self._weak_clues if level >= first_level]
        spelled = {clue.layout.name: clue.shapes for _, clue in found if clue.is_spelled}
        kept = []
        for level, clue in found:
            if clue.layout.name in spelled:
                clue = clue._replace(shapes=spelled[clue.layout.name], is_spelled=True)
            elif clue.evidence != "constructor" and _is_polymorphic(clue.layout.fields):
                continue  # the object may be of a derived class with the same size
            if self._returns_void(level) and (self._is_wrapper(level) or clue.layout.size == 1):
                clue = clue._replace(shapes=clue.shapes & {"object", "flexible"}, is_spelled=False)
            below = range(first_level, level)
            if clue.distance and not first_level and not any(map(self._returns_void, below)):
                continue  # it points to a member
            kept.append(clue._replace(is_sure=clue.is_sure and not any(map(self._keeps, below))))
        return kept

    @cached_property
    def passes_on(self) -> tuple[int, bool] | None:
        """If the function returns the block: the pointer's offset in it, and whether that is
        certain."""
        returned = self._flow.returned if is_pointer(self._functions[-1].type) else set()
        if len(returned) == 1 and min(returned) >= 0:
            return min(returned), not any(map(self._keeps, range(len(self._functions))))
        is_unknown = not self._flow.copies and is_pointer(self._functions[-1].type)
        return (0, False) if returned or is_unknown or self._returns_void(-1) else None

    @cached_property
    def _flow(self) -> BlockFlow:
        return follow(self._program.callees.code, self._address + 1, ranges_of(self._functions[-1]))

    @cached_property
    def _weak_clues(self) -> list[tuple[int, Clue]]:
        variables = self._program.variables(self._functions[-1])
        found = [self._variables_clue(holder) for holder in variables.holding(self._flow)]
        found.append((0, self._called_constructor()))
        found += map(self._members_clue, variables.members_holding(self._flow))
        for level, function in enumerate(self._functions):
            found += [(level, clue) for clue in self._source_clues(level)]
            if not is_pointer(function.type):
                break
            found.append((level, self._returned_clue(level)))
        return [(level, clue) for level, clue in found if clue and clue.distance >= 0]

    def _variables_clue(self, holder: Holder) -> tuple[int, Clue | None]:
        level, calls = self._level_of(holder.variable)
        if calls and holder.variable.name == "this" and constructed_type(calls[0]):
            # A constructor also runs those of its bases, on the same pointer.
            *_, outermost = takewhile(bool, map(constructed_type, calls))
            clue = self._clue(outermost, "constructor", level, shapes=MANY)
        elif not calls and level < len(self._chain) and is_standard(self._chain[level]):
            # The standard library puts no payload behind its buffers.
            clue = self._clue(holder.type, "variable", level, shapes=MANY, is_spelled=True)
        else:  # a function that is only handed the block may see no more than its start
            clue = self._clue(holder.type, "variable", level, is_sure=not calls)
        return level, clue and clue._replace(distance=holder.distance)

    def _members_clue(self, holder: Holder) -> tuple[int, Clue | None]:
        level = min(self._level_of(holder.variable)[0], self._first_level_with_store)
        clue = self._clue(holder.type, "variable", level, shapes=NO_HEADER)
        return level, clue and clue._replace(distance=holder.distance)

    def _called_constructor(self) -> Clue | None:
        for target in list(dict.fromkeys(to for _, to in self._flow.calls))[:_CALLS_AFTER_NEW]:
            function = self._program.function_at(target)
            if function and (constructed := constructed_type(function)):
                return self._clue(constructed, "constructor", 0, shapes=MANY)
        return None

    def _returned_clue(self, level: int) -> Clue | None:
        target = pointee(self._functions[level].type)
        if level < len(self._functions) - 1:
            return self._clue(target, "return type", level, is_sure=False)
        if self.passes_on is None:
            return None
        distance, is_sure = self.passes_on
        clue = self._clue(target, "return type", level, shapes=NO_HEADER, is_sure=is_sure)
        return clue and clue._replace(distance=distance)

    def _source_clues(self, level: int) -> Iterator[Clue]:
        if len(self._chain) != len(self._functions):
            return
        frame = self._chain[level]
        header = self._functions[-1].unit.line_header
        checksum = header.checksums.get(frame.file) if header else None
        if (lines := source_lines(frame.file, checksum)) is None:
            self.lacks_source = True
            return
        statement, lookup = statement_at(lines, frame.line, frame.column), self.lookup(level)
        results, sized = (
            {
                layout: mention.shapes
                for mention in mentions
                if (layout := self._defined(lambda: lookup.layout(mention)))  # noqa: B023
            }
            for mentions in statement
        )
        typed_results = [layout for layout in results if layout.size > 1]
        if len(sized) > 1 or (typed_results and set(sized.values()) != {ONE}):
            # The result tells which of several types comes first, or that it is none of them.
            extended = {layout: EXTENDED for layout in results if EXTENDED in sized.values()}
            sized = extended | {each: shapes for each, shapes in sized.items() if each in results}
        # A function that was inlined may return another block than the one that it allocates here.
        is_sure = all(self._returns_void(below) for below in range(level))
        for layout, shapes in (results | sized).items():
            yield Clue(layout, "source", self._site(level), shapes, shapes != ANY, is_sure=is_sure)

    def _clue(
        self,
        node: Node | None,
        evidence: str,
        level: int | None,
        shapes: frozenset[str] = ANY,
        is_spelled: bool = False,
        is_sure: bool = True,
    ) -> Clue | None:
        if node is None or (inner := plain(node)) is None or inner.tag == dt.TAG_subroutine_type:
            return None
        layout = self._defined(lambda: self._program.layouts.of(node))
        site = "" if level is None else self._site(level)
        return layout and Clue(layout, evidence, site, shapes, is_spelled, is_sure=is_sure)

    def _defined(self, read: Callable[[], Layout | None]) -> Layout | None:
        try:
            return read()
        except UndefinedTypeError:
            self.has_undefined_type = True
            return None

    def _site(self, level: int) -> str:
        frame = self._chain[min(level, len(self._chain) - 1)] if self._chain else None
        if frame is None or not frame.file or is_standard(frame):
            return ""
        return f"{posixpath.normpath(frame.file)}:{frame.line}"

    def _level_of(self, variable: Node) -> tuple[int, list[Node]]:
        """The frame that has the variable, and the other inlined calls that it is in."""
        calls: list[Node] = []
        for scope in variable.ancestors():
            if scope in self._functions:
                return self._functions.index(scope), calls
            if scope.tag == dw.TAG_inlined_subroutine:
                calls.append(scope)
        return len(self._functions) - 1, calls

    def _returns_void(self, level: int) -> bool:
        result = self._functions[level].type
        return is_pointer(result) and pointee(result) is None

    def _is_wrapper(self, level: int) -> bool:
        """Whether a `void *` function returns the block. A thread's start function does not."""
        return level < len(self._functions) - 1 or bool(
            self._flow.returned or not self._flow.copies
        )

    def _keeps(self, level: int) -> bool:
        """Whether a function that returns raw memory also keeps the block, as a pool does."""
        result = self._functions[level].type
        target = plain(pointee(result))
        is_raw = is_pointer(result) and (target is None or target.constant(dt.AT_byte_size) == 1)
        return is_raw and self._first_level_with_store <= level

    @cached_property
    def _first_level_with_store(self) -> int:
        for level, function in enumerate(self._functions):
            spans = ranges_of(function)
            if any(low <= at < high for at, _, _ in self._flow.stores for low, high in spans):
                return level
        return len(self._functions)


def _is_polymorphic(fields: tuple[Field, ...]) -> bool:
    first = fields[0] if fields else Field("", "", 0, 0)
    return first.kind == "vptr" or (first.kind == "base" and _is_polymorphic(first.fields))
