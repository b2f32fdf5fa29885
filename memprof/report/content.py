"""What the HTML report holds. The page sums its tables and graphs from these contexts."""

from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.compare.sides import chosen_sides
from memprof.analysis.findings.findings import Criteria, short_life
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.tables.hotness import classify
from memprof.analysis.top import totals
from memprof.base.arrays import Array
from memprof.model.heap import Heap
from memprof.report.cards import Card, cards_of
from memprof.report.changes import Changes, changes_of
from memprof.report.histograms import PageHistograms, page_histograms
from memprof.report.layouts import PageTypes, page_types
from memprof.report.stacks import DIRECT, THROUGH, Modes, StackTable, profile_stacks


class Report(NamedTuple):
    program: str
    total: dict[str, Any]
    has_names: bool  # whether any site outside the system's libraries has one
    criteria: Criteria
    options: SiteOptions
    modes: Modes
    wrappers: list[str]  # those that are sites, largest first
    cards: dict[str, list[Card]]  # by mode
    stacks: StackTable
    histograms: PageHistograms | None
    types: PageTypes
    changes: Changes | None

    @property
    def heap(self) -> Heap:
        return self.modes[DIRECT].heap

    @property
    def short_life(self) -> float:
        return short_life(self.heap, self.criteria)

    @property
    def wrapped_size(self) -> int:
        """The bytes whose site is a wrapper."""
        return self.heap.mibs.total(
            "total_size", self.stacks.marks["wrapper"][self.modes[DIRECT].sites]
        )

    @property
    def first_mode(self) -> str:
        return THROUGH if self.options.through_wrappers and THROUGH in self.modes else DIRECT


def build_report(
    profile: Attribution, baseline: Attribution | None, criteria: Criteria, options: SiteOptions
) -> Report:
    settings = {
        mode: options._replace(through_wrappers=mode == THROUGH) for mode in (DIRECT, THROUGH)
    }
    modes = {mode: setting.apply(profile) for mode, setting in settings.items()}
    pairs = {}
    if baseline is not None:
        pairs = {mode: chosen_sides(baseline, profile, each) for mode, each in settings.items()}
    directs, throughs = ([modes[mode], *pairs.get(mode, ())] for mode in (DIRECT, THROUGH))
    if all(np.array_equal(a.sites, b.sites) for a, b in zip(directs, throughs, strict=True)):
        del modes[THROUGH]
        pairs.pop(THROUGH, None)

    direct, heap = modes[DIRECT], modes[DIRECT].heap
    stacks = profile_stacks(modes)
    cards = {mode: cards_of(modes, mode, stacks, criteria) for mode in modes}
    hotness = classify(heap.mibs, criteria.thresholds) + 1  # 0 is unknown
    types = page_types(direct)
    stacks = stacks.with_traits({"hotness": hotness, "type": types.codes, **_finding_traits(cards)})
    if histograms := page_histograms(heap.mibs, stacks):
        stacks = stacks.with_traits({"histogram": histograms.codes})
    return Report(
        program=", ".join(module.name for module in heap.modules if module.program and module.name),
        total=totals(heap.mibs),
        has_names=bool((direct.flags("named") & ~direct.flags("system"))[direct.sites].any()),
        criteria=criteria,
        options=options,
        modes=modes,
        wrappers=_wrappers(modes, stacks),
        cards=cards,
        stacks=stacks,
        histograms=histograms,
        types=types,
        changes=changes_of(pairs) if pairs else None,
    )


def _finding_traits(cards: dict[str, list[Card]]) -> dict[str, Array]:
    """A column for each finding that is known, and one more where the wrapper switch changes it."""
    traits: dict[str, Array] = {}
    for mode, own in cards.items():
        known = {card.name: card.contexts for card in own if card.contexts is not None}
        for name, contexts in known.items():
            if not np.array_equal(traits.setdefault(name, contexts), contexts):
                traits[f"{mode}.{name}"] = contexts
    return traits


def _wrappers(modes: Modes, stacks: StackTable) -> list[str]:
    sites = modes[DIRECT].sites
    sizes = np.bincount(sites, stacks.widths["total_size"].astype(float), len(stacks.frames))
    frames = np.flatnonzero(stacks.marks["wrapper"] & (sizes > 0))
    ranked = frames[np.argsort(-sizes[frames], kind="stable")].tolist()
    return list(dict.fromkeys(stacks.frames[frame].function for frame in ranked))
