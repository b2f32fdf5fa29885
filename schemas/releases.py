"""Which LLVM release writes and reads which raw version, and how its `show` differs."""

from typing import NamedTuple


class Release(NamedTuple):
    number: int
    writes: int  # the raw version of its runtime
    reads: tuple[int, ...]  # the raw versions of its llvm-profdata

    @property
    def shows_yaml(self) -> bool:
        return self.number >= 15

    @property
    def shows_summary(self) -> bool:
        """Whether `show` starts with a MemProfSummary comment."""
        return self.number >= 21

    @property
    def reads_pie(self) -> bool:
        return self.number >= 17

    @property
    def knows_runtime_by_file_name(self) -> bool:
        """Whether `show` recognizes the runtime's frames by exact file names.

        Otherwise it takes any path that contains `memprof/memprof_`.
        """
        return self.number >= 17

    @property
    def cuts_name_suffixes(self) -> bool:
        """Whether `.llvm.X` and `.part.X` are cut from a function's name."""
        return self.number >= 18

    @property
    def orders_callers_by_hash(self) -> bool:
        """Whether records with only call sites follow a DenseMap's order, not the first seen."""
        return self.number == 15

    @property
    def merges_maxima_as_minima(self) -> bool:
        """Whether its merge has LLVM's bug of taking the smaller of two maxima."""
        return self.number <= 15


RELEASES = {
    release.number: release
    for release in (
        Release(14, 1, (1,)),
        Release(15, 1, (1,)),
        Release(16, 2, (2,)),
        Release(17, 3, (3,)),
        Release(18, 3, (3,)),
        Release(19, 4, (3, 4)),
        Release(20, 4, (3, 4)),
        Release(21, 4, (3, 4)),
        Release(22, 5, (3, 4, 5)),
        Release(23, 5, (3, 4, 5)),
    )
}
NEWEST_TESTED = 22  # the newest llvm-profdata that the tests run; of later ones, they run clang

# The raw version: the releases that write it, and those that read it.
WRITERS = {
    version: tuple(release.number for release in RELEASES.values() if release.writes == version)
    for version in dict.fromkeys(release.writes for release in RELEASES.values())
}
READERS = {
    version: tuple(release.number for release in RELEASES.values() if version in release.reads)
    for version in WRITERS
}

RUNTIME_FILES = ("memprof_malloc_linux.cpp", "memprof_interceptors.cpp", "memprof_new_delete.cpp")
