"""Find each context's type by climbing its stack, through the functions that return the block.

Contexts climb together while their stacks are the same. Each call is therefore read once, and is
checked against the sizes of all the blocks that it allocated.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index
from memprof.model.frames import InlineChain
from memprof.model.heap import Heap
from memprof.model.modules import POOL_PC
from memprof.model.types import AllocationType
from memprof.schemas.releases import RUNTIME_FILES
from memprof.symbols.provenance import is_allocator
from memprof.symbols.types.clues import MANY, ONE, Call, Clue, Sizes, choose
from memprof.symbols.types.library_blocks import library_type
from memprof.symbols.types.modules import ModuleTypes, UntypedError

MAX_WRAPPERS = 32  # frames between the allocator and the one that knows the type

_COUNTED = re.compile(r"_Zna|_ZN.*naEm|(_+interceptor_)?(calloc|reallocarray)$")
_ARRAY_NEW = re.compile(r"_Zna|_ZN.*naEm")
_COUNT_BYTES = 8  # before the objects of a `new T[n]` whose T has a destructor


class Climb(NamedTuple):
    """Contexts that climb together, and what is known from the frames below them."""

    rows: Index
    depths: Index  # of the location to look at next
    call: Call = Call()
    is_array_new: bool = False
    best: AllocationType | None = None  # unless a caller knows better
    untyped: str = "no evidence"
    stated_levels: int = 0  # of the next location, those that belong to a stated allocator
    is_reported: bool = False  # the next location reports a pool's object, and gets no result


class Climber:
    """Runs climbs, and collects each context's answer in `codes` and `table`."""

    def __init__(self, heap: Heap, modules: ModuleTypes) -> None:
        self._heap, self._modules = heap, modules
        self.table: list[AllocationType] = []
        self.codes = np.full(len(heap), -1, np.int32)
        self.depths = np.zeros(len(heap), np.int64)  # where each context's climb ended
        self.prefixes = np.zeros(len(heap), np.int64)  # what it had found by then

        mibs = heap.mibs
        self._largest = mibs["max_size"].astype(np.int64)
        smallest = mibs["min_size"].astype(np.int64)
        rest = (mibs["total_size"] - mibs["alloc_count"] * mibs["min_size"]).astype(np.int64)
        # The runtime records a request for no bytes as one for 1, which fits no type.
        self._smallest = np.where(smallest > 1, smallest, self._largest)
        self._steps = np.where(smallest > 1, np.gcd(self._largest - smallest, rest), 0)

    def run(self, climbs: list[Climb]) -> None:
        for _ in range(MAX_WRAPPERS):
            groups = [group for climb in climbs for group in self._by_location(climb)]
            groups = [group for group in groups if not self._ends_in_library(*group)]
            self._modules.prepare(location for location, climb in groups if climb.depths[0])
            climbs = [above for group in groups if (above := self._step(*group))]
        for climb in climbs:
            self._finish(climb)

    def sizes_of(self, rows: Index) -> Sizes:
        real = rows[self._largest[rows] > 1] if len(rows) > 1 else rows
        rows = real if len(real) else rows
        smallest = self._smallest[rows]
        least = int(smallest.min())
        step = np.gcd.reduce(np.append(smallest - least, self._steps[rows]))
        return Sizes(least, int(self._largest[rows].max()), int(step))

    def answer(self, rows: Index, answer: AllocationType) -> None:
        self.codes[rows] = len(self.table)
        self.table.append(answer)

    def _finish(self, climb: Climb) -> None:
        self.depths[climb.rows], self.prefixes[climb.rows] = climb.depths, climb.call.prefix
        self.answer(climb.rows, climb.best or AllocationType(untyped=climb.untyped))

    def _by_location(self, climb: Climb) -> Iterator[tuple[int, Climb]]:
        stacks, rows = self._heap.stacks, climb.rows
        locations = np.full(len(rows), -1)
        is_inside = climb.depths < stacks.lengths[rows]
        locations[is_inside] = stacks.values[(stacks.starts[rows] + climb.depths)[is_inside]]
        order = np.argsort(locations, kind="stable")
        for part in np.split(order, np.flatnonzero(np.diff(locations[order])) + 1):
            some = climb._replace(rows=rows[part], depths=climb.depths[part])
            if len(part) and locations[part[0]] >= 0:
                yield int(locations[part[0]]), some
            else:
                self._finish(some)

    def _ends_in_library(self, location: int, climb: Climb) -> bool:
        if found := library_type(self._chain(location), self.sizes_of(climb.rows)):
            self._finish(climb._replace(best=found))
        return found is not None

    def _step(self, location: int, climb: Climb) -> Climb | None:
        """Examines one location. Returns the climb for its callers, or None if it ends here."""
        chain = self._heap.locations.chains[location]
        name = chain[-1].function if chain else ""
        goes_on = True
        if not _is_runtimes(chain, is_leaf=not climb.depths[0]):
            try:
                with self._modules.reading(location):
                    climb, goes_on = self._at_call(location, climb)
            except UntypedError as reason:
                climb, goes_on = climb._replace(untyped=str(reason)), False
        if not goes_on and not (climb.is_reported and climb.best is None):
            self._finish(climb)
            return None
        is_reported = self._heap.locations.addresses[location] == POOL_PC
        above = _after_call_of(name, climb)
        return above._replace(depths=climb.depths + 1, stated_levels=0, is_reported=is_reported)

    def _at_call(self, location: int, climb: Climb) -> tuple[Climb, bool]:
        site = self._modules.site(location)
        if _COUNTED.match(site.callee):  # new[] of a plug-in's C++ library leaves no frame
            climb = _after_call_of(site.callee, climb)
        sizes, call = self.sizes_of(climb.rows), climb.call
        strong = None if climb.stated_levels else site.compilers_clue or site.allocators_clue
        if strong:
            if strong.evidence == "compiler" and not climb.is_array_new:
                strong = strong._replace(shapes=ONE)
            found = choose(_with_counts([strong], climb), sizes, call)
            climb = climb._replace(best=found or climb.best, untyped="size")
            if found and not (found.layout.size == 1 and site.is_untyped_wrapper):
                return climb, False
            if not found and strong.evidence == "compiler":
                return climb, False

        clues = site.clues(climb.stated_levels)
        if climb.stated_levels:
            clues = [
                each._replace(distance=0) for each in clues if each.distance in (0, call.prefix)
            ]
        passes = (0, True) if climb.stated_levels == len(self._chain(location)) else site.passes_on
        found = choose(_with_counts(clues, climb), sizes, call, passes is not None)
        if found is None:
            copies = self._modules.copies_of(location)
            borrowed = [clue for other in copies for clue in self._modules.site(other).clues()]
            found = choose(borrowed, sizes, call._replace(is_sure=False))
        if found and (climb.best is None or found.layout.size > climb.best.layout.size):
            climb = climb._replace(best=found)
        if found and found.shape != "header" and found.layout.size > 1:
            return climb, False

        if site.has_undefined_type:
            climb = climb._replace(untyped="undefined")
        elif any(clue.layout.size > 1 for clue in clues):
            climb = climb._replace(untyped="size")
        elif site.lacks_source and climb.untyped == "no evidence":
            climb = climb._replace(untyped="no source")
        if passes is None:
            return climb, False
        prefix = call.prefix + (0 if climb.stated_levels else passes[0])
        return climb._replace(call=Call(prefix, call.is_sure and passes[1], call.is_counted)), True

    def _chain(self, location: int) -> InlineChain:
        return self._heap.locations.chains[location]


def _after_call_of(function: str, climb: Climb) -> Climb:
    """Notes whether the block came from a function that allocates arrays."""
    is_counted = climb.call.is_counted or bool(_COUNTED.match(function))
    return climb._replace(
        call=climb.call._replace(is_counted=is_counted),
        is_array_new=bool(_ARRAY_NEW.match(function)),
    )


def _is_runtimes(chain: InlineChain, is_leaf: bool) -> bool:
    """The runtime takes every stack from inside its own allocation function."""
    if not chain or not chain[-1].from_dwarf:
        return is_leaf or bool(chain and is_allocator(chain[-1]))
    return is_leaf or chain[-1].file.endswith(RUNTIME_FILES)


def _with_counts(clues: list[Clue], climb: Climb) -> list[Clue]:
    """`new T[n]` keeps n before the objects if they have destructors to run."""
    if not climb.is_array_new:
        return clues
    counted = []
    for clue in clues:
        layout = clue.layout
        if layout.kind == "scalar":
            counted.append(clue)
        else:
            distance = max(_COUNT_BYTES, layout.alignment) if layout.has_destructor else 0
            counted.append(clue._replace(distance=distance, shapes=MANY, is_spelled=True))
    return counted
