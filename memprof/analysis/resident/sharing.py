"""The resident memory of several processes together, with what they share counted once."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memprof.model.processes import RecordedProcess
from memprof.model.residency import PAGE_SIZE, PARTS, Moment, Residency, ResidentFile

Measured = tuple[RecordedProcess, Residency]
_FILES = PARTS.index("files")


class JointMemory(NamedTuple):
    parts: list[int]  # in the order of PARTS
    recorder: int
    files: Counter[str]  # the bytes of the part `files`, by name


def joint_memory(processes: Sequence[Measured], moment: Moment) -> JointMemory:
    """Add up the looks of these processes. They need not have been taken at the same time."""
    counted = _one_for_each_pid(processes, moment)
    parts, recorder = [0] * len(PARTS), 0
    mapped_files: dict[tuple[int, int, int], list[ResidentFile]] = defaultdict(list)
    for residency in counted.values():
        look, shared, files = residency.at(moment)
        # What a child still shares with its parent is part of the parent's figure.
        parent = counted.get((residency.run, residency.parent))
        in_parent = parent.at(moment).look.parts if parent else (0,) * len(PARTS)
        for part, size in enumerate(look.parts):
            parts[part] += size - min(size, shared[part], in_parent[part])
        recorder += look.recorder
        for file in files:
            mapped_files[residency.run, *file.identity].append(file)

    by_name: Counter[str] = Counter()
    for files_ in mapped_files.values():
        repeated = min(_repeated_pages(files_) * PAGE_SIZE, parts[_FILES])
        parts[_FILES] -= repeated
        by_name[files_[0].name] += sum(file.size for file in files_) - repeated
    return JointMemory(parts, recorder, by_name)


def _one_for_each_pid(
    processes: Sequence[Measured], moment: Moment
) -> dict[tuple[int, int], Residency]:
    """A process that calls exec is recorded once for each program. Its peak is that of the largest
    one, and its end that of the last."""

    def rank(measured: Measured) -> tuple[bool, int]:
        process, residency = measured
        return moment == "end" and process.ending.kind != "exec", residency.at(moment).look.rss

    ranked = sorted(processes, key=rank)
    return {(residency.run, process.pid): residency for process, residency in ranked}


def _repeated_pages(files: Sequence[ResidentFile]) -> int:
    """By how many pages the processes' counts of one file exceed its distinct resident pages."""
    if len(files) == 1:
        return 0
    runs = [np.array(file.pages, np.int64).reshape(-1, 2) for file in files]
    return sum(map(_distinct_pages, runs)) - _distinct_pages(np.concatenate(runs))


def _distinct_pages(runs: np.typing.NDArray[np.int64]) -> int:
    starts, ends = runs[np.argsort(runs[:, 0])].T
    covered = np.maximum.accumulate(np.append(0, ends))[:-1]
    return int(np.maximum(ends - np.maximum(starts, covered), 0).sum())
