"""Everything that `llvm-profdata show --memory` prints."""

from dataclasses import dataclass

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.arrays import U64
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.profile import IndexedProfile
from memprof.formats.raw.placement import lay_out
from memprof.llvm.records import RecordSet, build_records
from memprof.llvm.summary import NEVER_HOT
from memprof.model.dump import Segment
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs
from memprof.schemas.releases import Release


@dataclass(frozen=True, eq=False)
class AddressSet:
    """Contexts whose stacks are addresses, because no binary was given."""

    pcs: U64
    stacks: Ragged  # of indexes into `pcs`
    mibs: Mibs


@dataclass(frozen=True, eq=False)
class View:
    """A raw profile, as one release of llvm-profdata sees it."""

    release: Release
    version: int
    segments: tuple[Segment, ...]
    contents: RecordSet | AddressSet
    spare_stacks: int = 0  # stacks that LLVM keeps and counts, though no MIB names them
    thresholds: Thresholds = NEVER_HOT  # for the summary


@dataclass(frozen=True, eq=False)
class IndexView:
    """An indexed profile, as one release of llvm-profdata sees it."""

    release: Release
    profile: IndexedProfile
    thresholds: Thresholds = NEVER_HOT  # for the summary


def view_of_heap(heap: Heap, release: Release, version: int) -> View:
    """What LLVM would print for the heap written as a raw file, with every module named."""
    layout = lay_out(heap, version)
    contents: RecordSet | AddressSet
    if any(chain and chain[0].from_dwarf for chain in heap.locations.chains):
        contents = build_records(heap.stacks, heap.locations.chains, heap.mibs, release)
    else:
        contents = AddressSet(layout.pcs, heap.stacks, heap.mibs)
    return View(release, version, layout.segments, contents)
