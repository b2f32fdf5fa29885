"""--hide, --focus and --through-wrappers: which contexts count, and which frames can be sites."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from memprof.analysis.compare.matching import Pair, aligned, match_frames
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.patterns import compile_pattern
from memprof.analysis.sites.wrappers import wrapper_frames
from memprof.base.arrays import Mask
from memprof.base.notices import warn

Patterns = str | Iterable[str] | None


class SiteOptions(NamedTuple):
    """A pattern may match a function, a file or a module. Of several, any one will do."""

    hide: tuple[str, ...] = ()
    focus: tuple[str, ...] = ()
    through_wrappers: bool = False

    @classmethod
    def of(
        cls, hide: Patterns = None, focus: Patterns = None, through_wrappers: bool = False
    ) -> "SiteOptions":
        """From one pattern, several or none. A bad one is refused here, before any work."""
        return cls(_checked(hide), _checked(focus), through_wrappers)

    def apply(self, attribution: Attribution) -> Attribution:
        """Only the contexts in focus, and without the hidden frames. Frames keep their numbers."""
        (chosen,) = self.in_focus(attribution)
        return _only(self.without_hidden(attribution), chosen)

    def apply_to_both(self, base: Attribution, new: Attribution) -> Pair:
        """`apply` for a comparison: a wrapper that either side shows is hidden on both."""
        # A side may borrow its names from the other, and only then can a pattern match them.
        sides = aligned(base, new)
        chosen = self.in_focus(*sides)
        shown = [side.without(side.matching(self.hide)) for side in sides]
        if self.through_wrappers:
            shown = [
                side.without(frames)
                for side, frames in zip(shown, _wrappers_of_either(sides), strict=True)
            ]
        return _only(shown[0], chosen[0]), _only(shown[1], chosen[1])

    def in_focus(self, *sides: Attribution) -> list[Mask]:
        """The chosen contexts of each side. A hidden frame can still bring its stack into focus."""
        chosen = [np.full(len(side.heap), not self.focus) for side in sides]
        for pattern in self.focus:
            found = [side.passing_through(side.matching([pattern])) for side in sides]
            if any(map(len, found)) and not any(map(np.any, found)):
                warn(f"no function, file or module matches {pattern!r}")
            chosen = [old | more for old, more in zip(chosen, found, strict=True)]
        return chosen

    def without_hidden(self, attribution: Attribution) -> Attribution:
        frames = attribution.matching(self.hide)
        if self.through_wrappers:
            frames |= wrapper_frames(attribution)
        return attribution.without(frames)


NO_OPTIONS = SiteOptions()


def _checked(patterns: Patterns) -> tuple[str, ...]:
    listed = (patterns,) if isinstance(patterns, str) else tuple(patterns or ())
    for pattern in listed:
        compile_pattern(pattern)
    return listed


def _wrappers_of_either(sides: Pair) -> list[Mask]:
    count, *functions = match_frames(sides, "function")
    is_wrapper = np.zeros(count, bool)
    for side, groups in zip(sides, functions, strict=True):
        is_wrapper[groups[wrapper_frames(side)]] = True
    return [is_wrapper[groups] for groups in functions]


def _only(attribution: Attribution, chosen: Mask) -> Attribution:
    if chosen.all():
        return attribution
    return replace(attribution, heap=attribution.heap.only(chosen))
