"""One dump of one process, as the runtime wrote it: absolute PCs and per-process stack ids."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64, Array, Index, Mask
from memprof.base.arrays.ragged import Ragged
from memprof.model.commands import RecordedCommand
from memprof.model.identities import RunIdentity
from memprof.model.pc_stacks import PcStacks
from memprof.model.processes import RecordedProcess
from memprof.model.shares import ProcessShares


class Segment(NamedTuple):
    start: int
    end: int
    offset: int  # the load bias; in v1 and v2, the file offset
    build_id: bytes


class MergeNote(NamedTuple):
    """What a dump written by `memprof merge` knows beyond the raw format."""

    runs: int
    flags: tuple[int, ...]  # for each segment
    identities: tuple[RunIdentity, ...] = ()  # none before version 3


@dataclass(frozen=True, eq=False)
class Dump:
    version: int
    segments: tuple[Segment, ...]
    stack_ids: U64
    pc_stacks: PcStacks  # one for each stack id
    stack_of_mib: Index
    columns: dict[str, Array]  # every field of the version, and any of OPTIONAL_MEASURES
    histograms: Ragged  # decoded counts; a row for each MIB
    note: MergeNote | None = None
    # From the recorder's side file, or from a merge note:
    processes: tuple[RecordedProcess, ...] = ()
    commands: tuple[RecordedCommand, ...] = ()
    shares: ProcessShares | None = None
    is_probed: bool = False
    token: int = 0  # the recorder's random number for this process, or 0
    unmeasured: tuple[str, ...] = ()  # columns that are there, but mean nothing
    missing: dict[str, Mask] = field(default_factory=dict)  # by column, the MIBs that lack it
    sampled: int | None = None  # the SIZE of `run --sample`: the figures are then estimates
    mixes_sampling: bool = False  # a merge of runs that were not all sampled alike
    # In a raw file from our runtime, the recording that it was made from, which says more.
    recording: bytes = b""
    byte_uses: Ragged | None = None  # a row for each MIB; see `model.byte_uses`

    @property
    def pcs(self) -> U64:
        """The distinct ones."""
        return self.pc_stacks.numbered()[0]

    @property
    def stacks(self) -> Ragged:
        """Of int32 positions in `pcs`, leaf first; a row for each stack id."""
        return self.pc_stacks.numbered()[1]

    @property
    def is_in_step(self) -> bool:
        """Whether MIBs and stacks have one order, as the runtime writes them."""
        return np.array_equal(self.stack_of_mib, np.arange(len(self.stack_ids)))

    def stacks_of_mibs(self) -> Ragged:
        return self.stacks if self.is_in_step else self.stacks.take(self.stack_of_mib)
