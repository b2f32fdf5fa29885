"""What `memprof run` knows of a command: how it ended, and every process that it started."""

from typing import Literal, NamedTuple

from memprof.model.processes import Ending

# Whether the allocations of a process are in the profile, and if not, why.
Coverage = Literal[
    "recorded",
    "not instrumented",  # left out on purpose, as other processes of the command are instrumented
    "static",  # statically linked or setuid, so that nothing can be preloaded
    "own allocator",  # its malloc is linked into the program
    "environment",  # it was started without LD_PRELOAD or the other variables of `run`
    "sandbox",  # children that were forked under a seccomp filter. The PID is their parent's
    "no room",  # its file could not be created
    "stopped early",  # its file could not be enlarged, or the recorder gave up on a lock
    "unreadable",  # its file is damaged
    "unknown",  # it left no file
]


class StartedProcess(NamedTuple):
    """One program in one process. A process that calls exec is listed once for each program."""

    pid: int
    name: str
    ending: Ending
    coverage: Coverage = "recorded"

    @property
    def is_lost(self) -> bool:
        """Whether the profile lacks allocations of this process that it should have."""
        return self.coverage not in ("recorded", "not instrumented")


class RecordedCommand(NamedTuple):
    """One call of `memprof run`."""

    name: str  # of the program, without its directory
    pid: int  # of the process that `run` started
    ending: Ending  # of that process, after its last exec
    processes: tuple[StartedProcess, ...] = ()  # in the order of their start
