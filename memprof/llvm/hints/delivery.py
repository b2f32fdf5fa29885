"""Find which hint a binary really passes to operator new for each cold context of an index."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memprof.analysis.sites.names import readable, shortened
from memprof.analysis.tables.hotness import COLD, Thresholds, classify
from memprof.formats.indexed.guids import source_name
from memprof.formats.indexed.profile import IndexedProfile
from memprof.symbols.binaries import Binaries
from memprof.symbols.guid.linked_calls import (
    NOT_NEW,
    PLAIN_NEW,
    UNREADABLE,
    LinkedCall,
    linked_calls,
)
from memprof.symbols.guid.places import Place, match_all

NOT_COLD_HINT, AMBIGUOUS_HINT = 128, 222  # clang's values; every lower one means cold
NOT_FOUND = -4  # the binary has no call at the context's place


class Delivery(NamedTuple):
    """The cold bytes of an index, by what their calls pass: a hint, or a negative constant."""

    sizes: Counter[int]
    functions: dict[int, list[str]]  # that make those calls, most bytes first

    @property
    def hinted_size(self) -> int:
        """The cold bytes whose call passes a cold hint."""
        return sum(size for hint, size in self.sizes.items() if 0 <= hint < NOT_COLD_HINT)


def delivered_hints(
    profile: IndexedProfile, binaries: Binaries, thresholds: Thresholds
) -> Delivery | None:
    """Follow each cold context through the binaries' calls. None if they pass no hints at all."""
    guids = set(profile.frames["Function"].tolist())
    calls = [call for match in match_all(binaries) for call in linked_calls(binaries, match, guids)]
    if all(call.hint in (NOT_NEW, PLAIN_NEW) for call in calls):
        return None
    graph = _CallGraph(calls, has_columns=bool(profile.frames["Column"].any()))
    sites = profile.counted_once()
    sites = sites[classify(profile.mibs, thresholds)[sites] == COLD]
    places: list[Place] = [frame[:3] for frame in profile.frames.tolist()]
    stacks = profile.stacks.take(profile.alloc_sites.values[sites]).to_lists()

    by_hint: dict[int, Counter[str]] = defaultdict(Counter)
    for stack, size in zip(stacks, profile.mibs["total_size"][sites].tolist(), strict=True):
        hint, symbol = graph.hint_of(tuple(map(places.__getitem__, stack)))
        by_hint[hint][symbol] += size
    return Delivery(
        Counter({hint: sizes.total() for hint, sizes in by_hint.items()}),
        {
            hint: [shortened(readable(source_name(s))) for s, _ in sizes.most_common() if s]
            for hint, sizes in by_hint.items()
        },
    )


class _Path(NamedTuple):
    """A chain of calls that explains the first `depth` frames of a context."""

    allocation: LinkedCall
    outermost: LinkedCall
    depth: int


class _CallGraph:
    def __init__(self, calls: list[LinkedCall], has_columns: bool) -> None:
        self._calls: dict[Place, list[LinkedCall]] = defaultdict(list)
        for call in calls:
            places = tuple((guid, line, column * has_columns) for guid, line, column in call.places)
            self._calls[places[0]].append(call._replace(places=places))

    def hint_of(self, stack: tuple[Place, ...]) -> tuple[int, str]:
        """Return what a context's allocating call passes, and the symbol that holds that call.

        Inlining and cloning copy a call, and each copy can pass another hint. So this follows the
        context's callers until the copies that remain agree.
        """
        calls = list(self._matching(stack))
        calls = [call for call in calls if call.hint != NOT_NEW] or calls
        if not calls:
            return NOT_FOUND, ""
        paths = {_Path(call, call, len(call.places)) for call in calls}
        while _disagree(paths) and (longer := self._extended(paths, stack)):
            paths = longer
        if _disagree(paths):  # a caller that is not known was not redirected to a clone
            paths = {path for path in paths if not path.outermost.is_in_clone} or paths
        allocation = min((path.allocation for path in paths), key=lambda call: call.symbol)
        return UNREADABLE if _disagree(paths) else allocation.hint, allocation.symbol

    def _extended(self, paths: set[_Path], stack: tuple[Place, ...]) -> set[_Path]:
        """Add a caller to each of the shortest paths, and drop those that have none."""
        depth = min(path.depth for path in paths)
        shortest = [path for path in paths if path.depth == depth]
        others = paths.difference(shortest)
        callers = list(self._matching(stack[depth:]))
        links = [(p, c) for p in shortest for c in callers if c.target == p.outermost.function]
        if not links and not others:  # a function pointer leads to the original, never to a clone
            originals = [path for path in shortest if not path.outermost.is_in_clone]
            links = [(p, c) for p in originals for c in callers if c.target is None]
        return others | {_Path(p.allocation, c, depth + len(c.places)) for p, c in links}

    def _matching(self, frames: Sequence[Place]) -> Iterator[LinkedCall]:
        """Yield the calls whose inlined frames are the first of these."""
        for call in self._calls.get(frames[0], ()) if frames else ():
            if call.places[: len(frames)] == frames[: len(call.places)]:
                yield call


def _disagree(paths: set[_Path]) -> bool:
    return len({path.allocation.hint for path in paths}) > 1
