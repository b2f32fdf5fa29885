"""The inputs of a merge that are indexes already, and the PGO counters that come with them."""

import os
from dataclasses import replace

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.files.source import read_source
from memprof.base.notices import warn
from memprof.base.units import some_of
from memprof.errors import MemprofError
from memprof.formats.advice import HEAD_BYTES
from memprof.formats.indexed.counters import Counters
from memprof.formats.indexed.profile import IndexedProfile, stored_mibs
from memprof.formats.indexed.reader import IndexFile, lacks_heap_profile, read_only_counters
from memprof.formats.readers import format_of
from memprof.llvm.hints.index_merge import IndexMerger
from memprof.llvm.hints.verdicts import warn_of_disputes
from memprof.loading.collect import Watcher
from memprof.loading.inputs import Input
from memprof.loading.reading import ProfileFile
from memprof.model.dump import Dump
from memprof.model.heap import Heap
from memprof.model.measures import MAX_RUN_DENSITY
from memprof.schemas.indexed import HINT_FIELDS
from memprof.schemas.mib import MEASURED_FIELDS, MIB_FIELDS, MibField


class IndexInputs(Watcher):
    """Takes the indexes out of a merge's inputs, and adds them up by record.

    `old_merges` names the inputs that sum several runs without keeping their extremes.
    """

    def __init__(self, thresholds: Thresholds) -> None:
        self.count = 0
        self.old_merges: list[str] = []
        self.counters: Counters | None = None
        self.counters_name = ""
        self._only: IndexedProfile | None = None  # one index needs no merge, and keeps its order
        self._merger = IndexMerger(thresholds)
        self._fields: set[MibField] = set()

    def take_counter_files(self, inputs: list[Input]) -> list[Input]:
        """Keep the counters of the files that hold nothing else, and return the other inputs."""
        others = [item for item in inputs if not lacks_heap_profile(_head(item))]
        if not others:
            return inputs  # whose reader says that there is no heap profile
        for item in inputs if len(others) < len(inputs) else ():
            if item not in others:
                self._keep_counters(item, read_only_counters(read_source(item.origin)))
        return others

    def see_dump(self, item: Input, dump: Dump) -> None:
        if dump.note and dump.note.runs > 1 and MAX_RUN_DENSITY.column not in dump.columns:
            self.old_merges.append(item.name)

    def end_file(self, file: ProfileFile) -> None:
        heap = file.contents
        if (
            isinstance(heap, Heap)
            and heap.runs > 1
            and MAX_RUN_DENSITY.column not in heap.mibs.columns
        ):
            self.old_merges.append(file.item.name)

    def take_index(self, item: Input, file: IndexFile) -> bool:
        self._keep_counters(item, file.counters)
        self._fields |= {f for f in MEASURED_FIELDS if file.profile.mibs.has(f.column).any()}
        self.add(_with_hint_fields(file), item.weight)
        return True

    def add(self, profile: IndexedProfile, weight: int = 1) -> None:
        """Add an index, as if it had been given `weight` times."""
        self.count += 1
        if self.count == weight == 1:
            self._only = profile
            return
        if self._only:
            self._merger.add(self._only)
            self._only = None
        self._merger.add(profile, weight)

    def result(self) -> IndexedProfile:
        """Return the sum of the indexes."""
        if self._only:
            return self._only
        profile, disputed = self._merger.result()
        warn_of_disputes("indexes", disputed)
        if lost := self._fields.difference(profile.fields):
            names = some_of([field.name for field in MEASURED_FIELDS if field in lost])
            warn(f"only some of the indexes hold {names}, so those fields are left out")
        return profile

    def _keep_counters(self, item: Input, counters: Counters | None) -> None:
        if counters is None:
            return
        if self.counters or item.weight > 1:
            task = (
                f"add them to those of {self.counters_name}"
                if self.counters
                else "apply a weight to them"
            )
            raise MemprofError(
                f"holds PGO counters, which memprof copies, but it cannot {task}",
                path=item.name,
                remedy="merge the counters with llvm-profdata, and name that one file beside the "
                "heap profiles (`memprof show FILE -o heap.yaml` takes one out of an index)",
            )
        self.counters, self.counters_name = counters, item.name


def names_an_index(inputs: list[Input]) -> bool:
    """Whether any of the inputs is an index."""
    return any((form := format_of(_head(item))) and form.is_index for item in inputs)


def _head(item: Input) -> bytes:
    """Return the first bytes of a regular file; none for a pipe or a file that cannot be read."""
    if item.folder or not isinstance(item.origin, str | os.PathLike):
        return b""
    if not (os.path.isfile(item.origin) and os.access(item.origin, os.R_OK)):
        return b""
    with open(item.origin, "rb") as file:
        return file.read(HEAD_BYTES)


def _with_hint_fields(file: IndexFile) -> IndexedProfile:
    """Return the index with all fields that hints need. Those that YAML omits are 0."""
    profile = file.profile
    if file.format and not profile.can_hint:
        raise MemprofError(
            "can give no hints, as clang's rule needs AllocCount, TotalLifetime and the density "
            "in TotalLifetimeAccessDensity",
            path=file.name,
            remedy="record again with clang 16 or later",
        )
    absent = [field for field in HINT_FIELDS if field not in profile.fields]
    if file.format or not absent:
        return profile
    names = some_of([field.name for field in absent])
    warn(f"{file.name}: no MemInfoBlock has {names}, so clang will decide as if that were 0")
    fields = tuple(field for field in MIB_FIELDS if field in (*profile.fields, *absent))
    columns = {field.column: profile.mibs[field.column] for field in fields}
    return replace(profile, fields=fields, mibs=stored_mibs(columns, len(profile.mibs)))
