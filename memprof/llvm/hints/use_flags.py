"""The flags with which clang acts on the hints of an index."""

import hashlib
import os
import platform
import tempfile
from pathlib import Path

from memprof.analysis.tables.hotness import CLANG_THRESHOLDS, Thresholds
from memprof.base.files.source import read_source
from memprof.base.notices import warn
from memprof.errors import MemprofError
from memprof.formats.indexed.reader import read_index
from memprof.llvm.hints.forecast import warn_if_none_is_cold
from memprof.record.compiling import lasting_object, run_compiler
from memprof.schemas.indexed import MAGIC_BYTES

OPERATORS_SOURCE = Path(__file__).with_name("hot_cold_new.cpp")
_LINKER_OPTIONS = (
    "-enable-memprof-context-disambiguation",  # clone functions that serve both kinds of caller
    "-supports-hot-cold-new",
    "-optimize-hot-cold-new",
    "-cold-new-hint-value=0",  # clang's default is 1, which Google's TCMalloc does not take as cold
)


def compile_flags(index: str, thresholds: Thresholds) -> list[str]:
    """Return the flags for compiling. clang matches an index by line and column."""
    flags = [f"-fmemory-profile-use={_as_one_word(index)}", "-gmlt", "-fdebug-info-for-profiling"]
    if thresholds.cold_lifetime != CLANG_THRESHOLDS.cold_lifetime:
        if thresholds.cold_lifetime % 1 or thresholds.cold_lifetime * 1000 >= 2**32:
            raise MemprofError(
                f"--cold-lifetime {thresholds.cold_lifetime:g}: clang takes only whole seconds, "
                f"up to {2**32 // 1000:,}",
                remedy="round it, here and for `memprof merge`",
            )
        flags.append(f"-mllvm=-memprof-ave-lifetime-cold-threshold={thresholds.cold_lifetime:.0f}")
    if (density := thresholds.cold_density) != CLANG_THRESHOLDS.cold_density:
        flags.append(f"-mllvm=-memprof-lifetime-access-density-cold-threshold={density}")
    return [*flags, "-flto=thin"]


def link_flags(with_jemalloc: bool) -> list[str]:
    """Return the flags for linking. `with_jemalloc` adds operators that take the hints."""
    options = ",".join(f"-mllvm,{option}" for option in _LINKER_OPTIONS)
    flags = ["-flto=thin", "-fuse-ld=lld", f"-Wl,{options}"]
    if not with_jemalloc:
        return flags
    digest = hashlib.sha256(OPERATORS_SOURCE.read_bytes() + platform.machine().encode())
    operators = lasting_object("hot_cold_new.o", digest.hexdigest(), _compiled_operators)
    return [
        *flags,
        f"-Wl,--start-lib,{operators},--end-lib",  # as an archive, so that a C program skips it
        "-Wl,--push-state,--no-as-needed,-ljemalloc,--pop-state",
    ]


def require_usable_index(path: str, thresholds: Thresholds) -> None:
    """Raise unless clang can take hints from this file, and warn if none of them is cold."""
    remedy = "make one with `memprof merge RUNS -b PROGRAM -o NAME.profdata`"
    source = read_source(path)
    if source.compression or source.data[: len(MAGIC_BYTES)] != MAGIC_BYTES:
        raise MemprofError("is not an uncompressed indexed profile", path=path, remedy=remedy)
    file = read_index(source)
    if not file.readers:
        raise MemprofError(
            f"clang takes no hints from it ({file.description})", path=path, remedy=remedy
        )
    warn_if_none_is_cold(file.profile.mibs, thresholds, path)


def _compiled_operators() -> bytes:
    remedy = "install jemalloc's headers (libjemalloc-dev on Debian), and g++ or set CC to clang"
    with tempfile.TemporaryDirectory(prefix="memprof-") as workshop:
        words = ["-std=c++17", "-O2", "-fPIC", "-c", str(OPERATORS_SOURCE), "-o", "operators.o"]
        run_compiler(words, Path(workshop), workshop, OPERATORS_SOURCE.name, remedy)
        return Path(workshop, "operators.o").read_bytes()


def _as_one_word(path: str) -> str:
    """Return a path that the shell will not split; absolute if possible, for nested builds."""
    absolute = os.path.abspath(path)
    if not any(map(str.isspace, absolute)):
        return absolute
    if any(map(str.isspace, path)):
        raise MemprofError(
            "the shell would split this path at its spaces", path=path, remedy="move or rename it"
        )
    warn(f"{absolute} has spaces, so the flags name it as {path}; compile in this directory")
    return path
