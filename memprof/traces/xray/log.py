"""An XRay log whose entries and exits are paired into calls, and its data frames."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from memprof.base.files.mapped import watching_inputs
from memprof.base.files.source import read_source
from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.errors import MemprofError
from memprof.schemas.xray import OBJECT_ID_SHIFT
from memprof.traces.xray import pairing
from memprof.traces.xray.instrmap import InstrMap
from memprof.traces.xray.logfile import parse_log
from memprof.traces.xray.records import Indices, Records, starts_of_runs
from memprof.traces.xray.statistics import summarize

if TYPE_CHECKING:
    from pandas import DataFrame


@watching_inputs()
def load(
    path: str | os.PathLike[str],
    instr_map: str | os.PathLike[str] | None = None,
    *,
    deduce_sibling_calls: bool = False,
    keep_going: bool = False,
    recursive_calls_only: bool = False,
) -> "Log":
    """Read a basic, FDR or YAML log. The arguments are those of `memprof xray account`."""
    functions = InstrMap(instr_map)
    name, records, frequency = _read(path)
    calls = pairing.pair(records, deduce_sibling_calls)
    if calls.first_stray and not keep_going:
        raise _stray_error(name, calls.first_stray, records, functions)
    if calls.stray_count:
        warn(f"{name}: skipped {plural(calls.stray_count, 'exit')} that matched no entry")
    if len(calls.unfinished):
        warn(f"{name}: left out {plural(len(calls.unfinished), 'call')} with no exit in the log")
    if not frequency:
        warn(f"{name}: the header gives no clock frequency, so times are in ticks, not seconds")
    chosen = pairing.is_recursive(records, calls) if recursive_calls_only else slice(None)
    return Log(name, records, float(frequency or 1), calls, chosen, functions)


def _read(path: str | os.PathLike[str]) -> tuple[str, Records, int]:
    """Return the log's name, records and clock frequency. Its bytes are freed on return."""
    source = read_source(path)
    return source.name, *parse_log(source.name, memoryview(source.data))


def _stray_error(
    name: str, stray: pairing.Stray, records: Records, functions: InstrMap
) -> MemprofError:
    thread = records.thread_ids[records.thread_of(np.array(stray.record))]
    leaving, top = functions.labels([int(records.function[stray.record]), stray.top or 0])
    if stray.is_on_stack:
        return MemprofError(
            f"thread {thread} leaves {leaving.name} while {top.name} is still open; an "
            "exception can cause this",
            path=name,
            remedy="pass -deduce-sibling-calls",
        )
    return MemprofError(
        f"thread {thread} leaves {leaving.name}, whose entry is not in the log; this happens when "
        "an FDR ring wraps or loses a buffer",
        path=name,
        remedy="pass -keep-going to skip such exits",
    )


class Log:
    """The calls of one XRay log; made by `load`. Times are in seconds."""

    def __init__(
        self,
        name: str,
        records: Records,
        frequency: float,
        calls: pairing.Calls,
        chosen: NDArray[np.bool_] | slice,
        functions: InstrMap,
    ) -> None:
        self._name = name
        self._records = records
        self._frequency = frequency
        self._all_calls = calls
        self._entries, self._exits = calls.entries[chosen], calls.exits[chosen]
        self._functions = functions

    def __repr__(self) -> str:
        return f"<XRay log {self._name}: {plural(len(self._entries), 'call')}>"

    def functions(self) -> "DataFrame":
        """Return one row per function, as `memprof xray account` prints them."""
        return _frame(self._table)

    def calls(self) -> "DataFrame":
        """Return one row per finished call, by thread and then in order of entry."""
        import pandas as pd

        records, order = self._records, np.argsort(self._entries)
        entries = self._entries[order]
        ids = records.function[entries]
        codes, names = pd.factorize(self._table["function"])
        rows = np.searchsorted(self._table["function_id"], ids)
        return _frame(
            {
                "function_id": ids,
                "function": pd.Categorical.from_codes(codes[rows], pd.Index(names, dtype=str)),
                "thread": records.thread_ids[records.thread_of(entries)].astype(np.int64),
                "cpu": records.cpu[entries].astype(np.int32),
                "start": self._seconds(records.tsc[entries]),
                "duration": self._ticks(entries, self._exits[order]) / self._frequency,
                "depth": pairing.depths(records, self._all_calls)[entries],
            }
        )

    def threads(self) -> "DataFrame":
        """Return one row per thread, with the times of its first and last record."""
        records = self._records
        return self._spans("thread", records.thread_ids, records.tsc, records.thread_starts)

    def cpus(self) -> "DataFrame":
        """Return one row per CPU, with the times of its first and last record."""
        order = np.argsort(self._records.cpu, kind="stable")
        cpus = self._records.cpu[order]
        starts = starts_of_runs(cpus)
        return self._spans("cpu", cpus[starts], self._records.tsc[order], starts)

    @cached_property
    def _table(self) -> dict[str, np.ndarray]:
        function = self._records.function[self._entries]
        table = summarize(function, self._ticks(self._entries, self._exits), self._frequency)
        ids = table["function_id"].tolist()
        self._warn_of_unmapped(ids)
        labels = self._functions.labels(ids)
        table["location"] = np.array([label.place for label in labels], object)
        table["function"] = np.array([label.name for label in labels], object)
        return table

    def _ticks(self, entries: Indices, exits: Indices) -> NDArray[np.uint64]:
        ticks, backwards = pairing.latencies(self._records, entries, exits)
        if backwards:
            warn(
                f"{self._name}: the clock ran backwards during {plural(backwards, 'call')}, "
                "perhaps because the CPUs' counters differ; the absolute difference is used"
            )
        return ticks

    def _warn_of_unmapped(self, ids: list[int]) -> None:
        unmapped = [number for number in ids if number not in self._functions.addresses]
        if self._functions.path is None or not unmapped:
            return
        if min(unmapped) >> OBJECT_ID_SHIFT > 0:
            cause = "functions of -fxray-shared libraries stay unnamed"
        else:
            cause = "if it is another build than the one that ran, all names are in doubt"
        warn(
            f"{self._functions.path}: lacks {plural(len(unmapped), 'function')} of the log; {cause}"
        )

    def _seconds(self, tsc: NDArray[np.uint64]) -> NDArray[np.float64]:
        """Convert time stamps to seconds since the log's earliest record."""
        ticks: NDArray[np.uint64] = tsc - self._records.tsc.min()
        return ticks / self._frequency

    def _spans(
        self, column: str, ids: np.ndarray, tsc: NDArray[np.uint64], starts: Indices
    ) -> "DataFrame":
        first, last = np.minimum.reduceat(tsc, starts), np.maximum.reduceat(tsc, starts)
        return _frame(
            {
                column: ids.astype(np.int64),
                "start": self._seconds(first),
                "end": self._seconds(last),
                "duration": (last - first) / self._frequency,
            }
        )


def function_table(log: Log) -> dict[str, np.ndarray]:
    """The columns of `Log.functions`, without pandas."""
    return log._table


def _frame(columns: Mapping[str, object]) -> "DataFrame":
    import pandas as pd

    return pd.DataFrame(dict(columns))
