"""The one exception family, and the one kind of warning."""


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
    remedies: dict[type[OSError], str] = {
        FileNotFoundError: "check the path",
        NotADirectoryError: "check the path",
        IsADirectoryError: "name a file, not a folder",
        PermissionError: "check the permissions",
    }
    remedy = remedies.get(type(error), "check the path and the disk that holds it")
    return MemprofError(f"cannot {action} it: {error.strerror or error}", path=path, remedy=remedy)
