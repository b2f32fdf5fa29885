"""Warn, at the end of `run`, of the processes and files that the snapshot lacks."""

from collections.abc import Iterable, Sequence
from glob import glob
from typing import TYPE_CHECKING

from memprof.base.notices import announce, warn
from memprof.base.units import some_of
from memprof.loading.lost_processes import EXPLANATIONS, loss_notices
from memprof.record.environment import Settings

if TYPE_CHECKING:
    from memprof.model.commands import StartedProcess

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
    explanations = dict(EXPLANATIONS)
    del explanations["stopped early"]  # the loader has already said so, with the cause
    if settings.is_plain:
        explanations["unknown"] = _NO_RAW_FILE
    announce(loss_notices(processes, explanations))
    if strays := sorted(strays):
        warn(f"left out {some_of(strays)}: {EXPLANATIONS['environment']}")
