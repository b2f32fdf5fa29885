"""Build the probe with the machine's C compiler, once, and keep it in the user's cache folder."""

import hashlib
import os
import platform
import shutil
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from memprof.errors import MemprofError
from memprof.record.compilers import c_compiler
from memprof.symbols.cache import cache_home

SOURCES = Path(__file__).parent
LIBRARY_NAME = "libmemprof-probe.so"
COMPILE_FLAGS = (
    "-std=gnu11",
    "-O2",
    "-fPIC",
    "-fno-plt",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-fno-omit-frame-pointer",
    "-fno-tree-slp-vectorize",  # one load of two counts that were just stored stalls the CPU
)
# `initfirst` lets it see what other libraries' constructors allocate. `now` keeps the loader,
# which takes locks, out of its signal handlers.
LINK_FLAGS = ("-shared", "-Wl,-z,initfirst,-z,now,--build-id", "-lgcc_s", "-ldl", "-pthread")

_BUILD_SECONDS = 300


def built_probe(spare_folder: str) -> Path:
    """The library. It goes to `spare_folder` if the cache cannot hold it."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise MemprofError("the probe is for x86-64 Linux only")
    cached = cache_home().absolute() / "memprof" / "probe" / _digest() / LIBRARY_NAME
    if os.path.isfile(cached) and not _loading_fault(cached):
        return cached
    with tempfile.TemporaryDirectory(dir=spare_folder) as workshop:
        library = Path(spare_folder, LIBRARY_NAME)
        _compile(library, workshop)
    with suppress(OSError):
        _install(library, cached)
        if not _loading_fault(cached):
            return cached
    if fault := _loading_fault(library):
        raise MemprofError(f"the probe was built, but cannot be loaded ({fault})")
    return library


def _digest() -> str:
    """Machines with different C libraries may share a home folder."""
    digest = hashlib.sha256(repr((COMPILE_FLAGS, LINK_FLAGS, platform.libc_ver())).encode())
    for source in sorted(SOURCES.glob("*.[ch]")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _compile(library: Path, workshop: str) -> None:
    compiler = c_compiler()
    sources = sorted(source.name for source in SOURCES.glob("*.c"))
    command = [*compiler, *COMPILE_FLAGS, *sources, *LINK_FLAGS, "-o", os.path.abspath(library)]
    remedy = "set CC to a GCC or clang that has the headers of libc and Linux"
    try:
        done = subprocess.run(
            command,
            cwd=SOURCES,
            env={**os.environ, "TMPDIR": workshop},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_BUILD_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        cause = error.strerror if isinstance(error, OSError) else "it did not end"
        raise MemprofError(
            f"{compiler[0]} cannot build the probe ({cause})", remedy=remedy
        ) from error
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [line for line in lines if "error" in line] or lines
        cause = errors[0] if errors else f"it exited with {done.returncode}"
        raise MemprofError(f"{compiler[0]} cannot build the probe ({cause})", remedy=remedy)


def _install(library: Path, cached: Path) -> None:
    """Other runs may be loading it, or installing it too."""
    cached.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cached.parent) as drafts:
        os.replace(shutil.copy(library, drafts), cached)


def _loading_fault(library: Path) -> str:
    """A damaged file, or one on a disk that forbids code, must not reach the user's program."""
    done = subprocess.run(
        ["/bin/sh", "-c", ":"],
        cwd=library.parent,  # LD_PRELOAD cannot hold every path
        env={"LD_PRELOAD": f"./{library.name}"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return said or (f"a shell exits with {done.returncode} under it" if done.returncode else "")
