"""Compute everything that the HTML report shows. `page.py` renders it."""

from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.compare.sides import chosen_sides
from memprof.analysis.findings.findings import Criteria, short_life
from memprof.analysis.findings.health import missing_binaries
from memprof.analysis.resident.breakdown import Breakdown, breakdown
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.named_frames import module_labels
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.tables.hotness import classify
from memprof.analysis.top import totals
from memprof.base.arrays import Array
from memprof.model.heap import Heap
from memprof.model.run_extremes import may_be_capped
from memprof.report.cards import Card, cards_of
from memprof.report.changes import Changes, changes_of
from memprof.report.histograms import PageHistograms, page_histograms
from memprof.report.histories import page_histories
from memprof.report.holders import PageHolders, page_holders
from memprof.report.layouts import PageTypes, page_types
from memprof.report.processes import by_process_name
from memprof.report.stacks import DIRECT, PARTIAL_WIDTHS, THROUGH, Modes, StackTable, profile_stacks
from memprof.report.timeline import MOST_TIMELINES


class Report(NamedTuple):
    program: str
    total: dict[str, Any]
    unnamed: list[str]  # those of "profile" and "baseline" that need a binary for their names
    modules_without_binary: list[str]
    criteria: Criteria
    options: SiteOptions
    modes: Modes
    wrappers: list[str]  # those that are sites, largest first
    cards: dict[str, list[Card]]  # by mode
    stacks: StackTable  # a row for each context
    process_names: list[str]  # empty if there is only one
    stacks_by_process: StackTable  # a row for each context and process name
    own_histories: int  # see `Histories`
    rss: Breakdown | None  # at the peak
    holders: PageHolders | None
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
    def measures(self) -> list[str]:
        """The measures that the views offer."""
        cards = self.cards[DIRECT]
        known = [card.measure for card in cards if card.contexts is not None]
        return [name for name, total in self.total.items() if total is not None] + known

    @property
    def first_measure(self) -> str:
        """The measure that the views open with."""
        return "peak_size" if self.total["peak_size"] else "total_size"

    @property
    def first_mode(self) -> str:
        """The position of the wrapper switch that the page opens with."""
        return THROUGH if self.options.through_wrappers and THROUGH in self.modes else DIRECT

    def mark(self, measure: str) -> str:
        """Return the sign to put before a total that is an estimate or a lower bound."""
        traits = self.stacks.traits
        if self.heap.origin.sampled and measure not in ("contexts", "mapped_size"):
            return "≈ "
        is_capped = measure == "total_access_count" and "capped" in traits
        is_partial = measure in PARTIAL_WIDTHS and f"lacks.{measure}" in traits
        return "≥ " if is_capped or is_partial else ""


def build_report(
    profile: Attribution, baseline: Attribution | None, criteria: Criteria, options: SiteOptions
) -> Report:
    """Run the report's analyses, with and without looking through wrappers."""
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
    if (is_capped := may_be_capped(heap.mibs)).any():
        stacks = stacks.with_traits({"capped": is_capped})
    if histograms := page_histograms(heap.mibs, stacks):
        stacks = stacks.with_traits({"histogram": histograms.codes})
    own_histories = 0
    if heap.processes:
        codes, own_histories = page_histories(heap.processes[:MOST_TIMELINES], stacks)
        stacks = stacks.with_traits({"history": codes})
    process_names, stacks_by_process = by_process_name(modes, stacks)
    sides = {"profile": profile} | ({} if baseline is None else {"baseline": baseline})
    return Report(
        program=", ".join(module.name for module in heap.modules if module.program and module.name),
        total=totals(heap.mibs),
        unnamed=[name for name, side in sides.items() if _needs_binary(side)],
        modules_without_binary=[
            label
            for side in sides.values()
            for module, label in zip(side.heap.modules, module_labels(side.heap), strict=True)
            if module.is_real and not module.name
        ],
        criteria=criteria,
        options=options,
        modes=modes,
        wrappers=_wrappers(modes, stacks),
        cards=cards,
        stacks=stacks,
        process_names=process_names,
        stacks_by_process=stacks_by_process,
        own_histories=own_histories,
        rss=breakdown(heap),
        holders=page_holders(modes, stacks, types.codes),
        histograms=histograms,
        types=types,
        changes=changes_of(pairs) if pairs else None,
    )


def _needs_binary(side: Attribution) -> bool:
    """Whether a binary that matters is missing, or no site outside system libraries has a name."""
    if side.heap.origin.has_addresses and any(not s.is_minor for s in missing_binaries(side.heap)):
        return True
    own_sites = side.sites[~side.flags("system")[side.sites]]
    return bool(len(own_sites)) and not side.flags("named")[own_sites].any()


def _finding_traits(cards: dict[str, list[Card]]) -> dict[str, Array]:
    """Return a column for each known finding, and one more if the wrapper switch changes it."""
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
