"""Pair up the functions, lines, files and modules of two builds, by name and never by address."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from memprof.analysis.grouping import BY_FRAME
from memprof.analysis.sites import Attribution, NamedFrame, attribute
from memprof.analysis.table import number_distinct
from memprof.analysis.type_names import type_labels
from memprof.base.arrays import Index, sum_by
from memprof.base.arrays.interning import number_rows
from memprof.base.arrays.ragged import Ragged

UNNAMED = "[unnamed code]"

Pair = tuple[Attribution, Attribution]
Keys = list[list[Hashable]]  # for each side, a key for each frame


def aligned(base: Attribution, new: Attribution) -> Pair:
    """Make the names of two sides comparable, where one or both lack a binary."""
    base, new = _with_names_of(base, new), _with_names_of(new, base)
    return _pooled(base, new), _pooled(new, base)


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


def _pooled(side: Attribution, other: Attribution) -> Attribution:
    """An address means nothing in another build, so such frames become one function. Otherwise a
    rebuilt system library would show as sites gone and sites new. A GUID holds in every build."""
    if side.heap.origin.is_index:
        return side
    shared = {module.key for module in other.heap.modules if module.is_real}
    is_shared = [module.key in shared for module in side.heap.modules] + [True]
    frames = [
        frame
        if frame.named or is_shared[frame.module_number]
        else frame._replace(function=UNNAMED, home=UNNAMED)
        for frame in side.frames
    ]
    return replace(side, frames=frames)


def match_frames(sides: Pair, by: str) -> tuple[int, Index, Index]:
    """How many groups the two sides have in all, and the group of each frame of each side."""
    keys = {"function": _functions, "line": _lines, "file": _files, "module": _modules}[by](sides)
    distinct, groups = number_distinct([*keys[0], *keys[1]])
    return len(distinct), groups[: len(keys[0])], groups[len(keys[0]) :]


def match_contexts(sides: Pair, by: str) -> tuple[int, Index, Index]:
    """The same for each context. Two stacks match if their functions do, from the site up."""
    if by == "type":
        names, members = type_labels(sides[0].heap, sides[1].heap)
        return len(names), members[0], members[1]
    count, *of_frames = match_frames(sides, "function" if by == "context" else by)
    if by != "context":
        return count, of_frames[0][sides[0].sites], of_frames[1][sides[1].sites]
    stacks = [
        side.from_sites().lookup(groups) for side, groups in zip(sides, of_frames, strict=True)
    ]
    distinct, numbers = number_rows(Ragged.stacked(stacks))
    return len(distinct), numbers[: len(stacks[0])], numbers[len(stacks[0]) :]


def _modules(sides: Pair) -> Keys:
    """A program is its predecessor's match, whatever the two files are called."""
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
    return _by_name_and_path(sides, lambda frame: frame.identity)


def _by_name_and_path(sides: Pair, identity: Callable[[NamedFrame], tuple[str, str]]) -> Keys:
    """Builds are made in different folders. So a name keeps only as much of its path's end as it
    takes to tell it from its namesakes on either side: mostly nothing."""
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


class _Line:
    """An allocating line of one function on one side."""

    def __init__(self, frame: NamedFrame) -> None:
        self.number, self.offset, self.column = (
            frame.line,
            frame.line - frame.decl_line,
            frame.column,
        )
        self.size = 0.0  # per run
        self.key: Hashable = self


def _lines(sides: Pair) -> Keys:
    functions = _functions(sides)
    lines: dict[Hashable, tuple[dict[int, _Line], dict[int, _Line]]] = defaultdict(lambda: ({}, {}))
    for number, side in enumerate(sides):
        sizes = sum_by(side.sites, side.heap.mibs["total_size"], len(side.frames))
        for site in np.unique(side.sites).tolist():
            frame = side.frames[site]
            line = lines[functions[number][site]][number].setdefault(frame.line, _Line(frame))
            line.size += int(sizes[site]) / side.heap.runs
    for both in lines.values():
        _pair_lines(*([side[line] for line in sorted(side)] for side in both))

    def key(number: int, function: Hashable, frame: NamedFrame) -> Hashable:
        line = lines[function][number].get(frame.line)
        return line.key if line else function

    return [
        [key(number, *pair) for pair in zip(functions[number], side.frames, strict=True)]
        for number, side in enumerate(sides)
    ]


def _pair_lines(old: Sequence[_Line], new: Sequence[_Line]) -> None:
    """Edits move a function's lines but seldom reorder them. So equally many lines pair up in
    order, and otherwise those go first that look most alike."""
    likenesses: Iterable[Callable[[_Line], Hashable]] = (
        lambda line: (line.column, line.size),
        lambda line: (line.column, line.offset),
        lambda line: line.column,
        lambda line: line.offset,
    )
    for likeness in likenesses:
        if len(old) == len(new):
            break
        waiting: dict[Hashable, list[_Line]] = defaultdict(list)
        for line in reversed(old):
            waiting[likeness(line)].append(line)
        for line in new:
            if alike := waiting[likeness(line)]:
                line.key = alike.pop()
        taken = {line.key for line in new}
        old, new = [x for x in old if x not in taken], [x for x in new if x.key is x]
    if len(old) == len(new):
        for before, after in zip(old, new, strict=True):
            after.key = before
