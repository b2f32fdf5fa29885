"""Tell what a file is from its content, and what to do with one that is no profile."""

import codecs
import re
from enum import Enum

from memprof.errors import MemprofError
from memprof.formats.source import Buffer, Source
from memprof.schemas.indexed import MAGIC_BYTES as INDEXED_MAGIC
from memprof.schemas.raw import MAGIC_BYTES


class Kind(Enum):
    RAW = "raw"
    SNAPSHOT = "snapshot"
    INDEXED = "indexed"
    INDEXED_YAML = "indexed YAML"

    @property
    def is_index(self) -> bool:
        return self in (Kind.INDEXED, Kind.INDEXED_YAML)


_HEAD_BYTES = 4096
# Comments and document marks may come first, and an editor may have added a byte-order mark.
_RECORDS_YAML = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:(?:---)?[ \t]*(?:#[^\n]*)?\r?\n)*+"
    rb"(?:HeapProfileRecords:|DataAccessProfiles:|\{\}\s*\.\.\.)"
)

# These may hold the magic without being profiles: every instrumented binary does.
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
        "is a PGO counter profile (-fprofile-generate), not a heap profile; build with "
        "-fmemory-profile, and name the memprof.profraw.PID file",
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


def kind_of(data: Buffer) -> Kind | None:
    head = data[:_HEAD_BYTES]
    if head.startswith(MAGIC_BYTES):
        return Kind.RAW
    if head.startswith(b"PAR1"):
        return Kind.SNAPSHOT
    if head.startswith(INDEXED_MAGIC):
        return Kind.INDEXED
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if _RECORDS_YAML.match(head.decode("utf-16", "replace").encode() if is_wide else head):
        return Kind.INDEXED_YAML
    if _container_advice(head) or data.find(MAGIC_BYTES, 0) < 0:
        return None
    return Kind.RAW  # after the program's own output


def is_profile(data: Buffer) -> bool:
    return kind_of(data) is not None


def require_kind(source: Source) -> Kind:
    kind = kind_of(source.data)
    if kind is None:
        raise MemprofError(f"{source.name}: {_advice(source.data)}")
    return kind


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
    if advice := _container_advice(data[:_HEAD_BYTES]):
        return advice
    for marker, advice in _TEXTS:
        if data.find(marker, 0, 1 << 24) >= 0:
            return advice
    return (
        f"is not a MemProf profile: wrong magic at byte 0 ({data[:8].hex(' ')}, not "
        f"{MAGIC_BYTES.hex(' ')}); name the memprof.profraw.PID file that a program built with "
        "-fmemory-profile writes"
    )
