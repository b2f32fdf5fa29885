"""A merged profile: each call context once, independent of where modules were loaded."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from memprof.base.arrays import U64, Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.model.frames import InlineChain
from memprof.model.holders import HolderTree
from memprof.model.mibs import Mibs
from memprof.model.modules import Module
from memprof.model.origin import HeapOrigin
from memprof.model.processes import RecordedProcess
from memprof.model.run_figures import RunFigures
from memprof.model.shares import ProcessShares
from memprof.model.types import ContextTypes


@dataclass(frozen=True, eq=False)
class Locations:
    """Distinct (module, address in it) pairs."""

    modules: Index
    addresses: U64
    chains: tuple[InlineChain, ...]

    def __len__(self) -> int:
        return len(self.addresses)

    @property
    def nbytes(self) -> int:
        return self.modules.nbytes + self.addresses.nbytes


@dataclass(frozen=True, eq=False)
class Heap:
    """As `Merger` makes it, modules are sorted by key, locations by module and address, and
    contexts by id. So equal content is equal arrays, whatever it was merged from."""

    origin: HeapOrigin
    modules: tuple[Module, ...]
    locations: Locations
    ids: U64  # of the contexts: a hash of the stack, so the same in every run
    stacks: Ragged  # of int32 locations, leaf first
    mibs: Mibs
    processes: tuple[RecordedProcess, ...] = ()  # that the recorder saw; largest peak first
    types: ContextTypes | None = None  # None: they were not looked for
    holders: Mapping[str, HolderTree] = field(default_factory=dict)  # by moment
    shares: ProcessShares | None = None  # None: its processes all have one name, or none
    run_figures: RunFigures = field(default_factory=dict)  # of a few of its runs

    def __len__(self) -> int:
        return len(self.stacks)

    @property
    def runs(self) -> int:
        return self.origin.runs

    @property
    def nbytes(self) -> int:
        """The memory that its arrays take."""
        return sum(part.nbytes for part in (self.locations, self.ids, self.stacks, self.mibs))

    @property
    def total_size(self) -> int:
        return self.mibs.total("total_size")

    def only(self, chosen: Mask) -> "Heap":
        """Return a heap with only the chosen contexts. Modules and locations keep their numbers."""
        ids = set(self.ids[chosen].tolist()) if self.holders else set()
        return replace(
            self,
            ids=self.ids[chosen],
            stacks=self.stacks.take(chosen),
            mibs=self.mibs.take(chosen),
            processes=tuple(process.only(chosen) for process in self.processes),
            types=self.types and replace(self.types, codes=self.types.codes[chosen]),
            run_figures={name: runs[:, chosen] for name, runs in self.run_figures.items()},
            holders={moment: tree.only(ids) for moment, tree in self.holders.items()},
            shares=self.shares and self.shares.only(chosen),
        )

    def locations_of(self, module: int) -> Index:
        """Return the numbers of the locations in a module."""
        return np.flatnonzero(self.locations.modules == module)
