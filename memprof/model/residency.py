"""What the resident memory (RSS) of a process consisted of, from looks at its pages."""

from typing import Literal, NamedTuple

PARTS = ("heap", "pinned", "free", "mapped", "stacks", "static", "files", "other")
PAGE_SIZE = 4096
COUNTER_LAG = 1 << 20  # the kernel counts the RSS in batches, so it may be short by this much

Moment = Literal["peak", "end"]
# Why `pinned` and `free` are not known, and their bytes count as `other`. Empty if they are known.
Unsplit = Literal["", "instrumented", "sampled"]


class Look(NamedTuple):
    """One look at the pages of a process."""

    time: int  # in ms since the process started
    parts: tuple[int, ...]  # resident bytes, in the order of PARTS
    recorder: int  # the recorder's own resident bytes, which are in no part

    @property
    def rss(self) -> int:
        return sum(self.parts)


class ResidentFile(NamedTuple):
    """A mapped file or a piece of shared memory. Other processes may map the same pages."""

    name: str
    identity: tuple[int, int]  # device and inode
    size: int  # resident bytes
    pages: tuple[int, ...]  # where each run of resident pages starts and ends, as page offsets


class DetailedLook(NamedTuple):
    """A look, with what it takes to count shared memory once in a sum of processes."""

    look: Look
    shared: tuple[int, ...]  # of each part, the anonymous bytes that a fork left shared
    files: tuple[ResidentFile, ...]


class Residency(NamedTuple):
    looks: tuple[Look, ...]  # over time; they include the two below
    peak: DetailedLook  # the look with the largest RSS
    end: DetailedLook  # the last look
    is_final: bool  # whether the last look was taken as the process ended
    highest: int  # the kernel's high-water mark of the RSS, with the recorder's memory
    pinned_time: int  # the time of the look that the contexts' `pinned_size` is from
    allocator: str  # "glibc", "jemalloc", "tcmalloc", "mimalloc", or empty for any other
    unsplit: Unsplit
    run: int  # equal for the processes of one command; only those can share memory
    parent: int  # the process that this one is a forked copy of; 0 after exec

    def at(self, moment: Moment) -> DetailedLook:
        return self.peak if moment == "peak" else self.end

    @property
    def nearness(self) -> float:
        """The peak look's RSS as a fraction of the true peak."""
        seen = self.peak.look.rss + self.peak.look.recorder
        return min(seen / max(self.highest, 1), 1.0)
