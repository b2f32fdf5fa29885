"""One dump of one process, as the runtime wrote it: absolute PCs and per-process stack ids."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from memprof.model.arrays import U64, Array, Index
from memprof.model.ragged import Ragged


class Segment(NamedTuple):
    start: int
    end: int
    offset: int  # the load bias; in v1 and v2, the file offset
    build_id: bytes


class MergeNote(NamedTuple):
    """What a dump written by `memprof merge` knows beyond the raw format."""

    runs: int
    flags: tuple[int, ...]  # for each segment


@dataclass(frozen=True, eq=False)
class Dump:
    version: int
    segments: tuple[Segment, ...]
    stack_ids: U64
    stacks: Ragged  # of PCs, leaf first; a row for each stack id
    stack_of_mib: Index
    columns: dict[str, Array]  # every field of the version; a value for each MIB
    histograms: Ragged  # decoded counts; a row for each MIB
    note: MergeNote | None = None

    def of_each_mib(self, stacks: Ragged) -> Ragged:
        """From a row for each stack id to a row for each MIB. Mostly those are the same."""
        in_step = np.array_equal(self.stack_of_mib, np.arange(len(stacks)))
        return stacks if in_step else stacks.take(self.stack_of_mib)
