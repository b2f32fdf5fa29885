"""Find allocation wrappers: functions, such as `xmalloc`, that only pass on callers' requests.

A wrapper gets its blocks from the allocator or from another wrapper, returns them unused, and lets
its callers choose their size. Its machine code shows whether it uses them; the profile shows the
rest. Functions such as `xstrdup`, and those of the C library, also allocate for their callers.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.grouping import group_frames
from memprof.analysis.sites.names import own_name
from memprof.base.arrays import U64_MAX, Array, Index, Mask
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.ragged import Ragged
from memprof.model.frames import BlockUse
from memprof.model.mibs import Mibs
from memprof.model.modules import POOL_PC

_MOST_FRAMES = 64  # of wrappers in a row, inlined ones included
_MANY_CALLERS = 8

# Where the machine code leaves doubt, the name decides: `xmalloc`, `sqlite3MallocZero`.
_LIKE_MALLOC = re.compile(r"(?i:(m|c|re|z)alloc|memalign|mmap)(?![a-z])|^operator new")
_LIKE_ALLOCATE = re.compile(rf"{_LIKE_MALLOC.pattern}|(?i:alloc(ate)?)(?![a-z])")
_LIKE_STRDUP = re.compile(r"(?i:(str|wcs|mem)_?n?dup[z0-9]?|asprintf)(?![a-z])")
_STREAM_BUFFER = re.compile("_IO_w?file_doallocate$")
# Spares most names their parsing.
_ANY_SUCH_WORD = re.compile(
    "lloc(?!ator)|LLOC|emalign|[mM]map|MMAP|operator new|[dD]up|DUP|asprintf"
)

_FOUND: "WeakKeyDictionary[Attribution, Mask]" = WeakKeyDictionary()


class _Places(NamedTuple):
    """A frame in the stack of each of some contexts, and where that stack ends."""

    contexts: Index
    at: Index
    ends: Index


def wrapper_frames(attribution: Attribution) -> Mask:
    """The frames of the functions that are wrappers."""
    if attribution not in _FOUND:
        _FOUND[attribution] = _find_wrappers(attribution)
    return _FOUND[attribution]


def _find_wrappers(attribution: Attribution) -> Mask:
    count, functions = group_frames(attribution, "function")
    line_count, lines = _lines_of_functions(attribution, functions)
    hands_on = _hands_on(attribution, lines, line_count)
    direct = np.flatnonzero(_calls_allocator(attribution))
    is_below = attribution.flags("allocator") | attribution.flags("standard")
    copies = _named(attribution, ~is_below & ~attribution.flags("system"), _LIKE_STRDUP)
    serves_caller = copies | _c_library_calls(attribution)
    heads = attribution.heads(~hands_on & ~serves_caller & ~is_below, direct)
    start = _Places(direct, heads.starts + attribution.site_depths[direct], heads.offsets[1:])

    steps = _outwards(heads, start, hands_on)
    is_reached, takes_sizes = _requests(attribution.heap.mibs, steps, lines, line_count)
    is_like_malloc = _named(attribution, is_reached, _LIKE_MALLOC)
    takes_sizes |= _pool_allocators(attribution, heads, start)
    # A name like malloc's is enough where there is one size only, or a realloc that also copies.
    is_wrapper = np.zeros(count, bool)
    is_wrapper[functions[is_reached & hands_on & (takes_sizes | is_like_malloc)]] = True
    is_wrapper[functions[is_reached & ~hands_on & ~is_like_malloc]] = False
    is_wrapper[functions[serves_caller]] = True

    # A function that gets its blocks from one that is not a wrapper is not a wrapper either.
    is_linked = np.zeros(count, bool)
    for _, frames in _outwards(heads, start, is_wrapper[functions]):
        is_linked[functions[frames]] = True
    wrappers: Mask = (is_wrapper & is_linked)[functions]
    return wrappers


def wrapper_names(attribution: Attribution) -> list[str]:
    """The program's wrappers, as `top` names them."""
    frames = np.flatnonzero(_own_wrappers(attribution)).tolist()
    return sorted({attribution.frames[frame].function for frame in frames})


def wrappers_by_size(attribution: Attribution, contexts: Mask) -> list[str]:
    """The program's wrappers that call the allocator in these contexts, the most bytes first."""
    chosen = contexts & _own_wrappers(attribution)[attribution.sites]
    functions = attribution.labels("function").take(attribution.sites[chosen])
    sizes = np.bincount(functions.codes, attribution.heap.mibs["total_size"][chosen].astype(float))
    ranked = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    return [functions.names[code] for code in ranked.tolist()]


def up_to_sites(attribution: Attribution) -> Ragged:
    """Each stack from its leaf up to and including the site that lies behind its wrappers."""
    wrappers = wrapper_frames(attribution)
    is_below = attribution.flags("allocator") | attribution.flags("standard") | wrappers
    heads = attribution.heads(~is_below, np.arange(len(attribution.heap)))
    visible = Ragged(heads.position_of_values(), heads.offsets).keep(~wrappers[heads.values])
    depths = visible.column(attribution.without(wrappers).site_depths, 0)
    return Ragged.gather(heads.values, heads.starts, np.minimum(depths + 1, heads.lengths))


def stream_buffer_frames(attribution: Attribution) -> Mask:
    """The frames that make the buffer of a `FILE`, for whichever call uses the stream first."""
    return _named(attribution, attribution.flags("libc"), _STREAM_BUFFER)


def _own_wrappers(attribution: Attribution) -> Mask:
    return wrapper_frames(attribution) & ~attribution.flags("system")


def _c_library_calls(attribution: Attribution) -> Mask:
    """The frames through which the C library allocates for a call such as `fopen` or `getline`."""
    found = np.zeros(len(attribution.frames), bool)
    if attribution.heap.origin.lacks_probe:  # LLVM's runtime may skip the C library's caller
        return found
    in_library = attribution.flags("libc") & ~stream_buffer_frames(attribution)
    is_own = ~np.any([attribution.flags(each) for each in ("system", "standard", "allocator")], 0)
    heads = attribution.heads(is_own, np.flatnonzero(in_library[attribution.sites]))
    depths = heads.first_where(is_own)
    is_asked = depths + 1 < heads.lengths  # not by `_start`, which is the outermost frame
    found[Ragged.gather(heads.values, heads.starts[is_asked], depths[is_asked]).values] = True
    found &= in_library
    return found


def _outwards(heads: Ragged, start: _Places, passes: Mask) -> Iterator[tuple[Index, Index]]:
    """Yield contexts and one frame of each: first the sites, and then the callers of the frames in
    `passes`. A stack's outermost frame is never yielded, as it has no caller to serve."""
    contexts, at, ends = start
    onward = at + 1 < ends
    for _ in range(_MOST_FRAMES):
        contexts, at, ends = contexts[onward], at[onward], ends[onward]
        if not len(contexts):
            return
        frames = heads.values[at]
        yield contexts, frames
        at = at + 1
        onward = passes[frames] & (at + 1 < ends)


def _requests(
    mibs: Mibs, steps: Iterator[tuple[Index, Index]], lines: Index, line_count: int
) -> tuple[Mask, Mask]:
    """Return which frames the steps reach, and which are on a line that is asked for different
    sizes."""
    is_reached = np.zeros(len(lines), bool)
    bounds = [mibs["min_size"], mibs["max_size"]]
    if not mibs.has("min_size", "max_size").all():
        bounds = [mibs["total_size"] // np.maximum(mibs["alloc_count"], 1)]
    bounds = [np.maximum(sizes, mibs["mapped_size"]) for sizes in bounds]
    least = np.full((len(bounds), line_count), U64_MAX, np.uint64)
    most = np.zeros_like(least)
    for contexts, frames in steps:
        is_reached[frames] = True
        at = lines[frames]
        for low, high, sizes in zip(least, most, bounds, strict=True):
            some = sizes[contexts].astype(np.uint64, copy=False)
            np.minimum.at(low, at, some)
            np.maximum.at(high, at, some)
    return is_reached, np.logical_or.reduce(least < most)[lines]


def _pool_allocators(attribution: Attribution, heads: Ragged, start: _Places) -> Mask:
    """The frames that report a pool's objects for several callers, or are named like an allocator.
    Many pools have objects of one size only."""
    is_entry = np.array([frame.address == POOL_PC for frame in attribution.frames])
    is_pools = is_entry[attribution.site_callees[start.contexts]] & (start.at + 1 < start.ends)
    at = start.at[is_pools]
    pairs = np.unique(np.column_stack([heads.values[at], heads.values[at + 1]]), axis=0)
    callers = np.bincount(pairs[:, 0], minlength=len(is_entry))
    found: Mask = (callers > 1) | _named(attribution, callers > 0, _LIKE_ALLOCATE)
    return found


def _calls_allocator(attribution: Attribution) -> Mask:
    """The contexts whose site calls the allocator itself, and not through the standard library."""
    direct: Mask = ~attribution.flags("standard")[attribution.site_callees]
    return direct


def _lines_of_functions(attribution: Attribution, functions: Index) -> tuple[int, Index]:
    """Number the calls in the source, so that all inlined copies of a call share a number."""
    places = [
        (frame.line - frame.decl_line) % 2**22 << 10 | frame.column % 2**10
        for frame in attribution.frames
    ]
    distinct, lines = factorize(functions.astype(np.int64) << 32 | np.array(places))
    return len(distinct), lines


def _hands_on(attribution: Attribution, lines: Index, line_count: int) -> Mask:
    """Return which frames return their block unused.

    Optimised code can blur where an inlined function ends, so the copies of a line decide by
    majority.
    """
    uses = np.array([frame.block_use for frame in attribution.frames])
    votes = [np.bincount(lines[uses == use], minlength=line_count) for use in list(BlockUse)[1:]]
    worst_of_most = len(votes) - np.argmax(votes[::-1], axis=0)
    uses = np.where(np.any(votes, axis=0), worst_of_most, BlockUse.UNKNOWN)[lines]

    hands_on: Mask = uses == BlockUse.RETURNED
    is_library = attribution.flags("standard") | attribution.flags("system")
    for use, like in ((BlockUse.LENT, _LIKE_MALLOC), (BlockUse.UNKNOWN, _LIKE_ALLOCATE)):
        hands_on |= _named(attribution, (uses == use) & ~is_library, like)
    in_program = np.array([module.program for module in attribution.heap.modules] + [False])
    is_own = attribution.flags("named") | in_program[[f.module_number for f in attribution.frames]]
    is_unread = (is_own & (uses == BlockUse.UNKNOWN))[attribution.sites]
    if (chosen := is_unread & _calls_allocator(attribution)).any():
        hands_on |= _serves_many(attribution, chosen, lines, line_count)[lines]
    return hands_on & ~is_library


def _named(attribution: Attribution, among: Mask, like: re.Pattern[str]) -> Mask:
    """Return which of the frames `among` have a function whose bare name matches `like`."""
    functions = attribution.labels("function")
    found = np.zeros(len(functions.names), bool)
    for code in np.flatnonzero(np.bincount(functions.codes[among])).tolist():
        name = functions.names[code]
        found[code] = bool(_ANY_SUCH_WORD.search(name) and like.search(own_name(name)))
    named: Mask = found[functions.codes] & among
    return named


def _serves_many(attribution: Attribution, among: Mask, lines: Index, line_count: int) -> Array:
    """Return the lines that call the allocator for many callers, each with a fixed size of its own.
    That marks a wrapper whose code could not be read."""
    mibs = attribution.heap.mibs
    chosen = np.flatnonzero(among & (mibs["min_size"] == mibs["max_size"]))
    stacks = attribution.heads(np.ones(len(lines), bool), chosen)
    owners = lines[attribution.sites[chosen]].astype(np.uint64) << np.uint64(32)
    callers = lines[stacks.column(attribution.site_depths[chosen] + 1, 0)]
    counts = [
        np.bincount(
            (factorize(owners | part.astype(np.uint32))[0] >> np.uint64(32)).astype(np.int64),
            minlength=line_count,
        )
        for part in (callers, mibs["min_size"][chosen])
    ]
    many: Array = np.minimum(*counts) >= _MANY_CALLERS
    return many
