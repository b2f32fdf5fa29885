"""The tables of types and of fields, which the API and `fields --json` return."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from memprof.analysis.fields.type_reports import TypeReport
from memprof.analysis.table import Labels, Numbers, Table
from memprof.base.arrays import U64_MAX


def type_table(reports: Sequence[TypeReport]) -> Table:
    return Table(
        {
            "type": Labels.of(each.name for each in reports),
            "size": _numbers(each.layout.size for each in reports),
            "shape": Labels.of(each.shape for each in reports),
            "evidence": Labels.of(each.evidence for each in reports),
            "contexts": _numbers(len(each.contexts) for each in reports),
            "objects": _numbers(each.objects for each in reports),
            "total_size": _numbers(each.total_size for each in reports),
            "peak_size": _optional(each.peak_size for each in reports),
            "padding": _numbers(each.padding for each in reports),
            "untouched_size": _optional(each.untouched_size for each in reports),
            "proposed_size": _numbers(each.proposal.layout.size for each in reports),
            "saving": _numbers(each.saving for each in reports),
            "peak_saving": _optional(each.peak_saving for each in reports),
            "to_next_class": _optional(r.next_class and r.next_class.missing for r in reports),
            "allocator": Labels.of(each.allocations.allocator.name for each in reports),
            "prefix": _numbers(each.prefix for each in reports),
            "site": Labels.of(each.site for each in reports),
        }
    )


def field_table(reports: Sequence[TypeReport]) -> Table:
    leaves = [leaf for report in reports for leaf in report.leaves]
    usages = [usage for report in reports for usage in report.usages]
    return Table(
        {
            "type": Labels.of(report.name for report in reports for _ in report.leaves),
            "path": Labels.of(leaf.path for leaf in leaves),
            "field_type": Labels.of(leaf.field_type for leaf in leaves),
            "offset": _numbers(leaf.offset for leaf in leaves),
            "size": _numbers(leaf.size for leaf in leaves),
            "bit_offset": _optional(leaf.bit_offset if leaf.bit_size else None for leaf in leaves),
            "bit_size": _optional(leaf.bit_size or None for leaf in leaves),
            "kind": Labels.of(leaf.kind for leaf in leaves),
            "access_count": _optional(usage.access_count for usage in usages),
            "per_object": _optional((usage.per_object for usage in usages), float),
            "shared": _optional(
                (u.shared if u.access_count is not None else None for u in usages), bool
            ),
            "saturated": _optional((usage.saturated for usage in usages), bool),
            "verdict": Labels.of(usage.verdict for usage in usages),
            "finding": Labels.of(usage.finding for usage in usages),
        }
    )


def _numbers(values: Iterable[int]) -> Numbers:
    return Numbers(_optional(values).values)


def _optional(values: Iterable[Any], dtype: type = np.uint64) -> Numbers:
    listed = list(values)
    filled = [value or 0 for value in listed]
    return Numbers(
        np.array(filled, dtype if max(filled, default=0) <= U64_MAX else object),
        np.array([value is not None for value in listed], bool),
    )
