"""Choose the LLVM release to imitate or to write for."""

from collections.abc import Collection

from memprof.errors import MemprofError
from memprof.schemas.raw import RAW_FORMATS
from memprof.schemas.releases import NEWEST_TESTED, READERS, RELEASES, Release
from memprof.units import number_ranges, shell_word


def release_numbered(number: int) -> Release:
    if number not in RELEASES:
        advice = "upgrade memprof, or name" if number > max(RELEASES) else "name"
        raise MemprofError(
            f"LLVM {number}: not a release that this memprof knows; {advice} one of "
            f"{number_ranges(RELEASES)}"
        )
    return RELEASES[number]


def newest_reader(versions: Collection[int]) -> Release:
    """The newest release that reads the newest of these raw versions."""
    readers = READERS[max(versions)]
    return RELEASES[max([n for n in readers if n <= NEWEST_TESTED] or readers)]


def why_unreadable(name: str, version: int, release: Release) -> str:
    """Say that a release cannot read a raw file, which ones can, and how to convert it."""
    needs_binary = (
        not RAW_FORMATS[version].has_build_ids and RAW_FORMATS[release.writes].has_build_ids
    )
    binary = " --profiled-binary PROGRAM" * needs_binary
    return (
        f"{name}: is raw v{version}, which LLVM {release.number} cannot read (LLVM "
        f"{number_ranges(READERS[version])} can); convert it with `memprof merge "
        f"{shell_word(name)}{binary} --llvm {release.number} -o converted.raw`"
    )
