"""The types that the page lists, each with its current and its proposed layout."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.fields import (
    TypeReport,
    count_doubts,
    type_reports,
    type_table,
    untyped_sizes,
)
from memprof.analysis.fields.doubts import explained
from memprof.analysis.fields.leaves import Leaf, leaves_of
from memprof.analysis.fields.usage import CELL_LIMIT, Usage
from memprof.analysis.sites.attribution import Attribution
from memprof.base.arrays import Index
from memprof.model.run_extremes import may_be_capped
from memprof.output.terminal.fields import short_type_name
from memprof.report.labels import PageLabel, type_label, variants_of

MOST_TYPES = 500
_MOST_FIELDS = 512  # of a type
_LONGEST_TEXT = 300  # of a field's path or type


class PageTypes(NamedTuple):
    codes: Index  # for each context, its place in `rows`, counted from 1; or 0
    rows: list[dict[str, Any]]  # by the saving at the peak, and then by bytes
    unlisted: int  # how many more types there are
    untyped: dict[str, int]  # bytes, by the reason in words
    doubts: list[str]  # why the access counts may be wrong


def page_types(attribution: Attribution) -> PageTypes:
    """Return the types that save or hold the most, and what has no type."""
    heap = attribution.heap
    reports = sorted(type_reports(attribution), key=lambda report: report.worth, reverse=True)
    listed = _most_telling(reports)
    codes = np.zeros(len(heap), np.int64)
    rows = type_table(listed).records()
    variants = variants_of((report.name for report in listed), _label)
    is_capped = may_be_capped(heap.mibs)
    for number, (row, report) in enumerate(zip(rows, listed, strict=True), start=1):
        codes[report.contexts] = number
        row |= _label(report.name)._asdict() | {"variant": variants.get(report.name, "")}
        row |= _layouts(report, bool(is_capped[report.contexts].any()))
    untyped = {explained(reason): size for reason, size in untyped_sizes(heap).items()}
    return PageTypes(codes, rows, len(reports) - len(listed), untyped, count_doubts(heap))


def _label(name: str) -> PageLabel:
    return type_label(short_type_name(name))


def _most_telling(reports: list[TypeReport]) -> list[TypeReport]:
    """Return the types to list: half by their bytes, and the rest by what they save."""
    kept = set(sorted(reports, key=lambda report: -report.total_size)[: MOST_TYPES // 2])
    kept |= {*[report for report in reports if report not in kept][: MOST_TYPES - len(kept)]}
    return [report for report in reports if report in kept]


def _layouts(report: TypeReport, has_capped_counts: bool) -> dict[str, Any]:
    fields = [
        field | _usage(usage, has_capped_counts)
        for field, usage in zip(_fields(report.leaves), report.usages, strict=False)
    ]
    layout = report.layout
    return {
        "file": layout.file,
        "line": layout.line,
        "is_library": layout.is_library,
        "fields": fields,
        "unlisted_fields": sum(leaf.kind != "hole" for leaf in report.leaves[len(fields) :]),
        "proposed": _fields(leaves_of(report.proposal.layout) if report.proposal.advice else ()),
        "advice": [advice.text for advice in report.proposal.advice],
        "notes": report.notes,
    }


def _usage(usage: Usage, has_capped_counts: bool) -> dict[str, Any]:
    # One object may have reached the limit even if the mean of all objects is far below it.
    could_be_full = (usage.access_count or 0) >= CELL_LIMIT and not usage.is_idle
    return {
        "access_count": usage.access_count,
        "per_object": usage.per_object,
        "verdict": usage.verdict,
        "is_capped": has_capped_counts and could_be_full,
    }


def _fields(leaves: Sequence[Leaf]) -> list[dict[str, Any]]:
    return [
        {
            "path": leaf.path[:_LONGEST_TEXT],
            "field_type": short_type_name(leaf.field_type)[:_LONGEST_TEXT],
            "kind": leaf.kind,
            "offset": leaf.offset + leaf.bit_offset // 8,
            "size": leaf.size,
            "bit_offset": leaf.bit_offset % 8,
            "bit_size": leaf.bit_size,
        }
        for leaf in leaves[:_MOST_FIELDS]
    ]
