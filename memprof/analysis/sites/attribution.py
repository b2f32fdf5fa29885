"""Stacks of readable frames, and the site that each context is charged to."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from memprof.analysis.sites.named_frames import NO_FRAME, NamedFrame, named_frames
from memprof.analysis.sites.patterns import NameList
from memprof.analysis.table import Labels, number_distinct
from memprof.base.arrays import Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.model.heap import Heap

__all__ = ["Attribution", "NamedFrame", "attribute", "from_depths", "site_stacks"]


class _Sites(NamedTuple):
    depths: Index
    frames: Index
    callees: Index
    reach: Index  # how many of a stack's locations had to be looked at


@dataclass(frozen=True, eq=False)
class Attribution:
    """A heap with readable frames, and the site that each of its contexts is charged to.

    The heap's stacks hold locations, each of which stands for a chain of inlined frames. Most
    questions need only the first few frames, so stacks are expanded no further than asked.
    """

    heap: Heap
    frames: list[NamedFrame]
    chains: Ragged  # of frames, for each location: innermost first, without the hidden ones

    @cached_property
    def stacks(self) -> Ragged:
        """Each context's frames, leaf first, including the allocator's."""
        return self.heap.stacks.expand(self.chains)

    @property
    def site_depths(self) -> Index:
        """Where in its stack each site is: the first frame that is neither the allocator nor the
        standard library. A stack of nothing else is charged to its outermost frame."""
        return self._sites.depths

    @property
    def sites(self) -> Index:
        """The frame that each context is charged to."""
        return self._sites.frames

    @property
    def site_callees(self) -> Index:
        """The frame that each site calls; the site itself if it is the leaf."""
        return self._sites.callees

    def flags(self, attribute: str) -> Mask:
        """Return a boolean attribute of `NamedFrame` for every frame."""
        if attribute not in self._flags:
            values = map(bool, map(attrgetter(attribute), self.frames))
            self._flags[attribute] = np.fromiter(values, bool, len(self.frames))
        return self._flags[attribute].copy()

    def labels(self, attribute: str) -> Labels:
        """Return a text attribute of `NamedFrame` for every frame."""
        texts, numbers = self.numbered(attribute, attrgetter(attribute))
        return Labels.of(map(str, texts)).take(numbers)

    def numbered(
        self, name: str, key: Callable[[NamedFrame], Hashable]
    ) -> tuple[list[Hashable], Index]:
        """Return the frames' distinct keys, and each frame's index among them. Cached by `name`."""
        if name not in self._numberings:
            self._numberings[name] = number_distinct(map(key, self.frames))
        return self._numberings[name]

    def stacks_of(self, contexts: Index) -> Ragged:
        """Return the frames of these contexts, leaf first."""
        return self.heap.stacks.take(contexts).expand(self.chains)

    def heads(self, last: Mask, contexts: Index) -> Ragged:
        """Return the start of these contexts' stacks, reaching one location past both the site and
        the first frame in `last`."""
        reach = np.maximum(self._reach(last), self._sites.reach) + 1
        return self._first_locations(reach[contexts], contexts)

    def from_sites(self) -> Ragged:
        """The stacks without the allocator and the standard library below the site."""
        return from_depths(self.heap.stacks.expand(self.chains), self.site_depths)

    def near_and_far(self, contexts: Index) -> tuple[Ragged, Ragged]:
        """Return these contexts' stacks from the site up, in two parts: the first few as frames,
        and the rest as locations."""
        stacks = self.heap.stacks
        lengths = stacks.lengths[contexts]
        reach = np.minimum(self._sites.reach[contexts], lengths)
        near = from_depths(self._first_locations(reach, contexts), self.site_depths[contexts])
        return near, Ragged.gather(stacks.values, stacks.starts[contexts] + reach, lengths - reach)

    def below_sites(self) -> tuple[Index, Index]:
        """Return how many frames of each stack are the allocator's, and the frame after them."""
        heads = self._first_locations(self._sites.reach)
        depths = np.minimum(heads.first_where(~self.flags("allocator")), self.site_depths)
        return depths, heads.column(depths, 0)

    def passing_through(self, frames: Mask) -> Mask:
        """Return which contexts have one of these frames in their stack."""
        return self._reach(frames) <= self.heap.stacks.lengths

    def without(self, frames: Mask) -> "Attribution":
        """Return a copy without these frames in any stack, so that their callers become sites."""
        if not frames.any():
            return self
        other = replace(self, chains=self.chains.keep(~frames[self.chains.values]))
        vars(other).update(_flags=self._flags, _numberings=self._numberings)
        return other

    def only(self, contexts: Mask) -> "Attribution":
        """With only these contexts. Frames keep their numbers."""
        return self if contexts.all() else replace(self, heap=self.heap.only(contexts))

    def renamed(self, frames: list[NamedFrame]) -> "Attribution":
        """Return a copy with other names for the same frames, and the same sites."""
        other = replace(self, frames=frames)
        vars(other).update(_sites=self._sites)
        return other

    def matching(self, patterns: Sequence[str]) -> Mask:
        """The frames whose function, file or module matches any of the patterns."""
        if not patterns:
            return np.zeros(len(self.frames), bool)
        texts, numbers = number_distinct(
            text for frame in self.frames for text in (frame.function, frame.file, frame.module)
        )
        found = np.any(list(map(NameList(texts).matching, patterns)), axis=0)
        found &= np.array(list(map(bool, texts)))
        frames: Mask = found[numbers].reshape(-1, 3).any(axis=1)
        return frames

    @cached_property
    def _flags(self) -> dict[str, Mask]:
        return {}

    @cached_property
    def _numberings(self) -> dict[str, tuple[list[Hashable], Index]]:
        return {}

    @cached_property
    def _sites(self) -> _Sites:
        is_standard, is_replaced = self.flags("standard"), self.flags("replaced")
        is_site = ~self.flags("allocator") & ~is_standard
        reach = self._reach(is_site)
        # The helpers of a program's own `operator new` lie below it, and are not sites.
        replaced = np.flatnonzero(self.passing_through(is_replaced) if is_replaced.any() else [])
        reach[replaced] = self.heap.stacks.lengths[replaced]
        heads = self._first_locations(reach)
        depths = heads.first_where(is_site)
        some = heads.take(replaced)
        below = some.first_where(is_replaced)
        depths[replaced] = below + from_depths(some, below).first_where(is_site)

        depths = np.maximum(np.minimum(depths, heads.lengths - 1), 0)
        # If only the loader or the C library called into the C++ library, charge the C++ library.
        is_system_call = (self.flags("system") & ~is_standard)[heads.column(depths, 0)]
        depths -= is_system_call & is_standard[heads.column(np.maximum(depths - 1, 0), 0)]
        callees = heads.column(np.maximum(depths - 1, 0), 0)
        return _Sites(depths.astype(np.int32), heads.column(depths, 0), callees, reach)

    def _reach(self, frames: Mask) -> Index:
        """Return how many locations of each stack it takes to reach one of these frames, or the
        stack's length plus one if it has none."""
        has_one = self.chains.lookup(frames).reduce(np.logical_or, False)
        return (self.heap.stacks.first_where(has_one) + 1).astype(np.int32)

    def _first_locations(self, counts: Index, contexts: Index | slice = slice(None)) -> Ragged:
        stacks = self.heap.stacks
        counts = np.minimum(counts, stacks.lengths[contexts])
        return Ragged.gather(stacks.values, stacks.starts[contexts], counts).expand(self.chains)


def from_depths(stacks: Ragged, depths: Index) -> Ragged:
    """Return each stack without its first `depths` frames."""
    return Ragged.gather(stacks.values, stacks.starts + depths, stacks.lengths - depths)


def site_stacks(attribution: Attribution) -> Ragged:
    """Return each context's frames from its site up. An empty stack gets NO_FRAME."""
    stacks = attribution.from_sites()
    empty = stacks.lengths == 0
    if not empty.any():
        return stacks
    return Ragged.side_by_side([stacks, Ragged.from_lengths(attribution.sites[empty], empty)])


def attribute(heap: Heap) -> Attribution:
    """Give the heap's frames readable names, so that sites can be chosen."""
    frames = [NO_FRAME, *named_frames(heap)]
    lengths = np.array([len(chain) or 1 for chain in heap.locations.chains], np.int64)
    chains = Ragged.from_lengths(np.arange(1, len(frames), dtype=np.int32), lengths)
    return Attribution(heap, frames, chains)
