"""Record a command, and save the heap of all its processes as one snapshot."""

import shutil
import signal
import sys
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from memprof.base.files.atomic import open_output
from memprof.base.notices import announce, muted, warn
from memprof.errors import MemprofError
from memprof.loading.loader import attach_binaries, attach_types, merge_inputs
from memprof.loading.reading import Reading
from memprof.loading.reading_log import BUILDS, PROBE
from memprof.model.heap import Heap
from memprof.model.processes import Ending, RecordedProcess
from memprof.record.discovery import discover
from memprof.record.environment import FOLDER_VARIABLE, Settings, Workplace, recording_environment
from memprof.record.folder import harvest
from memprof.record.losses import is_instrumented, stray_profiles, warn_of_losses, why_no_profile
from memprof.record.process import Observed, Supervisor
from memprof.record.signals import SignalInbox
from memprof.symbols.binaries import UNVERIFIED


class Outcome(NamedTuple):
    status: int  # the program's, as a shell reports it
    heap: Heap | None
    problem: str = ""  # why there is no heap


def run_and_save(
    command: Sequence[str], output: str, settings: Settings, on_snapshot: Callable[[], None]
) -> Outcome:
    """`on_snapshot` is called whenever the output was written while the program goes on."""
    if settings.preloads_runtime and is_instrumented(command[0]):
        warn(f"{command[0]}: is instrumented, so --preload is not used")
        settings = settings._replace(preloads_runtime=False)
    workplace, keep = Workplace.create(), False
    folder = workplace.profiles

    def save_so_far(seen: Observed) -> None:
        try:
            if profiles := harvest(folder).profiles:
                _save(profiles, seen, command, output)
                on_snapshot()
            else:
                warn("no snapshot was saved, as no process with the probe is running")
        except MemprofError as error:
            warn(f"no snapshot was saved: {error}")

    try:
        environment, earlier_strays = recording_environment(workplace, settings), stray_profiles()
        with SignalInbox() as inbox:
            seen = Supervisor(folder, inbox, save_so_far).run(
                command, environment, settings.duration
            )
            inbox.begin_saving()
            found, strays = harvest(folder), stray_profiles() - earlier_strays
            keep = bool(found.profiles)
            sys.stderr.write(found.reports)
            if not found.profiles:
                cause = why_no_profile(command, settings, found, seen, folder, strays)
                return Outcome(_status(seen), None, f"{command[0]}: wrote no profile: {cause}")
            warn_of_losses(found, seen, folder, strays, FOLDER_VARIABLE in environment)
            heap = _save(found.profiles, seen, command, output)
            keep = False
    finally:
        if keep:
            warn(f"the raw profiles are kept in {folder}")
        else:
            shutil.rmtree(workplace.root, ignore_errors=True)
    return Outcome(_status(seen), heap)


def _status(seen: Observed) -> int:
    code = seen.returncode or 0
    if seen.timed_out and (code >= 0 or -code in (signal.SIGTERM, signal.SIGKILL)):
        return 0
    return code if code >= 0 else 128 - code


def _save(profiles: list[str], seen: Observed, command: Sequence[str], output: str) -> Heap:
    from memprof.formats.snapshot.parquet import write_snapshot

    reading = Reading.of(profiles, keep_going=True)
    heap = merge_inputs(reading)
    # One command may well start several programs. Why the probe is missing has been said, and
    # with it, a binary is known to be the one that ran.
    with muted(BUILDS, PROBE if heap.origin.lacks_probe else UNVERIFIED):
        binaries = discover(heap, command, seen.binaries)
        heap = attach_binaries(heap, binaries)
        binaries.check_used(reading.name)
        heap = attach_types(heap, binaries)
        announce(reading.notices(heap))
    processes = tuple(replace(each, ending=_ending(each, seen)) for each in heap.processes)
    heap = replace(heap, origin=heap.origin._replace(runs=1), processes=processes)
    with open_output(output) as out:
        write_snapshot(heap, out, output)
    return heap


def _ending(process: RecordedProcess, seen: Observed) -> Ending:
    """A process does not know why it got SIGTERM, nor that it was killed after its last dump."""
    ending = process.ending
    is_orderly = ending.kind in ("exit", "running") or ending == ("signal", signal.SIGTERM)
    if process.pid in seen.timed_out and is_orderly:
        return Ending("duration")
    if ending.kind != "running" or process.pid in seen.running:
        return ending
    code = seen.returncode or 0
    return Ending("signal", -code) if process.pid == seen.pid and code < 0 else Ending("unknown")
