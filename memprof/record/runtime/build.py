"""Build the object file that stands in for LLVM's runtime, and keep it at a lasting path.

Build systems store the flags, and with them that path. So it is not in the cache, which may be
deleted at any time, and each version of memprof has a directory of its own.
"""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from memprof.base.files.atomic import replacing
from memprof.errors import MemprofError
from memprof.record.compiling import run_compiler
from memprof.record.recorder import build as recorder

SOURCE = Path(__file__).with_name("runtime.c")
COMPILE_FLAGS = (
    *recorder.COMPILE_FLAGS,
    "-fno-builtin",
    "-fno-ident",  # the recorder reads the name of the program's compiler from its file
    f"-I{recorder.SOURCES}",
)
# A shell, make and -Wl, take these characters as they are.
_PLAIN_PATH = re.compile(r"[\w/.+-]+", re.ASCII)


def built_runtime(counts_fields: bool) -> Path:
    """Return the object's path, which needs no quoting. It is built if it is not there."""
    digest = hashlib.sha256(recorder.source_digest().encode() + SOURCE.read_bytes()).hexdigest()
    name = "memprof-fields.o" if counts_fields else "memprof.o"
    content = b""
    for folder in _folders():
        path = folder / digest[:16] / name
        with suppress(OSError):
            if not path.is_file():
                path.parent.mkdir(parents=True, exist_ok=True)
                content = content or _compiled(counts_fields)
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
    spare = Path(f"/var/tmp/memprof-{os.geteuid()}")
    with suppress(OSError):
        spare.mkdir(0o755, exist_ok=True)
        status = spare.lstat()
        if status.st_uid == os.geteuid() and not status.st_mode & 0o022:
            yield spare


def _compiled(counts_fields: bool) -> bytes:
    with tempfile.TemporaryDirectory(prefix="memprof-") as workshop:
        shutil.copy(recorder.built_recorder(workshop), Path(workshop, "embedded.so"))
        settings = ['-DRECORDER_PATH="embedded.so"', f"-DCOUNTS_FIELDS={int(counts_fields)}"]
        words = [*COMPILE_FLAGS, *settings, "-c", str(SOURCE), "-o", "runtime.o"]
        run_compiler(words, Path(workshop), workshop, "the runtime", "set CC to a GCC or clang")
        return Path(workshop, "runtime.o").read_bytes()
