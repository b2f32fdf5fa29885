"""How verdicts speak of measures and sites."""

from collections.abc import Callable
from typing import NamedTuple

from memprof.analysis.sites.names import shortened
from memprof.base.units import human_bytes


def count_text(value: float) -> str:
    return f"{value:,.0f}" if value == int(value) else f"{value:,.1f}"


class Wording(NamedTuple):
    noun: str
    unit: Callable[[float], str]


WORDINGS = {
    "total_size": Wording("bytes", human_bytes),
    "alloc_count": Wording("allocations", count_text),
    "peak_size": Wording("bytes at the peak", human_bytes),
    "peak_count": Wording("blocks at the peak", count_text),
    "live_size": Wording("bytes live at exit", human_bytes),
    "live_count": Wording("blocks live at exit", count_text),
}


def site_text(function: str, file: str | None, line: int | None) -> str:
    return f"{shortened(function)} ({file}:{line or 0})" if file else shortened(function)
