"""The temporary directory of a recording, and the environment that makes a program write to it."""

import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.record.recorder.build import LIBRARY_NAME, built_recorder

MOST_FRAMES = 255
FAST_FRAMES = 30
FOLDER_VARIABLE = "MEMPROF_PROBE_FOLDER"  # tells the recorder where `run` collects
RAW_PREFIX = "process"  # of the files that an instrumented program writes without the recorder

_TAKEN_OVER = re.compile(r"(?:^|[\s:,])(log_path|print_text)=")
_SPECIAL_IN_PATH = re.compile(r'[\s:%"$]')  # to LD_PRELOAD or to log_path
_LONGEST_PARENT = 400  # bytes; the recorder builds the paths of its notes on the stack
# LLVM's runtime would catch a crash, and exit with 1 as if nothing had happened.
_LEAVE_CRASHES = "handle_segv=0:handle_sigbus=0:handle_sigfpe=0"


class Settings(NamedTuple):
    """The options of `memprof run`."""

    is_fast: bool = False
    is_plain: bool = False  # preload nothing
    counts_all: bool = False  # also the other processes, if some are instrumented
    duration: float | None = None  # in seconds
    sample_size: int | None = None
    finds_holders: bool = False


class Workplace(NamedTuple):
    """A temporary directory, and in it the one that the processes write to."""

    root: str
    profiles: str

    @classmethod
    def create(cls) -> "Workplace":
        for parent in (tempfile.gettempdir(), "/tmp", "/var/tmp"):
            is_simple = len(os.fsencode(parent)) <= _LONGEST_PARENT
            if is_simple and not _SPECIAL_IN_PATH.search(parent) and os.access(parent, os.W_OK):
                break
        else:
            raise MemprofError(
                "there is no temporary directory that the recorder can write to",
                remedy="set TMPDIR to one with no space, colon, quote, % or $ in its path",
            )
        if parent != tempfile.gettempdir():
            warn(f"LD_PRELOAD cannot hold the path in TMPDIR; using {parent}", is_minor=True)
        root = tempfile.mkdtemp(prefix="memprof-", dir=parent)
        profiles = os.path.join(root, os.urandom(12).hex())
        os.mkdir(profiles)
        if not os.geteuid():
            # A server may give up root. Only a process that was told the name can reach it.
            os.chmod(profiles, 0o1777)
            os.chmod(root, 0o711)
        return cls(root, profiles)

    def remove(self, is_in_use: bool) -> None:
        """Processes that are still running preload the library into all that they start."""
        has_library = os.path.lexists(os.path.join(self.root, LIBRARY_NAME))
        shutil.rmtree(self.profiles if is_in_use and has_library else self.root, ignore_errors=True)


def recording_environment(workplace: Workplace, settings: Settings) -> dict[bytes, bytes]:
    """Return the program's environment. Raises MemprofError if the recorder cannot be built."""
    environment = _original_environment()
    own_options = os.fsdecode(environment.get(b"MEMPROF_OPTIONS", b""))
    variables = {"MEMPROF_OPTIONS": _options(own_options, workplace.profiles, settings)}
    environment.pop(FOLDER_VARIABLE.encode(), None)
    if not settings.is_plain:
        preloaded = re.split("[ :]", os.fsdecode(environment.get(b"LD_PRELOAD", b"")))
        others = [path for path in preloaded if os.path.basename(path) not in ("", LIBRARY_NAME)]
        variables["LD_PRELOAD"] = ":".join([_preloadable(workplace), *others])
        variables[FOLDER_VARIABLE] = workplace.profiles
    return environment | {name.encode(): os.fsencode(text) for name, text in variables.items()}


def _original_environment() -> dict[bytes, bytes]:
    """Python has changed `os.environ` (LC_CTYPE), and so have we (OPENBLAS_NUM_THREADS)."""
    environment: dict[bytes, bytes] = {}
    for entry in Path("/proc/self/environ").read_bytes().split(b"\0"):
        name, sign, value = entry.partition(b"=")
        if name and sign:
            environment.setdefault(name, value)
    return environment


def _options(own: str, folder: str, settings: Settings) -> str:
    """The last of two equal options counts: so our defaults, the user's, and what `run` needs."""
    if taken := _TAKEN_OVER.findall(own):
        warn(f"MEMPROF_OPTIONS: {', '.join(taken)} is not used, as `run` collects the profiles")
    defaults = [f"malloc_context_size={FAST_FRAMES if settings.is_fast else MOST_FRAMES}"]
    if not settings.is_plain:
        defaults.append(_LEAVE_CRASHES)
    elif not settings.is_fast:
        defaults.append("fast_unwind_on_malloc=0")
    needed = [f'log_path="{folder}/{RAW_PREFIX}"', "print_text=0"]
    if settings.finds_holders:
        needed.append("holders=1")
    if settings.sample_size:
        needed.append(f"sample={settings.sample_size}")
    frames = re.findall(r"(?:^|[\s:,])malloc_context_size=['\"]?([0-9]+)", own)
    if frames and int(frames[-1]) > MOST_FRAMES:  # LLVM's runtime would crash
        warn(f"MEMPROF_OPTIONS: malloc_context_size={frames[-1]} is too large; using {MOST_FRAMES}")
        needed.append(f"malloc_context_size={MOST_FRAMES}")
    return ":".join(filter(None, (*defaults, own, *needed)))


def _preloadable(workplace: Workplace) -> str:
    """Return a path of the recorder that LD_PRELOAD can hold, and that works after setuid."""
    library, local = built_recorder(workplace.root), Path(workplace.root, LIBRARY_NAME)
    is_out_of_reach = not os.geteuid() and not _is_public(library)
    if library != local and not is_out_of_reach and not _SPECIAL_IN_PATH.search(str(library)):
        local.unlink(missing_ok=True)
        return str(library)
    if library != local:
        local.unlink(missing_ok=True)
        if not os.statvfs(workplace.root).f_flag & os.ST_NOEXEC:
            with suppress(OSError):  # the disk is full, or `ulimit -f` is low
                shutil.copyfile(library, local)
        if not local.exists() or local.stat().st_size < library.stat().st_size:
            local.unlink(missing_ok=True)
            local.symlink_to(library)
    if not local.is_symlink():
        local.chmod(0o644)
    return str(local)


def _is_public(path: Path) -> bool:
    folders = (*path.parents, *path.resolve().parents)
    can_enter = all(folder.stat().st_mode & stat.S_IXOTH for folder in folders)
    return can_enter and bool(path.stat().st_mode & stat.S_IROTH)
