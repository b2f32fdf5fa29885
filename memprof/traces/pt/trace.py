"""A decoded trace, and its data frames."""

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING

from memprof.base.files.mapped import watching_inputs
from memprof.base.units import plural
from memprof.traces.pt.bundle import read_bundle
from memprof.traces.pt.threads import DecodedTrace, decode

if TYPE_CHECKING:
    from pandas import DataFrame

_EVENT_COLUMNS = {
    "thread": "int64",
    "item": "int64",
    "instructions": "int64",
    "kind": "string",
    "tsc": "UInt64",
    "cpu": "Int64",
    "message": "string",
}
_FUNCTION_COLUMNS = {
    "thread": "int64",
    "module": "string",
    "function": "string",
    "instructions": "int64",
}


@watching_inputs()
def load(path: str | os.PathLike[str]) -> "Trace":
    """Decode a bundle saved by LLDB, given its JSON file or its folder. Needs libipt."""
    return Trace(decode(read_bundle(path), keep_runs=True))


class Trace:
    """The threads of one Intel PT bundle; made by `load`."""

    def __init__(self, decoded: DecodedTrace) -> None:
        self._decoded = decoded

    def __repr__(self) -> str:
        threads = plural(len(self._decoded.threads), "thread")
        return f"<Intel PT trace {self._decoded.name}: {threads}>"

    def events(self) -> "DataFrame":
        """Return one row per event or error, by thread and then in order."""
        rows = (
            (thread.tid, mark.position + index, *mark)
            for thread in self._decoded.threads
            for index, mark in enumerate(thread.timeline.marks)
        )
        return _frame(rows, _EVENT_COLUMNS)

    def functions(self) -> "DataFrame":
        """Return the instructions that each thread ran in each function, most first."""
        rows = []
        for thread in self._decoded.threads:
            totals = thread.space.by_function(thread.code.count_addresses(thread.timeline.runs))
            rows += [(thread.tid, *function, count) for function, count in totals.most_common()]
        return _frame(rows, _FUNCTION_COLUMNS)


def _frame(rows: Iterable[tuple[object, ...]], dtypes: dict[str, str]) -> "DataFrame":
    import pandas as pd

    # As objects first: a column of 64-bit integers with gaps would be inferred as floats.
    return pd.DataFrame(list(rows), columns=list(dtypes), dtype=object).astype(dtypes)
