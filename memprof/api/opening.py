"""Open profile files for querying."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from memprof.analysis.findings.health import warn_of_blind_spots
from memprof.analysis.sites.attribution import Attribution, attribute
from memprof.analysis.sites.processes import chosen_processes
from memprof.base.notices import Notice, announce, recorded
from memprof.loading.inputs import describe
from memprof.loading.loader import Stopwatch, attach_binaries, attach_types, load_each, merge_inputs
from memprof.loading.reading import Reading
from memprof.model.types import Statements
from memprof.symbols.binaries import Binaries


class Opened(NamedTuple):
    profiles: list[Attribution]  # one for each reading
    notices: list[Notice]  # a copy of the warnings that were given while they were opened


def open_profiles(
    *readings: Reading,
    binaries: Binaries,
    with_types: bool = False,
    statements: Statements | None = None,
    processes: Sequence[str] = (),
) -> Opened:
    """Merge, symbolize and attribute each reading. A binary may belong to any of them."""
    with recorded() as notices:
        heaps = [merge_inputs(reading) for reading in readings]
        heaps = [attach_binaries(heap, binaries) for heap in heaps]
        binaries.check_used(describe([item for reading in readings for item in reading.inputs]))
        if with_types:
            heaps = [attach_types(heap, binaries, statements) for heap in heaps]
        for reading, heap in zip(readings, heaps, strict=True):
            announce(reading.notices(heap))
        profiles = [attribute(heap) for heap in chosen_processes(heaps, processes)]
        for reading, profile in zip(readings, profiles, strict=True):
            first = reading.inputs[0]
            prefix = f"{first.folder or first.name}: " if len(readings) > 1 else ""
            warn_of_blind_spots(profile, prefix)
    return Opened(profiles, notices)


def inventory(reading: Reading, binaries: Binaries) -> dict[str, Any]:
    """Return the data that `info --json` prints."""
    from memprof.analysis.inventory import file_entry

    clock, files = Stopwatch(), []
    for file, heap in load_each(reading, binaries, clock):
        with clock.stage("summarize"):
            files.append(file_entry(file, heap))
    memory = sum(file["memory_bytes"] for file in files)
    return {"files": files, "seconds": clock.seconds, "memory_bytes": memory}
