"""The MemInfoBlock (MIB): what the runtime counts for one call context."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from construct import FormatField, Int32ul, Int64ul, Struct


class MibField(NamedTuple):
    tag: int
    name: str  # LLVM's
    column: str  # ours: the same in snake case
    type: FormatField
    # How two values combine. Every rule is commutative and associative, so the result of a merge
    # does not depend on its order. None: the field only describes the histogram after the MIB.
    rule: Literal["sum", "min", "max"] | None

    @property
    def largest(self) -> int:
        """The largest value that the field can hold."""
        return int(256 ** self.type.sizeof()) - 1


_DECLARED: tuple[tuple[str, FormatField, Literal["sum", "min", "max"] | None], ...] = (
    ("AllocCount", Int32ul, "sum"),
    ("TotalAccessCount", Int64ul, "sum"),
    ("MinAccessCount", Int64ul, "min"),
    ("MaxAccessCount", Int64ul, "max"),
    ("TotalSize", Int64ul, "sum"),
    ("MinSize", Int32ul, "min"),
    ("MaxSize", Int32ul, "max"),
    ("AllocTimestamp", Int32ul, "min"),
    ("DeallocTimestamp", Int32ul, "max"),
    ("TotalLifetime", Int64ul, "sum"),
    ("MinLifetime", Int32ul, "min"),
    ("MaxLifetime", Int32ul, "max"),
    ("AllocCpuId", Int32ul, "max"),
    ("DeallocCpuId", Int32ul, "max"),
    ("NumMigratedCpu", Int32ul, "sum"),
    ("NumLifetimeOverlaps", Int32ul, "sum"),
    ("NumSameAllocCpu", Int32ul, "sum"),
    ("NumSameDeallocCpu", Int32ul, "sum"),
    ("DataTypeId", Int64ul, "max"),
    ("TotalAccessDensity", Int64ul, "sum"),
    ("MinAccessDensity", Int32ul, "min"),
    ("MaxAccessDensity", Int32ul, "max"),
    ("TotalLifetimeAccessDensity", Int64ul, "sum"),
    ("MinLifetimeAccessDensity", Int32ul, "min"),
    ("MaxLifetimeAccessDensity", Int32ul, "max"),
    ("AccessHistogramSize", Int32ul, None),
    ("AccessHistogram", Int64ul, None),  # a stale pointer into the profiled process
)

MIB_FIELDS = tuple(
    MibField(tag, name, re.sub("(?<=.)(?=[A-Z])", "_", name).lower(), kind, rule)
    for tag, (name, kind, rule) in enumerate(_DECLARED, start=1)
)
MEASURED_FIELDS = tuple(field for field in MIB_FIELDS if field.rule)
FIELD_BY_COLUMN = {field.column: field for field in MIB_FIELDS}

HISTOGRAM_CELL_BYTES = 8  # of the block, that one count covers


def mib_schema(fields: Iterable[MibField]) -> Struct:
    """The layout of a MIB that has these fields."""
    return Struct(*(field.name / field.type for field in fields))
