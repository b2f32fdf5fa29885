"""What is allocated in a function and below it. A stack counts once, however often it recurs."""

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.grouping import group_frames
from memprof.analysis.table import Column, Numbers
from memprof.base.arrays import Array, Index, exact_sum, sum_by, sum_type
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import by_length, read_spans
from memprof.model.mibs import Mibs

_CONTEXTS_AT_ONCE = 1 << 15
_BITS = 64


def cumulative_columns(
    attribution: Attribution, contexts: Index, mibs: Mibs, functions: Index | None = None
) -> dict[str, Column]:
    """Return the bytes and allocations of these contexts in each function and its callees.

    `functions` are numbers from `group_frames`; by default, all of them.
    """
    columns = [mibs["total_size"], mibs["alloc_count"]]
    if functions is None or len(functions) > _BITS:
        sums = _of_all(attribution, contexts, columns)
        sums = sums if functions is None else [each[functions] for each in sums]
    else:
        sums = _of_few(attribution, contexts, columns, functions)
    return {"cumulative_size": Numbers(sums[0]), "cumulative_count": Numbers(sums[1])}


def cumulative(
    values: Array, starts: Index, lengths: Index, groups: Index, count: int, *columns: Array
) -> list[Array]:
    """For each group, the sum of each column over the stacks that pass through it, once each.
    The stacks are spans of `values`, which are never copied whole."""
    sums: list[Array] = [np.zeros(count, sum_type(column)) for column in columns]
    for length, rows in by_length(lengths):
        members = np.sort(groups.take(read_spans(values, starts[rows], length)), axis=1)
        is_first = np.ones(members.shape, bool)
        is_first[:, 1:] = members[:, 1:] != members[:, :-1]
        distinct, repeats = members[is_first], np.count_nonzero(is_first, axis=1)
        for total, column in zip(sums, columns, strict=True):
            np.add.at(total, distinct, np.repeat(column[rows].astype(total.dtype), repeats))
    return sums


def _of_all(attribution: Attribution, contexts: Index, columns: list[Array]) -> list[Array]:
    count, functions = group_frames(attribution, "function")
    sums: list[Array] = [np.zeros(count, sum_type(column)) for column in columns]
    for start in range(0, len(contexts), _CONTEXTS_AT_ONCE):
        part = slice(start, start + _CONTEXTS_AT_ONCE)
        stacks = attribution.stacks_of(contexts[part])
        depths = attribution.site_depths[contexts[part]]
        spans = (stacks.values, stacks.starts + depths, stacks.lengths - depths)
        parts = [column[part] for column in columns]
        found = cumulative(*spans, functions, count, *parts)
        for total, more, column in zip(sums, found, parts, strict=True):
            total += more.astype(total.dtype)
            total[functions[0]] += exact_sum(column[stacks.lengths == 0])  # the row of no frames
    return sums


def _of_few(
    attribution: Attribution, contexts: Index, columns: list[Array], wanted: Index
) -> list[Array]:
    """Sum for at most 64 functions. It is much faster, as each can have a bit in one word."""
    count, functions = group_frames(attribution, "function")
    bits = np.uint64(1) << np.arange(len(wanted), dtype=np.uint64)
    of_functions = np.zeros(count, np.uint64)
    of_functions[wanted] = bits
    of_frames = of_functions[functions]
    of_locations = attribution.chains.lookup(of_frames).reduce(np.bitwise_or, 0)
    found = of_frames[attribution.sites[contexts]]
    for start in range(0, len(contexts), _CONTEXTS_AT_ONCE):
        part = slice(start, start + _CONTEXTS_AT_ONCE)
        near, far = attribution.near_and_far(contexts[part])
        found[part] |= near.lookup(of_frames).reduce(np.bitwise_or, 0)
        found[part] |= far.lookup(of_locations).reduce(np.bitwise_or, 0)
    sets, members = factorize(found)
    sums = [sum_by(members, column, len(sets)) for column in columns]
    return [np.array([each[sets & bit > 0].sum() for bit in bits], each.dtype) for each in sums]
