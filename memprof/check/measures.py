"""The figures that a budget can limit, and how the growth of each is judged."""

from collections.abc import Callable
from typing import NamedTuple

from memprof.analysis.sites.attribution import NamedFrame
from memprof.analysis.sites.names import shortened
from memprof.base.units import human_bytes


def count_text(value: float) -> str:
    """`1,200`, or `1,200.5` for a mean."""
    return f"{value:,.0f}" if value == int(value) else f"{value:,.1f}"


def site_text(site: NamedFrame) -> str:
    """`function (file:line)`."""
    name = shortened(site.function)
    return f"{name} ({site.file}:{site.line})" if site.file else name


class Wording(NamedTuple):
    """How a verdict names a figure and prints its values."""

    noun: str
    unit: Callable[[float], str]


# The keys of a budget.
WORDINGS = {
    "total_size": Wording("bytes", human_bytes),
    "alloc_count": Wording("allocations", count_text),
    "peak_size": Wording("bytes at the peak", human_bytes),
    "peak_count": Wording("blocks at the peak", count_text),
    "live_size": Wording("bytes live at exit", human_bytes),
    "live_count": Wording("blocks live at exit", count_text),
    "mapped_size": Wording("mapped bytes", human_bytes),
    "pinned_size": Wording("pinned bytes", human_bytes),
    "leaked_size": Wording("leaked bytes", human_bytes),
    "leaked_count": Wording("leaked blocks", count_text),
    "peak_rss": Wording("bytes of peak RSS", human_bytes),  # only of the whole program
}


class GrowthRule(NamedTuple):
    """What a figure may grow by, apart from --max-growth and its noise."""

    floor: int  # a site may always grow by this much, or by 1% of the total if that is less
    slack: int = 0  # any site and the total may always grow by this much
    is_momentary: bool = False  # taken at one moment, which can shift from run to run
    part_of: str | None = None  # its growth counts only as far as this other figure grew too
    is_fault: bool = False  # any amount fails where the baseline has none


# The figures that are compared with a baseline. Failures are listed in this order, causes first.
GROWTH_RULES = {
    # A stale pointer can hide part of a known leak from one scan, but not from the live bytes.
    "leaked_size": GrowthRule(0, part_of="live_size", is_fault=True),
    "live_size": GrowthRule(4096),
    "total_size": GrowthRule(4096),
    "alloc_count": GrowthRule(32),
    "peak_size": GrowthRule(4096, is_momentary=True),
    "mapped_size": GrowthRule(0, slack=256 << 10, is_momentary=True),
}
