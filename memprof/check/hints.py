"""Check an index: which clang reads it, whether it fits a binary, and which hints that passes."""

from collections.abc import Iterator, Sequence

from memprof.analysis.tables.hotness import Thresholds
from memprof.base.units import human_bytes, percent, some_of
from memprof.check.compatibility import check_other
from memprof.check.delivered_hints import check_delivery
from memprof.check.verdict import Verdict
from memprof.formats.indexed.reader import IndexFile
from memprof.llvm.hints.delivery import delivered_hints
from memprof.llvm.hints.staleness import Staleness, stale_hints
from memprof.schemas.releases import Release
from memprof.symbols.binaries import Binaries


def check_index(
    file: IndexFile, releases: Sequence[Release], binaries: Binaries, thresholds: Thresholds
) -> Iterator[Verdict]:
    for release in releases:
        yield check_other(file.name, file.description, file.readers, release, ".profdata")
    if not binaries:
        return
    staleness = stale_hints(file, binaries, thresholds)
    delivery = delivered_hints(file.profile, binaries, thresholds)
    yield _check_staleness(file, staleness, is_hinted=delivery is not None)
    if delivery is not None:
        yield from check_delivery(file.name, delivery)


def _check_staleness(file: IndexFile, found: Staleness, is_hinted: bool) -> Verdict:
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
        if not is_hinted:
            message += "; it passes no hints, which takes a build with `memprof flags --use`"
        return Verdict("hints", file.name, "pass", message)
    remedy = "record again"
    if found.names_late_parts:
        remedy = "clang cannot find a coroutine's parts in it, so make it with `memprof merge`"
    message += f"; clang drops the hints in {some_of(found.stale_functions)}; {remedy}"
    return Verdict("hints", file.name, "warn" if matching else "fail", message)
