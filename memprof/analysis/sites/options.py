"""--hide, --focus and --no-through-wrappers: which contexts count, and which frames are sites."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.patterns import compile_pattern
from memprof.analysis.sites.wrappers import wrapper_frames
from memprof.base.arrays import Mask
from memprof.base.notices import warn

Patterns = str | Iterable[str] | None


class SiteOptions(NamedTuple):
    """The options that choose contexts and sites. A pattern may match a function, a file or a
    module."""

    hide: tuple[str, ...] = ()
    focus: tuple[str, ...] = ()
    through_wrappers: bool = True

    @classmethod
    def of(
        cls, hide: Patterns = None, focus: Patterns = None, through_wrappers: bool = True
    ) -> "SiteOptions":
        """Options from one pattern, several or none. Raises at once if a pattern is invalid."""
        return cls(_checked(hide), _checked(focus), through_wrappers)

    def apply(self, attribution: Attribution) -> Attribution:
        """Return the contexts in focus, without the hidden frames. Frames keep their numbers."""
        (chosen,) = self.in_focus(attribution)
        return self.without_hidden(attribution).only(chosen)

    def in_focus(self, *sides: Attribution) -> list[Mask]:
        """Return which contexts of each side match `focus`. Hidden frames can match it too."""
        chosen = [np.full(len(side.heap), not self.focus) for side in sides]
        for pattern in self.focus:
            found = [side.passing_through(side.matching([pattern])) for side in sides]
            if any(map(len, found)) and not any(map(np.any, found)):
                warn(f"no function, file or module matches {pattern!r}")
            chosen = [old | more for old, more in zip(chosen, found, strict=True)]
        return chosen

    def without_hidden(self, attribution: Attribution) -> Attribution:
        """All contexts, without the frames that match `hide` and, by default, the wrappers."""
        frames = attribution.matching(self.hide)
        if self.through_wrappers:
            frames |= wrapper_frames(attribution)
        return attribution.without(frames)


DEFAULT_SITES = SiteOptions()


def _checked(patterns: Patterns) -> tuple[str, ...]:
    listed = (patterns,) if isinstance(patterns, str) else tuple(patterns or ())
    for pattern in listed:
        compile_pattern(pattern)
    return listed
