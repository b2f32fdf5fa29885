"""Compute each field's accesses and verdict from the histograms of a type's blocks."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import gcd, inf
from typing import NamedTuple

import numpy as np

from memprof.analysis.fields.contents import Parts, content_findings, object_uses, written_unseen
from memprof.analysis.fields.leaves import Leaf
from memprof.base.arrays import Array, Index, exact_sum, sum_type
from memprof.base.arrays.ragged import Ragged, by_length, read_spans
from memprof.model.mibs import Mibs
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES as CELL

CELL_LIMIT = 255  # LLVM's runtime stops a cell here, in each block
HOT_SHARE = 0.2  # of the type's busiest cell

_ROUNDING = 2**-11  # a raw profile rounds a count above 4,095 by less than this share


class Blocks(NamedTuple):
    """Contexts whose blocks hold a type in one way."""

    rows: Index
    objects: int
    prefix: int
    is_array: bool
    has_stale_end: bool  # the last cell may hold the counts of earlier blocks too


class Usage(NamedTuple):
    access_count: int | None = None
    per_object: float | None = None
    shared: bool = False  # some cell of it is another field's too
    saturated: bool | None = None
    verdict: str = "unknown"
    is_hot: bool = False  # also if that is only known of a cell that it shares
    is_idle: bool = False  # no cell of it has more accesses than constructing would give
    written_unseen: bool | None = None  # code that is not instrumented changed it; None: unknown
    finding: str = ""  # see `contents.content_findings`


@dataclass
class _Tally:
    """The busiest counts are sums over the objects, as the cells are."""

    count: int = 0
    busiest_own: int = 0
    busiest_shared: int = 0
    sharers: int = 1  # the most fields in one of its cells
    is_stale: bool = False


def leaf_usages(
    mibs: Mibs,
    answers: Parts,
    leaves: Sequence[Leaf],
    blocks: Sequence[Blocks],
    has_other_libraries: bool,
) -> list[Usage]:
    """Return each leaf's accesses and verdict, and what its reads, writes and values show.

    LLVM's runtime cannot see a library's writes. In its profiles, if the program has libraries
    other than the system's, no field is known to be idle.
    """
    is_capped = mibs.has_capped_counts()
    capped = [answer for answer, rows in answers if is_capped[rows].any()]
    is_sound = all(answer.counts == "sound" for answer in capped)
    size = answers[0][0].layout.size
    counted = usages(leaves, size, mibs.histograms, blocks, is_sound, bool(capped))
    if not leaves or (seen := object_uses(mibs, answers)) is None:
        return [
            each._replace(verdict="unknown", is_idle=False)
            if each.is_idle and has_other_libraries
            else each
            for each in counted
        ]
    findings = content_findings(seen, leaves, sum(each.objects for each in blocks))
    return [
        usage._replace(verdict="unknown", is_idle=False, written_unseen=True)
        if is_unseen and usage.verdict and not usage.is_hot
        else usage._replace(written_unseen=is_unseen, finding=finding)
        for usage, is_unseen, finding in zip(
            counted, written_unseen(seen, leaves), findings, strict=True
        )
    ]


def usages(
    leaves: Sequence[Leaf],
    size: int,
    histograms: Ragged,
    parts: Sequence[Blocks],
    is_sound: bool,
    is_capped: bool = True,
) -> list[Usage]:
    objects = sum(part.objects for part in parts)
    if not objects:
        return [Usage(verdict="" if leaf.kind == "hole" else "unknown") for leaf in leaves]
    tallies = {n: _Tally() for n, leaf in enumerate(leaves) if leaf.kind != "hole"}
    for part in parts:
        _add(tallies, leaves, size, histograms, part)
    believed = [tally for tally in tallies.values() if not tally.is_stale]
    busiest = max((max(each.busiest_own, each.busiest_shared) for each in believed), default=0)
    return [
        _usage(leaf, tallies[n], objects, busiest, is_sound, is_capped)
        if n in tallies
        else Usage(verdict="")
        for n, leaf in enumerate(leaves)
    ]


def _usage(
    leaf: Leaf, tally: _Tally, objects: int, busiest: int, is_sound: bool, is_capped: bool
) -> Usage:
    most = max(tally.busiest_own, tally.busiest_shared)
    full = CELL_LIMIT * objects * (1 - _ROUNDING) if is_capped else inf
    once = objects * (1 + _ROUNDING)
    hot = max(HOT_SHARE * busiest, once // 1 + 1)
    usage = Usage(tally.count, tally.count / objects, tally.sharers > 1, most >= full)
    is_idle = tally.busiest_own <= once and tally.busiest_shared <= once * tally.sharers
    if not is_sound or tally.is_stale or (is_idle and leaf.is_foreign):
        return usage
    if not tally.count:
        verdict = "untouched"
    elif tally.busiest_own >= hot:
        verdict = "saturated" if tally.busiest_own >= full else "hot"
    elif tally.busiest_shared > tally.busiest_own:
        verdict = "shared cell"
    else:
        verdict = "once" if tally.busiest_own <= once else "cold"
    return usage._replace(verdict=verdict, is_hot=most >= hot and not is_idle, is_idle=is_idle)


def _add(
    tallies: dict[int, _Tally], leaves: Sequence[Leaf], size: int, histograms: Ragged, part: Blocks
) -> None:
    """An array's cells repeat their pattern after `copies` objects, which is `period` cells."""
    copies = CELL // gcd(size, CELL) if part.is_array else 1
    period = size * copies // CELL if part.is_array else 0
    cells = folded(histograms, part.rows, part.prefix // CELL, period)
    spans = {
        number: [_span(leaves[number], part.prefix % CELL + copy * size) for copy in range(copies)]
        for number in tallies
    }
    # Only a field's first and last cell can be another's too, unless they overlap as in a union.
    sharers: Counter[int] = Counter()
    for number, some in spans.items():
        ends = {cell for first, last in some if leaves[number].size for cell in (first, last)}
        sharers.update({cell % period if period else cell for cell in ends})
    overlapping = _overlapping(leaves)
    for number, some in spans.items():
        tally, seen = tallies[number], set()
        for first, last in some:
            if leaves[number].is_tail and not part.is_array:
                last = max(len(cells) - 1, first)
            elif not leaves[number].size:
                continue
            own, shared = 0, 0
            for start, end in _pieces(first, last, period):
                counts = cells[start:end]
                tally.count += 0 if (start, end) in seen else exact_sum(counts)
                seen.add((start, end))
                company = max(
                    sharers[start] if end - start == 1 else 1, 2 * (number in overlapping)
                )
                tally.sharers = max(tally.sharers, company)
                if company > 1:
                    shared = max(shared, int(counts.max(initial=0)))
                else:
                    own = max(own, int(counts.max(initial=0)))
            tally.busiest_own += own
            tally.busiest_shared += shared
            is_last = part.has_stale_end and last >= len(cells) - 1
            tally.is_stale |= is_last and bool(cells[-1:].any())


def _span(leaf: Leaf, start: int) -> tuple[int, int]:
    return (start + leaf.offset) // CELL, (start + leaf.end - 1) // CELL


def _pieces(first: int, last: int, period: int) -> Iterator[tuple[int, int]]:
    """The first cell, those between, and the last, as slices."""
    yield (first % period, first % period + 1) if period else (first, first + 1)
    if last - first > 1:
        yield first + 1, last
    if last > first:
        yield (last % period, last % period + 1) if period else (last, last + 1)


def _overlapping(leaves: Sequence[Leaf]) -> set[int]:
    found, end, reacher = set(), 0, 0
    for number, leaf in enumerate(leaves):
        if leaf.offset < end and leaf.size and not leaf.bit_size:
            found |= {number, reacher}
        if leaf.end > end:
            end, reacher = leaf.end, number
    return found


def folded(histograms: Ragged, rows: Index, skipped: int = 0, period: int = 0) -> Array:
    """The sum of the rows without their first cells, wrapped around if there is a period.

    A row may have many millions of cells, so it is only ever viewed.
    """
    if len(rows) == 1 and not period:
        return histograms[rows[0]][skipped:]
    lengths = np.maximum(histograms.lengths[rows] - skipped, 0)
    longest = int(lengths.max(initial=0))
    dtype = np.uint64 if histograms.values.itemsize < 8 else sum_type(histograms.values)
    total: Array = np.zeros(min(period or longest, longest), dtype)
    for length, chosen in by_length(lengths):
        starts = histograms.starts[rows[chosen]] + skipped
        if len(starts) == 1:
            cells = histograms.values[starts[0] :][:length]
        else:
            cells = read_spans(histograms.values, starts, length).sum(axis=0, dtype=dtype)
        whole = length - length % period if period else 0
        if whole:
            total += cells[:whole].reshape(-1, period).sum(axis=0, dtype=dtype)
        total[: length - whole] += cells[whole:]
    return total
