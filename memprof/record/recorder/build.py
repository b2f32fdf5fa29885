"""Build the recorder with the machine's C compiler, and keep it in the user's cache."""

import hashlib
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from memprof.base.files.atomic import replacing
from memprof.errors import MemprofError
from memprof.record.compiling import run_compiler

SOURCES = Path(__file__).parent
LIBRARY_NAME = "libmemprof.so"
_SCANNER_NAME = "memprof-scanner"
_SCAN_FROM_OUTSIDE, _SCAN_IN_PROCESS = "scan/outside.c", "scan/scanning.c"
COMPILE_FLAGS = (
    "-std=gnu11",
    "-D_GNU_SOURCE",
    "-U_FORTIFY_SOURCE",
    "-O2",
    "-fPIC",
    "-fno-plt",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-fno-stack-protector",
    "-fasynchronous-unwind-tables",  # exceptions pass through the wrappers of operator new
    "-fno-tree-slp-vectorize",  # one load of two counts that were just stored stalls the CPU
)


def link_flags() -> tuple[str, ...]:
    """`now` keeps the loader, which takes locks, out of malloc. `initfirst` starts the recorder
    before other libraries' constructors; before glibc 2.34, libpthread needs that place."""
    release = tuple(map(int, re.findall(r"\d+", platform.libc_ver()[1])))
    return ("-shared", "-Wl,-z,now,--build-id", *["-Wl,-z,initfirst"] * (release >= (2, 34)))


def built_recorder(spare_folder: str) -> Path:
    """Return the library's path. It goes to `spare_folder` if the cache cannot hold it."""
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        raise MemprofError("the recorder is for x86-64 Linux only")
    return _built(LIBRARY_NAME, [*recorder_sources(), *link_flags()], spare_folder)


def built_survey(spare_folder: str) -> Path:
    """Return the path of the part of the recorder that looks at pages, for use through ctypes."""
    sources = ["resident/survey.c", "resident/smaps.c", "system/text.c"]
    return _built("libsurvey.so", ["-shared", "-DSURVEY_API=EXPORTED", *sources], spare_folder)


def _built(name: str, arguments: Sequence[str], spare_folder: str) -> Path:
    cached = _cache_folder() / name
    if os.path.isfile(cached) and not _loading_fault(cached):
        return cached
    with tempfile.TemporaryDirectory(dir=spare_folder) as workshop:
        library = Path(spare_folder, name)
        _compile(library, arguments, workshop)
    with suppress(OSError):
        _install(library, cached)
        if not _loading_fault(cached):
            return cached
    if fault := _loading_fault(library):
        raise MemprofError(f"the recorder was built, but cannot be loaded ({fault})")
    return library


def built_scanner(spare_folder: str) -> Path:
    """Return the path of the program that takes a process's graph from outside."""
    cached = _cache_folder() / _SCANNER_NAME
    spare = Path(spare_folder, _SCANNER_NAME).absolute()
    if found := next((path for path in (spare, cached) if os.access(path, os.X_OK)), None):
        return found
    with tempfile.TemporaryDirectory(dir=spare_folder) as workshop:
        _compile(spare, [*_sources("scan/*.c", but=_SCAN_IN_PROCESS), "system/text.c"], workshop)
    with suppress(OSError):
        _install(spare, cached)
        cached.chmod(0o755)
    return cached if os.access(cached, os.X_OK) else spare


def recorder_sources() -> list[str]:
    """Return the library's C files, relative to `SOURCES`."""
    return _sources("*/*.c", but=_SCAN_FROM_OUTSIDE)


def _sources(pattern: str, but: str) -> list[str]:
    return sorted({path.relative_to(SOURCES).as_posix() for path in SOURCES.glob(pattern)} - {but})


def _cache_folder() -> Path:
    from memprof.symbols.cache import cache_home  # it loads numpy, which `flags` must not

    return cache_home().absolute() / "memprof" / "recorder" / source_digest()


def source_digest() -> str:
    """Return a hash of the source, the flags and glibc's version: machines may share a cache."""
    digest = hashlib.sha256(repr((COMPILE_FLAGS, link_flags(), platform.libc_ver())).encode())
    for source in sorted([*SOURCES.rglob("*.[ch]"), *SOURCES.rglob("*.def")]):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:16]


def _compile(library: Path, inputs: Sequence[str], workshop: str) -> None:
    """Compile the sources among `inputs` on all cores, as the user is waiting, and link them."""
    from concurrent.futures import ThreadPoolExecutor

    macros = [word for word in inputs if word.startswith("-D")]
    objects = {
        word: os.path.abspath(f"{workshop}/{number}.o")
        for number, word in enumerate(inputs)
        if word.endswith(".c")
    }

    def call(*arguments: str) -> None:
        remedy = "set CC to a GCC or clang that has the headers of libc and Linux"
        run_compiler([*COMPILE_FLAGS, "-I.", *arguments], SOURCES, workshop, "the recorder", remedy)

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        list(pool.map(lambda source: call(*macros, "-c", source, "-o", objects[source]), objects))
    call(*(objects.get(word, word) for word in inputs), "-o", os.path.abspath(library))


def _install(library: Path, cached: Path) -> None:
    """Put the library in the cache, where other runs may be loading or installing it too."""
    cached.parent.mkdir(parents=True, exist_ok=True)
    with replacing(cached) as out:
        out.write(library.read_bytes())


def _loading_fault(library: Path) -> str:
    """Return why the library cannot be preloaded, such as damage or a noexec mount, if so."""
    done = subprocess.run(
        ["/bin/sh", "-c", ":"],
        cwd=library.parent,  # LD_PRELOAD cannot hold every path
        env={"LD_PRELOAD": f"./{library.name}", "MEMPROF_PROBE_FOLDER": os.devnull},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
    return said or (f"a shell exits with {done.returncode} under it" if done.returncode else "")
