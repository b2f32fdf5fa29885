"""Read profiles once, and judge their compatibility and health on the way."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from memprof.analysis.findings.health import blind_spots
from memprof.analysis.sites.attribution import Attribution, attribute
from memprof.analysis.tables.hotness import Thresholds
from memprof.base.files.source import BrokenStreamError, Source
from memprof.base.notices import Notice, warn
from memprof.base.units import human_bytes, plural
from memprof.check.compatibility import RawFile, check_other, check_raw
from memprof.check.verdict import Status, Verdict, verdict
from memprof.errors import MemprofError
from memprof.formats.readers import SNAPSHOT, require_format
from memprof.loading.collect import Watcher
from memprof.loading.inputs import Input
from memprof.loading.loader import attach_binaries, merge_inputs
from memprof.loading.reading import DoubleCountingRule, ProfileFile, Reading, open_local
from memprof.loading.reading_log import BUILDS, DOUBLE_COUNTING, INPUT, PROBE
from memprof.model.dump import Dump
from memprof.schemas.releases import Release
from memprof.symbols.binaries import Binaries, WrongBinaryError

if TYPE_CHECKING:
    from memprof.formats.indexed.reader import IndexFile

_DOUBTS = (INPUT, BUILDS, DOUBLE_COUNTING, PROBE)


class _BadUsageError(Exception):
    """Wraps an error so that the loader, which logs a MemprofError and goes on, lets it through."""


class Inspection(Watcher):
    """Reads the profiles, and collects verdicts on their compatibility and health.

    A damaged profile or a wrong binary fails a check. A path that is missing, or is not a profile
    at all, is bad usage and raises an error.
    """

    def __init__(
        self,
        inputs: list[Input],
        binaries: Binaries,
        releases: Sequence[Release],
        thresholds: Thresholds,
        keep_going: bool,
        double_counting: DoubleCountingRule,
    ) -> None:
        self.verdicts: list[Verdict] = []
        self._binaries, self._releases = binaries, releases
        self._thresholds, self._keep_going = thresholds, keep_going
        self._reading = Reading(
            inputs, keep_going=True, opener=self._open, double_counting=double_counting
        )
        self._raw = RawFile()
        self._has_index = False

    def read(self) -> Attribution | None:
        """The merge of the inputs, or None if none could be read."""
        log = self._reading.log
        try:
            heap = attach_binaries(merge_inputs(self._reading, self), self._binaries)
        except _BadUsageError as error:
            raise error.args[0] from None
        except MemprofError:
            if log.files or not log.faults:
                raise
            heap = None
        status: Status = "warn" if self._keep_going and log.files else "fail"
        self.verdicts += (Verdict("health", name, status, str(error)) for name, error in log.faults)
        if heap is None:
            return None
        profile = attribute(heap)
        self.verdicts += self._health(profile, self._reading.notices(heap))
        return profile

    def check_binaries(self) -> None:
        """Judge whether every given binary was used. Call it after the baseline is loaded too."""
        if self._has_index:  # then the binaries are a newer build, which is the point
            return
        try:
            self._binaries.check_used(self._reading.name, strict=True)
        except WrongBinaryError as error:
            self.verdicts.append(verdict("health", "binaries", False, str(error)))
        else:
            if self._binaries:
                self.verdicts.append(verdict("health", "binaries", True, "the binaries match"))

    def see_dump(self, item: Input, dump: Dump) -> None:
        self._raw.versions.add(dump.version)
        self._raw.layouts.add(dump.segments)

    def take_index(self, item: Input, file: "IndexFile") -> bool:
        from memprof.check.hints import check_index

        self._has_index = True
        self.verdicts += check_index(file, self._releases, self._binaries, self._thresholds)
        return False

    def end_file(self, file: ProfileFile) -> None:
        name, raw, self._raw = file.item.name, self._raw, RawFile()
        raw.name, raw.compression = name, file.compression
        raw.is_noisy = any(noisy == name for noisy, _ in self._reading.log.noisy[-1:])
        for release in self._releases:
            if raw.versions:
                self.verdicts.append(check_raw(raw, release))
            elif file.format is SNAPSHOT:
                self.verdicts.append(check_other(name, "a memprof snapshot", (), release, ".raw"))

    def _open(self, item: Input) -> Source:
        try:
            source = open_local(item)
            if not item.folder:
                require_format(source)
        except MemprofError as error:
            if isinstance(error, BrokenStreamError) or self._keep_going:
                raise
            raise _BadUsageError(error) from error
        return source

    def _health(self, profile: Attribution, notices: list[Notice]) -> Iterator[Verdict]:
        heap, name = profile.heap, self._reading.name
        count = heap.mibs.total("alloc_count")
        message = f"{name}: {plural(count, 'allocation')}, {human_bytes(heap.total_size)}"
        has_memory = bool(count or heap.mibs.total("mapped_size"))
        if not has_memory:
            message = (
                f"{name}: holds no allocations; check that the workload ran, and that the program "
                "does not bring its own malloc"
            )
        yield verdict("health", "allocations", has_memory, message)
        yield from (
            Verdict("health", n.kind, "warn", n.message) for n in notices if n.kind in _DOUBTS
        )
        for spot in blind_spots(profile):
            if spot.is_minor:
                warn(spot.message, is_minor=True)
            else:
                yield Verdict("health", spot.kind, "warn", spot.message)
