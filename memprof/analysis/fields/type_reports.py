"""All that is known of each type: its objects and bytes, its fields' use, and the advice."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

import numpy as np

from memprof.analysis.fields.advice import Proposal, propose, worded_saving
from memprof.analysis.fields.contents import Finding, worded_findings
from memprof.analysis.fields.environment import Environment
from memprof.analysis.fields.leaves import Leaf, leaves_of
from memprof.analysis.fields.safety import common_headers
from memprof.analysis.fields.savings import Allocations, NextClass
from memprof.analysis.fields.usage import Blocks, Usage, leaf_usages
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.names import valid_text
from memprof.base.arrays import Index
from memprof.base.arrays.ragged import Ragged
from memprof.model.heap import Heap
from memprof.model.types import AllocationType, Layout

_NEGLIGIBLE_SHARE = 0.001


@dataclass(frozen=True, eq=False)
class TypeReport:
    """One type's figures. Those that take work are computed when they are first read."""

    attribution: Attribution
    parts: list[tuple[AllocationType, Index]]  # the answers that name it, and their contexts
    environment: Environment
    headers: Mapping[str, int]  # see `common_headers`

    @property
    def heap(self) -> Heap:
        return self.attribution.heap

    @property
    def layout(self) -> Layout:
        return self.parts[0][0].layout

    @property
    def name(self) -> str:
        return valid_text(self.layout.name)

    @cached_property
    def contexts(self) -> Index:
        """The rows of the heap that allocate the type."""
        return np.concatenate([rows for _, rows in self.parts])

    @cached_property
    def total_size(self) -> int:
        return self.heap.mibs.total("total_size", self.contexts)

    @property
    def peak_size(self) -> int | None:
        mibs = self.heap.mibs
        is_known = mibs.has("peak_size")[self.contexts].all()
        return mibs.total("peak_size", self.contexts) if is_known else None

    @cached_property
    def objects(self) -> int:
        """The number of objects allocated, including the spare capacity of arrays."""
        return sum(self._objects(*part) for part in self.parts)

    @property
    def shape(self) -> str:
        return self._of_most_bytes("shape")

    @property
    def evidence(self) -> str:
        return self._of_most_bytes("evidence")

    @property
    def prefix(self) -> int:
        return int(self._of_most_bytes("prefix"))

    @property
    def site(self) -> str:
        """The `file:line` that allocates the most of it."""
        if site := self._of_most_bytes("site"):
            return valid_text(site)
        sites = self.attribution.sites[self.contexts]
        sizes = np.bincount(sites, self.heap.mibs["total_size"][self.contexts].astype(float))
        frame = self.attribution.frames[int(sizes.argmax())]
        return f"{frame.file}:{frame.line}" if frame.file else frame.function

    @cached_property
    def leaves(self) -> list[Leaf]:
        return [
            leaf._replace(path=valid_text(leaf.path), field_type=valid_text(leaf.field_type))
            for leaf in leaves_of(self.layout)
        ]

    @property
    def padding(self) -> int:
        """The bytes of the holes in one object."""
        return sum(leaf.size for leaf in self.leaves if leaf.kind == "hole")

    @cached_property
    def usages(self) -> list[Usage]:
        """The use of each of `leaves`."""
        blocks = list(self._blocks()) if self.leaves else []
        has_others = self.environment.has_other_libraries
        return leaf_usages(self.heap.mibs, self.parts, self.leaves, blocks, has_others)

    @property
    def untouched_size(self) -> int | None:
        """The bytes of the untouched fields, in all the objects."""
        if all(usage.verdict in ("unknown", "") for usage in self.usages):
            return None
        pairs = zip(self.leaves, self.usages, strict=True)
        idle = sum(leaf.size for leaf, usage in pairs if usage.verdict == "untouched")
        return min(idle, self.layout.size) * self.objects

    @cached_property
    def proposal(self) -> Proposal:
        if not self.is_changeable:
            return Proposal([], self.layout, [])
        return propose(self.layout, self.leaves, self.usages, self.allocations, self.headers)

    @cached_property
    def allocations(self) -> Allocations:
        return Allocations(self.heap.mibs, self.parts, self.environment.allocator(self.contexts))

    @property
    def saving(self) -> int:
        """The bytes that all the advice saves, over all the blocks that were allocated."""
        return sum(each.saving for each in self.proposal.advice)

    @property
    def peak_saving(self) -> int | None:
        """The bytes that all the advice saves at the heap's peak."""
        if self.peak_size is None:
            return None
        return sum(each.peak_saving or 0 for each in self.proposal.advice)

    @property
    def worth(self) -> tuple[int, int]:
        """A key to rank by: the saving at the peak if that is known, and then the whole saving."""
        return self.saving if self.peak_saving is None else self.peak_saving, self.saving

    @cached_property
    def next_class(self) -> NextClass | None:
        """How far the proposed type is from a smaller size class, if the user can shrink it."""
        return self.allocations.next_class(self.proposal.layout) if self.is_changeable else None

    @cached_property
    def is_changeable(self) -> bool:
        """Whether it is the user's struct or union, or a library's type that holds one."""
        if not self.layout.is_library:
            return bool(self.layout.fields)
        pending = list(self.layout.fields)
        for field in pending:
            if field.fields and not field.is_library:
                return True
            pending += field.fields
        return False

    @property
    def findings(self) -> list[Finding]:
        """The fields that are never read, or that have one value in every object."""
        return worded_findings(self.leaves, [usage.finding for usage in self.usages])

    @property
    def notes(self) -> list[str]:
        """Sentences that follow the advice: why there is none, and what more could be saved."""
        notes = list(self.proposal.obstacles)
        if self.next_class:
            missing, saving = self.next_class
            notes.append(
                f"removing {missing:,} B{' more' if self.proposal.advice else ''} would reach the "
                f"next size class of {self.allocations.allocator.name}: {worded_saving(saving)}"
            )
        return notes

    def _objects(self, answer: AllocationType, rows: Index) -> int:
        mibs = self.heap.mibs
        count = mibs.total("alloc_count", rows)
        if answer.shape != "array":
            return count
        return max(mibs.total("total_size", rows) - count * answer.prefix, 0) // answer.layout.size

    def _counted(self, rows: Index) -> Index:
        return rows[self.heap.mibs.histograms.lengths[rows] > 0]

    def _blocks(self) -> Iterator[Blocks]:
        alike: dict[tuple[int, bool, bool], list[tuple[Index, int]]] = {}
        for answer, every in self.parts:
            if len(rows := self._counted(every)):
                is_odd = answer.shape == "object" and (answer.prefix + answer.layout.size) % 8 != 0
                key = (
                    answer.prefix,
                    answer.shape == "array",
                    is_odd and self.heap.origin.lacks_probe,
                )
                alike.setdefault(key, []).append((rows, self._objects(answer, rows)))
        for key, found in alike.items():
            yield Blocks(
                np.concatenate([rows for rows, _ in found]), sum(n for _, n in found), *key
            )

    def _of_most_bytes(self, attribute: str) -> str:
        sizes: Counter[str] = Counter()
        for (answer, _), size in zip(self.parts, self._sizes, strict=True):
            sizes[str(getattr(answer, attribute))] += size
        return sizes.most_common(1)[0][0]

    @cached_property
    def _sizes(self) -> list[int]:
        return [self.heap.mibs.total("total_size", rows) for _, rows in self.parts]


def largest_savings(reports: Sequence[TypeReport], count: int) -> list[TypeReport]:
    """Returns at most `count` types whose advice saves the most, in that order.

    Types that hold a negligible share of the bytes are skipped, as working out advice takes time.
    """
    sizes = [each.total_size if each.peak_size is None else each.peak_size for each in reports]
    least = _NEGLIGIBLE_SHARE * sum(sizes)
    large = (each for each, size in zip(reports, sizes, strict=True) if size >= least)
    saving = (each for each in large if each.is_changeable and each.worth[0])
    return nlargest(count, saving, key=lambda report: report.worth)


def type_reports(attribution: Attribution) -> list[TypeReport]:
    """Returns a report for each type, the most bytes first. Namesakes get one each."""
    types = attribution.heap.types
    if types is None:
        return []
    typed = np.flatnonzero(types.codes >= 0)
    contexts = Ragged.from_groups(types.codes[typed], typed, len(types.table))
    parts: dict[object, list[tuple[AllocationType, Index]]] = {}
    for code, answer in enumerate(types.table):
        if answer.name and contexts.lengths[code]:
            members = tuple((field.name, field.offset) for field in answer.layout.fields)
            key = answer.name, answer.layout.size, members
            parts.setdefault(key, []).append((answer, contexts[code]))
    environment = Environment(attribution.heap)
    headers = common_headers(some[0][0].layout for some in parts.values())
    reports = [TypeReport(attribution, some, environment, headers) for some in parts.values()]
    return sorted(reports, key=lambda report: (-report.total_size, report.name))
