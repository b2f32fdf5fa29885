"""An indexed profile: which clang reads it, and how much of it still fits a newer binary."""

from collections.abc import Iterator, Sequence

from memprof.analysis.checks import Verdict
from memprof.analysis.checks.compatibility import check_other
from memprof.analysis.index_checks import index_readers, stale_hints
from memprof.formats.source import Source
from memprof.model.hotness import Thresholds
from memprof.schemas.releases import Release
from memprof.symbols.binaries import Binaries
from memprof.units import human_bytes, percent, some_of


def check_index(
    source: Source, releases: Sequence[Release], binaries: Binaries, thresholds: Thresholds
) -> Iterator[Verdict]:
    what, readers = index_readers(source)
    for release in releases:
        yield check_other(source.name, what, readers, release, ".profdata")
    if not binaries:
        return
    found = stale_hints(source, binaries, thresholds)
    matching, total, noun = found.matching_cold_size, found.cold_size, "cold bytes"
    if not total:
        matching, total, noun = found.matching_size, found.total_size, "bytes (none are cold)"
    message = (
        f"{source.name}: {percent(matching, total)} of the {noun} still match the binary "
        f"({human_bytes(matching)} of {human_bytes(total)})"
    )
    if matching == total:
        yield Verdict("hints", source.name, "pass", message)
    else:
        message += f"; clang drops the hints in {some_of(found.stale_functions)}; record again"
        yield Verdict("hints", source.name, "warn" if matching else "fail", message)
