"""The table of stacks behind the page, and how to prune it without changing any site's sums.

Every figure in the page's views is a sum over some rows of a `StackTable`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from memprof.analysis.findings.growth import gained_sizes
from memprof.analysis.sites.attribution import Attribution, NamedFrame, site_stacks
from memprof.analysis.sites.grouping import group_frames
from memprof.base.arrays import Array, Index, Mask, first_positions, sum_by
from memprof.base.arrays.interning import number_rows
from memprof.base.arrays.ragged import Ragged
from memprof.report.labels import label_of, variants_of

OTHER = NamedFrame("[other]")  # replaces the callers of a site in pruned stacks
# Where only some processes have one of these, the page shows their sum as a lower bound.
PARTIAL_WIDTHS = ("leaked_size", "mapped_size", "pinned_size")
_ALWAYS_KNOWN = ("total_size", "alloc_count")
_WIDTHS = (*_ALWAYS_KNOWN, "total_access_count", "peak_size", "live_size", *PARTIAL_WIDTHS)
_SUMS = ("total_lifetime", "total_lifetime_access_density", "dragged_size")

# The two positions of the wrapper switch. A profile without wrappers has only the first.
DIRECT, THROUGH = "direct", "through"
Modes = Mapping[str, Attribution]
Columns = dict[str, Array]


@dataclass(frozen=True, eq=False)
class StackTable:
    """Stacks with their figures.

    A column whose name starts with a mode applies to that mode only. For example, `through.skip`
    is how many frames lie below the site when looking through wrappers.
    """

    frames: list[NamedFrame]  # the last is OTHER
    marks: dict[str, Array]  # of each frame: its function, perhaps its line, and if it is a wrapper
    stacks: Ragged  # of frames, innermost first, and never empty
    widths: dict[str, Array]  # the sums that a flame graph can draw; they rank the stacks
    sums: dict[str, Array]  # further sums
    traits: dict[str, Array]  # small numbers; stacks that differ in one are never joined
    variants: dict[str, str]  # by function name: see `variants_of`

    def __len__(self) -> int:
        return len(self.stacks)

    @cached_property
    def ranking(self) -> Index:
        """The stacks by their largest share of any width, largest first."""
        columns = [column.astype(float) for column in self.widths.values()]
        shares = np.max([column / (column.sum() or 1) for column in columns], axis=0)
        return np.argsort(-shares, kind="stable")

    @cached_property
    def inner_stacks(self) -> Ragged:
        """Each stack from its start up to its site, in the mode where that is further out."""
        skips = [column for name, column in self.traits.items() if name.endswith(".skip")]
        depths = np.max([np.zeros(len(self), np.int64), *skips], axis=0)
        return Ragged.gather(self.stacks.values, self.stacks.starts, depths + 1)

    def widths_in(self, mode: str) -> dict[str, Array]:
        """Return the widths that apply to a mode, without the mode in their names."""
        own = [name for name in self.widths if "." not in name or name.startswith(f"{mode}.")]
        return {name.removeprefix(f"{mode}."): self.widths[name] for name in own}

    def with_traits(self, traits: dict[str, Array]) -> "StackTable":
        return replace(self, traits=self.traits | traits)

    def joined(self) -> "StackTable":
        """Return a table in which rows with the same stack and traits are summed."""
        count, numbers = self.alike(self.stacks)
        examples = first_positions(numbers, count)
        return replace(
            self,
            stacks=self.stacks.take(examples),
            widths={name: sum_by(numbers, column, count) for name, column in self.widths.items()},
            sums={name: sum_by(numbers, column, count) for name, column in self.sums.items()},
            traits={name: column[examples] for name, column in self.traits.items()},
        )

    def alike(self, stacks: Ragged, *more: Array) -> tuple[int, Index]:
        """Group the rows by `stacks`, traits and `more`. Return the count and each row's group."""
        keys = [number_rows(stacks)[1], *self.traits.values(), *more]
        matrix = np.column_stack([key.astype(np.int32) for key in keys])
        distinct, numbers = number_rows(Ragged.from_matrix(matrix))
        return len(distinct), numbers

    def pruned(self, count: int) -> "StackTable":
        """Keep the `count` largest stacks. The rest keep their sites, with OTHER as the caller."""
        if count >= len(self):
            return self
        kept, rest = self.take(self.ranking[:count]), self.take(self.ranking[count:])
        others = Ragged.from_matrix(np.full((len(rest), 1), len(self.frames) - 1, np.int32))
        rest = replace(rest, stacks=Ragged.side_by_side([rest.inner_stacks, others])).joined()

        def both(first: dict[str, Array], second: dict[str, Array]) -> dict[str, Array]:
            return {name: np.concatenate((first[name], second[name])) for name in first}

        return replace(
            self,
            stacks=Ragged.stacked([kept.stacks, rest.stacks]),
            widths=both(kept.widths, rest.widths),
            sums=both(kept.sums, rest.sums),
            traits=both(kept.traits, rest.traits),
        )

    def take(self, rows: Index) -> "StackTable":
        return replace(
            self,
            stacks=self.stacks.take(rows),
            widths={name: column[rows] for name, column in self.widths.items()},
            sums={name: column[rows] for name, column in self.sums.items()},
            traits={name: column[rows] for name, column in self.traits.items()},
        )


def profile_stacks(modes: Modes) -> StackTable:
    """Return a table with a row for each context."""
    direct = modes[DIRECT]
    stacks, skips = stacks_of_modes(modes)
    groups = {by: np.append(group_frames(direct, by)[1], -1) for by in ("function", "line")}
    widths, sums, lacks = measured_columns(modes)
    return StackTable(
        [*direct.frames, OTHER],
        {**groups, "wrapper": np.append(hidden_frames(modes), False)},
        stacks,
        widths,
        sums,
        skips | lacks,
        function_variants(direct.frames, stacks),
    )


def measured_columns(modes: Modes) -> tuple[Columns, Columns, Columns]:
    """Return the widths, the other sums, and `lacks.NAME` for each that some contexts lack.

    A measure that no context has is left out.
    """
    heap = modes[DIRECT].heap
    mibs = heap.mibs
    known = {name: mibs.has(name) for name in (*_WIDTHS, *_SUMS)}
    known = {name: rows for name, rows in known.items() if rows.any() or name in _ALWAYS_KNOWN}
    widths = {name: mibs[name] for name in _WIDTHS if name in known}
    if heap.processes:  # growth is judged by line, so it depends on the mode
        widths |= {f"{mode}.gained_size": gained_sizes(each) for mode, each in modes.items()}
    sums = {"contexts": np.ones(len(mibs), np.uint64)} | {n: mibs[n] for n in _SUMS if n in known}
    return widths, sums, {f"lacks.{name}": ~rows for name, rows in known.items() if not rows.all()}


def function_variants(frames: list[NamedFrame], stacks: Ragged) -> dict[str, str]:
    """Return what tells apart the functions in these stacks that have similar labels."""
    is_used = np.zeros(len(frames), bool)
    is_used[stacks.values] = True
    return variants_of((frames[n].function for n in np.flatnonzero(is_used).tolist()), label_of)


def stacks_of_modes(modes: Modes) -> tuple[Ragged, dict[str, Array]]:
    """Return a stack for each context, and for each mode how deep the site lies in it."""
    stacks = site_stacks(modes[DIRECT])
    if THROUGH not in modes:
        return stacks, {}
    sites = modes[THROUGH].sites
    depths = _depths_of(sites, stacks)
    # A stack of nothing but wrappers is charged to what is left inside them, such as `malloc`.
    is_inside = depths == stacks.lengths
    if is_inside.any():
        stacks = Ragged.side_by_side([Ragged.from_lengths(sites[is_inside], is_inside), stacks])
    return stacks, {f"{DIRECT}.skip": is_inside, f"{THROUGH}.skip": np.where(is_inside, 0, depths)}


def hidden_frames(modes: Modes) -> Mask:
    """Return the frames that looking through wrappers takes out of the stacks."""
    is_hidden = np.zeros(len(modes[DIRECT].frames), bool)
    if THROUGH in modes:
        is_hidden[modes[DIRECT].stacks.values] = True
        is_hidden[modes[THROUGH].stacks.values] = False
    return is_hidden


def _depths_of(frames: Index, stacks: Ragged) -> Index:
    """Return where `frames[n]` first occurs in stack `n`, or that stack's length if nowhere."""
    depths = np.zeros(len(stacks), np.int64)
    pending = np.arange(len(stacks))
    while len(pending):
        pending = pending[
            stacks.values[stacks.starts[pending] + depths[pending]] != frames[pending]
        ]
        depths[pending] += 1
        pending = pending[depths[pending] < stacks.lengths[pending]]
    return depths
