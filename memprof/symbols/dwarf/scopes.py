"""The innermost function or inlined call at each address of some units."""

from bisect import bisect_right, insort
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from memprof.base.arrays import U64, Index, Mask
from memprof.base.arrays.records import DamageError
from memprof.schemas import dwarf as dw
from memprof.symbols.dwarf.entries import Entries
from memprof.symbols.dwarf.scope_ranges import ScopeRanges, scope_ranges
from memprof.symbols.dwarf.units import Entry

MAX_NESTING = 4096


class Scope:
    """A function, or an inlined call with the scope that it was inlined into."""

    __slots__ = ("caller", "entry")

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.caller: Scope | None = None


def innermost_scopes(
    entries: Entries, addresses: Sequence[Sequence[int]], code_start: int = 0
) -> list[list[Scope | None]]:
    """Returns the scope at each sorted address of each unit. Code below `code_start` is dead."""
    wanted = [np.array(some, np.uint64) for some in addresses]
    functions = scope_ranges(entries, functions_with_code(entries))
    functions = functions.only(functions.lows >= code_start)
    parts = zip(_by_unit(entries, functions), wanted, strict=True)
    hit = np.concatenate([part.rows[_holds_any(part, some)] for part, some in parts])

    # Of the inlined calls, only those inside a function that is hit.
    calls = entries.where(
        [bool(a and a.has_code and not a.is_subprogram) for a in entries.abbreviations]
    )
    reach = np.append(0, np.maximum.accumulate(entries.ends(hit)))
    inlined = scope_ranges(entries, calls[calls < reach[hit.searchsorted(calls)]])
    ranges = ScopeRanges.joined([functions, inlined.only(inlined.lows >= code_start)])

    rows = [
        list(map(_ScopeMap(_deciding(part, array)).at, some))
        for part, array, some in zip(_by_unit(entries, ranges), wanted, addresses, strict=True)
    ]
    scopes = _scopes(entries, np.array(list(set().union(*rows) - {-1}), np.intp))
    return [list(map(scopes.get, some)) for some in rows]


def functions_with_code(entries: Entries) -> Index:
    return entries.where(
        [bool(a and a.has_code and a.is_subprogram) for a in entries.abbreviations]
    )


def _by_unit(entries: Entries, ranges: ScopeRanges) -> Iterator[ScopeRanges]:
    bounds = ranges.rows.searchsorted(entries.first_rows).tolist()
    return (ranges.only(slice(start, end)) for start, end in pairwise(bounds))


def _holds_any(ranges: ScopeRanges, addresses: U64) -> Mask:
    return addresses.searchsorted(ranges.lows) < addresses.searchsorted(ranges.highs)


def _deciding(ranges: ScopeRanges, addresses: U64) -> ScopeRanges:
    """Returns the ranges that can affect the scope of some address.

    Where ranges nest properly, only the last one that holds an address matters. Elsewhere all the
    overlapping ranges do.
    """
    is_deciding = _holds_any(ranges, addresses)
    if len(ranges.rows) < 2:
        return ranges
    order = np.argsort(ranges.lows, kind="stable")
    lows, highs = ranges.lows[order], ranges.highs[order]
    runs = np.cumsum(np.append(False, lows[1:] >= np.maximum.accumulate(highs)[:-1]))
    near = _in_flagged_run(runs, is_deciding[order])
    order, lows, highs, runs = order[near], lows[near], highs[near], runs[near]
    if len(order):
        ends = np.append(lows, highs)
        by_address = ends.argsort()
        ends, owners = ends[by_address], np.append(order, order)[by_address]
        firsts, stops = ends.searchsorted(lows, "right"), ends.searchsorted(highs)
        earliest = np.minimum.reduceat(owners, np.column_stack((firsts, stops)).ravel())[::2]
        is_deciding[order[_in_flagged_run(runs, (firsts < stops) & (earliest < order))]] = True
    return ranges.only(is_deciding)


def _in_flagged_run(runs: Index, flags: Mask) -> Mask:
    is_flagged = np.zeros(runs[-1] + 1, bool)
    is_flagged[runs[flags]] = True
    return is_flagged[runs]


def _scopes(entries: Entries, innermost: Index) -> dict[int, Scope]:
    """The scopes of these rows and their callers, by row."""
    tags = np.array([each.tag if each else 0 for each in entries.abbreviations], np.uint64)
    callers: dict[int, int] = {}
    inner = above = innermost[tags[entries.shapes[innermost]] != dw.TAG_subprogram]
    for _ in range(MAX_NESTING):
        if not len(inner):
            break
        above = entries.parents(above)
        inner, above = inner[above >= 0], above[above >= 0]
        found = tags[entries.shapes[above]]
        is_call = found == dw.TAG_inlined_subroutine
        is_scope = is_call | (found == dw.TAG_subprogram)
        callers.update(zip(inner[is_scope].tolist(), above[is_scope].tolist(), strict=True))
        calls = np.fromiter(set(above[is_call].tolist()), np.intp)
        inner, above = np.append(inner[~is_scope], calls), np.append(above[~is_scope], calls)
    else:
        raise DamageError(f"a function nests deeper than the limit of {MAX_NESTING:,}")
    rows = list({*innermost.tolist(), *callers.values()})
    scopes = dict(zip(rows, map(Scope, entries.entries(np.array(rows, np.intp))), strict=True))
    for row, caller in callers.items():
        scopes[row].caller = scopes[caller]
    return scopes


class _ScopeMap:
    """Intervals by start address, kept by LLVM's rule so that overlaps resolve as they do there.

    A new range splits the interval that holds its start, and leaves later ones alone.
    """

    def __init__(self, ranges: ScopeRanges) -> None:
        self._starts: list[int] = []
        self._intervals: dict[int, tuple[int, int]] = {}
        starts, intervals = self._starts, self._intervals
        for row, low, high in zip(*(column.tolist() for column in ranges), strict=True):
            index = bisect_right(starts, low)
            if index:
                start = starts[index - 1]
                end, outer = intervals[start]
                if low < end:
                    intervals[start] = low, outer
                    if high < end:
                        if high not in intervals:
                            insort(starts, high, index)
                        intervals[high] = end, outer
            if low not in intervals:
                starts.insert(index, low)
            intervals[low] = high, row

    def at(self, address: int) -> int:
        index = bisect_right(self._starts, address)
        if not index:
            return -1
        end, row = self._intervals[self._starts[index - 1]]
        return row if address < end else -1
