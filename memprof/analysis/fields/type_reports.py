"""All that is known of each type: its objects and bytes, its fields' use, and the advice."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from memprof.analysis.fields.advice import Proposal, propose
from memprof.analysis.fields.leaves import Leaf, leaves_of
from memprof.analysis.fields.usage import Blocks, Usage, usages
from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.sites.names import valid_text
from memprof.base.arrays import Index
from memprof.base.arrays.ragged import Ragged
from memprof.model.heap import Heap
from memprof.model.types import AllocationType, Layout


@dataclass(frozen=True, eq=False)
class TypeReport:
    """What takes work is computed when it is first read."""

    attribution: Attribution
    parts: list[tuple[AllocationType, Index]]  # the answers that name it, and their contexts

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
        """Rows of the heap."""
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
        """An array counts its spare capacity too."""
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
        """Of one object."""
        return sum(leaf.size for leaf in self.leaves if leaf.kind == "hole")

    @cached_property
    def usages(self) -> list[Usage]:
        """One for each leaf."""
        blocks = list(self._blocks()) if self.leaves else []
        is_sound = all(a.counts == "sound" for a, rows in self.parts if len(self._counted(rows)))
        return usages(self.leaves, self.layout.size, self.heap.mibs.histograms, blocks, is_sound)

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
        # A last member such as `char bytes[8]` may be what the payload is reached through.
        ends_in_array = any(field.type_kind == "array" for field in self.layout.fields[-1:])
        if ends_in_array and any(answer.shape == "header" for answer, _ in self.parts):
            return Proposal([], self.layout.size, [])
        return propose(self.layout, self.leaves, self.usages, self.objects)

    @property
    def saving(self) -> int:
        """Of changes to this type itself, so 0 for a library's."""
        return 0 if self.layout.is_library else sum(each.saving for each in self.proposal.advice)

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


def type_reports(attribution: Attribution) -> list[TypeReport]:
    """One for each type, the most bytes first. Types that share only a name stay apart."""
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
    reports = [TypeReport(attribution, some) for some in parts.values()]
    return sorted(reports, key=lambda report: (-report.total_size, report.name))
