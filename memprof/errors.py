"""The one exception family, and the one kind of warning."""

import errno


class MemprofError(Exception):
    """Input that memprof cannot use. Its text is one line: `path: cause; remedy`.

    `path` is the file at fault and `offset` the byte in it, which the cause also states. They and
    `remedy` are None where they do not apply.
    """

    def __init__(
        self,
        cause: object = "",
        *,
        path: object = None,
        line: int | None = None,
        offset: int | None = None,
        remedy: str | None = None,
    ) -> None:
        self.path = None if path is None else str(path)
        self.offset = offset
        self.remedy = remedy
        place = "" if path is None else f"{path}: " if line is None else f"{path}, line {line}: "
        super().__init__(f"{place}{cause}; {remedy}" if remedy else f"{place}{cause}")


class MemprofWarning(UserWarning):
    """Something was dropped, guessed or is in doubt. The command line prints it on stderr."""


def file_error(path: object, error: OSError, action: str = "read") -> MemprofError:
    """Translate the operating system's refusal to `action` a file."""
    remedies = {
        errno.ENOENT: "check the path",
        errno.ENOTDIR: "check the path",
        errno.EISDIR: "name a file, not a folder",
        errno.EACCES: "check the permissions",
        errno.EPERM: "check the permissions",
        errno.EBADF: "leave it open, or name a file",
        errno.ENOSPC: "free some space, or write elsewhere",
    }
    remedy = remedies.get(error.errno or 0, "check the path and the disk that holds it")
    cause = "it is closed" if error.errno == errno.EBADF else error.strerror or error
    return MemprofError(f"cannot {action} it: {cause}", path=path, remedy=remedy)
