"""The RSS of a profile, split into its parts: in total, and for each process."""

from collections.abc import Sequence
from typing import Any, NamedTuple, get_args

import numpy as np

from memprof.analysis.resident.sharing import Measured, joint_memory
from memprof.analysis.table import Column, Labels, Numbers, Table, require_choice
from memprof.model.heap import Heap
from memprof.model.residency import COUNTER_LAG, PARTS, Look, Moment

NOT_MEASURED = (
    "the profile has no figures of resident memory; record it with `memprof run`, on a system "
    "where /proc can be read. A process that is killed in its first moments has none"
)

Parts = dict[str, int | None]


class Breakdown(NamedTuple):
    moment: Moment
    parts: Parts  # of all processes, with shared memory counted once
    recorder: int
    processes: list[Measured]  # largest first
    files: list[tuple[str, int]]  # what the part `files` consists of, largest first
    unmeasured: int  # how many processes ended before their pages were looked at

    @property
    def rss(self) -> int:
        return sum(filter(None, self.parts.values()))

    @property
    def runs(self) -> int:
        """How many runs the figures are a sum over."""
        return len({residency.run for _, residency in self.processes})

    @property
    def ranked_parts(self) -> list[tuple[str, int]]:
        """The parts that have any bytes, largest first."""
        sizes = [(name, size) for name, size in self.parts.items() if size]
        return sorted(sizes, key=lambda part: -part[1])

    @property
    def looks(self) -> list[Look]:
        """One for each of `processes`."""
        return [residency.at(self.moment).look for _, residency in self.processes]

    @property
    def nearness(self) -> float:
        """How much of the processes' true peaks their peak looks saw, as a fraction."""
        sizes = [(each.peak.look.rss, each.nearness) for _, each in self.processes]
        true = sum(size / nearness for size, nearness in sizes if nearness)
        return sum(size for size, _ in sizes) / true if true else 1.0

    @property
    def unseen(self) -> int:
        """By how much the true peaks exceed `rss`, where the best look has clearly missed one."""
        missed = [each for _, each in self.processes if each.nearness < 0.9]
        gaps = [each.highest - each.peak.look.rss - each.peak.look.recorder for each in missed]
        return sum(gap for gap in gaps if gap > COUNTER_LAG) if self.moment == "peak" else 0

    @property
    def whole_rss(self) -> int:
        return self.rss + self.unseen

    @property
    def unsplit(self) -> str:
        """Why `pinned` and `free` are missing for some process; empty if they are not."""
        return max((residency.unsplit for _, residency in self.processes), default="")


def breakdown(heap: Heap, moment: Moment = "peak") -> Breakdown | None:
    """Return the parts of the RSS, or None if no process of the profile was measured."""
    require_choice(moment, get_args(Moment), "moment")
    measured = [(process, process.residency) for process in heap.processes if process.residency]
    if not measured:
        return None
    measured.sort(key=lambda each: -each[1].at(moment).look.rss)
    joint = joint_memory(measured, moment)
    parts = named_parts(joint.parts, is_split=not any(each.unsplit for _, each in measured))
    unmeasured = len(heap.processes) - len(measured)
    return Breakdown(moment, parts, joint.recorder, measured, joint.files.most_common(), unmeasured)


def parts_of_processes(result: Breakdown) -> list[Parts]:
    return [
        named_parts(look.parts, is_split=not residency.unsplit)
        for look, (_, residency) in zip(result.looks, result.processes, strict=True)
    ]


def rss_document(result: Breakdown | None) -> dict[str, Any]:
    """The document of `rss --json`."""
    if result is None:
        sizes = dict.fromkeys(("rss", "unseen", "recorder"))
        return {**sizes, "parts": dict.fromkeys(PARTS), "processes": []}
    rows = zip(result.processes, result.looks, parts_of_processes(result), strict=True)
    return {
        "rss": result.rss,
        "unseen": result.unseen,
        "recorder": result.recorder,
        "parts": result.parts,
        "processes": [
            {
                "pid": process.pid,
                "name": process.name,
                "rss": look.rss,
                "recorder": look.recorder,
                "parts": parts,
                "time": look.time,
                "nearness": residency.nearness,
            }
            for (process, residency), look, parts in rows
        ],
        "files": [{"name": name, "size": size} for name, size in result.files],
    }


def rss_table(result: Breakdown | None) -> Table:
    """A row for each process, with a column for each part."""
    rows = [row | row["parts"] for row in rss_document(result)["processes"]]

    def numbers(key: str) -> Numbers:
        values = np.array([row[key] or 0 for row in rows], np.int64)
        return Numbers(values, np.array([row[key] is not None for row in rows], bool))

    names: dict[str, Column] = {"pid": numbers("pid"), "name": Labels.of(r["name"] for r in rows)}
    return Table(names | {key: numbers(key) for key in ("time", "rss", "recorder", *PARTS)})


def named_parts(sizes: Sequence[int], is_split: bool) -> Parts:
    """Return the sizes by part. Unless `is_split`, `pinned` and `free` count as `other`."""
    named = dict(zip(PARTS, sizes, strict=True))
    if is_split:
        return {**named}
    other = named["other"] + named["pinned"] + named["free"]
    return {**named, "pinned": None, "free": None, "other": other}
