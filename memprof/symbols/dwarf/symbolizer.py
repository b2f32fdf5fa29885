"""Group addresses by unit, read each unit that is hit, and say what could not be read."""

from collections.abc import Sequence
from typing import NamedTuple

from memprof.base.notices import warn
from memprof.base.progress import progress
from memprof.base.units import plural, printable
from memprof.model.frames import InlineChain
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.chains import chains_in
from memprof.symbols.dwarf.encoding import read_extent
from memprof.symbols.dwarf.sections import Sections, reading_dwarf
from memprof.symbols.dwarf.split import SplitFiles, dwo_name
from memprof.symbols.dwarf.supplement import Supplement
from memprof.symbols.dwarf.unit_map import addresses_by_unit
from memprof.symbols.dwarf.units import DebugInfo, MissingSupplementError
from memprof.symbols.dwarf.workers import results_of, usable_cores
from memprof.symbols.elf import ElfFile

BYTES_PER_WORKER = 8 << 20  # of DWARF to read: about a second's work
_SPLIT_BYTES_PER_LINE_BYTE = 5  # a guess at the size of a split unit that is not yet open
_SHARED_SECTIONS = ("abbrev", "str", "line_str", "str_offsets", "addr", "ranges", "rnglists")


class _Job(NamedTuple):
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
    """The inline chain at each virtual address; `()` where DWARF names no function.

    `folders` are searched for .dwo, .dwp and dwz files that are not where the build left them.
    """
    if not len(addresses) or not elf.has_dwarf:
        return [()] * len(addresses)
    wanted = [int(address) for address in addresses]
    with reading_dwarf(elf.path):
        reader = _Reader(elf, folders)
        jobs = reader.plan(sorted({address for address in wanted if 0 <= address < 2**64}))
    total = sum(job.size for job in jobs)
    processes = min(total // BYTES_PER_WORKER, len(jobs))
    if processes > 1:
        processes = min(processes, usable_cores())
        reader.load_shared_sections()
    chains: dict[int, InlineChain] = {}
    outcomes = []
    with (
        results_of(reader.run, jobs, processes) as results,
        progress("reading DWARF", total, "B") as advance,
    ):
        for job, outcome in zip(jobs, results, strict=True):
            chains.update(zip(job.addresses, outcome.chains, strict=True))
            outcomes.append(outcome)
            advance(job.size)
    reader.report(outcomes)
    return [chains.get(address, ()) for address in wanted]


class _Reader:
    def __init__(self, elf: ElfFile, folders: Sequence[str]) -> None:
        self._path = elf.path
        self._supplement = Supplement(elf, folders)
        self._info = DebugInfo(Sections(elf), self._supplement)
        self._split_files = SplitFiles(elf, folders)

    def plan(self, addresses: list[int]) -> list[_Job]:
        groups = addresses_by_unit(self._info, addresses)
        return [_Job(unit, groups[unit], self._size_of(unit)) for unit in sorted(groups)]

    def _size_of(self, index: int) -> int:
        with reading_dwarf(self._path, self._info.starts[index]):
            unit = self._info.unit(index)
            if dw.AT_stmt_list not in unit.root.slots:
                return len(unit.data)
            lines = read_extent(unit.sections["line"], unit.base(dw.AT_stmt_list))
        weight = 1 if unit.dwo_id is None else 1 + _SPLIT_BYTES_PER_LINE_BYTE
        return len(unit.data) + weight * (lines.end - lines.start)

    def load_shared_sections(self) -> None:
        """Decompress once, before each worker would do it for itself."""
        for info in filter(None, (self._info, self._supplement.info)):
            for name in _SHARED_SECTIONS:
                info.sections.elf.section(f".debug_{name}")

    def run(self, job: _Job) -> _Outcome:
        try:
            with reading_dwarf(self._path, self._info.starts[job.unit]):
                return self._read_unit(job)
        except MissingSupplementError:
            return _Outcome([()] * len(job.addresses), lacks_supplement=True)

    def _read_unit(self, job: _Job) -> _Outcome:
        unit = self._info.unit(job.unit)
        if not dwo_name(unit):
            return _Outcome(chains_in(unit, job.addresses))
        split = self._split_files.find(unit)
        if split is None:  # -fsplit-dwarf-inlining leaves some functions in the skeleton
            return _Outcome(chains_in(unit, job.addresses), self._split_files.complaint(unit))
        with reading_dwarf(f"{self._path} with {printable(split.sections.elf.path)}"):
            return _Outcome(chains_in(split, job.addresses))

    def report(self, outcomes: list[_Outcome]) -> None:
        if lost := [outcome for outcome in outcomes if outcome.split_complaint]:
            warn(
                f"{self._path}: no split DWARF for {_extent(lost)}: "
                f"{printable(lost[0].split_complaint)}; put this build's .dwo files or its .dwp "
                "beside the binary, or name their folder with -b"
            )
        if lost := [outcome for outcome in outcomes if outcome.lacks_supplement]:
            warn(
                f"{self._path}: no DWARF names for {_extent(lost)}: the supplementary file "
                f"{printable(self._supplement.name)} is missing; install the package that holds "
                "it, or name its folder with -b"
            )


def _extent(outcomes: list[_Outcome]) -> str:
    count = sum(len(outcome.chains) for outcome in outcomes)
    return f"{plural(count, 'address', 'addresses')} in {plural(len(outcomes), 'unit')}"
