"""An indexed profile: which clang reads it, and how much of it still fits a newer binary."""

from collections.abc import Iterator, Sequence

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.units import human_bytes, percent, some_of
from memprof.check.compatibility import check_other
from memprof.check.verdict import Verdict
from memprof.formats.indexed.reader import IndexFile
from memprof.llvm.hints.staleness import stale_hints
from memprof.schemas.releases import Release
from memprof.symbols.binaries import Binaries


def check_index(
    file: IndexFile, releases: Sequence[Release], binaries: Binaries, thresholds: Thresholds
) -> Iterator[Verdict]:
    for release in releases:
        yield check_other(file.name, file.description, file.readers, release, ".profdata")
    if not binaries:
        return
    found = stale_hints(file, binaries, thresholds)
    matching, total, noun = found.matching_cold_size, found.cold_size, "cold bytes"
    others = found.other_cold_size
    if not total:
        matching, total, noun = found.matching_size, found.total_size, "bytes (none are cold)"
        others = found.other_size
    message = (
        f"{file.name}: {percent(matching, total)} of the {noun} still match the binary "
        f"({human_bytes(matching)} of {human_bytes(total)})"
    )
    if others:
        message += (
            f", apart from {human_bytes(others)} allocated by code that was not given or that has "
            "no line"
        )
    if matching == total:
        yield Verdict("hints", file.name, "pass", message)
        return
    remedy = "record again"
    if found.names_late_parts:
        remedy = "clang cannot find a coroutine's parts in it, so make it with `memprof merge`"
    message += f"; clang drops the hints in {some_of(found.stale_functions)}; {remedy}"
    yield Verdict("hints", file.name, "warn" if matching else "fail", message)
