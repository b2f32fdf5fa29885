"""Pair up the functions, lines, files and modules of two builds, by name and never by address."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from dataclasses import replace

import numpy as np

from memprof.analysis.compare.moves import groups_after_moves
from memprof.analysis.compare.pairing import PairedPlace, pair_lines, pair_namesakes
from memprof.analysis.sites.attribution import Attribution, NamedFrame, attribute
from memprof.analysis.sites.grouping import BY_FRAME
from memprof.analysis.sites.names import without_numbers
from memprof.analysis.table import number_distinct
from memprof.analysis.tables.rows import LABELLED
from memprof.base.arrays import Index, Mask, sum_by
from memprof.base.arrays.interning import number_rows
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn

UNNAMED = "[unnamed code]"

Pair = tuple[Attribution, Attribution]
Keys = list[list[Hashable]]  # for each side, a key for each frame


def aligned(base: Attribution, new: Attribution) -> Pair:
    """Return both sides with names that can be compared, even if one or both lack a binary."""
    base, new = _with_names_of(base, new), _with_names_of(new, base)
    return _pooled(base, new, "new profile"), _pooled(new, base, "baseline")


def _with_names_of(side: Attribution, other: Attribution) -> Attribution:
    """Borrow the names of a module that both have, if only the other was given its binary."""
    heap, lender = side.heap, other.heap
    named = {module.key: number for number, module in enumerate(lender.modules) if module.name}
    modules, chains = list(heap.modules), list(heap.locations.chains)
    for number, module in enumerate(heap.modules):
        if module.name or module.key not in named:
            continue
        modules[number] = lender.modules[named[module.key]]
        rows = lender.locations_of(named[module.key]).tolist()
        known = {int(lender.locations.addresses[row]): lender.locations.chains[row] for row in rows}
        for row in heap.locations_of(number).tolist():
            chains[row] = known.get(int(heap.locations.addresses[row]), ())
    if modules == list(heap.modules):
        return side
    locations = replace(heap.locations, chains=tuple(chains))
    return attribute(replace(heap, modules=tuple(modules), locations=locations))


def _pooled(side: Attribution, other: Attribution, other_name: str) -> Attribution:
    """Return the side with its unnamed frames as one function, UNNAMED.

    An address means nothing in another build, so a rebuilt system library would otherwise show as
    sites that are gone and sites that are new. Named frames are pooled too if the other side has no
    names to match them with. A GUID holds in every build, and stays.
    """
    if not side.heap.origin.has_addresses:
        return side
    shared = {module.key for module in other.heap.modules if module.is_real}
    is_shared = np.array([module.key in shared for module in side.heap.modules] + [True])
    owners = np.array([frame.module_number for frame in side.frames])
    is_named = side.flags("named")
    is_unmatched = is_named & _without_counterpart(side, other)[owners]
    if size := side.heap.mibs.total("total_size", is_unmatched[side.sites]):
        warn(
            f"a binary of the {other_name} is missing, so its sites match none, and both sides' "
            f"count as {UNNAMED}; give it with --profiled-binary",
            "unmatched",
            is_minor=size * 100 < side.heap.total_size,
        )
    frames = list(side.frames)
    for number in np.flatnonzero((is_unmatched | ~is_named) & ~is_shared[owners]).tolist():
        frames[number] = frames[number]._replace(
            function=UNNAMED, home=UNNAMED, file="", line=0, column=0, named=False
        )
    return side.renamed(frames)


def _without_counterpart(side: Attribution, other: Attribution) -> Mask:
    """Return which modules' counterparts on the other side have sites but no binary."""
    ours, theirs = side.heap.modules, other.heap.modules
    keys = {module.key for module in ours}
    with_sites = {other.frames[site].module_number for site in np.unique(other.sites).tolist()}
    nameless = {
        module.program
        for number, module in enumerate(theirs)
        if number in with_sites and module.is_real and not module.name and module.key not in keys
    }
    known = {part for module in theirs for part in (module.key, module.name)}
    lacks = [m.program in nameless and m.key not in known and m.name not in known for m in ours]
    return np.array([*lacks, False])


def match_frames(sides: Pair, by: str) -> tuple[int, Index, Index]:
    """How many groups the two sides have in all, and the group of each frame of each side."""
    keys = {"function": _functions, "line": _lines, "file": _files, "module": _modules}[by](sides)
    distinct, groups = number_distinct([*keys[0], *keys[1]])
    return len(distinct), groups[: len(keys[0])], groups[len(keys[0]) :]


def match_contexts(sides: Pair, by: str) -> tuple[int, Index, Index]:
    """How many groups the two sides have in all, and the group of each context of each side.

    Two stacks match if their functions do, from the site up. A context of the baseline whose code
    was renamed or moved is in the group of its new place.
    """
    if by in LABELLED:
        names, members = LABELLED[by](sides[0].heap, sides[1].heap)
        return len(names), members[0], members[1]
    count, *of_frames = match_frames(sides, "function" if by == "context" else by)
    pairs = list(zip(sides, of_frames, strict=True))
    if by == "context":
        stacks = [side.from_sites().lookup(numbers) for side, numbers in pairs]
        distinct, numbers = number_rows(Ragged.stacked(stacks))
        count, groups = len(distinct), np.split(numbers, [len(stacks[0])])
    else:
        groups = [numbers[side.sites] for side, numbers in pairs]
    if by == "module":
        return count, groups[0], groups[1]
    functions = of_frames if by in ("context", "function") else match_frames(sides, "function")[1:]
    return count, groups_after_moves(sides, functions, groups, count), groups[1]


def _modules(sides: Pair) -> Keys:
    """Return each frame's module. The two programs match, whatever their files are called."""
    keys: Keys = []
    for side in sides:
        programs = [module.label for module in side.heap.modules if module.program]
        names = map(BY_FRAME["module"].name, side.frames)
        keys.append([None if [name] == programs else name for name in names])
    return keys


def _files(sides: Pair) -> Keys:
    keys = _by_name_and_path(sides, lambda f: (f.file.rpartition("/")[2], f.file))
    return [
        [key if frame.file else module for key, frame, module in zip(*rows, strict=True)]
        for rows in zip(keys, (side.frames for side in sides), _modules(sides), strict=True)
    ]


def _functions(sides: Pair) -> Keys:
    """Return each frame's function.

    A lambda's number changes when another is added above it, so functions whose names differ only
    in such numbers are paired by their size and position.
    """
    names = {frame.function for side in sides for frame in side.frames if frame.named}
    stems = {name: stem for name in names if (stem := without_numbers(name))}
    keys = _by_name_and_path(sides, lambda f: (stems.get(f.function, f.function), f.identity[1]))
    namesakes: dict[Hashable, tuple[dict[str, PairedPlace], ...]] = defaultdict(lambda: ({}, {}))
    found = []
    for number, side in enumerate(sides):
        sizes = _sizes_of_sites(side)
        for at, frame in enumerate(side.frames):
            if frame.function in stems:
                places = namesakes[keys[number][at]][number]
                place = places.setdefault(frame.function, PairedPlace(frame))
                place.size += sizes[at]
                found.append((number, at, place))
    for old, new in namesakes.values():
        pair_namesakes(list(old.values()), list(new.values()))
    for number, at, place in found:
        keys[number][at] = place.key
    return keys


def _sizes_of_sites(side: Attribution) -> list[float]:
    """For each frame, the bytes that are charged to it in a run."""
    sizes = sum_by(side.sites, side.heap.mibs["total_size"], len(side.frames))
    return [size / side.heap.runs for size in sizes.tolist()]


def _by_name_and_path(sides: Pair, identity: Callable[[NamedFrame], tuple[str, str]]) -> Keys:
    """Return each frame's name, with as much of the end of its path as tells it from others of that
    name. Mostly that is nothing, which lets builds in different directories match."""
    identities = [list(map(identity, side.frames)) for side in sides]
    paths: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
    for side, pairs in enumerate(identities):
        for name, path in pairs:
            paths[name][side].add(path)
    kept = {name: max(map(_distinguishing_depth, both)) for name, both in paths.items()}
    return [[(name, _tail(path, kept[name])) for name, path in pairs] for pairs in identities]


def _tail(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.split("/")[-depth:]) if depth else ()


def _distinguishing_depth(paths: set[str]) -> int:
    depth = 0
    while len({_tail(path, depth) for path in paths}) < len(paths):
        depth += 1
    return depth


def _lines(sides: Pair) -> Keys:
    functions = _functions(sides)
    lines: dict[Hashable, tuple[dict[int, PairedPlace], dict[int, PairedPlace]]] = defaultdict(
        lambda: ({}, {})
    )
    for number, side in enumerate(sides):
        sizes = _sizes_of_sites(side)
        for site in np.unique(side.sites).tolist():
            frame = side.frames[site]
            line = lines[functions[number][site]][number].setdefault(frame.line, PairedPlace(frame))
            line.size += sizes[site]
    for both in lines.values():
        pair_lines(*([side[line] for line in sorted(side)] for side in both))

    def key(number: int, function: Hashable, frame: NamedFrame) -> Hashable:
        line = lines[function][number].get(frame.line)
        return line.key if line else function

    return [
        [key(number, *pair) for pair in zip(functions[number], side.frames, strict=True)]
        for number, side in enumerate(sides)
    ]
