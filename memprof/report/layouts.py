"""The types that the page lists, each with its fields as they are and as they could be."""

from collections.abc import Iterable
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
from memprof.analysis.sites.attribution import Attribution
from memprof.base.arrays import Index
from memprof.output.terminal.fields import short_type_name
from memprof.report.labels import type_label

MOST_TYPES = 500
MAPPED_BYTES = 4096  # of a type
_MOST_FIELDS = 512  # of a type
_LONGEST_TEXT = 300  # of a field's path or type


class PageTypes(NamedTuple):
    codes: Index  # for each context, its place in `rows`, counted from 1; or 0
    rows: list[dict[str, Any]]  # by the saving at the peak, and then by bytes
    unlisted: int  # further types
    untyped: dict[str, int]  # bytes, by the reason in words
    doubts: list[str]  # of the access counts


def page_types(attribution: Attribution) -> PageTypes:
    heap = attribution.heap
    reports = sorted(type_reports(attribution), key=lambda report: report.worth, reverse=True)
    listed = _most_telling(reports)
    codes = np.zeros(len(heap), np.int64)
    rows = type_table(listed).records()
    for number, (row, report) in enumerate(zip(rows, listed, strict=True), start=1):
        codes[report.contexts] = number
        row |= type_label(short_type_name(report.name))._asdict() | _layouts(report)
    untyped = {explained(reason): size for reason, size in untyped_sizes(heap).items()}
    return PageTypes(codes, rows, len(reports) - len(listed), untyped, count_doubts(heap))


def _most_telling(reports: list[TypeReport]) -> list[TypeReport]:
    """Half the room is for those with most bytes, whatever they save."""
    kept = set(sorted(reports, key=lambda report: -report.total_size)[: MOST_TYPES // 2])
    kept |= {*[report for report in reports if report not in kept][: MOST_TYPES - len(kept)]}
    return [report for report in reports if report in kept]


def _layouts(report: TypeReport) -> dict[str, Any]:
    fields = [
        field | {name: getattr(usage, name) for name in ("access_count", "per_object", "verdict")}
        for field, usage in zip(_fields(report.leaves), report.usages, strict=False)
    ]
    layout = report.layout
    return {
        "file": layout.file,
        "line": layout.line,
        "is_library": layout.is_library,
        "fields": fields,
        "unmapped_fields": len(report.leaves) - len(fields),
        "proposed": _fields(leaves_of(report.proposal.layout) if report.proposal.advice else ()),
        "advice": [advice.text for advice in report.proposal.advice],
        "notes": report.notes,
    }


def _fields(leaves: Iterable[Leaf]) -> list[dict[str, Any]]:
    """The first ones. A bit field starts and ends at a fraction of a byte."""
    return [
        {
            "path": leaf.path[:_LONGEST_TEXT],
            "field_type": short_type_name(leaf.field_type)[:_LONGEST_TEXT],
            "kind": leaf.kind,
            "offset": leaf.offset + leaf.bit_offset / 8 if leaf.bit_size else leaf.offset,
            "size": leaf.bit_size / 8 if leaf.bit_size else leaf.size,
        }
        for leaf in leaves
        if leaf.offset < MAPPED_BYTES
    ][:_MOST_FIELDS]
