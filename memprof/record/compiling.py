"""Compile the sources that memprof ships, with the machine's compiler."""

import os
import re
import subprocess
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memprof.base.files.atomic import replacing
from memprof.errors import MemprofError
from memprof.record.compilers import c_compiler

SPARE_PARENT = Path("/var/tmp")
_BUILD_SECONDS = 300
# A shell, make and -Wl, take these characters as they are.
_PLAIN_PATH = re.compile(r"[\w/.+-]+", re.ASCII)


def run_compiler(
    arguments: Sequence[str], folder: Path, workshop: str, what: str, remedy: str
) -> None:
    """Run the compiler in `folder`, with temporary files in `workshop`. Errors name `what`."""
    compiler = c_compiler()
    try:
        done = subprocess.run(
            [*compiler, *arguments],
            cwd=folder,
            env={**os.environ, "TMPDIR": workshop},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_BUILD_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "it did not end"
        raise MemprofError(f"{compiler[0]} cannot build {what} ({cause})", remedy=remedy) from error
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [line for line in lines if "error" in line] or lines
        cause = errors[0] if errors else f"it exited with {done.returncode}"
        raise MemprofError(f"{compiler[0]} cannot build {what} ({cause})", remedy=remedy)


def lasting_object(name: str, digest: str, compiled: Callable[[], bytes]) -> Path:
    """Return the path of an object file for a linker flag. It needs no quoting.

    `compiled` makes the file if it is not there, and `digest` is a hash of its sources. Build
    systems store the flags, so the path is not in the cache, which may be deleted at any time.
    """
    content = b""
    for folder in _folders():
        path = folder / digest[:16] / name
        with suppress(OSError):
            if not path.is_file():
                path.parent.mkdir(parents=True, exist_ok=True)
                content = content or compiled()
                with replacing(path) as out:
                    out.write(content)
            return path
    raise MemprofError(
        "there is no directory to keep the object file that these flags link",
        remedy="set XDG_DATA_HOME to a writable one, with no space or other special character",
    )


def _folders() -> Iterator[Path]:
    """Yield the user's data directory, and then one under /var/tmp that only the user can write."""
    data_home = os.environ.get("XDG_DATA_HOME") or os.path.expanduser("~/.local/share")
    preferred = Path(data_home, "memprof", "runtime").absolute()
    if _PLAIN_PATH.fullmatch(str(preferred)):
        yield preferred
    spare = SPARE_PARENT / f"memprof-{os.geteuid()}"
    with suppress(OSError):
        spare.mkdir(0o755, exist_ok=True)
        status = spare.lstat()
        if status.st_uid == os.geteuid() and not status.st_mode & 0o022:
            yield spare
