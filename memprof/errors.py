"""The base classes of memprof's errors and warnings."""

import errno
import re

# All before the host. A password may contain a slash, which must not be confused with a port.
_CREDENTIALS = re.compile(
    r"(?<=://)(?:[^\s/]{0,4096}@|[^\s/:\[]{0,256}:(?!:|\d*/)\S{1,4096}?@(?:[^\s/]{0,4096}@)?)"
)
# Outside HTTP, `?` is a wildcard unless `key=value` follows. Punctuation after the URL stays.
_QUERY = re.compile(
    r"""(https?://[^\s?#]{0,4096}|://[^\s?]{0,4096}(?=\?[\w-]{1,256}=))[?#]\S*?"""
    r"""(?=[:;,)`'"]{0,4}(?:\s|$))""",
    re.IGNORECASE,
)


def without_secrets(text: str) -> str:
    """Return the text with the user name, password and query of each URL in it removed."""
    return _QUERY.sub(r"\1", _CREDENTIALS.sub("", text)) if "://" in text else text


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
        self.path = None if path is None else without_secrets(str(path))
        self.offset = offset
        self.remedy = remedy
        place = "" if path is None else f"{self.path}{f', line {line}' if line else ''}: "
        text = f"{place}{cause}; {remedy}" if remedy else f"{place}{cause}"
        super().__init__(without_secrets(text))


class MemprofWarning(UserWarning):
    """Something was dropped, guessed or is in doubt. The command line prints it on stderr."""


def file_error(path: object, error: OSError, action: str = "read") -> MemprofError:
    """Return the MemprofError for an OSError. `action` is the verb in "cannot read it"."""
    remedies = {
        errno.ENOENT: "check the path",
        errno.ENOTDIR: "check the path",
        errno.EISDIR: "name a file, not a directory",
        errno.EACCES: "check the permissions",
        errno.EPERM: "check the permissions",
        errno.EBADF: "leave it open, or name a file",
        errno.ENOSPC: "free some space, or write elsewhere",
    }
    remedy = remedies.get(error.errno or 0, "check the path and the disk that holds it")
    cause = "it is closed" if error.errno == errno.EBADF else error.strerror or error
    return MemprofError(f"cannot {action} it: {cause}", path=path, remedy=remedy)
