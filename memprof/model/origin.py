"""Where a heap came from, and which kinds of data it has."""

from typing import NamedTuple

from memprof.base.arrays import U64_MAX
from memprof.errors import MemprofError
from memprof.model.commands import RecordedCommand, StartedProcess
from memprof.model.identities import RunIdentity


class HeapOrigin(NamedTuple):
    newest_version: int | None = None  # of the raw files among its sources
    runs: int = 0  # what its figures are sums over. An index counts as one
    has_addresses: bool = True  # and modules. Without them, a frame is a GUID and a line offset
    lacks_probe: bool = False  # some source does: large live blocks are missing, accesses inflated
    index_path: str = ""  # an index has no build ids, so its path helps to find its binaries
    has_run_count: bool = True  # False if `runs` is only a placeholder
    sampled: int | None = None  # the largest SIZE of `run --sample` among its sources
    mixes_sampling: bool = False  # some sources are exact, or were sampled at another SIZE
    commands: tuple[RecordedCommand, ...] = ()  # one for each `memprof run` in it, sorted
    identities: tuple[RunIdentity, ...] = ()  # of its runs, sorted; the loader sets them

    @property
    def raw_version(self) -> int:
        """The newest raw version among the sources. Only a heap with addresses has one."""
        assert self.newest_version is not None
        return self.newest_version

    @property
    def run_count(self) -> int | None:
        """The number of runs, or None if the source does not record it, as an index does not."""
        return self.runs if self.has_run_count else None

    @property
    def lost_processes(self) -> list[StartedProcess]:
        return [each for command in self.commands for each in command.processes if each.is_lost]

    def joined(self, other: "HeapOrigin", weight: int = 1) -> "HeapOrigin":
        """Return the origin of a merge of this heap with `weight` times the other."""
        runs = self.runs + other.runs * weight
        if runs > U64_MAX:
            raise MemprofError("the count of runs passes 2^64", remedy="use smaller weights")
        versions = filter(None, (self.newest_version, other.newest_version))
        both_have_data = self.newest_version and other.newest_version
        differ = bool(both_have_data) and self.sampled != other.sampled
        return HeapOrigin(
            max(versions, default=None),
            runs,
            self.has_addresses and other.has_addresses,
            self.lacks_probe or other.lacks_probe,
            max(self.index_path, other.index_path),
            has_run_count=self.has_run_count and other.has_run_count,
            sampled=max(filter(None, (self.sampled, other.sampled)), default=None),
            mixes_sampling=self.mixes_sampling or other.mixes_sampling or differ,
            commands=tuple(sorted(self.commands + other.commands)),
            identities=tuple(sorted(self.identities + other.identities)),
        )
