"""The compiler flags that instrument a program."""

import platform
from collections.abc import Iterable

from memprof.record.runtime.build import built_runtime

COMPILE_FLAGS = (
    "-fmemory-profile",
    "-gmlt",
    "-fdebug-info-for-profiling",
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
    "-fno-optimize-sibling-calls",
)
_HISTOGRAM_OPTIONS = (
    "-memprof-use-callbacks",  # a call for each access, which tells loads from stores
    # A vector access marks only its first cell. A later -O2 would undo -fno-vectorize.
    "-force-vector-width=1",
    "-slp-threshold=1000000",
)
# One word, as CMake drops a repeated -mllvm, and older releases do not know -mllvm=OPTION.
HISTOGRAM_FLAG = ",".join(["-Wp", *(f"-mllvm,{option}" for option in _HISTOGRAM_OPTIONS)])


def compile_flags(histogram: bool = False, types: bool = False) -> list[str]:
    flags = ["-g" if types and flag == "-gmlt" else flag for flag in COMPILE_FLAGS]
    return [*flags, *_never_unused([HISTOGRAM_FLAG])] if histogram else flags


def link_flags(histogram: bool = False) -> list[str]:
    """Return the flags for linking. The object file that they name is built on first use."""
    return _never_unused(_runtime_flags(histogram))


def all_flags(histogram: bool = False, types: bool = False) -> list[str]:
    """Return flags that serve a command that compiles, links, or does both."""
    optional = [HISTOGRAM_FLAG] if histogram else []
    return [*compile_flags(types=types), *_never_unused([*optional, *_runtime_flags(histogram)])]


def _runtime_flags(histogram: bool) -> list[str]:
    flags = ["-fno-sanitize-link-runtime", "-Wl,--build-id", f"-Wl,{built_runtime(histogram)}"]
    major, minor, *_ = platform.libc_ver()[1].split(".") + ["0", "0"]  # noqa: RUF005
    if (int(major or 0), int(minor)) < (2, 34):  # dlopen is not in libc itself
        flags.append("-Wl,--push-state,--no-as-needed,-ldl,--pop-state")
    return flags


def _never_unused(flags: Iterable[str]) -> list[str]:
    """Keep clang from warning about these flags in a step that does not use them."""
    return ["--start-no-unused-arguments", *flags, "--end-no-unused-arguments"]
