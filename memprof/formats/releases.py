"""Choose the LLVM release to imitate or to write for."""

import re
from collections.abc import Collection

from memprof.base.units import number_ranges, shell_word
from memprof.errors import MemprofError
from memprof.schemas.raw import RAW_FORMATS
from memprof.schemas.releases import NEWEST_TESTED, READERS, RELEASES, Release


def release_numbered(number: int) -> Release:
    """Return the release with this major version, or raise if it is unknown."""
    if number not in RELEASES:
        advice = "upgrade memprof, or name" if number > max(RELEASES) else "name"
        raise MemprofError(
            f"LLVM {number}: not a release that this memprof knows",
            remedy=f"{advice} one of {number_ranges(RELEASES)}",
        )
    return RELEASES[number]


def newest_reader(versions: Collection[int]) -> Release:
    """The newest release that reads the newest of these raw versions."""
    readers = READERS[max(versions)]
    return RELEASES[max([n for n in readers if n <= NEWEST_TESTED] or readers)]


def release_named(text: str) -> Release:
    """Return the release for a number, or for the path of a clang or llvm-profdata."""
    if re.fullmatch(r"\d{1,4}(\.\d+)*", text):
        return release_numbered(int(text.partition(".")[0]))
    import subprocess

    remedy = "give a release number, or the path of a clang or llvm-profdata"
    for words in (["--version"], ["show", "--version"]):  # old llvm-profdata needs the second
        try:
            done = subprocess.run(
                [text, *words], stdin=subprocess.DEVNULL, capture_output=True, timeout=20
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            cause = getattr(error, "strerror", "it does not answer")
            raise MemprofError(f"--llvm {text}: cannot run it: {cause}", remedy=remedy) from error
        if found := re.search(rb"(?<!Apple )(?:clang|LLVM) version (\d{1,4})", done.stdout):
            return release_numbered(int(found[1]))
    raise MemprofError(f"--llvm {text}: its --version names no LLVM release", remedy=remedy)


def unreadable_error(name: str, version: int, release: Release) -> MemprofError:
    """Say that a release cannot read a raw file, which ones can, and how to convert it."""
    source, target = RAW_FORMATS[version], RAW_FORMATS[release.writes]
    command = conversion(name, release, needs_binary=target.has_build_ids > source.has_build_ids)
    return MemprofError(
        f"is raw v{version}, which LLVM {release.number} cannot read (LLVM "
        f"{number_ranges(READERS[version])} can)",
        path=name,
        remedy=f"convert it with `{command}`",
    )


def conversion(
    name: str, release: Release, needs_binary: bool = False, suffix: str = ".raw"
) -> str:
    """Return the `memprof merge` command that converts a file for a release."""
    binary = " --profiled-binary PROGRAM" if needs_binary else ""
    return f"memprof merge {shell_word(name)}{binary} --llvm {release.number} -o converted{suffix}"
