"""Say which processes are missing from a profile, why, and what to do about it."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from memprof.base.notices import Notice
from memprof.base.units import plural, some_of

if TYPE_CHECKING:  # `run` imports this module before it starts the program, and numpy later
    from memprof.model.commands import Coverage, StartedProcess

EXPLANATIONS: Mapping["Coverage", str] = {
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
    "stopped early": "the recording stopped before the process did; record it again",
    "unreadable": "its file cannot be read",
    "unknown": (
        "no file was written; it may be a 32-bit program, be under `ulimit -f 0`, or be unable to "
        "reach the temporary directory (TMPDIR)"
    ),
}


def loss_notices(
    processes: Iterable["StartedProcess"], explanations: Mapping["Coverage", str] = EXPLANATIONS
) -> list[Notice]:
    """Return one warning for each cause that has an explanation."""
    names: dict[Coverage, list[str]] = {}
    for process in processes:
        names.setdefault(process.coverage, []).append(f"{process.name} (PID {process.pid})")
    return [
        Notice(
            f"missed allocations of {plural(len(lost), 'process', 'processes')}, "
            f"{some_of(lost)}: {explanation}",
            "lost processes",
        )
        for coverage, explanation in explanations.items()
        if (lost := names.get(coverage))
    ]
