"""The memory that the allocator would give back if a type were smaller."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from memprof.analysis.fields.size_classes import Allocator
from memprof.base.arrays import Array, Index
from memprof.model.mibs import Mibs
from memprof.model.types import AllocationType, Layout, flexible_tail

_SAMPLES = 32  # sizes that stand for the blocks of a context whose sizes vary


class Saving(NamedTuple):
    total: int  # over all the blocks that were allocated
    peak: int | None  # over those that were live at the peak
    is_estimate: bool  # sizes vary, or an array may have capacity that was never touched


class NextClass(NamedTuple):
    missing: int  # the bytes that an object must lose to fit the next smaller size class
    saving: Saving


class _Blocks(NamedTuple):
    """A row for each group of blocks of one size. Counts can be fractions where sizes vary."""

    sizes: Array
    prefixes: Array
    is_array: Array
    counts: Array
    peak_counts: Array


class Allocations:
    """The blocks that hold one type."""

    def __init__(
        self, mibs: Mibs, parts: Sequence[tuple[AllocationType, Index]], allocator: Allocator
    ) -> None:
        self._mibs, self._parts, self.allocator = mibs, parts, allocator
        self._layout = parts[0][0].layout
        self._rows = np.concatenate([rows for _, rows in parts])
        self.have_payload = any(answer.shape == "header" for answer, _ in parts)

    def saving(self, before: Layout, after: Layout) -> Saving:
        """Returns what is saved by changing the type from one proposed layout to another."""
        return self._between(self._requests(before), self._requests(after))

    def next_class(self, layout: Layout) -> NextClass | None:
        """Returns how far a proposed layout is from a smaller size class.

        It is None unless all blocks have one size and hold one object.
        """
        requests = self._requests(layout)
        if self._blocks.is_array.any() or requests.min() != requests.max():
            return None
        if (below := self.allocator.class_below(int(requests[0]))) is None:
            return None
        missing = int(requests[0]) - below
        if missing >= layout.size:
            return None
        return NextClass(missing, self._between(requests, requests - missing))

    def _between(self, before: Array, after: Array) -> Saving:
        blocks = self._blocks
        gains = self.allocator.footprints(before) - self.allocator.footprints(after)
        has_peak = self._mibs.has("peak_size")[self._rows].all()
        return Saving(
            round(float(gains @ blocks.counts)),
            round(float(gains @ blocks.peak_counts)) if has_peak else None,
            bool(blocks.is_array.any() or self._varies.any()),
        )

    def _requests(self, layout: Layout) -> Array:
        """Returns the size of each group's blocks if the type had this layout."""
        blocks, old = self._blocks, self._layout
        gain = old.size - layout.size
        # A block with a flexible array may be sized from that array's offset.
        if (tail := flexible_tail(old)) and (new_tail := flexible_tail(layout)):
            gain = min(gain, tail.offset - new_tail.offset)
        objects = np.where(blocks.is_array, (blocks.sizes - blocks.prefixes) // old.size, 1)
        requests: Array = blocks.sizes - gain * np.maximum(objects, 0)
        return requests

    @cached_property
    def _varies(self) -> Array:
        varies: Array = self._mibs["min_size"][self._rows] != self._mibs["max_size"][self._rows]
        return varies

    @cached_property
    def _blocks(self) -> _Blocks:
        """A profile has only the least, mean and greatest size of a context's blocks. Where they
        differ, sizes are taken to be spread evenly around the mean."""
        mibs, rows = self._mibs, self._rows
        lengths = [len(some) for _, some in self._parts]
        counts = mibs["alloc_count"][rows].astype(float)
        means = mibs["total_size"][rows] / np.maximum(counts, 1)
        peaks = mibs["peak_size"][rows] if mibs.has("peak_size")[rows].all() else 0 * means
        reach = np.minimum(means - mibs["min_size"][rows], mibs["max_size"][rows] - means)
        samples = np.where(self._varies, _SAMPLES, 1)
        owners = np.repeat(np.arange(len(rows)), samples)
        numbers = np.arange(len(owners)) - (np.cumsum(samples) - samples)[owners]
        sizes = means[owners] + reach[owners] * ((2 * numbers + 1) / samples[owners] - 1)
        return _Blocks(
            np.rint(np.minimum(sizes, 2.0**62)).astype(np.int64),
            np.repeat([answer.prefix for answer, _ in self._parts], lengths)[owners],
            np.repeat([answer.shape == "array" for answer, _ in self._parts], lengths)[owners],
            (counts / samples)[owners],
            (peaks / np.maximum(means, 1) / samples)[owners],
        )
