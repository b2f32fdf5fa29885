"""Walk through a large mapped file without keeping all of it in this process's memory."""

import mmap
from collections.abc import Iterator

from memprof.base.arrays import Array

LARGE_MAPPING = 128 << 20  # a smaller one is not worth the page faults of a second pass


def in_parts(count: int, step: int, source: Array) -> Iterator[slice]:
    """Yield slices that cover `range(count)`.

    If `source` views a large mapped file, its pages are released after each slice.
    """
    owner: object = source
    while (base := getattr(owner, "base", getattr(owner, "obj", None))) is not None:
        owner = base
    for start in range(0, count, step):
        yield slice(start, min(start + step, count))
        if (
            isinstance(owner, mmap.mmap)
            and len(owner) >= LARGE_MAPPING
            and hasattr(owner, "madvise")
        ):
            owner.madvise(mmap.MADV_DONTNEED)
