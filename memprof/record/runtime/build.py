"""Build the object file that stands in for LLVM's runtime."""

import hashlib
import shutil
import tempfile
from pathlib import Path

from memprof.record.compiling import lasting_object, run_compiler
from memprof.record.recorder import build as recorder

SOURCE = Path(__file__).with_name("runtime.c")
COMPILE_FLAGS = (
    *recorder.COMPILE_FLAGS,
    "-fno-builtin",
    "-fno-ident",  # the recorder reads the name of the program's compiler from its file
    f"-I{recorder.SOURCES}",
)


def built_runtime(counts_fields: bool) -> Path:
    """Return the object's path, which needs no quoting. It is built if it is not there."""
    digest = hashlib.sha256(recorder.source_digest().encode() + SOURCE.read_bytes()).hexdigest()
    name = "memprof-fields.o" if counts_fields else "memprof.o"
    return lasting_object(name, digest, lambda: _compiled(counts_fields))


def _compiled(counts_fields: bool) -> bytes:
    with tempfile.TemporaryDirectory(prefix="memprof-") as workshop:
        shutil.copy(recorder.built_recorder(workshop), Path(workshop, "embedded.so"))
        settings = ['-DRECORDER_PATH="embedded.so"', f"-DCOUNTS_FIELDS={int(counts_fields)}"]
        words = [*COMPILE_FLAGS, *settings, "-c", str(SOURCE), "-o", "runtime.o"]
        run_compiler(words, Path(workshop), workshop, "the runtime", "set CC to a GCC or clang")
        return Path(workshop, "runtime.o").read_bytes()
