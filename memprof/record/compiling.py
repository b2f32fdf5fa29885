"""Compile the sources that memprof ships, with the machine's compiler."""

import hashlib
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from memprof.base.files.atomic import replacing
from memprof.errors import MemprofError
from memprof.record.compilers import c_compiler
from memprof.symbols.cache import cache_home

_BUILD_SECONDS = 300
_MOVE_THE_CACHE = "set XDG_CACHE_HOME to a writable directory whose path has no space or comma"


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


def cached_object(
    source: Path, flags: Sequence[str], remedy: str, headers: Sequence[Path] = ()
) -> Path:
    """Return the object file of a source, compiled into the user's cache on first use.

    Its path can stand in a `-Wl,` flag. It changes with the source, the flags and `headers`.
    """
    digest = hashlib.sha256(repr((flags, platform.machine(), platform.libc_ver())).encode())
    for path in (source, *headers):
        digest.update(path.read_bytes())
    folder = cache_home().absolute() / "memprof" / "objects" / digest.hexdigest()[:16]
    cached = folder / f"{source.stem}.o"
    if re.search(r"[\s,]", str(cached)):
        raise MemprofError("cannot be named in a linker flag", path=cached, remedy=_MOVE_THE_CACHE)
    try:
        if not cached.is_file():
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=folder) as workshop:
                draft = Path(workshop, cached.name)
                arguments = [*flags, "-c", source.name, "-o", str(draft)]
                run_compiler(arguments, source.parent, workshop, source.name, remedy)
                with replacing(cached) as out:
                    out.write(draft.read_bytes())
    except OSError as error:
        raise MemprofError(
            f"cannot write it: {error.strerror}", path=cached, remedy=_MOVE_THE_CACHE
        ) from error
    return cached
