"""The one exception family, and the one way to say what was dropped or guessed."""

import warnings


class MemprofError(Exception):
    """Input that memprof cannot use. The message is one line: file, cause and remedy."""


class MemprofWarning(UserWarning):
    """Something was dropped, guessed or is in doubt. The command line prints it on stderr."""


def warn(message: str) -> None:
    warnings.warn(message, MemprofWarning, stacklevel=2)


def file_error(path: object, error: OSError, action: str = "read") -> MemprofError:
    """Translate the operating system's refusal to `action` a file."""
    remedies: dict[type[OSError], str] = {
        FileNotFoundError: "check the path",
        NotADirectoryError: "check the path",
        IsADirectoryError: "name a file, not a folder",
        PermissionError: "check the permissions",
    }
    remedy = remedies.get(type(error), "check the path and the disk that holds it")
    return MemprofError(f"{path}: cannot {action} it: {error.strerror or error}; {remedy}")
