"""The compiler flags that instrument a program."""

import shlex
from pathlib import Path

from memprof.base.notices import warn

COMPILE_FLAGS = (
    "-fmemory-profile",
    "-gmlt",
    "-fdebug-info-for-profiling",
    "-fno-omit-frame-pointer",
    "-mno-omit-leaf-frame-pointer",
    "-fno-optimize-sibling-calls",
)
# The runtime's operator new and delete are not weak. They are linked first, so they win.
RUNTIME_NEW = "-Wl,--allow-multiple-definition"
OWN_NEW = "-fno-sanitize-link-c++-runtime"
LINK_FLAGS = ("-fmemory-profile", "-Wl,--build-id", RUNTIME_NEW)
ALL_FLAGS = tuple(dict.fromkeys(COMPILE_FLAGS + LINK_FLAGS))

HISTOGRAM_FLAGS = (
    *("-mllvm", "-memprof-histogram"),
    *("-mllvm", "-memprof-use-callbacks"),  # without them, clang 19 counts nothing
    # A vector access marks only its first cell. A later -O2 undoes -fno-vectorize, but not the
    # two options that follow.
    *("-fno-vectorize", "-fno-slp-vectorize"),
    *("-mllvm", "-force-vector-width=1"),
    *("-mllvm", "-slp-threshold=1000000"),
)
_RANGE_FUNCTION = "__memprof_record_access_range"
_LINKER_SCRIPT = str(Path(__file__).with_name("histogram.ld"))


def compile_flags(histogram: bool = False, types: bool = False) -> list[str]:
    flags = ["-g" if types and flag == "-gmlt" else flag for flag in COMPILE_FLAGS]
    return [*flags, *HISTOGRAM_FLAGS] if histogram else flags


def link_flags(histogram: bool = False, own_new: bool = False) -> list[str]:
    flags = [OWN_NEW if own_new and flag == RUNTIME_NEW else flag for flag in LINK_FLAGS]
    return [*flags, f"-Wl,--wrap={_RANGE_FUNCTION}", _range_definition()] if histogram else flags


def _range_definition() -> str:
    if shlex.quote(_LINKER_SCRIPT) == _LINKER_SCRIPT and "," not in _LINKER_SCRIPT:
        return f"-Wl,{_LINKER_SCRIPT}"
    warn(
        f"{_LINKER_SCRIPT} cannot be named in flags, so these link only programs, with clang 22 "
        "or later; link shared libraries with `memprof flags --link`"
    )
    return f"-Wl,--defsym=__wrap_{_RANGE_FUNCTION}={_RANGE_FUNCTION}_hist"
