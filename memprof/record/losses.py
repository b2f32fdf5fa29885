"""Say truly why a process left no profile."""

import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from glob import glob

from memprof.base.notices import warn
from memprof.base.units import plural, some_of
from memprof.errors import MemprofError
from memprof.loading.reading_log import PROBE
from memprof.model.processes import Ending
from memprof.record.environment import WHAT_IS_LOST, Settings, own_option
from memprof.record.flags import ALL_FLAGS
from memprof.record.folder import BEGAN, FULL, SILENT, STUCK, UNWRITABLE, Harvest, has_no_room
from memprof.record.process import Observed
from memprof.symbols.elf.file import ElfFile

_NO_DUMP_AT_EXIT = "dump_at_exit=0 turns the profile off; take it out of the runtime's options"
_CLEARED_ENVIRONMENT = (
    "a program was started without `run`'s environment, as by `env -i` or `sudo`; pass on "
    "LD_PRELOAD, MEMPROF_OPTIONS and MEMPROF_PROBE_FOLDER"
)
_CAUSES = {
    FULL: "the temporary folder filled up; free some space, or point TMPDIR to a larger disk",
    UNWRITABLE: "it could not write to the temporary folder; point TMPDIR to one that it can reach",
    STUCK: "it ended while a lock of the runtime was held, as by exit() in a signal handler",
    SILENT: _NO_DUMP_AT_EXIT,
    BEGAN: "it was killed, is still running, or can no longer reach the temporary folder",
}


def is_instrumented(program: str) -> bool:
    with suppress(MemprofError), ElfFile(shutil.which(program) or program) as elf:
        return b"__memprof_version_mismatch_check" in bytes(elf.section(".dynstr") or b"")
    return False


def stray_profiles() -> set[str]:
    """Where a process writes if its environment was cleared."""
    return set(glob("memprof.profraw.*"))


def warn_of_losses(
    found: Harvest, seen: Observed, folder: str, strays: Iterable[str], has_probe: bool
) -> None:
    for reason in found.refusals:
        warn(f"{WHAT_IS_LOST}: {reason}", PROBE)
    for cause, explanation in _CAUSES.items():
        if lost := [process for process in found.lost if process.cause == cause]:
            names = some_of([f"{each.name or 'a process'} (PID {each.pid})" for each in lost])
            count = plural(len(lost), "process", "processes")
            warn(f"lost the profile of {count}, {names}: {explanation}")
    if has_no_room(folder) and not any(process.cause == FULL for process in found.lost):
        warn(f"processes may be missing, as {_CAUSES[FULL]}")
    if not all(path.endswith(".raw") for path in found.profiles):
        if has_probe and not found.refusals:
            warn(f"{WHAT_IS_LOST}: a process was started without `run`'s LD_PRELOAD", PROBE)
        if seen.has_namespaces:
            warn("processes may be missing: without the probe, those with one PID share a file")
    if strays := sorted(strays):
        warn(f"left out {some_of(strays)}: {_CLEARED_ENVIRONMENT}")


def why_no_profile(
    command: Sequence[str],
    settings: Settings,
    found: Harvest,
    seen: Observed,
    folder: str,
    strays: Iterable[str],
) -> str:
    assert seen.returncode is not None
    causes = [process.cause for process in found.lost]
    if known := next((cause for cause in causes if cause != BEGAN), None):
        return _CAUSES[known]
    if has_no_room(folder):
        return _CAUSES[FULL]
    if strays := sorted(strays):
        return f"{_CLEARED_ENVIRONMENT}; it wrote {some_of(strays)} instead"
    if found.reports:
        return "the runtime stopped it with the message above"
    has_runtime = causes or any(map(is_instrumented, {*command, *seen.binaries}))
    if seen.returncode < 0 and (has_runtime or not seen.timed_out):
        by = Ending("signal", -seen.returncode).description
        return f"it {by}; send `run` SIGUSR1 before that, or have it call __memprof_profile_dump()"
    if causes:
        return _CAUSES[BEGAN]
    if settings.preloads_runtime and not has_runtime:
        return "nothing can be preloaded into a static or setuid program; build it otherwise"
    if not has_runtime:
        return (
            "it is not instrumented, and starts no program that is; use `memprof run --preload`, "
            f"or compile and link with clang and {' '.join(ALL_FLAGS)}"
        )
    if own_option("dump_at_exit") in ("0", "false", "no"):
        return _NO_DUMP_AT_EXIT
    if is_instrumented(command[0]) and (settings.is_plain or found.refusals):
        return (
            f"it ended with status {seen.returncode} but not through exit(), which the runtime "
            "needs without the probe; have it call __memprof_profile_dump()"
        )
    return (
        f"it exited with {seen.returncode}, and its instrumented program did not start, did not "
        "reach exit(), or was not given `run`'s environment"
    )
