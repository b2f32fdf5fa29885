"""Find the machine's C compiler, and clang's shared MemProf runtime."""

import os
import shutil
import subprocess
from contextlib import suppress
from glob import escape, glob

from memprof.errors import MemprofError

_RUNTIME_FILES = ("lib/linux/libclang_rt.memprof-x86_64.so", "lib/x86_64-*/libclang_rt.memprof.so")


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
        "there is no C compiler to build the probe with", remedy="install GCC or clang, or set CC"
    )


def shared_runtime() -> str:
    """That of CC if it is a clang, and else of the newest clang that has one."""
    candidates = [word for word in os.environ.get("CC", "").split() if "clang" in word]
    for clang in (*candidates, *_clangs()):
        with suppress(OSError, subprocess.SubprocessError):
            asked = subprocess.run([clang, "-print-resource-dir"], capture_output=True, timeout=20)
            folder = os.fsdecode(asked.stdout).strip()
            found = [path for name in _RUNTIME_FILES for path in glob(f"{escape(folder)}/{name}")]
            if folder and found:
                return found[0]
    raise MemprofError(
        "--preload needs clang's shared MemProf runtime, and none was found",
        remedy="install clang with compiler-rt (on Debian, libclang-rt-dev), or set CC to one",
    )


def _clangs() -> list[str]:
    """The names of those on the PATH: the numbered ones, newest first, and then the plain one."""
    paths = (path for folder in os.get_exec_path() for path in glob(f"{escape(folder)}/clang-*"))
    releases = {int(end) for path in paths if (end := path.rpartition("/clang-")[2]).isdecimal()}
    return [*(f"clang-{release}" for release in sorted(releases, reverse=True)), "clang"]
