"""Stacks of readable frames, and the site that each context is charged to."""

import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from memprof.analysis.names import is_allocator, is_standard, readable, valid_text
from memprof.analysis.patterns import name_matcher
from memprof.analysis.table import Labels
from memprof.base.arrays import Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.model.frames import Frame
from memprof.model.heap import Heap


class NamedFrame(NamedTuple):
    function: str  # demangled; `module+0xADDRESS` or a GUID where there is no name
    file: str = ""
    line: int = 0
    column: int = 0
    module: str = ""
    address: int = 0
    inline: bool = False
    home: str = ""  # the file that declares the function, which tells two static ones apart
    decl_line: int = 0
    named: bool = False
    allocator: bool = False
    standard: bool = False  # of the standard library
    module_number: int = -1

    @property
    def identity(self) -> tuple[str, str]:
        """Equal for the frames of one function."""
        return self.function, self.home or self.module


# The site of a context that has no frame, or none that is left. It is always frame 0.
NO_FRAME = NamedFrame("[no frames]")


@dataclass(frozen=True, eq=False)
class Attribution:
    heap: Heap
    frames: list[NamedFrame]
    stacks: Ragged  # of frames, for each context: leaf first, with the allocator's

    @cached_property
    def site_depths(self) -> Index:
        """Where in its stack each site is: the first frame that is no allocator or wrapper.

        A stack of nothing else is charged to its outermost frame.
        """
        depths = self.stacks.first_where(~self.flags("allocator") & ~self.flags("standard"))
        return np.maximum(np.minimum(depths, self.stacks.lengths - 1), 0)

    @cached_property
    def sites(self) -> Index:
        """The frame that each context is charged to."""
        return self.stacks.column(self.site_depths, 0)

    def flags(self, attribute: str) -> Mask:
        return np.array([getattr(frame, attribute) for frame in self.frames], bool)

    def labels(self, attribute: str) -> Labels:
        return Labels.of(getattr(frame, attribute) for frame in self.frames)

    def from_sites(self) -> Ragged:
        """The stacks without the allocator and the wrappers below the site."""
        return self._from(self.site_depths)

    def without_allocator(self) -> Ragged:
        depths = self.stacks.first_where(~self.flags("allocator"))
        return self._from(np.minimum(depths, self.site_depths))

    def passing_through(self, frames: Mask) -> Mask:
        """The contexts that have one of these frames."""
        return self.stacks.first_where(frames) < self.stacks.lengths

    def without(self, frames: Mask) -> "Attribution":
        """With these frames out of every stack, so that their callers become sites."""
        if not frames.any():
            return self
        return replace(self, stacks=self.stacks.keep(self.stacks.lookup(~frames).values))

    def hiding(self, pattern: str) -> "Attribution":
        return self.without(self.matching([pattern]))

    def _from(self, depths: Index) -> Ragged:
        stacks = self.stacks
        return Ragged.gather(stacks.values, stacks.starts + depths, stacks.lengths - depths)

    def matching(self, patterns: Iterable[str]) -> Mask:
        """The frames whose function, file or module matches any of the patterns."""
        matchers = list(map(name_matcher, patterns))
        texts = [(frame.function, frame.file, frame.module) for frame in self.frames]
        matching = {text for text in set().union(*texts) if text and any(m(text) for m in matchers)}
        return np.array([not matching.isdisjoint(three) for three in texts], bool)


def site_stacks(attribution: Attribution) -> Ragged:
    """Each context from its site up. One that has no frame gets the frame that says so."""
    stacks = attribution.from_sites()
    empty = stacks.lengths == 0
    if not empty.any():
        return stacks
    return Ragged.side_by_side([stacks, Ragged.from_lengths(attribution.sites[empty], empty)])


def attribute(heap: Heap) -> Attribution:
    is_leaf = np.zeros(len(heap.locations), bool)
    is_leaf[heap.stacks.values[heap.stacks.starts[heap.stacks.lengths > 0]]] = True
    frames = [NO_FRAME, *_named_frames(heap, is_leaf)]
    lengths = np.array([len(chain) or 1 for chain in heap.locations.chains], np.int64)
    chains = Ragged.from_lengths(np.arange(1, len(frames), dtype=np.int32), lengths)
    return Attribution(heap, frames, heap.stacks.expand(chains))


def _named_frames(heap: Heap, is_leaf: Mask) -> Iterator[NamedFrame]:
    table = heap.locations
    labels = module_labels(heap)
    rows = zip(table.modules.tolist(), table.addresses.tolist(), table.chains, strict=True)
    for leaf, (module, address, chain) in zip(is_leaf.tolist(), rows, strict=True):
        for depth, frame in enumerate(chain or (Frame(""),), start=1):
            yield NamedFrame(
                readable(frame.function) or _stand_in(frame, labels[module], address),
                _tidy(frame.file),
                frame.line,
                frame.column,
                labels[module],
                address,
                inline=depth < len(chain),
                home=_tidy(frame.decl_file or frame.file),
                decl_line=frame.decl_line,
                named=bool(frame.function),
                # The runtime takes every stack from inside its own allocation function.
                allocator=is_allocator(frame) or (leaf and not frame.from_dwarf),
                standard=is_standard(frame, heap.modules[module].name),
                module_number=module,
            )


def _stand_in(frame: Frame, module: str, address: int) -> str:
    return f"{frame.guid:#x}" if frame.guid else f"{module}+{address:#x}"


def module_labels(heap: Heap) -> list[str]:
    return [valid_text(module.label) for module in heap.modules]


@cache
def _tidy(path: str) -> str:
    return valid_text(posixpath.normpath(path)) if path else ""
