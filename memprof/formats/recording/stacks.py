"""Expand a recording's tree of frames into the stack of each context."""

import numpy as np

from memprof.base.arrays import Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.formats.recording.reader import Recording
from memprof.model.pc_stacks import PcStacks
from memprof.schemas import recording as schema
from memprof.schemas.recording import Kind


class StackTree:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self._first = int(recording.header["first_context"])
        self._leaves = recording.table(Kind.CONTEXTS, schema.CONTEXT)["node"].astype(np.int64)
        self._nodes = nodes = recording.table(Kind.NODES, schema.NODE)
        is_tree = np.all(nodes["parent"] <= np.arange(len(nodes)))
        recording.require(is_tree, "a frame comes before its caller")

    def has(self, contexts: Index) -> Mask:
        """Return which of these contexts have their stack in the file."""
        positions = contexts - self._first
        found: Mask = (positions >= 0) & (positions < len(self._leaves))
        leaves = self._leaves[positions[found]]
        found[found] = (leaves > 0) & (leaves <= len(self._nodes))
        return found

    def stacks(self, contexts: Index) -> PcStacks:
        """Return the stacks of contexts that the file has, innermost frame first."""
        parents = np.append(0, self._nodes["parent"]).astype(np.int32)
        pcs, of_node = np.unique(self._nodes["pc"], return_inverse=True)
        positions = np.append(0, of_node).astype(np.int32)
        leaves: Index = self._leaves[contexts - self._first]
        lengths = self._depths(parents)[leaves]
        stacks = Ragged.from_lengths(np.empty(lengths.sum(), np.int32), lengths)
        order = np.argsort(-lengths, kind="stable")  # so that the unfinished ones come first
        nodes, places = leaves[order], stacks.starts[order]
        for unfinished in (len(lengths) - np.cumsum(np.bincount(lengths)))[:-1].tolist():
            nodes, places = nodes[:unfinished], places[:unfinished]
            stacks.values[places] = positions[nodes]
            nodes, places = parents[nodes], places + 1
        return PcStacks.of_numbered(pcs, stacks)

    def _depths(self, parents: Index) -> Index:
        """Each round doubles the distance to the ancestor that a node has counted up to."""
        depths = np.minimum(np.arange(len(parents)), 1)
        for _ in range(schema.MOST_FRAMES.bit_length()):
            depths, parents = depths + depths[parents], parents[parents]
        self._recording.require(depths.max() <= schema.MOST_FRAMES, "a stack is too deep")
        return depths
