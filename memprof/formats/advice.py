"""Error messages for a file that is not a profile, by what it is instead."""

import re

from memprof.base.files.source import Buffer, Source
from memprof.errors import MemprofError
from memprof.schemas.indexed import MAGIC_BYTES as INDEXED_MAGIC
from memprof.schemas.raw import MAGIC_BYTES

HEAD_BYTES = 4096

# These files can contain the raw magic without being profiles, as instrumented binaries do.
_CONTAINERS = (
    (
        rb"\x7fELF",
        "is a program or library (ELF), not a profile; give it with --profiled-binary, and name "
        "the memprof.profraw.PID file that it wrote as the profile",
    ),
    (rb"!<arch>\n", "is a static library, not a profile; name a memprof.profraw.PID file"),
    (rb"(?s).{257}ustar", "is a tar archive; unpack it, and name the profiles or their folder"),
    (rb"PK\x03\x04", "is a zip archive; unpack it, and name the profiles or their folder"),
    (
        rb"\x81[rR]forpl\xff",
        "is a PGO counter profile (-fprofile-generate), not a heap profile; name the "
        "memprof.profraw.PID file of a build with -fmemory-profile (`merge` keeps counters "
        "beside it, once llvm-profdata has indexed them)",
    ),
    (
        rb"\xff\xfe|\xfe\xff",
        "is UTF-16 text, as PowerShell's `>` makes of any output; copy the profile again as bytes",
    ),
)
_TEXTS = (
    (
        b"Memory allocation stack id = ",
        "is the runtime's text form (print_text=1), which is lossy; run again without print_text "
        "in MEMPROF_OPTIONS",
    ),
    (
        b"MemprofProfile:",
        "is the YAML that `show` prints, which holds no addresses; name the raw profile instead",
    ),
    (
        b"version https://git-lfs",
        "is a Git LFS pointer, not the file itself; run `git lfs pull`",
    ),
)


def no_profile(source: Source) -> MemprofError:
    """Return the error that says what this file is, and what to give instead."""
    cause, _, remedy = _advice(source.data).partition("; ")
    return MemprofError(cause, path=source.name, remedy=remedy)


def is_container(data: Buffer) -> bool:
    """Whether this is a binary or an archive, which may contain the raw magic."""
    return bool(_container_advice(data[:HEAD_BYTES]))


def _container_advice(head: bytes) -> str:
    return next((advice for pattern, advice in _CONTAINERS if re.match(pattern, head)), "")


def _advice(data: Buffer) -> str:
    if not len(data):
        return (
            "is empty (0 bytes); a process that is killed writes no profile, so let it exit, or "
            "have it call __memprof_profile_dump()"
        )
    if MAGIC_BYTES.startswith(data[:8]) or INDEXED_MAGIC.startswith(data[:8]):
        return f"is cut off at byte {len(data)}, inside the magic; record the profile again"
    if advice := _container_advice(data[:HEAD_BYTES]):
        return advice
    for marker, advice in _TEXTS:
        if data.find(marker, 0, 1 << 24) >= 0:
            return advice
    return (
        f"is not a MemProf profile: wrong magic at byte 0 ({data[:8].hex(' ')}, not "
        f"{MAGIC_BYTES.hex(' ')}); name the memprof.profraw.PID file that a program built with "
        "-fmemory-profile writes"
    )
