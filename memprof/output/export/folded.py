"""Folded stacks, as flamegraph.pl and speedscope read them: `outer;inner;site BYTES`."""

import re
from typing import BinaryIO

import numpy as np

from memprof.analysis.sites.attribution import Attribution, site_stacks
from memprof.analysis.table import number_distinct
from memprof.base.arrays import sum_by
from memprof.base.arrays.interning import number_rows
from memprof.base.arrays.joined_text import JoinedText
from memprof.base.arrays.ragged import Ragged, outermost_first
from memprof.base.notices import warn
from memprof.base.units import plural, printable

# The separator, a comment's mark, and a space that would make a name's end a second count.
_SYNTAX = re.compile(r";|^[#\s]|\s(?=[\d.]*$)")


def write_folded(attribution: Attribution, out: BinaryIO, weight: str = "total_size") -> None:
    """Write a line for each distinct stack of function names, with its sum of `weight`."""
    names, name_of_frame = number_distinct(frame.function for frame in attribution.frames)
    distinct, numbers = number_rows(site_stacks(attribution).lookup(name_of_frame))
    sizes = sum_by(numbers, attribution.heap.mibs[weight], len(distinct))
    if weight != "total_size":  # most stacks have nothing live
        distinct, sizes = distinct.take(sizes > 0), sizes[sizes > 0]
    texts = [escaped(name) for name in names]
    if changed := sum(text != name for text, name in zip(texts, names, strict=True)):
        warn(rf"{plural(changed, 'name')} would break the folded format; escaped, as ; is by \x3b")

    pieces = JoinedText()
    stacks = outermost_first(distinct)
    lines = stacks.lookup(pieces.add(f";{text}".encode() for text in texts))
    firsts = pieces.add(text.encode() for text in texts)
    lines.values[lines.starts] = firsts[stacks.values[stacks.starts]]
    ends = pieces.add(b" %d\n" % size for size in sizes.tolist())
    pieces.write(Ragged.side_by_side([lines, Ragged.from_matrix(ends[:, np.newaxis])]).values, out)


def escaped(name: str) -> str:
    """Return the name with `\\xNN` for each character that the folded format would misread."""
    return _SYNTAX.sub(lambda match: f"\\x{ord(match.group()):02x}", printable(name))
