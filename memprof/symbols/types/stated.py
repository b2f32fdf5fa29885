"""What users state: the type that a site allocates, and the prefix that an allocator adds."""

import re
from collections.abc import Iterator

import numpy as np

from memprof.base.arrays import Index, Mask
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.model.frames import Frame
from memprof.model.heap import Heap
from memprof.model.types import AllocationType, Layout, Statements
from memprof.symbols.demangle import demangle
from memprof.symbols.types.climb import Climb, Climber
from memprof.symbols.types.clues import ANY, MANY, Call, Clue, choose
from memprof.symbols.types.modules import ModuleTypes, UntypedError

_FILE_AND_LINE = re.compile(r"(.+):(\d{1,9})")
_CERTAIN = ("compiler", "allocator", "string", "library", "stated")


def first_climbs(heap: Heap, statements: Statements, wanted: Mask) -> list[Climb]:
    """Returns where contexts start to climb: at their leaf, or at an allocator with a stated
    prefix."""
    is_left = wanted.copy()
    climbs = []
    for allocator, prefix in statements.prefixes:
        for _, level, rows, depths in _passing(heap, allocator):
            chosen = is_left[rows]
            is_left[rows] = False
            climbs.append(
                Climb(rows[chosen], depths[chosen], Call(prefix), stated_levels=level + 1)
            )
    rows = np.flatnonzero(is_left)
    return [*climbs, Climb(rows, np.zeros(len(rows), np.int64))]


def apply_types(heap: Heap, statements: Statements, modules: ModuleTypes, climber: Climber) -> None:
    """Gives each stated type to its site's blocks, unless an inner frame has a certain type."""
    for site, name in statements.types:
        vetoed = 0
        for location, level, rows, depths in _passing(heap, site):
            layout = _layout(name.removesuffix("[]").strip(), site, modules, location, level)
            is_array = name.endswith("[]")
            clue = Clue(layout, "stated", site, MANY if is_array else ANY, is_spelled=is_array)
            is_certain = np.array(list(map(_is_certain, climber.table)))[climber.codes[rows]]
            rows = rows[~(is_certain & (climber.depths[rows] < depths))]
            for code in np.unique(climber.codes[rows]).tolist():
                some = rows[climber.codes[rows] == code]
                call = Call(int(climber.prefixes[some[0]]))
                if found := choose([clue], climber.sizes_of(some), call):
                    climber.answer(some, found)
                else:
                    vetoed += heap.mibs.total("alloc_count", some)
        if vetoed:
            warn(f"{name} does not fit {vetoed:,} of the blocks of {site}, so they do not get it")


def _is_certain(answer: AllocationType) -> bool:
    return answer.shape == "object" or answer.evidence in _CERTAIN


def _layout(name: str, site: str, modules: ModuleTypes, location: int, level: int) -> Layout:
    from memprof.symbols.dwarf.types.layouts import UndefinedTypeError

    try:
        with modules.reading(location):
            layout = modules.site(location).lookup(level).named(name, anywhere=True)
    except UndefinedTypeError:
        layout = None
    except UntypedError:
        raise MemprofError(
            f"cannot look up the type {name}, as there is no type information for {site}",
            remedy="build with `memprof flags --fields`, and give the binary with -b",
        ) from None
    if layout is None:
        raise MemprofError(
            f"the binary defines no type {name} for {site}, or several",
            remedy="give its qualified name, as in ns::Outer::Inner",
        )
    return layout


def _passing(heap: Heap, site: str) -> Iterator[tuple[int, int, Index, Index]]:
    """Yields the location, level, rows and depths of the contexts that pass through a site."""
    levels = np.array(
        [
            next((level for level, frame in enumerate(chain) if _is_at(frame, site)), -1)
            for chain in heap.locations.chains
        ],
        np.int64,
    )
    depths = heap.stacks.first_where(levels >= 0)
    locations = heap.stacks.column(depths, -1)
    if (locations < 0).all():
        warn(f"no stack passes through {site}; give a function's name, or FILE:LINE")
    for location in np.unique(locations[locations >= 0]).tolist():
        rows = np.flatnonzero(locations == location)
        yield location, int(levels[location]), rows, depths[rows]


def _is_at(frame: Frame, site: str) -> bool:
    if place := _FILE_AND_LINE.fullmatch(site):
        return frame.line == int(place[2]) and f"/{frame.file}".endswith(f"/{place[1].lstrip('/')}")
    last_word = re.findall(r"\w+", site.partition("(")[0].partition("<")[0])[-1:]
    if not last_word or last_word[0] not in frame.function:  # most need no demangling
        return False
    name = demangle(frame.function.partition(".")[0]).replace("(anonymous namespace)::", "")
    return bool(re.search(rf"(^|::| ){re.escape(site)}($|[(<\[])", name))
