"""Which processes, by name, allocated in each context, and how much each of them did."""

from dataclasses import dataclass, replace

import numpy as np

from memprof.base.arrays import U64, U64_MAX, Mask
from memprof.base.arrays.ragged import Ragged

UNKNOWN_PROCESS = ""  # the name for runs that did not record one
MISSING = U64_MAX  # in `figures`


@dataclass(frozen=True, eq=False)
class ProcessShares:
    """Only a profile with more than one process name has these.

    Most contexts belong to one name, and their figures are the heap's. A context that several
    names share has a row of `figures` for each of them.
    """

    names: tuple[str, ...]  # sorted
    members: Ragged  # for each context, its positions in `names`, rising
    columns: tuple[str, ...]  # the measures in `figures`
    figures: U64  # a matrix, in the order of the shared contexts' members

    @property
    def is_shared(self) -> Mask:
        """For each of `members.values`, whether it has a row of `figures`."""
        return np.repeat(self.members.lengths > 1, self.members.lengths)

    def only(self, chosen: Mask) -> "ProcessShares":
        kept = np.repeat(chosen, self.members.lengths)[self.is_shared]
        return replace(self, members=self.members.take(chosen), figures=self.figures[kept])
