"""The headings that tables print for columns. --sort accepts a heading or a column's name."""

import re

from memprof.analysis.table import Table
from memprof.errors import MemprofError

HEADINGS = {
    "total_size": "bytes",
    "alloc_count": "allocs",
    "mean_size": "mean size",
    "mean_lifetime": "mean life",
    "accesses_per_byte": "acc/byte",
    "cumulative_size": "cumulative",
    "peak_size": "peak",
    "peak_count": "peak blocks",
    "live_size": "live",
    "live_count": "live blocks",
    "mapped_size": "mapped",
    "peak_and_mapped_size": "peak+mapped",
    "pinned_size": "pinned",
    "leaked_size": "leaked",
    "leaked_count": "leaked blocks",
    "lost_size": "lost",
    "dragged_size": "drags along",
    "gained_size": "gained",
}
# Headings of one table or another, for columns that go by their own names elsewhere.
_OTHERS = {
    "%": "total_size",
    "source": "file",
    "object": "max_size",
    "untouched": "untouched_size",
    "at": "untouched_offsets",
    "hot at": "hot_offsets",
    **dict.fromkeys(("function", "file", "module", "type", "process"), "name"),
}


def column_named(name: str, table: Table) -> str:
    """The column that has this name or heading. A heading's space may be typed as - or _."""
    if name in table.columns:
        return name
    columns = {heading: column for column, heading in HEADINGS.items()} | _OTHERS
    column = columns.get(re.sub("[-_]", " ", name))
    if column is None or column not in table.columns:
        headings = [heading for column, heading in HEADINGS.items() if column in table.columns]
        raise MemprofError(
            f"no column {name!r}", remedy=f"choose from {', '.join([*headings, *table.columns])}"
        )
    return column
