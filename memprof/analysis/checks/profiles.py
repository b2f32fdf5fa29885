"""Read profiles once, and judge their compatibility and health on the way."""

from collections.abc import Iterator, Sequence

from memprof.analysis.checks import Status, Verdict, verdict
from memprof.analysis.checks.compatibility import RawFile, check_other, check_raw
from memprof.analysis.health import blind_spots
from memprof.analysis.sites import Attribution, attribute
from memprof.errors import MemprofError
from memprof.formats.detect import Kind, require_kind
from memprof.formats.source import BrokenStreamError, Source
from memprof.loading.collect import Collector, open_local
from memprof.loading.inputs import Input, describe
from memprof.loading.ledger import Ledger
from memprof.loading.naming import attach_binaries
from memprof.model.dump import Dump
from memprof.model.hotness import Thresholds
from memprof.progress import progress
from memprof.schemas.releases import Release
from memprof.symbols.binaries import Binaries, WrongBinaryError
from memprof.units import human_bytes, plural


class Inspection:
    """A damaged profile or a wrong binary fails a check. A path that is missing, or is no profile
    at all, is bad usage, and raises."""

    def __init__(
        self,
        binaries: Binaries,
        releases: Sequence[Release],
        thresholds: Thresholds,
        keep_going: bool,
    ) -> None:
        self.verdicts: list[Verdict] = []
        self._binaries, self._releases = binaries, releases
        self._thresholds, self._keep_going = thresholds, keep_going
        self._collector = Collector(keep_going=True, opener=self._open)
        self._unusable: MemprofError | None = None
        self._has_index = False

    def read(self, inputs: list[Input]) -> Attribution | None:
        """The merge of the inputs, or None if none could be read."""
        with progress("checking", len(inputs), " files") as advance:
            for item in inputs:
                self._add(item)
                advance(1)
        heap, ledger = self._collector.result()
        status: Status = "warn" if self._keep_going and ledger.files else "fail"
        self.verdicts += (Verdict("health", name, status, error) for name, error in ledger.faults)
        if not ledger.files and ledger.faults:
            return None
        ledger.require_data()
        profile = attribute(attach_binaries(heap, self._binaries))
        self.verdicts += self._health(profile, ledger, describe(inputs))
        return profile

    def check_binaries(self, name: str) -> None:
        """After every profile, the baseline too, has had its pick of the binaries."""
        if self._has_index:  # then the binaries are a newer build, which is the point
            return
        try:
            self._binaries.check_used(name, strict=True)
        except WrongBinaryError as error:
            self.verdicts.append(verdict("health", "binaries", False, str(error)))
        else:
            if self._binaries:
                self.verdicts.append(verdict("health", "binaries", True, "the binaries match"))

    def _open(self, item: Input) -> Source:
        try:
            source = open_local(item)
            if not item.folder:
                require_kind(source)
        except MemprofError as error:
            if not isinstance(error, BrokenStreamError) and not self._keep_going:
                self._unusable = error
            raise
        return source

    def _add(self, item: Input) -> None:
        collector, ledger = self._collector, self._collector.ledger
        source = collector.open(item)
        if self._unusable:
            raise self._unusable
        if source is None:
            return
        kind, before = require_kind(source), ledger.files
        if kind is Kind.RAW:
            file = RawFile(item.name, source.compression)
            collector.add_dumps(item, _noting(collector.dumps_of(source), file))
            file.is_noisy = any(name == item.name for name, _ in ledger.noisy[-1:])
            self.verdicts += (
                check_raw(file, release) for release in self._releases if file.versions
            )
            return
        collector.add_source(item, source)
        if ledger.files == before:
            return
        if kind is Kind.SNAPSHOT:
            self.verdicts += (
                check_other(item.name, "a memprof snapshot", (), release, ".raw")
                for release in self._releases
            )
        else:
            from memprof.analysis.checks.staleness import check_index

            self._has_index = True
            self.verdicts += check_index(source, self._releases, self._binaries, self._thresholds)

    def _health(self, profile: Attribution, ledger: Ledger, name: str) -> Iterator[Verdict]:
        heap = profile.heap
        count = heap.mibs.total("alloc_count")
        message = f"{name}: {plural(count, 'allocation')}, {human_bytes(heap.total_size)}"
        if not count:
            message = (
                f"{name}: holds no allocations; check that the workload ran, and that the program "
                "does not bring its own malloc"
            )
        yield verdict("health", "allocations", count > 0, message)
        doubts = {
            "input": ledger.remarks(),
            "builds": ledger.mixed_builds(),
            "double counting": ledger.double_counting(heap.total_size),
        }
        for kind, messages in doubts.items():
            yield from (Verdict("health", kind, "warn", message) for message in messages)
        yield from (Verdict("health", s.kind, "warn", s.message) for s in blind_spots(profile))


def _noting(dumps: Iterator[Dump], file: RawFile) -> Iterator[Dump]:
    for dump in dumps:
        file.versions.add(dump.version)
        file.layouts.add(dump.segments)
        yield dump
