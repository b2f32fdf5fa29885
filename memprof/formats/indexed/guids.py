"""The GUID, a hash of the name, by which an index identifies a function."""

import hashlib
import re
from functools import cache

_LATE_SUFFIXES = re.compile(r"\.(resume|destroy|cleanup|noalloc|memprof\.\d+)(?=\.|$)")
# Static, in an unnamed namespace, or a lambda that is numbered within its file.
_INTERNAL = re.compile(r"(?:^_Z+|[a-z_\d])L\d|_GLOBAL__N_|\$_")


@cache
def identify(name: str, cut_suffixes: bool = True) -> tuple[int, str]:
    """The GUID of a linkage name, and the name that LLVM prints beside it."""
    if cut_suffixes and "." in name:
        for suffix in (".llvm.", ".part."):
            stem, found, tail = name.rpartition(suffix)
            if found and "." not in tail:
                name = stem
    hashed = name if cut_suffixes else name.partition(".llvm.")[0]
    return _hash(hashed), name


def source_name(name: str) -> str:
    """Return the name under which clang looks a function up in an index.

    That happens before it splits coroutines and clones functions, so their suffixes are removed.
    """
    return identify(_LATE_SUFFIXES.sub("", name))[1] if "." in name else name


@cache
def is_unique(name: str) -> bool:
    """Whether no other function can have this linkage name. Static C functions can."""
    return name.startswith("_Z") and not _INTERNAL.search(name)


def is_operator_new(name: str) -> bool:
    """Whether a function is a global operator new, whose calls clang can hint."""
    return name.startswith(("_Znw", "_Zna", "operator new", "__size_returning_new"))


def guids_of(symbol: str) -> list[int]:
    """The GUIDs that a symbol's code may have. Compilers add suffixes, such as `.cold`."""
    guids = [_hash(symbol)]
    while "." in symbol:
        symbol = symbol.rpartition(".")[0]
        guids.append(_hash(symbol))
    return guids


def _hash(name: str) -> int:
    digest = hashlib.md5(name.encode("utf-8", "surrogateescape"), usedforsecurity=False).digest()
    return int.from_bytes(digest[:8], "little")
