"""What a run's profile knows about the contexts of one process's graph."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from memprof.analysis.holders.kinds import BlockType
from memprof.analysis.holders.ranking import NEAR_FRAMES
from memprof.analysis.sites.attribution import Attribution, from_depths
from memprof.analysis.sites.grouping import group_frames
from memprof.analysis.sites.names import shortened
from memprof.base.arrays import Index, first_positions
from memprof.symbols.pointers.binary import TypedBinary


class ContextFacts:
    """`rows` has the heap's row for each of the recorder's context numbers, or -1. `binaries` are
    those with types, by the number of their module."""

    def __init__(
        self, attribution: Attribution, rows: Index, binaries: Mapping[int, TypedBinary]
    ) -> None:
        self._attribution, self._heap, self._binaries = attribution, attribution.heap, binaries
        self._rows = np.append(rows, -1)
        count, self._functions = group_frames(attribution, "function")
        self._frames = first_positions(self._functions, count)
        self._typed = cache(self._type_in)

    def rows_of(self, contexts: Index) -> Index:
        return self._rows[np.minimum(contexts, len(self._rows) - 1)]

    def id_of(self, row: int) -> int:
        return int(self._heap.ids[row])

    def near_functions(self, rows: Index) -> Index:
        """Returns for each row the numbers of its site's function and nearest callers, or -1."""
        known = rows[rows >= 0]
        stacks = from_depths(
            self._attribution.stacks_of(known), self._attribution.site_depths[known]
        )
        functions = np.full((len(rows), NEAR_FRAMES), -1, np.int32)
        for depth in range(NEAR_FRAMES):
            frames = stacks.column(np.full(len(known), depth), -1)
            functions[rows >= 0, depth] = np.where(frames >= 0, self._functions[frames], -1)
        return functions

    def function_name(self, number: int) -> str:
        """Returns a function's name without its parameters, which may differ between builds."""
        if number < 0:
            return "a parent process"
        name = self._attribution.frames[self._frames[number]].function
        return shortened(name).replace("(anonymous namespace)::", "").partition("(")[0] or name

    def allocated_type(self, context: int) -> BlockType | None:
        """Returns the type that the context's site allocates. Plain bytes count as no type."""
        row, types = int(self.rows_of(np.array(context))), self._heap.types
        if row < 0 or types is None or types.codes[row] < 0:
            return None
        modules = dict.fromkeys(self._heap.locations.modules[self._heap.stacks[row]].tolist())
        found = (self._typed(int(types.codes[row]), module) for module in modules)
        return next(filter(None, found), None)

    def _type_in(self, code: int, module: int) -> BlockType | None:
        assert self._heap.types is not None
        answer = self._heap.types.table[code]
        if module not in self._binaries or (
            answer.layout.size <= 1 and answer.evidence != "string"
        ):
            return None
        shape = self._binaries[module].type_named(answer.name, answer.layout.size)
        return BlockType(shape, answer.prefix, answer.shape == "array") if shape else None

    def untyped_modules(self, rows: Index, sizes: Index) -> tuple[str, ...]:
        """Returns the modules without types whose sites made a notable part of these bytes."""
        frames = self._attribution.frames
        by_module: dict[str, int] = {}
        for site, size in zip(self._attribution.sites[rows].tolist(), sizes.tolist(), strict=True):
            if not frames[site].system and frames[site].module_number not in self._binaries:
                by_module[frames[site].module] = by_module.get(frames[site].module, 0) + size
        total = int(sizes.sum())
        return tuple(sorted(name for name, size in by_module.items() if name and size * 20 > total))
