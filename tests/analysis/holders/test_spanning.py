"""The choice of one holder for each block, and the paths, on graphs of any shape."""

import numpy as np
import pytest

from memprof.analysis.holders.paths import Label, Nodes
from memprof.analysis.holders.spanning import spanning_tree
from memprof.model.holders import Holder, HolderTree


def parents_of(edges, root):
    sources, targets, scores = np.array(edges).T
    order, chosen = spanning_tree(sources, targets, scores.astype(np.int16), root)
    assert targets[chosen].tolist() == order.tolist()
    return dict(zip(order.tolist(), sources[chosen].tolist(), strict=True))


def test_a_cycle_is_entered_once_and_keeps_what_it_owns():
    # 0 and 1 point to each other, and 1 owns 2. The root, 4, refers to all. 3 is leaked.
    edges = [(0, 1, 0), (1, 0, 3), (1, 2, 0), (4, 0, 4), (4, 1, 5), (4, 2, 1), (3, 0, 0)]
    assert parents_of(edges, 4) == {0: 4, 1: 0, 2: 1}


@pytest.mark.parametrize("seed", range(20))
def test_every_reachable_block_gets_one_holder_that_comes_before_it(seed):
    root, random = 60, np.random.default_rng(seed)
    edges = [(root, 0, 9), *random.integers(0, (root + 1, root, 6), (150, 3)).tolist()]
    reachable = {root}
    for _ in range(root):
        reachable |= {target for source, target, _ in edges if source in reachable}
    seen = {root}
    for block, parent in parents_of(edges, root).items():
        assert parent in seen
        seen.add(block)
    assert seen == reachable


def test_a_long_chain_of_two_types_has_few_nodes():
    nodes = Nodes([Label(), Label(("head",)), Label(("A.b",)), Label(("B.a",))])
    labels = np.array([1, *[2, 3] * 50_000])
    found = nodes.of_blocks(np.arange(len(labels)) - 1, labels)
    assert len(nodes.paths) == 5 and np.bincount(found).tolist() == [0, 1, 1, 50_000, 49_999]


def test_a_limited_tree_keeps_every_byte():
    nodes = {("a",): Holder(), **{("a", str(n)): Holder(sizes={n % 2: n}) for n in range(10)}}
    tree = HolderTree(nodes).limited(3)
    assert tree.nodes.keys() == {("a",), ("a", "8"), ("a", "9")} and tree.total_size == 45
