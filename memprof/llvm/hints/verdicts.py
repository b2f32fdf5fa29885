"""Keep a sum over runs from making a context cold when one of the runs does not."""

import numpy as np

from memprof.analysis.tables.hotness import COLD, Thresholds, classify
from memprof.base.arrays import Mask
from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.model.mibs import Mibs
from memprof.model.run_extremes import as_worst_run, had_capped_counts


def without_doubtful_cold(sums: Mibs, thresholds: Thresholds) -> tuple[Mibs, Mask]:
    """Return the figures to write in an index, and the contexts whose figures were changed.

    Those are cold on average, but not in every run. They get the means of their worst run.
    """
    is_cold = classify(sums, thresholds) == COLD
    if not is_cold.any():
        return sums, is_cold
    doubtful = is_cold & (classify(as_worst_run(sums, is_cold), thresholds) != COLD)
    return as_worst_run(sums, doubtful), doubtful


def settle_runs(sums: Mibs, thresholds: Thresholds) -> Mibs:
    """Return `without_doubtful_cold` of a heap's contexts, and warn about those that it changed."""
    settled, doubtful = without_doubtful_cold(sums, thresholds)
    capped = doubtful & had_capped_counts(sums)
    warn_of_disputes("runs", int(np.count_nonzero(doubtful & ~capped)))
    if count := int(np.count_nonzero(capped)):
        warn(
            f"{plural(count, 'context looks', 'contexts look')} cold, but LLVM's histogram runtime "
            "stopped counting at 255 accesses, so they get no cold hint; for exact counts, build "
            "with `memprof flags` and record with `memprof run`"
        )
    return settled


def warn_of_disputes(inputs: str, count: int) -> None:
    """Warn that `count` contexts were cold in only some of the runs or indexes."""
    if count:
        warn(
            f"the {inputs} disagree about whether {plural(count, 'context is', 'contexts are')} "
            "cold; only a context that is cold in all of them gets a cold hint"
        )
