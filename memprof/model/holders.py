"""Who holds the live blocks: a tree of variables and fields, from `run --holders`."""

from collections import Counter
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field, replace

MOMENTS = ("peak", "end")
MAX_PATH_STEPS = 64

Path = tuple[str, ...]  # from a root: a variable, and then fields such as "Shop.orders"


@dataclass(frozen=True)
class Holder:
    """One variable or field, with the blocks that it holds directly."""

    type: str = ""  # as declared; empty if unknown
    count: int = 0  # objects, or the elements of containers
    untouched_size: int | None = 0  # None: accesses were not counted
    sizes: Mapping[int, int] = field(default_factory=dict)  # bytes by context id

    def joined(self, other: "Holder") -> "Holder":
        """Returns the sum of two holders that have one path."""
        mine, theirs = self.untouched_size, other.untouched_size
        sizes = Counter(self.sizes)
        sizes.update(other.sizes)
        return Holder(
            max(self.type, other.type),
            self.count + other.count,
            None if mine is None or theirs is None else mine + theirs,
            dict(sorted(sizes.items())),
        )

    def times(self, weight: int) -> "Holder":
        untouched = self.untouched_size and self.untouched_size * weight
        sizes = {context: size * weight for context, size in self.sizes.items()}
        return Holder(self.type, self.count * weight, untouched, sizes)


@dataclass(frozen=True)
class HolderTree:
    """The holders at one moment, summed over processes and runs. Every node has its parent."""

    nodes: Mapping[Path, Holder] = field(default_factory=dict)
    runs: int = 1
    untyped_modules: tuple[str, ...] = ()  # that hold or allocate blocks, and have no types

    @classmethod
    def sum_of(cls, trees: Sequence["HolderTree"]) -> "HolderTree":
        nodes = dict(trees[0].nodes)
        for tree in trees[1:]:
            for path, holder in tree.nodes.items():
                nodes[path] = nodes[path].joined(holder) if path in nodes else holder
        modules = sorted({name for tree in trees for name in tree.untyped_modules})
        return cls(nodes, sum(tree.runs for tree in trees), tuple(modules))

    @property
    def total_size(self) -> int:
        return sum(sum(holder.sizes.values()) for holder in self.nodes.values())

    def limited(self, most: int) -> "HolderTree":
        """Returns the roots and the `most` largest nodes. The others' bytes go to their parents."""
        if len(self.nodes) <= most:
            return self
        deepest_first = sorted(self.nodes, key=len, reverse=True)
        held = Counter({path: sum(holder.sizes.values()) for path, holder in self.nodes.items()})
        for path in deepest_first:
            held[path[:-1]] += held[path]
        kept = set(sorted(self.nodes, key=lambda path: (-held[path], path))[:most])
        nodes = dict(self.nodes)
        for path in deepest_first:
            if len(path) > 1 and path not in kept:
                nodes[path[:-1]] = nodes[path[:-1]].joined(
                    replace(nodes.pop(path), type="", count=0)
                )
        return replace(self, nodes=nodes)

    def times(self, weight: int) -> "HolderTree":
        nodes = {path: holder.times(weight) for path, holder in self.nodes.items()}
        return replace(self, nodes=nodes, runs=self.runs * weight)

    def only(self, contexts: Container[int]) -> "HolderTree":
        """Returns the tree with the bytes of these context ids alone."""
        nodes = {}
        for path, holder in self.nodes.items():
            sizes = {context: size for context, size in holder.sizes.items() if context in contexts}
            if not sizes:
                holder = Holder(holder.type)
            elif len(sizes) < len(holder.sizes):  # it is not known whose bytes were untouched
                holder = replace(holder, sizes=sizes, untouched_size=None)
            nodes[path] = holder
        return replace(self, nodes=nodes)


def joined_trees(
    trees: Mapping[str, HolderTree], others: Mapping[str, HolderTree], weight: int = 1
) -> dict[str, HolderTree]:
    """Returns the sum of two heaps' trees by moment, with the second counted `weight` times."""
    joined = dict(trees)
    for moment, tree in others.items():
        tree = tree if weight == 1 else tree.times(weight)
        joined[moment] = HolderTree.sum_of([joined[moment], tree]) if moment in joined else tree
    return joined
