"""Record a command, and save the heap of all its processes as one snapshot."""

import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memprof.base.notices import warn
from memprof.base.units import some_of
from memprof.errors import MemprofError
from memprof.record.environment import Settings, Workplace, recording_environment
from memprof.record.losses import stray_profiles, warn_of_losses
from memprof.record.output import Output
from memprof.record.process import Observed, Supervisor, Watcher
from memprof.record.recorder.build import built_survey
from memprof.record.signals import SignalInbox

if TYPE_CHECKING:
    from memprof.model.heap import Heap
    from memprof.record.collecting import Collected
    from memprof.record.heap_graphs import ProcessGraphs
    from memprof.record.looks import OutsideLooks

    HolderFinder = Callable[[Heap, Sequence[ProcessGraphs]], Heap]

# They take longer to import than many programs take to run, so that is done meanwhile.
_NEEDED_LATER = (
    "memprof.record.collecting",
    "memprof.formats.snapshot.parquet",
    "memprof.symbols.types",
    "memprof.symbols.x86.result_flow",
    "memprof.analysis.findings.health",
    "memprof.output.terminal.summary",
    "numpy.ma",
)


class Outcome(NamedTuple):
    status: int  # the program's; negative for a signal
    heap: "Heap"


class Recorder:
    """One call of `memprof run`. `on_snapshot` is called each time that SIGUSR1 has saved the
    output while the program goes on. `add_holders` is called only for `--holders`."""

    def __init__(
        self,
        command: Sequence[str],
        output: Output,
        settings: Settings,
        on_snapshot: Callable[[], None],
        add_holders: "HolderFinder",
    ) -> None:
        self._command, self._output, self._settings = command, output, settings
        self._on_snapshot, self._add_holders = on_snapshot, add_holders
        self._has_imported, self._has_ended = threading.Event(), threading.Event()
        self._looks: OutsideLooks | None = None

    def run(self, inbox: SignalInbox) -> Outcome:
        self._workplace = workplace = Workplace.create()
        seen, keeps_files = Observed(), False
        try:
            with inbox.interruptible():
                environment = recording_environment(workplace, self._settings)
                survey = None if self._settings.is_plain else built_survey(workplace.root)
            helper = threading.Thread(target=self._work_meanwhile, args=(survey,), daemon=True)
            earlier_strays = stray_profiles()
            seen = Supervisor(inbox, self._save_so_far, self._watchers(), self._scan).run(
                self._command, environment, self._settings.duration, helper.start
            )
            keeps_files = True
            self._has_ended.set()
            inbox.begin_saving()
            heap, unreadable, _ = self._save(seen, is_last=True)
            (command,) = heap.origin.commands
            warn_of_losses(command.processes, stray_profiles() - earlier_strays, self._settings)
            if unreadable:
                warn(f"could not read {some_of(unreadable)}")
            keeps_files = bool(unreadable)
        finally:
            if keeps_files:
                warn(f"the processes' files are kept in {workplace.profiles}")
            else:
                workplace.remove(is_in_use=bool(seen.running))
        return Outcome(0 if seen.was_ended_by_duration else seen.returncode or 0, heap)

    def _work_meanwhile(self, survey: Path | None) -> None:
        with suppress(ImportError, MemoryError, OSError):  # it is reported when they are needed
            try:
                if survey:
                    self._looks = import_module("memprof.record.looks").OutsideLooks(survey)
                for name in _NEEDED_LATER:
                    import_module(name)
            finally:
                self._has_imported.set()
            if self._looks:
                self._looks.work_until(self._has_ended)

    def _watchers(self) -> list[Watcher]:
        return [_note_binaries] if self._settings.is_plain else []

    def _scan(self, seen: Observed) -> None:
        if self._settings.finds_holders:
            self._has_imported.wait()
            from memprof.record.heap_graphs import scan_running

            scan_running(self._workplace, seen.running)

    def _save_so_far(self, seen: Observed) -> None:
        try:
            self._scan(seen)
            self._save(seen, is_last=False)
            self._on_snapshot()
        except (MemprofError, OSError, MemoryError) as error:
            warn(f"no snapshot was saved: {error or 'out of memory'}")

    def _save(self, seen: Observed, is_last: bool) -> "Collected":
        self._has_imported.wait()
        from memprof.formats.snapshot.parquet import write_snapshot
        from memprof.record.collecting import collect_command
        from memprof.record.folder import harvest

        if self._looks:
            for process in seen.running:
                self._looks.look_now(process.pid)
        found = harvest(self._workplace.profiles)
        if is_last:
            sys.stderr.write(found.reports)
        collected = collect_command(self._command, found, seen, self._settings, self._looks)
        if self._settings.finds_holders:
            from memprof.record.heap_graphs import graphs_of

            heap = self._add_holders(collected.heap, list(graphs_of(collected.entries)))
            collected = collected._replace(heap=heap)
        with self._output.open() as out:
            write_snapshot(collected.heap, out, self._output.path)
        return collected


def _note_binaries(seen: Observed) -> None:
    """A raw file from LLVM's runtime does not say where its modules are."""
    for process in seen.running:
        seen.binaries.update(process.binaries())
