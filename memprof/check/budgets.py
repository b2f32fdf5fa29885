"""Judge a profile against absolute limits per run."""

import difflib
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from memprof.analysis.resident.breakdown import breakdown
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.names import own_name, shortened
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.sites.patterns import NameList
from memprof.analysis.sites.wrappers import up_to_sites, wrapper_frames
from memprof.analysis.tables.columns import is_recorded
from memprof.base.arrays import U64, Index
from memprof.base.arrays.ragged import Ragged
from memprof.base.units import human_bytes
from memprof.check.budget_file import Budget
from memprof.check.measures import WORDINGS, count_text, site_text
from memprof.check.verdict import Verdict, verdict

_AT_ONCE = 64  # budgets that share one pass over the stacks, with a bit each
_NAMES_OFFERED = 3


def check_budgets(
    whole: Attribution, budgets: Sequence[Budget], options: SiteOptions
) -> Iterator[Verdict]:
    """A verdict for each limit of each budget, or one for a budget that matches nothing."""
    if whole.heap.origin.run_count is None:
        message = "an index does not say how many runs it sums, so it is held to one run's budgets"
        yield Verdict("budget", "runs", "warn", message)
    (chosen,) = options.in_focus(whole)
    profile = options.without_hidden(whole).only(chosen)
    with_wrappers = whole.without(whole.matching(options.hide)).only(chosen)
    wrappers, functions = _wrappers(whole, options).take(chosen), whole.labels("function")
    names = NameList(functions.names)
    for start in range(0, len(budgets), _AT_ONCE):
        some = budgets[start : start + _AT_ONCE]
        bits = np.zeros(len(functions.names), np.uint64)
        for bit, budget in enumerate(some):
            bits[names.matching(budget.pattern or "")] |= np.uint64(1 << bit)
        batch = _Batch(profile.sites, wrappers, with_wrappers, bits[functions.codes])
        for bit, budget in enumerate(some):
            contexts = batch.contexts(bit, budget.cumulative)
            if len(contexts) or budget.pattern is None or (budget.allow_empty and _is_named(whole)):
                for measure, limit in budget.limits.items():
                    yield _judged(profile, _subject(budget), contexts, measure, limit)
            else:
                yield _unmatched(whole, budget, is_caller=bool(len(batch.contexts(bit, True))))


def _wrappers(whole: Attribution, options: SiteOptions) -> Ragged:
    """For each context, the frames of the wrappers that its site allocates through."""
    if not options.through_wrappers or not wrapper_frames(whole).any():
        return Ragged.blank(len(whole.heap), np.int32)
    below, is_named = up_to_sites(whole), wrapper_frames(whole) & ~whole.matching(options.hide)
    return below.keep(is_named[below.values])


class _Batch:
    """Finds the contexts of up to 64 budgets. A frame has a bit for each budget that it matches."""

    def __init__(self, sites: Index, wrappers: Ragged, stacks: Attribution, of_frames: U64) -> None:
        self._stacks, self._of_frames = stacks, of_frames
        self._of_sites = of_frames[sites] | wrappers.lookup(of_frames).reduce(np.bitwise_or, 0)

    def contexts(self, bit: int, cumulative: bool) -> Index:
        bits = self._of_stacks if cumulative else self._of_sites
        return np.flatnonzero((bits & np.uint64(1 << bit)).astype(bool))

    @cached_property
    def _of_stacks(self) -> U64:
        of_locations = self._stacks.chains.lookup(self._of_frames).reduce(np.bitwise_or, 0)
        bits = self._of_sites.copy()
        for rows, matrix in self._stacks.heap.stacks.blocks():
            bits[rows] |= np.bitwise_or.reduce(of_locations.take(matrix), axis=1)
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
    if measure == "peak_rss" and (rss := breakdown(heap)):
        size = rss.whole_rss / rss.runs
        message = f"{subject}: {count_text(size)} {noun}, where the budget is {limit:,}"
        if size > limit:
            part, most = max([*rss.ranked_parts, ("unseen", rss.unseen)], key=lambda each: each[1])
            message += f"; most is {part}, {human_bytes(most / rss.runs)} (memprof rss)"
        return verdict("budget", name, size <= limit, message)
    if measure == "peak_rss" or (len(heap) and not is_recorded(heap.mibs, measure)):
        message = f"{subject}: {noun} were not recorded; record every run with `memprof run`"
        return verdict("budget", name, False, message)
    total = heap.mibs.total(measure, contexts)
    message = f"{subject}: {count_text(total / heap.runs)} {noun}, where the budget is {limit:,}"
    passed = total <= limit * heap.runs
    if not passed:
        sizes = np.bincount(profile.sites[contexts], heap.mibs[measure][contexts].astype(float))
        message += f"; most at {site_text(profile.frames[int(sizes.argmax())])}"
    return verdict("budget", name, passed, message)


def _is_named(profile: Attribution) -> bool:
    return all(module.name or not module.program for module in profile.heap.modules)


def _unmatched(profile: Attribution, budget: Budget, is_caller: bool) -> Verdict:
    """A budget that matches nothing limits nothing. Most likely its name is wrong or outdated."""
    subject = _subject(budget)
    if not _is_named(profile):
        cause = "cannot be found without names; give the program with --profiled-binary"
    elif is_caller:
        cause = "allocate nothing themselves; add `cumulative: true` to count their callees"
    else:
        nearest = ", ".join(_nearest_names(profile, budget.pattern or ""))
        cause = (
            "allocate nothing, so the budget limits nothing; "
            + (f"the nearest names are {nearest}; " if nearest else "")
            + "correct the pattern, or add `allow_empty: true` if that is intended"
        )
    return verdict("budget", subject, False, f"{subject} {cause}")


def _nearest_names(profile: Attribution, pattern: str) -> list[str]:
    """The program's functions whose names are most like the words in the pattern."""
    is_own = profile.flags("named") & ~profile.flags("system")
    is_own &= ~profile.flags("standard") & ~profile.flags("allocator")
    functions = profile.labels("function")
    names = [functions.names[code] for code in np.unique(functions.codes[is_own]).tolist()]
    spellings = {own_name(name): name for name in names}
    spellings |= {shortened(name).partition("(")[0]: name for name in names}
    wanted = "".join(re.findall(r"[\w:]+", re.sub(r"\\\w", "", pattern)))
    nearest = difflib.get_close_matches(wanted, spellings, 2 * _NAMES_OFFERED, cutoff=0.3)
    return list(dict.fromkeys(shortened(spellings[each]) for each in nearest))[:_NAMES_OFFERED]
