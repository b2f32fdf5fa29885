"""Gather the blocks of a tree into nodes, one for each path of variables and fields."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Index
from memprof.base.arrays.interning import factorize
from memprof.model.holders import MAX_PATH_STEPS, Path

MOST_NODES = 200_000  # past this many, a block joins the node of the block that holds it
_WIDE_LEVEL = 64  # blocks, from which numpy is quicker than a loop
_NARROW_RUN = 4096


class Label(NamedTuple):
    """What a pointer adds to a path. With no steps, its block joins the node that holds it."""

    steps: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    owns: bool = False


class Nodes:
    """Node 0 is the root, and has the empty path."""

    def __init__(self, labels: Sequence[Label]) -> None:
        self._labels = labels
        self.paths: list[Path] = [()]
        self.types: dict[Path, str] = {}
        self._parents, self._last_labels = [0], [-1]
        self._children: dict[int, int] = {}

    def of_blocks(self, parents: Index, labels: Index) -> Index:
        """Returns the node of each block. Blocks come breadth first, each with the position of its
        parent (-1: a root) and the number of its label."""
        nodes, start = np.zeros(len(parents) + 1, np.int64), 0  # the last one is the root's
        while start < len(parents):
            end = int(parents.searchsorted(parents.dtype.type(start)))
            if end - start >= _WIDE_LEVEL:
                keys, positions = factorize(nodes[parents[start:end]] << 32 | labels[start:end])
                nodes[start:end] = np.array(list(map(self._child, keys.tolist())))[positions]
            else:  # a linked list has as many levels as blocks
                end = min(start + _NARROW_RUN, len(parents))
                nodes[start:end] = self._of_run(nodes, parents[start:end], labels[start:end], start)
            start = end
        return nodes[:-1]

    def _of_run(self, nodes: Index, parents: Index, labels: Index, start: int) -> list[int]:
        found: list[int] = []
        columns = (parents - start).tolist(), nodes[parents].tolist(), labels.tolist()
        for parent, earlier, label in zip(*columns, strict=True):
            node = found[parent] if parent >= 0 else earlier
            found.append(self._child(node << 32 | label) if label else node)
        return found

    def _child(self, key: int) -> int:
        if (child := self._children.get(key)) is None:
            child = self._children[key] = self._new_child(*divmod(key, 1 << 32))
        return child

    def _new_child(self, parent: int, number: int) -> int:
        label = self._labels[number]
        path = self.paths[parent] + label.steps
        is_too_much = parent and (len(self.paths) >= MOST_NODES or len(path) > MAX_PATH_STEPS)
        if not label.steps or is_too_much:
            return parent
        if (same := self._repeated(parent, number)) is not None:
            return same
        path = path[:MAX_PATH_STEPS]
        first = len(self.paths[parent]) + 1
        for length, declared in zip(range(first, len(path) + 1), label.types, strict=False):
            self.types.setdefault(path[:length], declared)
        self.paths.append(path)
        self._parents.append(parent)
        self._last_labels.append(number)
        return len(self.paths) - 1

    def _repeated(self, parent: int, number: int) -> int | None:
        """Returns the ancestor that a recursive structure leads back to. A raw pointer must repeat
        with the step before it, as C's one `list.head` serves lists of anything."""
        labels, node, seen = self._last_labels, parent, 0
        while node:
            above = self._parents[node]
            if labels[node] == number:
                seen += 1
                is_loop = node == parent or labels[above] == labels[parent] or seen > 1
                if is_loop or self._labels[number].owns:
                    return node
            node = above
        return None
