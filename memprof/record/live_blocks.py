"""Read the recorder's map of live blocks out of a running process, without stopping it.

The layouts are those of recorder/blocks/block_map.h. If the process allocates meanwhile, the
blocks of a page that is being changed may be missing or out of date.
"""

import os
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import U64, Array, Index
from memprof.base.arrays.ragged import span_items
from memprof.model.modules import PAGE
from memprof.schemas.recording import CONTEXT_BITS

_ROOT_WORDS, _LEAF_WORDS = 1 << 17, 1 << 18
_WORDS_IN_PAGE = PAGE // 8
_ADDRESS_MASK = np.uint64((1 << 47) - 1)  # a directory word without its lock and hint
_LARGE_BLOCK = 0xFFFF
# A page's table, counted in 16-bit words.
_COUNT, _CAPACITY, _LARGE_HIGH, _LARGE_LOW, _OFFSETS = 0, 1, 3, 4, 6
_ENTRY_WORDS = 5
_LARGEST_TABLE = 2 * (_OFFSETS + PAGE * (1 + _ENTRY_WORDS))
_PAGES_AT_ONCE = 2048


class LiveBlocks(NamedTuple):
    """Sorted by page, but not within a page."""

    addresses: U64
    sizes: U64
    contexts: Index  # below the recording's `first_context` if a parent process made the block
    births: Index  # ms


def live_block_batches(memory: int, block_map: int) -> Iterator[LiveBlocks]:
    """Yield the blocks of the map at this address, some pages at a time, in order of address.

    `memory` is a descriptor of the process's /proc/PID/mem. Raises OSError if it has ended.
    """
    for leaf, address in zip(*_directory(memory, block_map, _ROOT_WORDS), strict=True):
        pages, tables = _directory(memory, int(address), _LEAF_WORDS)
        for first in range(0, len(pages), _PAGES_AT_ONCE):
            some = slice(first, first + _PAGES_AT_ONCE)
            yield _blocks_of(memory, leaf * _LEAF_WORDS + pages[some], tables[some])


def _blocks_of(memory: int, pages: Index, addresses: Index) -> LiveBlocks:
    words, tables = _copy_tables(memory, addresses)

    capacities = np.minimum(words[tables + _CAPACITY], PAGE).astype(np.int64)
    counts = np.minimum(words[tables + _COUNT], capacities)
    positions = span_items(np.zeros_like(counts), counts)
    table = np.repeat(tables, counts)
    offsets = words[table + _OFFSETS + positions] % PAGE
    entries = table + _OFFSETS + np.repeat(capacities, counts) + _ENTRY_WORDS * positions

    def double_word(at: Index) -> Index:
        return words[at].astype(np.int64) | words[at + 1].astype(np.int64) << 16

    sizes = words[entries + 4].astype(np.int64)
    large = table[sizes == _LARGE_BLOCK]
    sizes[sizes == _LARGE_BLOCK] = words[large + _LARGE_HIGH].astype(np.int64) << 32 | double_word(
        large + _LARGE_LOW
    )
    return LiveBlocks(
        (np.repeat(pages, counts) * PAGE + offsets).astype(np.uint64),
        sizes.astype(np.uint64),
        double_word(entries) % (1 << CONTEXT_BITS),
        double_word(entries + 2),
    )


def read_memory(memory: int, address: int, size: int) -> bytes:
    if not (data := os.pread(memory, size, address)):
        raise ProcessLookupError("the process has ended")
    return data.ljust(size, b"\0")


def _directory(memory: int, address: int, length: int) -> tuple[Index, Index]:
    """Return the positions and values of one level's pointers. Untouched pages are not read."""
    touched = np.frombuffer(
        read_memory(memory, address + 8 * length, length // _WORDS_IN_PAGE), np.uint8
    )
    pages = np.flatnonzero(touched)
    data = b"".join(read_memory(memory, address + page * PAGE, PAGE) for page in pages.tolist())
    pointers = (np.frombuffer(data, np.uint64) & _ADDRESS_MASK).astype(np.int64)
    page, within = np.divmod(used := np.flatnonzero(pointers), _WORDS_IN_PAGE)
    return pages[page] * _WORDS_IN_PAGE + within, pointers[used]


def _copy_tables(memory: int, addresses: Index) -> tuple[Array, Index]:
    """Return a copy of the memory that holds these tables, and where each starts in it."""
    if not len(addresses):
        return np.zeros(0, np.uint16), addresses
    ordered = np.sort(addresses)
    is_gap = np.diff(ordered) > _LARGEST_TABLE
    starts, lasts = ordered[np.append(True, is_gap)], ordered[np.append(is_gap, True)]
    sizes = lasts - starts + _LARGEST_TABLE
    runs = zip(starts.tolist(), sizes.tolist(), strict=True)
    data = b"".join(read_memory(memory, start, size) for start, size in runs)
    run = np.searchsorted(starts, addresses, side="right") - 1
    places = (np.cumsum(sizes) - sizes)[run] + addresses - starts[run]
    return np.frombuffer(data, np.uint16), places // 2
