"""Group addresses by unit, read the units that are hit, and say what could not be read."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

from memprof.base.notices import warn
from memprof.base.progress import progress
from memprof.base.units import plural, printable
from memprof.model.frames import InlineChain
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.chains import chains_in
from memprof.symbols.dwarf.encoding import read_extent
from memprof.symbols.dwarf.entries import BATCH_BYTES, Entries
from memprof.symbols.dwarf.scopes import Scope, innermost_scopes
from memprof.symbols.dwarf.sections import Sections, reading_dwarf
from memprof.symbols.dwarf.split import SplitFiles, dwo_name
from memprof.symbols.dwarf.supplement import Supplement
from memprof.symbols.dwarf.unit_map import addresses_by_unit
from memprof.symbols.dwarf.units import DebugInfo, MissingSupplementError, Unit
from memprof.symbols.elf.file import ElfFile
from memprof.symbols.workers import results_of, usable_cores

BYTES_PER_WORKER = 64 << 20  # of DWARF: about a second's work, enough to be worth a process
_WORKERS_DWARF_BYTES = 2 << 30  # limits the workers, as each decompresses its own copy
_SPLIT_BYTES_PER_LINE_BYTE = 5  # a guess at the size of a split unit that is not yet open
_SKELETON_BYTES = 256  # only a unit that may be a skeleton is opened to learn its size
_BATCH_UNITS = 256


class Job(NamedTuple):
    unit: int
    addresses: list[int]
    size: int


class _Outcome(NamedTuple):
    chains: list[InlineChain]
    split_complaint: str = ""
    lacks_supplement: bool = False


def symbolize(
    elf: ElfFile, addresses: Sequence[int], *, folders: Sequence[str] = (), skip_dead: bool = False
) -> list[InlineChain]:
    """Returns the inline chain at each virtual address, or `()` where DWARF names no function.

    `folders` are searched for .dwo, .dwp and dwz files that are not where the build left them.
    Linkers move the DWARF of discarded code to address 0, where it may overlap live code. LLVM
    trusts that DWARF, and `skip_dead` ignores it.
    """
    if not len(addresses) or not elf.has_dwarf:
        return [()] * len(addresses)
    wanted = [int(address) for address in addresses]
    code_start = elf.code_start if skip_dead else 0
    with reading_dwarf(elf.path):
        reader = UnitReader(elf, folders, code_start)
        jobs = reader.plan(sorted({address for address in wanted if 0 <= address < 2**64}))
    total = sum(job.size for job in jobs)
    processes = min(total // BYTES_PER_WORKER, max(_WORKERS_DWARF_BYTES // elf.dwarf_size, 2))
    start_worker = partial(_worker, elf.path, elf.version, folders, code_start)
    chains: dict[int, InlineChain] = {}
    outcomes: list[_Outcome] = []
    work = list(batches(jobs))
    with (
        results_of(reader.run, start_worker, work, min(processes, usable_cores())) as results,
        progress("reading DWARF", total, "B") as advance,
    ):
        for batch, found in zip(work, results, strict=True):
            for job, outcome in zip(batch, found, strict=True):
                chains.update(zip(job.addresses, outcome.chains, strict=True))
                advance(job.size)
            outcomes += found
    reader.report(outcomes)
    return [chains.get(address, ()) for address in wanted]


def batches(jobs: Sequence[Job]) -> Iterator[list[Job]]:
    """Groups the jobs into batches of the size that `Entries` reads fastest."""
    batch, size = [], 0
    for job in jobs:
        batch.append(job)
        size += job.size
        if size >= BATCH_BYTES or len(batch) == _BATCH_UNITS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _worker(path: str, version: object, folders: Sequence[str], code_start: int) -> object:
    elf = ElfFile(path)
    if elf.version != version:
        raise OSError("the file was replaced")  # the parent then does the job itself
    return UnitReader(elf, folders, code_start).run


class UnitReader:
    """Opens the units of one binary, and symbolizes addresses in them."""

    def __init__(self, elf: ElfFile, folders: Sequence[str], code_start: int = 0) -> None:
        self._path, self._code_start = elf.path, code_start
        self._supplement = Supplement(elf, folders)
        self.info = DebugInfo(Sections(elf), self._supplement)
        self._split_files = SplitFiles(elf, folders)

    def plan(self, addresses: list[int]) -> list[Job]:
        groups = addresses_by_unit(self.info, addresses, self._code_start)
        return [Job(unit, groups[unit], self.size_of(unit)) for unit in sorted(groups)]

    def size_of(self, index: int) -> int:
        """About how many bytes of DWARF belong to a unit."""
        extent = self.info.extents[index]
        if extent.end - extent.start > _SKELETON_BYTES:
            return extent.end - extent.start
        with reading_dwarf(self._path, extent.start):
            unit = self.info.unit(index)
            if dw.AT_stmt_list not in unit.root.slots:
                return len(unit.data)
            lines = read_extent(unit.sections["line"], unit.base(dw.AT_stmt_list))
        weight = 1 if unit.dwo_id is None else 1 + _SPLIT_BYTES_PER_LINE_BYTE
        return len(unit.data) + weight * (lines.end - lines.start)

    def open(self, index: int) -> tuple[Unit, str]:
        """Returns the unit, or its split half; and the reason, if that half is missing."""
        with reading_dwarf(self._path, self.info.starts[index]):
            unit = self.info.unit(index)
            try:
                if not dwo_name(unit):
                    return unit, ""
                if split := self._split_files.find(unit):
                    return split, ""
                # -fsplit-dwarf-inlining leaves some functions in the skeleton.
                return unit, self._split_files.complaint(unit)
            except MissingSupplementError:  # reported later, if a name is needed
                return unit, ""

    def run(self, jobs: list[Job]) -> list[_Outcome]:
        units, complaints = zip(*(self.open(job.unit) for job in jobs), strict=True)
        addresses = [job.addresses for job in jobs]
        with reading_dwarf(self._path):
            scopes = innermost_scopes(Entries(units), addresses, self._code_start)
        return list(map(self._outcome, units, addresses, scopes, complaints))

    def _outcome(
        self, unit: Unit, addresses: list[int], scopes: list[Scope | None], complaint: str
    ) -> _Outcome:
        try:
            with unit.reading():
                return _Outcome(chains_in(unit, addresses, scopes, self._code_start), complaint)
        except MissingSupplementError:
            return _Outcome([()] * len(addresses), lacks_supplement=True)

    def report(self, outcomes: list[_Outcome]) -> None:
        """Warns about the addresses that have no name because a debug file is missing."""
        if lost := [outcome for outcome in outcomes if outcome.split_complaint]:
            warn(
                f"{self._path}: no split DWARF for {_extent(lost)}: "
                f"{printable(lost[0].split_complaint)}; put this build's .dwo files or its .dwp "
                "beside the binary, or name their folder with -b"
            )
        if lost := [outcome for outcome in outcomes if outcome.lacks_supplement]:
            warn(
                f"{self._path}: no DWARF names for {_extent(lost)}: the supplementary file "
                f"{printable(self._supplement.link.name)} is missing; install the package that "
                "holds it, or name its folder with -b"
            )


def _extent(outcomes: list[_Outcome]) -> str:
    count = sum(len(outcome.chains) for outcome in outcomes)
    return f"{plural(count, 'address', 'addresses')} in {plural(len(outcomes), 'unit')}"
