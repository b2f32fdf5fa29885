"""Apply --hide, --focus and the wrapper option to both sides of a comparison."""

import numpy as np

from memprof.analysis.compare.matching import Pair, aligned, match_frames
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.options import SiteOptions
from memprof.analysis.sites.wrappers import wrapper_frames
from memprof.base.arrays import Mask


def chosen_sides(base: Attribution, new: Attribution, options: SiteOptions) -> Pair:
    """Both sides with the options applied. A wrapper that either side shows is hidden on both."""
    # A side may borrow its names from the other, and only then can a pattern match them.
    sides = aligned(base, new)
    chosen = options.in_focus(*sides)
    hidden = [side.matching(options.hide) for side in sides]
    if options.through_wrappers:
        hidden = [a | b for a, b in zip(hidden, _wrappers_of_either(sides), strict=True)]
    return sides[0].without(hidden[0]).only(chosen[0]), sides[1].without(hidden[1]).only(chosen[1])


def _wrappers_of_either(sides: Pair) -> list[Mask]:
    count, *functions = match_frames(sides, "function")
    is_wrapper = np.zeros(count, bool)
    for side, groups in zip(sides, functions, strict=True):
        is_wrapper[groups[wrapper_frames(side)]] = True
    return [is_wrapper[groups] for groups in functions]
