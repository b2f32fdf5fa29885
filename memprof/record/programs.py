"""What a program's file tells about whether it can be recorded."""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

from memprof.errors import MemprofError
from memprof.schemas.elf import DT_NEEDED
from memprof.symbols.elf.file import ElfFile


class Program(NamedTuple):
    is_static: bool = False  # or setuid: either way, nothing can be preloaded
    is_instrumented: bool = False


def inspect_program(path: str) -> Program:
    """A script, or a file that cannot be read, is neither static nor instrumented."""
    with suppress(MemprofError, OSError), ElfFile(path) as elf:
        is_loader = not elf.is_program  # as in `ld.so ./program`
        is_static = not (is_loader or elf.dynamic_strings(DT_NEEDED))
        names = (bytes(elf.section(table) or b"") for table in (".dynstr", ".strtab"))
        return Program(
            is_static or _changes_identity(os.stat(path)),
            any(b"__memprof_version_mismatch_check" in table for table in names),
        )
    return Program()


def _changes_identity(file: os.stat_result) -> bool:
    return bool(
        (file.st_mode & stat.S_ISUID and file.st_uid != os.getuid())
        or (file.st_mode & stat.S_ISGID and file.st_gid != os.getgid())
    )
