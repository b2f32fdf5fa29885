"""How much memory each common allocator sets aside for a request."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from memprof.base.arrays import Array
from memprof.model.modules import PAGE


@dataclass(frozen=True, eq=False)
class Allocator:
    name: str
    classes: Array  # the largest request of each size class, in rising order
    header: int = 0  # bytes of its own before each block

    def footprints(self, requests: Array) -> Array:
        """Returns the resident bytes of a block of each size.

        A block beyond the size classes takes whole pages. The allocator may reserve more than
        that, but pages that are never touched do not become resident.
        """
        numbers = np.minimum(self.classes.searchsorted(requests), len(self.classes) - 1)
        paged = -(-(requests + self.header) // PAGE) * PAGE
        return np.where(requests > self.classes[-1], paged, self.classes[numbers] + self.header)

    def class_below(self, request: int) -> int | None:
        """Returns the largest request in the size class below, or None if there is none."""
        number = int(self.classes.searchsorted(request))
        return int(self.classes[number - 1]) if 0 < number < len(self.classes) else None


def _four_per_doubling(largest: int) -> Array:
    steps = [base + base // 4 * n for base in (128 << np.arange(8)).tolist() for n in (1, 2, 3, 4)]
    return np.array([8, *range(16, 129, 16), *(size for size in steps if size <= largest)])


_TCMALLOC_CLASSES = (
    *(8, *range(16, 257, 16), *range(288, 513, 32), 576, 640, 704, 768, 896, 1024, 1152, 1280),
    *(1408, 1536, 1792, 2048, 2304, 2560, 2816, 3072, 3328, 4096, 4608, 5120, 6144, 6656, 8192),
    *(9216, 10240, 12288, 13312, 16384),
)

GLIBC = Allocator("glibc", np.arange(24, 128 << 10, 16), header=8)
ALLOCATORS = (
    Allocator("jemalloc", _four_per_doubling(16 << 10)),
    Allocator("tcmalloc", np.array(_TCMALLOC_CLASSES)),  # that of gperftools
    Allocator("mimalloc", _four_per_doubling(16 << 10)),
    GLIBC,
)


def allocator_among(module_names: Iterable[str]) -> Allocator:
    """Returns the first allocator among these libraries, or glibc's if there is none."""
    found = (
        allocator
        for name in module_names
        for allocator in ALLOCATORS
        if name.startswith(f"lib{allocator.name}")
    )
    return next(found, GLIBC)
