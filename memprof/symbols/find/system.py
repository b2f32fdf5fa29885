"""Where the system keeps libraries and debug files. MEMPROF_SYSROOT names another system's root."""

import os
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, glob

ROOT_VARIABLE = "MEMPROF_SYSROOT"
DEBUG_FOLDER = "/usr/lib/debug"
_LIBRARY_FOLDERS = ("/lib64", "/usr/lib64", "/lib", "/usr/lib", "/usr/local/lib")


def under_root(path: str) -> str:
    """Returns where a path of the profiled system is on this one."""
    root = os.environ.get(ROOT_VARIABLE)
    return os.path.join(root, path.lstrip("/")) if root and path.startswith("/") else path


def library_folders() -> list[str]:
    """Returns the dynamic loader's configured and default directories."""
    listed = _configured("/etc/ld.so.conf", set())
    folders = [under_root(folder) for folder in (*listed, *_LIBRARY_FOLDERS)]
    for parent in ("/lib", "/usr/lib"):  # Debian's, for a root that has no configuration
        folders += sorted(glob(os.path.join(escape(under_root(parent)), "*-linux-*")))
    return folders


def _configured(pattern: str, seen: set[str]) -> Iterator[str]:
    for path in sorted(set(filter(os.path.isfile, glob(under_root(pattern)))) - seen):
        seen.add(path)
        with suppress(OSError), open(path, encoding="utf-8", errors="surrogateescape") as file:
            for line in file:
                first, *rest = line.partition("#")[0].split() or [""]
                if first == "include":
                    for included in rest:
                        yield from _configured(os.path.join("/etc", included), seen)
                elif first.startswith("/"):
                    yield first
