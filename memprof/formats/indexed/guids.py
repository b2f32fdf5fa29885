"""The GUID by which an index knows a function."""

import hashlib
from functools import cache


@cache
def identify(name: str, cut_suffixes: bool = True) -> tuple[int, str]:
    """The GUID of a linkage name, and the name that LLVM prints beside it."""
    if cut_suffixes:
        for suffix in (".llvm.", ".part."):
            stem, found, tail = name.rpartition(suffix)
            if found and "." not in tail:
                name = stem
    hashed = name if cut_suffixes else name.partition(".llvm.")[0]
    digest = hashlib.md5(hashed.encode("utf-8", "surrogateescape"), usedforsecurity=False).digest()
    return int.from_bytes(digest[:8], "little"), name
