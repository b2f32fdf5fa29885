"""Say which processes are missing from a recording, why, and what to do about it."""

from collections.abc import Iterable, Sequence
from glob import glob
from typing import TYPE_CHECKING

from memprof.base.notices import warn
from memprof.base.units import plural, some_of
from memprof.record.environment import Settings

if TYPE_CHECKING:
    from memprof.model.commands import Coverage, StartedProcess

_EXPLANATIONS: dict["Coverage", str] = {
    "static": "nothing can be preloaded into a static or setuid program; link it dynamically",
    "own allocator": (
        "malloc is linked into the program, where it cannot be intercepted; link the allocator "
        "as a shared library"
    ),
    "environment": (
        "started without the environment of `run`, as by `env -i` or `sudo`; pass on LD_PRELOAD, "
        "MEMPROF_OPTIONS and MEMPROF_PROBE_FOLDER"
    ),
    "sandbox": (
        "forked in a sandbox (seccomp or no_new_privs), where creating a file might kill it; "
        "turn the sandbox off"
    ),
    "no room": (
        "the recorder ran out of room; free some space, point TMPDIR to a larger disk, or raise "
        "`ulimit -f` and `ulimit -v`"
    ),
    "unreadable": "its file cannot be read",
    "unknown": (
        "no file was written; it may be a 32-bit program, be under `ulimit -f 0`, or be unable to "
        "reach the temporary directory (TMPDIR)"
    ),
}
_NO_RAW_FILE = (
    "under --plain, only an instrumented program that reaches exit() writes a profile; "
    "leave that option out"
)


def stray_profiles() -> set[str]:
    """The files that instrumented programs write when they have no environment from `run`."""
    return set(glob("memprof.profraw.*"))


def warn_of_losses(
    processes: Sequence["StartedProcess"], strays: Iterable[str], settings: Settings
) -> None:
    """The loader has already warned of a recording that stopped early."""
    explanations = _EXPLANATIONS.copy()
    if settings.is_plain:
        explanations["unknown"] = _NO_RAW_FILE
    for coverage, explanation in explanations.items():
        if lost := [process for process in processes if process.coverage == coverage]:
            names = some_of([f"{process.name} (PID {process.pid})" for process in lost])
            count = plural(len(lost), "process", "processes")
            warn(f"missed allocations of {count}, {names}: {explanation}")
    if strays := sorted(strays):
        warn(f"left out {some_of(strays)}: {_EXPLANATIONS['environment']}")
