"""The environment that makes a program record its heap into a folder."""

import os
import re
import tempfile
from typing import NamedTuple

from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.loading.reading_log import PROBE
from memprof.record.compilers import shared_runtime
from memprof.record.probe.build import built_probe

MOST_FRAMES = 255
DEEP_OPTIONS = f"malloc_context_size={MOST_FRAMES}:fast_unwind_on_malloc=0"
FOLDER_VARIABLE = "MEMPROF_PROBE_FOLDER"  # tells the probe where `run` collects
RUNTIME_PREFIX = "process"  # of the files that the runtime itself writes
WHAT_IS_LOST = (
    "recording without the probe, so there is no peak, large live blocks are missing and access "
    "counts can be far too high"
)

_TAKEN_OVER = re.compile(r"(?:^|[\s:,])(log_path|print_text)=")
_SPECIAL_IN_PATH = re.compile(r'[\s:%"$]')  # to LD_PRELOAD or to log_path


class Settings(NamedTuple):
    is_fast: bool = False
    is_plain: bool = False  # without the probe
    preloads_runtime: bool = False
    duration: float | None = None  # in seconds


class Workplace(NamedTuple):
    """A temporary folder, and in it the one that the processes write to."""

    root: str
    profiles: str

    @classmethod
    def create(cls) -> "Workplace":
        for parent in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
            if not _SPECIAL_IN_PATH.search(parent) and os.access(parent, os.W_OK):
                break
        else:
            raise MemprofError(
                "there is no temporary folder that the runtime can write to",
                remedy="set TMPDIR to one with no space, colon, quote, % or $ in its path",
            )
        if parent != tempfile.gettempdir():
            warn(f"TMPDIR has a character that the runtime misreads; using {parent}", is_minor=True)
        root = tempfile.mkdtemp(prefix="memprof-", dir=parent)
        profiles = os.path.join(root, os.urandom(12).hex())
        os.mkdir(profiles)
        if not os.geteuid():
            # A server may give up root. Only those who were told the folder's name can reach it.
            os.chmod(profiles, 0o1777)
            os.chmod(root, 0o711)
        return cls(root, profiles)


def recording_environment(workplace: Workplace, settings: Settings) -> dict[str, str]:
    variables = {"MEMPROF_OPTIONS": _options(workplace.profiles, settings)}
    libraries = [shared_runtime()] if settings.preloads_runtime else []
    if settings.is_plain:
        warn(WHAT_IS_LOST, PROBE)
    else:
        try:
            libraries.append(str(built_probe(workplace.root)))
            variables[FOLDER_VARIABLE] = workplace.profiles
        except MemprofError as error:
            if settings.preloads_runtime:
                raise
            warn(f"{WHAT_IS_LOST}: {error}", PROBE)
    if libraries:
        ours = [_preloadable(library, workplace) for library in libraries]
        variables["LD_PRELOAD"] = ":".join(filter(None, (*ours, os.environ.get("LD_PRELOAD"))))
    inherited = {name: text for name, text in os.environ.items() if name != FOLDER_VARIABLE}
    return inherited | variables


def own_option(name: str) -> str | None:
    """The value that the user's MEMPROF_OPTIONS gives it."""
    values = re.findall(rf"(?:^|[\s:,]){name}=([^\s:,]*)", os.environ.get("MEMPROF_OPTIONS", ""))
    return values[-1].strip("'\"") if values else None


def _options(folder: str, settings: Settings) -> str:
    """Of an option that is given twice the later counts, so the user's come after our defaults."""
    own = os.environ.get("MEMPROF_OPTIONS", "")
    if taken := _TAKEN_OVER.findall(own):
        warn(f"MEMPROF_OPTIONS: {', '.join(taken)} is not used, as `run` collects the profiles")
    defaults = [] if settings.is_fast else [DEEP_OPTIONS]
    if settings.preloads_runtime:
        defaults.append("allocator_may_return_null=1")  # as the program's usual malloc does
    needed = [f'log_path="{folder}/{RUNTIME_PREFIX}"', "print_text=0"]
    frames = own_option("malloc_context_size") or ""
    if frames.isdecimal() and int(frames) > MOST_FRAMES:
        warn(
            f"MEMPROF_OPTIONS: the runtime dies of malloc_context_size={frames}, so "
            f"{MOST_FRAMES} is used"
        )
        needed.append(f"malloc_context_size={MOST_FRAMES}")
    return ":".join(filter(None, (*defaults, own, *needed)))


def _preloadable(library: str, workplace: Workplace) -> str:
    if not _SPECIAL_IN_PATH.search(library):
        return library
    link = os.path.join(workplace.root, f"link-{os.path.basename(library)}")
    os.symlink(library, link)
    return link
