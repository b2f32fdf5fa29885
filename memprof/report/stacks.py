"""The contexts that the page selects from, and how to keep fewer without changing a site's sums.

Whatever the page shows is a sum over some rows of a `StackTable`.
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

OTHER = NamedFrame("[other]")  # the caller of a site in all its pruned stacks
WIDTHS = ("total_size", "alloc_count", "total_access_count", "peak_size", "live_size")
_SUMS = ("total_lifetime", "total_lifetime_access_density")

# The two positions of the wrapper switch. A profile without wrappers has only the first.
DIRECT, THROUGH = "direct", "through"
Modes = Mapping[str, Attribution]


@dataclass(frozen=True, eq=False)
class StackTable:
    """A column whose name starts with a mode holds for that mode alone. So `through.skip` is how
    many frames lie inside the site when looking through wrappers."""

    frames: list[NamedFrame]  # the last is OTHER
    marks: dict[str, Array]  # of each frame: its function, perhaps its line, and if it is a wrapper
    stacks: Ragged  # of frames, innermost first, and never empty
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

    @cached_property
    def inner_stacks(self) -> Ragged:
        """Each stack as far out as its site in either mode."""
        skips = [column for name, column in self.traits.items() if name.endswith(".skip")]
        depths = np.max([np.zeros(len(self), np.int64), *skips], axis=0)
        return Ragged.gather(self.stacks.values, self.stacks.starts, depths + 1)

    def widths_in(self, mode: str) -> dict[str, Array]:
        own = [name for name in self.widths if "." not in name or name.startswith(f"{mode}.")]
        return {name.removeprefix(f"{mode}."): self.widths[name] for name in own}

    def with_traits(self, traits: dict[str, Array]) -> "StackTable":
        return replace(self, traits=self.traits | traits)

    def joined(self) -> "StackTable":
        """One row for all that have the same stack and traits."""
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
        """Numbers that are equal for the rows with equal `stacks`, traits and `more`."""
        keys = [number_rows(stacks)[1], *self.traits.values(), *more]
        matrix = np.column_stack([key.astype(np.int32) for key in keys])
        distinct, numbers = number_rows(Ragged.from_matrix(matrix))
        return len(distinct), numbers

    def pruned(self, count: int) -> "StackTable":
        """The `count` largest stacks. The rest keep their sites, and are called from OTHER."""
        if count >= len(self):
            return self
        kept, rest = self._take(self.ranking[:count]), self._take(self.ranking[count:])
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

    def _take(self, rows: Index) -> "StackTable":
        return replace(
            self,
            stacks=self.stacks.take(rows),
            widths={name: column[rows] for name, column in self.widths.items()},
            sums={name: column[rows] for name, column in self.sums.items()},
            traits={name: column[rows] for name, column in self.traits.items()},
        )


def profile_stacks(modes: Modes) -> StackTable:
    """A row for each context. A measure that none has is left out; `lacks.` marks who lacks one."""
    direct = modes[DIRECT]
    mibs = direct.heap.mibs
    stacks, skips = stacks_of_modes(modes)
    known = {name: mibs.has(name) for name in (*WIDTHS, *_SUMS)}
    known = {name: rows for name, rows in known.items() if rows.any() or name in WIDTHS[:2]}
    groups = {by: np.append(group_frames(direct, by)[1], -1) for by in ("function", "line")}
    widths = {name: mibs[name] for name in WIDTHS if name in known}
    if direct.heap.processes:  # what grows goes by line, and so by mode
        widths |= {f"{mode}.gained_size": gained_sizes(each) for mode, each in modes.items()}
    return StackTable(
        [*direct.frames, OTHER],
        {**groups, "wrapper": np.append(hidden_frames(modes), False)},
        stacks,
        widths,
        {"contexts": np.ones(len(mibs), np.uint64)} | {n: mibs[n] for n in _SUMS if n in known},
        skips | {f"lacks.{name}": ~rows for name, rows in known.items() if not rows.all()},
    )


def stacks_of_modes(modes: Modes) -> tuple[Ragged, dict[str, Array]]:
    """One stack for each context that holds its site in each mode, and how deep those lie."""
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
    """The frames that looking through wrappers takes out of the stacks."""
    is_hidden = np.zeros(len(modes[DIRECT].frames), bool)
    if THROUGH in modes:
        is_hidden[modes[DIRECT].stacks.values] = True
        is_hidden[modes[THROUGH].stacks.values] = False
    return is_hidden


def _depths_of(frames: Index, stacks: Ragged) -> Index:
    """Where each stack first has its own one of the frames; its length if nowhere."""
    depths = np.zeros(len(stacks), np.int64)
    pending = np.arange(len(stacks))
    while len(pending):
        pending = pending[
            stacks.values[stacks.starts[pending] + depths[pending]] != frames[pending]
        ]
        depths[pending] += 1
        pending = pending[depths[pending] < stacks.lengths[pending]]
    return depths
