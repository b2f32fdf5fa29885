"""A snapshot's trees of holders, as JSON."""

from collections.abc import Mapping
from typing import Any

from memprof.formats.json_values import typed, unsigned
from memprof.model.holders import MAX_PATH_STEPS, MOMENTS, Holder, HolderTree, Path


def encode_holders(trees: Mapping[str, HolderTree]) -> dict[str, Any]:
    """Returns data for JSON. Nodes are depth first, as a depth and a last step."""
    return {
        moment: {
            "runs": tree.runs,
            "untyped_modules": tree.untyped_modules,
            "nodes": [
                [
                    len(path),
                    path[-1],
                    node.type,
                    node.count,
                    node.untouched_size,
                    sorted(node.sizes.items()),
                ]
                for path, node in sorted(tree.nodes.items())
            ],
        }
        for moment, tree in sorted(trees.items())
    }


def decode_holders(document: Any) -> dict[str, HolderTree]:
    """The reverse of `encode_holders`. Raises ValueError, KeyError or TypeError if damaged."""
    if not typed(document, dict).keys() <= set(MOMENTS):
        raise ValueError("it has holders at an unknown moment")
    return {moment: _tree(entry) for moment, entry in document.items()}


def _tree(entry: dict[str, Any]) -> HolderTree:
    nodes: dict[Path, Holder] = {}
    path: Path = ()
    for depth, step, type_, count, untouched, sizes in entry["nodes"]:
        kept = unsigned(depth - 1, min(len(path), MAX_PATH_STEPS - 1))
        path = (*path[:kept], typed(step, str))
        nodes[path] = Holder(
            typed(type_, str),
            unsigned(count),
            None if untouched is None else unsigned(untouched),
            {unsigned(context): unsigned(size) for context, size in sizes},
        )
    if not unsigned(entry["runs"]):
        raise ValueError("its holders are of no run")
    modules = tuple(typed(name, str) for name in entry["untyped_modules"])
    return HolderTree(nodes, entry["runs"], modules)
