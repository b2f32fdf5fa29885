"""Absolute limits, per run."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.patterns import NameList
from memprof.analysis.tables.columns import is_recorded
from memprof.base.arrays import U64, Index
from memprof.check.budget_file import Budget
from memprof.check.verdict import Verdict, verdict
from memprof.check.wording import WORDINGS, count_text, site_text

_AT_ONCE = 64  # budgets that share one pass over the stacks, with a bit each


def check_budgets(profile: Attribution, budgets: Sequence[Budget]) -> Iterator[Verdict]:
    if budgets and profile.heap.origin.run_count is None:
        message = "an index does not say how many runs it sums, so it is held to one run's budgets"
        yield Verdict("budget", "runs", "warn", message)
    functions = profile.labels("function")
    names = NameList(functions.names)
    for start in range(0, len(budgets), _AT_ONCE):
        batch = _Batch(profile, budgets[start : start + _AT_ONCE], names, functions.codes)
        for bit, budget in enumerate(budgets[start : start + _AT_ONCE]):
            subject = _subject(budget)
            if len(contexts := batch.contexts(bit, budget.cumulative)) or budget.pattern is None:
                for measure, limit in budget.limits.items():
                    yield _judged(profile, subject, contexts, measure, limit)
            else:
                yield _unmatched(profile, subject, bool(len(batch.contexts(bit, True))))


class _Batch:
    def __init__(
        self, profile: Attribution, budgets: Sequence[Budget], names: NameList, codes: Index
    ) -> None:
        bits = np.zeros(codes.max() + 1, np.uint64)
        for bit, budget in enumerate(budgets):
            bits[names.matching(budget.pattern or "")] |= np.uint64(1 << bit)
        self._profile, self._of_frames = profile, bits[codes]
        self._of_sites = self._of_frames[profile.sites]

    def contexts(self, bit: int, cumulative: bool) -> Index:
        bits = self._of_stacks if cumulative else self._of_sites
        return np.flatnonzero((bits & np.uint64(1 << bit)).astype(bool))

    @cached_property
    def _of_stacks(self) -> U64:
        bits = self._of_sites.copy()
        for rows, matrix in self._profile.stacks.blocks():
            bits[rows] = np.bitwise_or.reduce(self._of_frames.take(matrix), axis=1)
        return bits


def _subject(budget: Budget) -> str:
    if budget.pattern is None:
        return "the whole program"
    return f"functions like /{budget.pattern}/{' and their callees' if budget.cumulative else ''}"


def _judged(
    profile: Attribution, subject: str, contexts: Index, measure: str, limit: int
) -> Verdict:
    heap, noun = profile.heap, WORDINGS[measure].noun
    name = f"{noun} of {subject}"
    if len(heap) and not is_recorded(heap.mibs, measure):
        message = f"{subject}: {noun} were not recorded; record every run with `memprof run`"
        return verdict("budget", name, False, message)
    total = heap.mibs.total(measure, contexts)
    message = f"{subject}: {count_text(total / heap.runs)} {noun}, where the budget is {limit:,}"
    passed = total <= limit * heap.runs
    if not passed:
        sizes = np.bincount(profile.sites[contexts], heap.mibs[measure][contexts].astype(float))
        site = profile.frames[int(sizes.argmax())]
        message += f"; most at {site_text(site.function, site.file, site.line)}"
    return verdict("budget", name, passed, message)


def _unmatched(profile: Attribution, subject: str, is_caller: bool) -> Verdict:
    """A budget that meets nothing must not look as if it held."""
    if any(module.program and not module.name for module in profile.heap.modules):
        message = (
            f"{subject}: cannot be found without names; give the program with --profiled-binary"
        )
        return Verdict("budget", subject, "fail", message)
    remedy = "add `cumulative: true` to count their callees" if is_caller else "check the pattern"
    return Verdict("budget", subject, "warn", f"{subject} allocate nothing; {remedy}")
