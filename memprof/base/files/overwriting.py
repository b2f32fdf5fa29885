"""The rules that keep an output from destroying an input or another program's work."""

import os
import stat
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress

from memprof.base.files.in_use import Output, file_state, files_in_use, using
from memprof.errors import MemprofError

_ELF_MAGIC = b"\x7fELF"


def about_to_replace(outputs: Iterable[Output]) -> AbstractContextManager[None]:
    """Inside the block, reading one of these files under any name is an error."""
    return using(files_in_use()._replace(outputs=tuple(outputs)))


def is_an_output(path: str) -> bool:
    """Whether the file is going to be replaced, and so must not be read."""
    with suppress(OSError):
        return _protected_output(os.stat(path)) is not None
    return False


def require_not_an_output(status: os.stat_result) -> None:
    """Raise if the file is going to be replaced. Call it for each file that is opened to read."""
    if output := _protected_output(status):
        output.was_read = True
        raise would_be_lost(output.path)


def require_nothing_lost(path: str) -> None:
    """Raise if an output was read, or if `path` has changed since the command read it.

    The first error was raised when the file was opened, but --keep-going may have skipped it.
    """
    for output in files_in_use().outputs:
        if output.was_read:
            raise would_be_lost(output.path)
        is_this_one = os.path.realpath(output.path) == os.path.realpath(path)
        if is_this_one and output.expected_state not in (None, file_state(path)):
            raise MemprofError(
                "not written, because another program changed it meanwhile and that would be lost",
                path=path,
                remedy="merge again from the file as it is now",
            )


def require_not_read_only(path: str) -> None:
    """Raise if the file is read-only, even for root. A rename would ignore its mode."""
    if os.path.exists(path):
        is_meant_to_change = os.stat(path).st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH)
        if not (is_meant_to_change and os.access(path, os.W_OK)):
            raise MemprofError(
                "is read-only", path=path, remedy="name another output, or make it writable"
            )


def require_no_binary(path: str) -> None:
    """Raise if the file is ELF. Any binary may be an input: they are also found by build id."""
    if is_elf_file(path):
        raise MemprofError(
            "is a program, a library or a debug file, and would be lost",
            path=path,
            remedy="name another output",
        )


def is_elf_file(path: str) -> bool:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(len(_ELF_MAGIC)) == _ELF_MAGIC
    return False


def would_be_lost(path: str) -> MemprofError:
    """Return the error for an output that is also an input."""
    return MemprofError(
        "is also an input, and would be lost", path=path, remedy="name another output"
    )


def _protected_output(status: os.stat_result) -> Output | None:
    outputs = files_in_use().outputs
    return next((o for o in outputs if not o.may_be_read and o.is_same_file(status)), None)
