"""The cards at the top of the page: each finding with its largest source lines."""

from typing import NamedTuple

import numpy as np

from memprof.analysis.findings.findings import (
    FINDINGS,
    HEAP_FINDINGS,
    UNTOUCHED_CAVEAT,
    Criteria,
    can_tell,
    caveats,
    select,
)
from memprof.analysis.findings.growth import FEWEST_SAMPLES, busy_samples
from memprof.analysis.sites.attribution import Attribution, NamedFrame
from memprof.base.arrays import Array, Index, Mask, exact_sum, sum_by
from memprof.report.labels import PageLabel, label_of
from memprof.report.stacks import PARTIAL_WIDTHS, Modes, StackTable

_MEASURES = HEAP_FINDINGS | dict.fromkeys(FINDINGS, "total_size")
_ORDER = ("peak", "leaked", "growing", "mapped", "pinned", "live", *FINDINGS)
_LINES = 3


class CardLine(NamedTuple):
    id: int
    size: int
    site: NamedFrame  # in the function that has most of the line's bytes
    label: PageLabel
    variant: str  # see `variants_of`
    functions: int  # a line of a template has one for each instance


class Card(NamedTuple):
    name: str
    measure: str  # the column that its sizes come from
    contexts: Mask | None  # None: the profile lacks the figures for this finding
    size: int
    lines: list[CardLine]
    line_count: int
    caveats: list[str]

    @property
    def is_certain(self) -> bool:
        """Growth with a caveat may be no more than a short run building its heap."""
        return self.contexts is not None and not (self.name == "growing" and self.caveats)


def cards_of(modes: Modes, mode: str, table: StackTable, criteria: Criteria) -> list[Card]:
    """Return a card for each finding whose measure the profile has."""
    widths = table.widths_in(mode)
    return [
        _card(modes[mode], table, name, widths[measure], criteria)
        for name in _ORDER
        if (measure := _MEASURES[name]) in widths
        and (measure in PARTIAL_WIDTHS or f"lacks.{measure}" not in table.traits)
    ]


def _card(
    attribution: Attribution, table: StackTable, name: str, sizes: Array, criteria: Criteria
) -> Card:
    measure, mibs = _MEASURES[name], attribution.heap.mibs
    notes = caveats(attribution, name, criteria)
    if not _is_known(attribution, name):
        return Card(name, measure, None, 0, [], 0, notes)
    contexts = sizes > 0 if name == "growing" else select(attribution, name, criteria)
    # Like `top --leaked`, list first the lines whose blocks were lost themselves.
    weights = mibs["lost_size"] + mibs["dragged_size"] if name == "leaked" else sizes
    sites, sizes = attribution.sites[contexts], sizes[contexts]
    ids, members = np.unique(table.marks["line"][sites], return_inverse=True)
    keys = [-sum_by(members, each, len(ids)).astype(float) for each in (sizes, weights[contexts])]
    lines = [
        _line(int(ids[row]), table, sites[members == row], sizes[members == row])
        for row in np.lexsort(keys)[:_LINES].tolist()
    ]
    notes = [note for note in notes if lines or note != UNTOUCHED_CAVEAT]
    return Card(name, measure, contexts, exact_sum(sizes), lines, len(ids), notes)


def _is_known(attribution: Attribution, finding: str) -> bool:
    if finding == "growing":
        processes = attribution.heap.processes
        return any(len(busy_samples(process)) >= FEWEST_SAMPLES for process in processes)
    return can_tell(attribution, finding)


def _line(number: int, table: StackTable, sites: Index, sizes: Array) -> CardLine:
    _, examples, functions = np.unique(table.marks["function"][sites], True, True)
    site = table.frames[sites[examples[np.bincount(functions, sizes.astype(float)).argmax()]]]
    label, variant = label_of(site.function), table.variants.get(site.function, "")
    return CardLine(number, exact_sum(sizes), site, label, variant, len(examples))
