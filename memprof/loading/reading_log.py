"""Collects facts while files are read, so that each kind of warning is given once, at the end."""

from copy import copy
from dataclasses import dataclass, field
from itertools import pairwise

from memprof.base.notices import Notice
from memprof.base.units import human_bytes, plural, share_of_bytes, some_of
from memprof.errors import MemprofError
from memprof.loading.double_counting import DoubleCounting, Family
from memprof.loading.inputs import no_profiles_in
from memprof.loading.probe_log import ProbeLog
from memprof.loading.run_ledger import RunLedger
from memprof.model.modules import Module

# The kinds of notice.
INPUT, BUILDS, DOUBLE_COUNTING, SKIPPED = "input", "builds", "double counting", "skipped"
PROBE = "probe"

WITHOUT_PROBE = (
    "recorded by LLVM's runtime alone, so large live blocks are missing and access counts can be "
    "far too high; `memprof run` fixes both"
)

# A run's program, and the build ids of all its modules.
Build = tuple[str, frozenset[bytes]]


@dataclass
class ReadingLog:
    files: int = 0  # that gave data
    dumps: int = 0
    versions: set[int] = field(default_factory=set)
    faults: list[tuple[str, MemprofError]] = field(default_factory=list)  # file, error
    skipped: int = 0  # files that gave no data, for a fault
    passed_over: list[tuple[str, str]] = field(default_factory=list)  # folder, path
    folder_kinds: dict[str, set[bool]] = field(default_factory=dict)  # old merge or not
    noisy: list[tuple[str, int]] = field(default_factory=list)  # file, bytes of program output
    spare_stacks: list[str] = field(default_factory=list)
    builds: dict[Build, str] = field(default_factory=dict)  # and a file of each
    doubt: DoubleCounting = field(default_factory=DoubleCounting)
    runs: RunLedger = field(default_factory=RunLedger)
    probe: ProbeLog = field(default_factory=ProbeLog)
    lone_side_file: str = ""  # one that was among the inputs
    lacks_probe: bool = False
    is_llvm_view: bool = False  # then side files are not read, nor missed

    def note_build(self, name: str, modules: list[Module], is_merge: bool) -> None:
        libraries = frozenset(() if is_merge else (module.build_id for module in modules))
        for program in (module for module in modules if module.program):
            self._note_build((program.identity, libraries), name)

    def update(self, other: "ReadingLog") -> None:
        """Add the log of another part of the merge."""
        self.files += other.files
        self.dumps += other.dumps
        self.versions |= other.versions
        self.faults += other.faults
        self.skipped += other.skipped
        self.passed_over += other.passed_over
        self.noisy += other.noisy
        self.spare_stacks += other.spare_stacks
        self.doubt.update(other.doubt)
        self.runs.update(other.runs)
        self.probe.update(other.probe)
        self.lone_side_file = self.lone_side_file or other.lone_side_file
        self.lacks_probe |= other.lacks_probe
        for folder, kinds in other.folder_kinds.items():
            self.folder_kinds.setdefault(folder, set()).update(kinds)
        for build, name in other.builds.items():
            self._note_build(build, name)

    def require_data(self) -> None:
        """Raise if no input gave any data."""
        for folder, _ in self.passed_over:
            if folder not in self.folder_kinds:
                raise no_profiles_in(folder)
        if not self.files and not self.faults:
            raise MemprofError(
                "is the recorder's side file, and its raw file was not given",
                path=self.lone_side_file,
                remedy="name the raw file, and keep this one beside it",
            )
        if not self.files:
            error = self.faults[0][1]
            if self.skipped > 1:
                error = copy(error)
                error.args = (f"{error} (nor could the {self.skipped - 1} others be read)",)
            raise error

    def require_no_double_counting(self, total_size: int) -> None:
        """Raise if dumps from LLVM's runtime certainly overlap, so that their sum is unknown."""
        forked = [family for family in self.doubt.forked if family.has_aslr]
        if doubts := _double_counting(self.doubt.redumped, forked, total_size):
            raise MemprofError(
                doubts[0],
                remedy="record with `memprof run`, or add --allow-double-counting to get an upper "
                "bound",
            )

    def notices(self, total_size: int) -> list[Notice]:
        """Return all warnings, with the skipped files last. `total_size` is that of the merge."""
        doubts = {
            INPUT: self.remarks() + self.runs.remarks() + self.probe.remarks(),
            BUILDS: self.mixed_builds(),
            DOUBLE_COUNTING: _double_counting(self.doubt.redumped, self.doubt.forked, total_size),
            PROBE: [WITHOUT_PROBE] if self.lacks_probe and not self.is_llvm_view else [],
        }
        is_one_file = len(set(self.builds.values())) == 1  # a merge that mixed them on purpose
        said = [
            Notice(message, kind, is_minor=kind == BUILDS and is_one_file)
            for kind, messages in doubts.items()
            for message in messages
        ]
        said += (Notice(f"skipped: {error}", SKIPPED, name) for name, error in self.faults)
        if self.faults:
            partly = len({name for name, _ in self.faults}) - self.skipped
            given = plural(self.files + self.skipped, "file")
            salvage = f", and used only the whole dumps of {partly}" if partly > 0 else ""
            said.append(Notice(f"skipped {self.skipped} of {given}{salvage}", SKIPPED))
        return said

    def remarks(self) -> list[str]:
        remarks = []
        if self.passed_over:
            paths = some_of([path for _, path in self.passed_over])
            remarks.append(f"skipped files that are not raw profiles: {paths}")
        if self.noisy:
            size = human_bytes(sum(size for _, size in self.noisy))
            names = some_of([name for name, _ in self.noisy])
            remarks.append(f"{names}: skipped {size} of the program's own output around the dumps")
        if self.spare_stacks:
            remarks.append(
                f"{some_of(self.spare_stacks)}: some stacks have no MIB, which the runtime never "
                "writes, so allocations may be missing; record or copy the profile again"
            )
        remarks += [
            f"{folder}: holds runs and a file that an older memprof merged, which does not list "
            "its runs, so some may count twice; keep that file in another directory"
            for folder, kinds in self.folder_kinds.items()
            if len(kinds) > 1
        ]
        return remarks

    def mixed_builds(self) -> list[str]:
        programs = {program: name for (program, _), name in sorted(self.builds.items(), key=_last)}
        if len(programs) > 1:
            listed = some_of([f"{name} (build id {build})" for build, name in programs.items()])
            return [
                f"the inputs are of {len(programs)} different builds or programs, whose contexts "
                f"stay apart: {listed}; give each build its own command if that is not intended"
            ]
        by_size = sorted(self.builds.items(), key=lambda item: (len(item[0][1]), item[1]))
        for ((_, fewer), one), ((_, more), other) in pairwise(by_size):
            if not fewer <= more:
                return [
                    f"{one} and {other} loaded different libraries, or different builds of one "
                    f"(build id {min(fewer - more).hex()} and {min(more - fewer).hex()}), whose "
                    "contexts stay apart"
                ]
        return []

    def _note_build(self, build: Build, name: str) -> None:
        self.builds[build] = min(name, self.builds.get(build, name))


def _double_counting(
    redumped: list[tuple[str, int, int]], forked: list[Family], total_size: int
) -> list[str]:
    def doubt(size: int) -> str:
        return f"up to {share_of_bytes(min(size, total_size), total_size)} may be counted twice"

    messages = []
    if redumped:
        names = some_of([f"{name} ({dumps} dumps)" for name, dumps, _ in redumped])
        messages.append(
            f"{names}: several dumps of one process, and each counts the live blocks again: "
            f"{doubt(sum(size for _, _, size in redumped))}"
        )
    if forked:
        count = sum(family.processes for family in forked)
        are_certain = all(family.has_aslr for family in forked)
        unless = "" if are_certain else "unless they are separate runs without ASLR, "
        messages.append(
            f"{count} profiles share an address layout ({' and '.join(forked[0].names)}): a "
            f"forked child repeats its parent's history, so {unless}"
            f"{doubt(sum(family.repeated for family in forked))}"
        )
    return messages


def _last(item: tuple[Build, str]) -> str:
    return item[1]
