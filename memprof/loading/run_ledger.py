"""Keeps track of the runs that a merge has counted, and of the inputs that repeat them."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from memprof.base.units import some_of
from memprof.errors import MemprofError
from memprof.loading.inputs import Input
from memprof.model.identities import RunIdentity


@dataclass
class RunLedger:
    counted: dict[int, tuple[RunIdentity, str]] = field(default_factory=dict)  # and its file
    runs_of: dict[Input, list[RunIdentity]] = field(default_factory=dict)  # counted or not
    repeats: list[str] = field(default_factory=list)  # files with runs that were left out
    overlap: tuple[str, str] | None = None  # a counted file, and one that also has more

    def admit(self, item: Input, runs: list[RunIdentity]) -> bool:
        """Count the runs of a file or dump and return True, unless some are counted already."""
        self.runs_of.setdefault(item, []).extend(runs)
        shared = [self.counted[run.id] for run in runs if run.id in self.counted]
        if not shared:
            self.counted.update((run.id, (run, item.name)) for run in runs)
        elif self._includes(runs):
            self.repeats.append(item.name)
        else:
            self.overlap = self.overlap or (shared[0][1], item.name)
        return not shared

    def add(self, name: str, runs: Iterable[RunIdentity]) -> None:
        """Count runs whether or not they are counted already."""
        for run in runs:
            if run.id in self.counted:
                known = self.counted[run.id][0]
                progress = max(known.progress, run.progress)
                run = RunIdentity(run.id, known.weight + run.weight, progress)
            self.counted[run.id] = run, name

    def update(self, other: "RunLedger") -> None:
        """Add the ledger of another part of the merge."""
        for run, name in other.counted.values():
            if run.id in self.counted and other.runs_of:
                self.overlap = self.overlap or (self.counted[run.id][1], name)
            self.add(name, [run])
        self.runs_of |= other.runs_of
        self.repeats += other.repeats
        self.overlap = self.overlap or other.overlap

    def identities(self) -> tuple[RunIdentity, ...]:
        return tuple(sorted(run for run, _ in self.counted.values()))

    def without_repeats(self, inputs: list[Input]) -> tuple[list[Input], list[str]]:
        """Return the inputs for a second attempt, largest first, and the names of those left out.

        Call it after a merge that found an overlap.
        """

        def size(item: Input) -> tuple[int, int]:
            runs = set(self.runs_of.get(item, ()))
            return sum(run.weight for run in runs), sum(run.progress for run in runs)

        plan, kept = RunLedger(), []
        for item in sorted(inputs, key=size, reverse=True):
            runs = self.runs_of.get(item, [])
            if runs and plan._includes(runs):
                plan.repeats.append(item.name)
            else:
                plan.counted.update((run.id, (run, item.name)) for run in runs)
                kept.append(item)
        return kept, plan.repeats

    def require_no_overlap(self) -> None:
        if self.overlap:
            first, second = self.overlap
            raise MemprofError(
                f"shares runs with {first}, and they cannot be taken out to count them once",
                path=second,
                remedy="leave out one of the two, or name the original runs",
            )

    def remarks(self) -> list[str]:
        names = some_of(sorted(set(self.repeats))) if self.repeats else ""
        return [f"{names}: repeats runs of another input, which count once"] if names else []

    def _includes(self, runs: list[RunIdentity]) -> bool:
        return all(run.id in self.counted and self.counted[run.id][0].includes(run) for run in runs)
