"""Whether an LLVM release reads a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from memprof.base.units import number_ranges
from memprof.check.verdict import Verdict, verdict
from memprof.formats.releases import conversion, unreadable_error
from memprof.model.dump import Segment
from memprof.schemas.releases import Release


@dataclass
class RawFile:
    """The facts about a raw file that decide whether llvm-profdata reads it."""

    name: str = ""
    compression: str = ""
    is_noisy: bool = False
    versions: set[int] = field(default_factory=set)
    layouts: set[tuple[Segment, ...]] = field(default_factory=set)


def check_raw(file: RawFile, release: Release) -> Verdict:
    """Fail if the release cannot read the file's version. Only warn if the way it is stored is the
    obstacle, as `memprof merge` can fix that."""
    name = _name(file.name, release)
    if unreadable := file.versions - set(release.reads):
        return verdict(
            "compatibility", name, False, str(unreadable_error(file.name, min(unreadable), release))
        )
    reads = f"{file.name}: LLVM {release.number} reads raw v{number_ranges(file.versions)}"
    possible = {
        f"is compressed with {file.compression}": bool(file.compression),
        "holds the program's own output": file.is_noisy,
        "holds dumps with different segments": len(file.layouts) > 1,
    }
    obstacles = [obstacle for obstacle, is_present in possible.items() if is_present]
    if not obstacles:
        return verdict("compatibility", name, True, reads)
    message = (
        f"{reads}, but not a file that {' and '.join(obstacles)}; give it the output of "
        f"`{conversion(file.name, release)}`"
    )
    return Verdict("compatibility", name, "warn", message)


def check_other(
    name: str, what: str, readers: Sequence[int], release: Release, suffix: str
) -> Verdict:
    """Judge whether the release reads a snapshot or an index. A failure suggests converting it to a
    file whose name ends in `suffix`."""
    if release.number in readers:
        message = f"{name}: LLVM {release.number} reads it ({what})"
    else:
        others = f"LLVM {number_ranges(readers)} can" if readers else "no release can"
        message = (
            f"{name}: is {what}, which LLVM {release.number} cannot read ({others}); convert it "
            f"with `{conversion(name, release, suffix=suffix)}`"
        )
    return verdict("compatibility", _name(name, release), release.number in readers, message)


def _name(file: str, release: Release) -> str:
    return f"{file} with LLVM {release.number}"
