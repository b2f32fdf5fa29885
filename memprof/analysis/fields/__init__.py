"""Find the types that hold the memory, how their fields are used, and how to shrink them."""

from memprof.analysis.fields.doubts import count_doubts, untyped_sizes, warn_counts, warn_untyped
from memprof.analysis.fields.spare_capacity import spare_capacity
from memprof.analysis.fields.tables import field_table, type_table
from memprof.analysis.fields.type_reports import TypeReport, largest_savings, type_reports

__all__ = [
    "TypeReport",
    "count_doubts",
    "field_table",
    "largest_savings",
    "spare_capacity",
    "type_reports",
    "type_table",
    "untyped_sizes",
    "warn_counts",
    "warn_untyped",
]
