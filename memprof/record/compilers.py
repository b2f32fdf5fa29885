"""Find the machine's C compiler."""

import os
import shutil
from glob import escape, glob

from memprof.errors import MemprofError


def c_compiler() -> list[str]:
    """A command. The options in CC are left out, as they may be those that instrument a program."""
    given = os.environ.get("CC", "")
    words = [given] if shutil.which(given) else given.split()
    if named := [os.path.abspath(path) for word in words if (path := shutil.which(word))]:
        return named
    if words:
        raise MemprofError(f"CC is {given}, which is no program", remedy="correct or unset it")
    if found := next(filter(None, map(shutil.which, ("cc", "gcc", *_clangs()))), None):
        return [found]
    raise MemprofError(
        "there is no C compiler to build the recorder with",
        remedy="install GCC or clang, or set CC",
    )


def _clangs() -> list[str]:
    """The names of those on the PATH: the numbered ones, newest first, and then the plain one."""
    paths = (path for folder in os.get_exec_path() for path in glob(f"{escape(folder)}/clang-*"))
    releases = {int(end) for path in paths if (end := path.rpartition("/clang-")[2]).isdecimal()}
    return [*(f"clang-{release}" for release in sorted(releases, reverse=True)), "clang"]
