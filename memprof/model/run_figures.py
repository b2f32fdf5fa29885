"""The figures of some of a merge's runs, kept apart so that `check` can tell how they vary."""

import numpy as np

from memprof.base.arrays import U64, Array, Index
from memprof.base.arrays.interning import scramble
from memprof.model.mibs import Mibs

MOST_RUNS = 8
COLUMNS = ("total_size", "alloc_count", "peak_size", "live_size", "mapped_size", "leaked_size")

RunFigures = dict[str, U64]  # for some of COLUMNS, a row for each run and a column for each context


def figures_of_one_run(mibs: Mibs) -> RunFigures:
    """The figures of a single run, if memprof's recorder made it. They share its memory."""
    if "peak_size" not in mibs.columns or not len(mibs) or not mibs.has("peak_size").all():
        return {}
    return {name: mibs[name][None] for name in COLUMNS if mibs.has(name).all()}


class KeptRuns:
    """Collects runs for a merge. Which ones it keeps depends on their content, not their order."""

    def __init__(self) -> None:
        self._runs: list[tuple[int, Index, dict[str, Array]]] = []

    def add(self, rows: Index, hashes: U64, figures: RunFigures) -> None:
        """Add the runs of a heap whose contexts have these rows and hashes in the merge."""
        for number in range(len(figures.get("total_size", ()))):
            run = {name: values[number].astype(np.uint64) for name, values in figures.items()}
            key = sum(int(scramble(hashes) @ values) for values in run.values())
            self._runs.append((key % 2**64, rows, run))
        self._runs = sorted(self._runs, key=lambda run: run[0])[:MOST_RUNS]

    def result(self, order: Index, mibs: Mibs, runs: int) -> RunFigures:
        """The figures that all kept runs have, for the merge's contexts in this order."""
        if not self._runs:
            return {}
        if runs == 1:
            return figures_of_one_run(mibs)
        figures = {}
        for name in COLUMNS:
            if all(name in run for _, _, run in self._runs):
                matrix = np.zeros((len(self._runs), len(order)), np.uint64)
                for sums, (_, rows, run) in zip(matrix, self._runs, strict=True):
                    np.add.at(sums, rows, run[name])
                figures[name] = matrix[:, order]
        return figures
