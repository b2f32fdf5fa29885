"""A heap's recorded processes, as a snapshot and a merge note store them.

Each process is a JSON object. The changes of live bytes are many, so they are two lists for each
context: of samples, numbered through all processes, and of the changes there.
"""

from collections.abc import Sequence
from typing import Any, get_args

import numpy as np

from memprof.base.arrays import U64
from memprof.base.arrays.ragged import Ragged
from memprof.formats.json_values import typed, unsigned
from memprof.formats.stored_residency import decode_residency, encode_residency
from memprof.model.commands import Coverage, RecordedCommand, StartedProcess
from memprof.model.processes import Ending, EndingKind, LiveChanges, RecordedProcess

_LARGEST = 2**63 - 1  # so that differences are exact


def encode_processes(processes: Sequence[RecordedProcess]) -> list[dict[str, Any]]:
    return [
        {
            "pid": process.pid,
            "name": process.name,
            "ending": list(process.ending),
            "peak_time": process.peak_time,
            "peak_size": process.peak_size,
            "times": process.times.tolist(),
            "live_sizes": process.live_sizes.tolist(),
            "rss": process.rss.tolist(),
            "by_context": process.changes is not None,
            "module_paths": list(process.module_paths),
            "residency": encode_residency(process.residency),
        }
        for process in processes
    ]


def encode_changes(processes: Sequence[RecordedProcess], contexts: int) -> tuple[Ragged, Ragged]:
    """The samples (int32) and the changes (int64) of each context."""
    parts, first = [LiveChanges(*np.zeros((3, 0), np.int64))], 0
    for process in processes:
        if process.changes is not None:
            parts.append(process.changes._replace(samples=process.changes.samples + first))
        first += len(process.times)
    rows, samples, deltas = map(np.concatenate, zip(*parts, strict=True))
    order = Ragged.from_groups(rows, np.arange(len(rows)), contexts)
    return order.lookup(samples.astype(np.int32)), order.lookup(deltas)


def decode_processes(entries: Any, samples: Ragged, deltas: Ragged) -> tuple[RecordedProcess, ...]:
    """Rebuild the processes and their timelines. Raises ValueError if they are damaged."""
    if not np.array_equal(samples.offsets, deltas.offsets):
        raise ValueError("its timeline's samples and changes differ in number")
    order = np.argsort(samples.values, kind="stable")
    rows, numbers, sizes = (
        samples.row_of_values()[order],
        samples.values[order],
        deltas.values[order],
    )
    processes, first = [], 0
    try:
        for entry in typed(entries, list):
            end = first + len(entry["times"])
            own = slice(*np.searchsorted(numbers, [first, end]))
            processes.append(
                _process(entry, LiveChanges(rows[own], numbers[own] - first, sizes[own]))
            )
            first = end
    except (KeyError, TypeError) as error:
        raise ValueError(f"a process is malformed ({error!r})") from error
    if len(numbers) and not 0 <= numbers[0] <= numbers[-1] < first:
        raise ValueError("its timeline names a sample that is not there")
    return tuple(processes)


def _process(entry: dict[str, Any], changes: LiveChanges) -> RecordedProcess:
    times, live_sizes, rss = (_series(entry[key]) for key in ("times", "live_sizes", "rss"))
    if not len(times) == len(live_sizes) == len(rss):
        raise ValueError("a process is malformed")
    return RecordedProcess(
        unsigned(entry["pid"], _LARGEST),
        typed(entry["name"], str),
        _ending(entry["ending"]),
        unsigned(entry["peak_time"], _LARGEST),
        unsigned(entry["peak_size"], _LARGEST),
        times,
        live_sizes,
        rss,
        changes if typed(entry["by_context"], bool) else None,
        tuple(typed(path, str) for path in entry["module_paths"]),
        residency=decode_residency(entry.get("residency")),
    )


def encode_commands(commands: Sequence[RecordedCommand]) -> list[dict[str, Any]]:
    return [
        command._asdict() | {"processes": [process._asdict() for process in command.processes]}
        for command in commands
    ]


def decode_commands(entries: Any) -> tuple[RecordedCommand, ...]:
    """Raises ValueError, KeyError or TypeError if they are damaged."""
    return tuple(
        RecordedCommand(
            typed(entry["name"], str),
            unsigned(entry["pid"], _LARGEST),
            _ending(entry["ending"]),
            tuple(map(_started_process, typed(entry["processes"], list))),
        )
        for entry in typed(entries, list)
    )


def _started_process(entry: dict[str, Any]) -> StartedProcess:
    if entry["coverage"] not in get_args(Coverage):
        raise ValueError("a process is malformed")
    pid, name = unsigned(entry["pid"], _LARGEST), typed(entry["name"], str)
    return StartedProcess(pid, name, _ending(entry["ending"]), entry["coverage"])


def _ending(entry: Any) -> Ending:
    kind, number = entry
    if kind not in get_args(EndingKind):
        raise ValueError("a process is malformed")
    return Ending(kind, typed(number, int))


def _series(values: list[Any]) -> U64:
    return np.array([unsigned(value, _LARGEST) for value in typed(values, list)], np.uint64)
