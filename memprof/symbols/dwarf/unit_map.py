"""Which unit each address belongs to."""

import heapq
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from memprof.base.arrays.records import DamageError, read_record, read_table, size_of
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.encoding import ADDRESS_SIZE, read_extents
from memprof.symbols.dwarf.ranges import ranges_of
from memprof.symbols.dwarf.sections import reading_dwarf
from memprof.symbols.dwarf.units import DebugInfo
from memprof.symbols.elf.identity import align

AddressRanges = NDArray[np.uint64]  # a row is a start, an end and, once labelled, a unit's index


def addresses_by_unit(
    info: DebugInfo, addresses: Sequence[int], code_start: int = 0
) -> dict[int, list[int]]:
    """The sorted addresses that each unit owns, by the unit's index. No range counts that starts
    below `code_start`."""
    groups: dict[int, list[int]] = defaultdict(list)
    ranges = unit_ranges(info)
    ranges = _near(ranges[ranges[:, 0] >= code_start], np.array(addresses, np.uint64))
    for low, high, unit in _owners(ranges):
        if owned := addresses[bisect_left(addresses, low) : bisect_left(addresses, high)]:
            groups[unit] += owned
    return dict(groups)


def unit_ranges(info: DebugInfo) -> AddressRanges:
    """Returns the units' address ranges, from .debug_aranges or else from their root entries."""
    tables = list(_listed_ranges(info))
    listed = {index for index, _ in tables}
    for index, start in enumerate(info.starts):
        if index not in listed:
            with reading_dwarf(info.sections.elf.path, start):
                if ranges := ranges_of(info.unit(index).root):
                    tables.append((index, np.array(ranges, np.uint64)))
    if not tables:
        return np.empty((0, 3), np.uint64)
    indexes = np.array([index for index, _ in tables], np.uint64)
    labels = np.repeat(indexes, [len(table) for _, table in tables])
    rows = np.column_stack((np.concatenate([table for _, table in tables]), labels))
    nonempty: AddressRanges = rows[rows[:, 0] < rows[:, 1]]
    return nonempty


def _listed_ranges(info: DebugInfo) -> Iterator[tuple[int, AddressRanges]]:
    data = info.sections["aranges"]
    indexes = {start: index for index, start in enumerate(info.starts)}
    for extent in read_extents(data):
        layout = dw.aranges_header(extent.offset_size)
        header = read_record(layout, data, extent.body)
        if header["address_size"] != ADDRESS_SIZE or header["debug_info_offset"] not in indexes:
            raise DamageError(
                f"the table at offset {extent.start:#x} of .debug_aranges is no unit's"
            )
        first = align(extent.body + size_of(layout) - extent.start, size_of(dw.ADDRESS_RANGE))
        rows = read_table(dw.ADDRESS_RANGE, data[extent.start + first : extent.end])
        table = np.column_stack((rows["address"], rows["address"] + rows["length"]))
        yield indexes[header["debug_info_offset"]], table


def _near(ranges: AddressRanges, addresses: NDArray[np.uint64]) -> AddressRanges:
    """Only the runs of touching or overlapping ranges that hold an address."""
    if not len(ranges):
        return ranges
    ranges = ranges[np.argsort(ranges[:, 0], kind="stable")]
    lows, highs = ranges[:, 0], ranges[:, 1]
    runs = np.cumsum(np.append(False, lows[1:] > np.maximum.accumulate(highs)[:-1]))
    hit = np.searchsorted(addresses, lows) < np.searchsorted(addresses, highs)
    wanted = np.zeros(len(ranges), bool)
    wanted[runs[hit]] = True
    near: AddressRanges = ranges[wanted[runs]]
    return near


def _owners(ranges: AddressRanges) -> Iterator[tuple[int, int, int]]:
    """Disjoint ranges. As in LLVM, the owner keeps going while it can; then the first unit wins."""
    events = sorted(
        event for low, high, unit in ranges.tolist() for event in ((low, 1, unit), (high, -1, unit))
    )
    open_ranges: Counter[int] = Counter()
    candidates: list[int] = []
    owner, previous = -1, 0
    for address, change, unit in events:
        if address > previous:
            if not open_ranges[owner]:
                while candidates and not open_ranges[candidates[0]]:
                    heapq.heappop(candidates)
                owner = candidates[0] if candidates else -1
            if owner >= 0:
                yield previous, address, owner
        open_ranges[unit] += change
        if change > 0:
            heapq.heappush(candidates, unit)
        previous = address
