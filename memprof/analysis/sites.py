"""Stacks of readable frames, and the site that each context is charged to."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from memprof.analysis.names import prepare_readable, readable, valid_text
from memprof.analysis.patterns import NameList
from memprof.analysis.reserve import RESERVE, reserve_contexts
from memprof.analysis.table import Labels, number_distinct
from memprof.base.arrays import Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.model.frames import Frame
from memprof.model.heap import Heap
from memprof.symbols import provenance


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
    replaceable: bool = False  # an allocator that the program may have its own version of
    system: bool = False  # in the C library, the C++ library or the loader
    block_use: int = 0
    folded_with: tuple[str, ...] = ()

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
        """Where in its stack each site is: the first frame that is neither the allocator nor the
        standard library. A stack of nothing else is charged to its outermost frame."""
        stacks, is_standard = self.stacks, self.flags("standard")
        is_site = ~self.flags("allocator") & ~is_standard
        depths = stacks.first_where(is_site)
        if (is_replaced := self._replaced_allocators()).any():
            # The helpers of a program's own `operator new` lie below it, and are no sites.
            found = stacks.first_where(is_replaced)
            rows = np.flatnonzero((found < stacks.lengths) & (found > depths))
            depths[rows] = found[rows] + self._from(found[rows], rows).first_where(is_site)
        depths = np.maximum(np.minimum(depths, stacks.lengths - 1), 0)
        # What the loader or the C library has the C++ library allocate is that library's own.
        is_system_call = (self.flags("system") & ~is_standard)[stacks.column(depths, 0)]
        depths -= is_system_call & is_standard[stacks.column(np.maximum(depths - 1, 0), 0)]
        return depths

    @cached_property
    def sites(self) -> Index:
        """The frame that each context is charged to."""
        return self.stacks.column(self.site_depths, 0)

    def flags(self, attribute: str) -> Mask:
        return np.fromiter(map(bool, map(attrgetter(attribute), self.frames)), bool)

    def labels(self, attribute: str) -> Labels:
        return Labels.of(getattr(frame, attribute) for frame in self.frames)

    def from_sites(self) -> Ragged:
        """The stacks without the allocator and the wrappers below the site."""
        return self._from(self.site_depths)

    def allocator_depths(self) -> Index:
        """How many frames of each stack are the allocator's."""
        return np.minimum(self.stacks.first_where(~self.flags("allocator")), self.site_depths)

    def without_allocator(self, contexts: Index) -> Ragged:
        return self._from(self.allocator_depths()[contexts], contexts)

    def passing_through(self, frames: Mask) -> Mask:
        """The contexts that have one of these frames."""
        return self.stacks.first_where(frames) < self.stacks.lengths

    def without(self, frames: Mask) -> "Attribution":
        """With these frames out of every stack, so that their callers become sites."""
        if not frames.any():
            return self
        return replace(self, stacks=self.stacks.keep(self.stacks.lookup(~frames).values))

    def renamed(self, frames: list[NamedFrame]) -> "Attribution":
        """With other names for the same frames. The sites stay, and are not looked for again."""
        other = replace(self, frames=frames)
        vars(other).update(site_depths=self.site_depths, sites=self.sites)
        return other

    def hiding(self, pattern: str) -> "Attribution":
        return self.without(self.matching([pattern]))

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

    def _from(self, depths: Index, rows: Index | slice = slice(None)) -> Ragged:
        stacks = self.stacks
        return Ragged.gather(
            stacks.values, stacks.starts[rows] + depths, stacks.lengths[rows] - depths
        )

    def _replaced_allocators(self) -> Mask:
        """The runtime's own versions are where stacks start. Only the others need a search."""
        replaced = self.flags("replaceable")
        replaced[self.stacks.column(0, 0)] = False
        return replaced


def site_stacks(attribution: Attribution) -> Ragged:
    """Each context from its site up. One that has no frame gets the frame that says so."""
    stacks = attribution.from_sites()
    empty = stacks.lengths == 0
    if not empty.any():
        return stacks
    return Ragged.side_by_side([stacks, Ragged.from_lengths(attribution.sites[empty], empty)])


def attribute(heap: Heap) -> Attribution:
    frames = [NO_FRAME, *_named_frames(heap)]
    lengths = np.array([len(chain) or 1 for chain in heap.locations.chains], np.int64)
    chains = Ragged.from_lengths(np.arange(1, len(frames), dtype=np.int32), lengths)
    for location in np.unique(heap.stacks.column(1, 0)[reserve_contexts(heap)]).tolist():
        for number in chains[location].tolist():
            frames[number] = frames[number]._replace(
                function=RESERVE, home=RESERVE, named=True, standard=False, system=True
            )
    return Attribution(heap, frames, heap.stacks.expand(chains))


def _named_frames(heap: Heap) -> Iterator[NamedFrame]:
    table = heap.locations
    is_leaf = np.zeros(len(table), bool)
    is_leaf[heap.stacks.values[heap.stacks.starts[heap.stacks.lengths > 0]]] = True
    labels = module_labels(heap)
    in_system = [provenance.is_system_library(module.name) for module in heap.modules]
    prepare_readable({frame.function for chain in table.chains for frame in chain})
    rows = zip(table.modules.tolist(), table.addresses.tolist(), table.chains, strict=True)
    for leaf, (module, address, chain) in zip(is_leaf.tolist(), rows, strict=True):
        for depth, frame in enumerate(chain or (Frame(""),), start=1):
            is_allocator = provenance.is_allocator(frame)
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
                allocator=is_allocator or (leaf and not frame.from_dwarf),
                standard=provenance.is_standard(frame, heap.modules[module].name),
                module_number=module,
                replaceable=is_allocator and provenance.is_replaceable_allocator(frame),
                system=in_system[module],
                block_use=frame.block_use,
                folded_with=chain[-1].folded_with if chain else (),
            )


def _stand_in(frame: Frame, module: str, address: int) -> str:
    return f"{frame.guid:#x}" if frame.guid else f"{module}+{address:#x}"


def module_labels(heap: Heap) -> list[str]:
    return [valid_text(module.label) for module in heap.modules]


@cache
def _tidy(path: str) -> str:
    return valid_text(posixpath.normpath(path)) if path else ""
