"""From files to profiles that can be queried."""

from typing import Any, NamedTuple

from memprof.analysis.findings.health import blind_spots
from memprof.analysis.sites.attribution import Attribution, attribute
from memprof.base.notices import Notice, announce
from memprof.loading.loader import Stopwatch, load, load_each
from memprof.loading.reading import Reading
from memprof.model.types import Statements
from memprof.symbols.binaries import Binaries


class Opened(NamedTuple):
    profiles: list[Attribution]  # one for each reading
    notices: list[Notice]  # they have been announced


def open_profiles(
    *readings: Reading,
    binaries: Binaries,
    with_types: bool = False,
    statements: Statements | None = None,
) -> Opened:
    heaps, notices = load(
        *readings, binaries=binaries, with_types=with_types, statements=statements
    )
    profiles = [attribute(heap) for heap in heaps]
    for reading, profile in zip(readings, profiles, strict=True):
        first = reading.inputs[0]
        prefix = f"{first.folder or first.name}: " if len(readings) > 1 else ""
        notices += (
            Notice(prefix + spot.message, spot.kind, is_minor=spot.is_minor)
            for spot in blind_spots(profile)
        )
    announce(notices)
    return Opened(profiles, notices)


def inventory(reading: Reading, binaries: Binaries) -> dict[str, Any]:
    """The document of `info --json`."""
    from memprof.analysis.inventory import file_entry

    clock, files = Stopwatch(), []
    for file, heap in load_each(reading, binaries, clock):
        with clock.stage("summarize"):
            files.append(file_entry(file, heap))
    memory = sum(file["memory_bytes"] for file in files)
    return {"files": files, "seconds": clock.seconds, "memory_bytes": memory}
