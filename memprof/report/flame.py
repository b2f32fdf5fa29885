"""The stacks that a flame graph is drawn from, and how to keep fewer without changing a total."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from memprof.analysis.findings import Criteria, select
from memprof.analysis.grouping import group_frames
from memprof.analysis.hotness import classify
from memprof.analysis.matching import match_frames
from memprof.analysis.sites import Attribution, NamedFrame, site_stacks
from memprof.base.arrays import Array, Index, first_positions, sum_by
from memprof.base.arrays.interning import number_rows
from memprof.base.arrays.ragged import Ragged

OTHER = NamedFrame("[other]")  # the caller of a site in all its pruned stacks
_WIDTHS = ("total_size", "alloc_count", "total_access_count")


@dataclass(frozen=True, eq=False)
class Flame:
    frames: list[NamedFrame]  # the last is OTHER
    groups: dict[str, Index]  # each frame's function, and perhaps its line; -1 for OTHER
    stacks: Ragged  # of frames, site first, and never empty
    widths: dict[str, Array]  # the sums that may be drawn, and that make a stack worth keeping
    sums: dict[str, Array]  # further sums
    traits: dict[str, Array]  # small numbers; stacks that differ in one are never joined

    def __len__(self) -> int:
        return len(self.stacks)

    @cached_property
    def ranking(self) -> Index:
        """The stacks by their largest share of any width, largest first."""
        columns = [column.astype(float) for column in self.widths.values()]
        shares = np.max([column / (column.sum() or 1) for column in columns], axis=0)
        return np.argsort(-shares, kind="stable")

    def pruned(self, count: int) -> "Flame":
        """The `count` largest stacks. The rest keep their site, and are called from OTHER."""
        if count >= len(self):
            return self
        kept, rest = self.ranking[:count], self.ranking[count:]
        keys = [self.stacks.column(0, 0), *self.traits.values()]
        matrix = np.column_stack([key[rest].astype(np.int32) for key in keys])
        joined, numbers = number_rows(Ragged.from_matrix(matrix))
        sites = joined.column(0, 0)
        stubs = np.column_stack((sites, np.full_like(sites, len(self.frames) - 1)))
        examples = np.concatenate((kept, rest[first_positions(numbers, len(joined))]))

        def summed(columns: dict[str, Array]) -> dict[str, Array]:
            return {
                name: np.concatenate((column[kept], sum_by(numbers, column[rest], len(joined))))
                for name, column in columns.items()
            }

        return replace(
            self,
            stacks=Ragged.stacked([self.stacks.take(kept), Ragged.from_matrix(stubs)]),
            widths=summed(self.widths),
            sums=summed(self.sums),
            traits={name: column[examples] for name, column in self.traits.items()},
        )


def profile_flame(attribution: Attribution, criteria: Criteria) -> Flame:
    """A stack for each context. A width that any context lacks is left out, as in `top`'s total."""
    mibs = attribution.heap.mibs
    widths = [name for name in _WIDTHS if name != "total_access_count" or mibs.has(name).all()]
    return Flame(
        [*attribution.frames, OTHER],
        {by: np.append(group_frames(attribution, by)[1], -1) for by in ("function", "line")},
        site_stacks(attribution),
        {name: mibs[name] for name in widths},
        {
            "contexts": np.ones(len(mibs), np.uint64),
            **{name: mibs[name] for name in ("total_lifetime", "total_lifetime_access_density")},
        },
        {
            "hotness": classify(mibs, criteria.thresholds) + 1,  # 0 is unknown
            "has_lifetime": mibs.has("total_lifetime"),
            **{name: select(attribution, name, criteria) for name in ("untouched", "churn")},
        },
    )


def diff_flame(base: Attribution, new: Attribution) -> Flame:
    """A stack of functions for each row of `diff --by context`, with each side's sums over runs.

    The sides have been `aligned`.
    """
    count, *functions = match_frames((base, new), "function")
    sides = [site_stacks(side).lookup(f) for side, f in zip((base, new), functions, strict=True)]
    stacks, numbers = number_rows(Ragged.stacked(sides))
    rows = {"base": (base, numbers[: len(sides[0])]), "new": (new, numbers[len(sides[0]) :])}
    frames = new.frames + base.frames
    examples = first_positions(np.concatenate(functions[::-1]), count)
    return Flame(
        [*(frames[example] for example in examples.tolist()), OTHER],
        {"function": np.append(np.arange(count), -1)},
        stacks,
        {
            f"{prefix}_{name}": sum_by(members, side.heap.mibs[name], len(stacks))
            for prefix, (side, members) in rows.items()
            for name in ("total_size", "alloc_count")
        },
        sums={},
        traits={},
    )
