"""Changes to a struct that save bytes or cache lines."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memprof.analysis.fields.leaves import Leaf, with_holes
from memprof.analysis.fields.packing import Arrangement, Member, Struct, rounded_up
from memprof.analysis.fields.usage import Usage
from memprof.base.units import human_bytes, plural
from memprof.model.types import Field, Layout, flexible_tail

CACHE_LINE = 64
POINTER_BYTES = 8


class Advice(NamedTuple):
    """Each builds on those before it, so their savings add up."""

    kind: str  # reorder or move
    type: str  # the struct to change: the type itself, or the program's own inside a library's
    fields: tuple[str, ...]  # all in their new order, or the one to move
    size: int  # of an object, afterwards
    saving: int  # over all the objects
    text: str


class Proposal(NamedTuple):
    advice: list[Advice]
    size: int
    leaves: list[Leaf]  # after all the advice; a field that was moved has the kind "pointer"


class _Step(NamedTuple):
    kind: str
    fields: tuple[str, ...]
    result: Arrangement
    remark: str = ""


def propose(
    layout: Layout, leaves: Sequence[Leaf], usages: Sequence[Usage], objects: int
) -> Proposal:
    """A library's type stays as it is, though a struct of the program's inside it may not."""
    used = [(leaf, usage) for leaf, usage in zip(leaves, usages, strict=True) if leaf.route]
    if layout.is_library:
        inner = [
            _advice_within(layout, used, objects, *each) for each in _own_structs(layout.fields)
        ]
        best = max(inner, key=lambda advice: sum(each.saving for each in advice), default=[])
        return Proposal(best, layout.size, [])
    steps = list(_Planner(layout, used).steps())
    if not steps:
        return Proposal([], layout.size, [])
    sizes = [layout.size, *(step.result.size for step in steps)]
    # A block with a flexible array may be sized from that array's offset.
    if tail := flexible_tail(layout):
        offsets = [tail.offset, *(step.result.members[-1][1].offset for step in steps)]
        gains = [
            min(sizes[0] - size, offsets[0] - at) for size, at in zip(sizes, offsets, strict=True)
        ]
    else:
        gains = [sizes[0] - size for size in sizes]
    advice = _worded(layout.name, steps, sizes, gains, objects)
    moved = _rearranged(layout, [leaf for leaf, _ in used], steps[-1].result)
    return Proposal(advice, sizes[-1], with_holes(moved, sizes[-1]))


class _Planner:
    """`used` has the struct's leaves, with offsets and routes from the struct itself."""

    def __init__(self, layout: Layout, used: Sequence[tuple[Leaf, Usage]]) -> None:
        self._layout, self._used = layout, used
        self._hot = [leaf for leaf, usage in used if usage.is_hot and not leaf.is_tail]
        members = list(enumerate(layout.fields))
        head = [member for member in members if member[1].kind != "field"]
        tail = members[-1:] if flexible_tail(layout) else []
        self._members = [
            each for each in members[: len(members) - len(tail)] if each[1].kind == "field"
        ]
        # An alignment above the members' was asked for, and stays.
        natural = max((field.alignment for field in layout.fields), default=1)
        asked = layout.alignment if layout.alignment > natural else 1
        self._struct = Struct(head, self._start(head), tail, asked)

    def steps(self) -> Iterator[_Step]:
        layout, members = self._layout, self._members
        if layout.kind != "struct" or layout.is_fixed or not members:
            return
        now = self._struct.arranged(members)
        if now.size != layout.size or sorted(now.members) != list(enumerate(layout.fields)):
            return  # something that DWARF does not tell has shaped it
        if step := self._reordering(members, now):
            yield step
            now, members = step.result, self._movable(step.result)
        has_moved = False
        for number in self._idle_members():
            changed = [(n, _as_pointer(field) if n == number else field) for n, field in members]
            if (result := self._struct.arranged(changed)).size < now.size:
                yield _Step(
                    "move", (layout.fields[number].name,), result, " if it is rarely needed"
                )
                now, members, has_moved = result, changed, True
        if has_moved and (step := self._reordering(members, now)):
            yield step

    def _start(self, head: list[Member]) -> int:
        """A base that is not plain data lends its padding to the members that follow."""
        end = max((field.offset + field.size for _, field in head), default=0)
        numbers = {number for number, _ in head}
        inside = [leaf for leaf, _ in self._used if leaf.route[0] in numbers]
        is_lent = any(field.offset < end for _, field in self._members)
        if is_lent or any(leaf.kind == "vptr" for leaf in inside):
            return max((leaf.end for leaf in inside), default=end)
        return end

    def _movable(self, arrangement: Arrangement) -> list[Member]:
        return arrangement.members[len(self._struct.head) :][: len(self._members)]

    def _reordering(self, members: list[Member], now: Arrangement) -> _Step | None:
        def cost(arrangement: Arrangement) -> tuple[int, int]:
            return arrangement.size, self._hot_lines(arrangement)

        orders: list[Collection[int]] = [(), {leaf.route[0] for leaf in self._hot}]
        best = min(
            (self._struct.arranged(self._struct.packed(members, o)) for o in orders), key=cost
        )
        if cost(best) >= cost(now):
            return None
        before, after = self._hot_lines(now), self._hot_lines(best)
        remark = f"; the hot fields are on {plural(after, 'cache line')}, not {before}"
        names = tuple(f.name or f.type for _, f in best.members if f.kind == "field")
        return _Step("reorder", names, best, remark if after != before else "")

    def _hot_lines(self, arrangement: Arrangement) -> int:
        """Of an object that starts a cache line."""
        lines, last = 0, -1
        for leaf in sorted(
            _rearranged(self._layout, self._hot, arrangement), key=lambda x: x.offset
        ):
            first = max(leaf.offset // CACHE_LINE, last + 1)
            last = max((leaf.end - 1) // CACHE_LINE, last)
            lines += max(last - first + 1, 0)
        return lines

    def _idle_members(self) -> list[int]:
        """The largest first. A struct that is idle as a whole says nothing of any one member."""
        is_busy = any(usage.verdict != "unknown" and not usage.is_idle for _, usage in self._used)
        if not any(usage.access_count for _, usage in self._used):
            return []
        needed = {
            leaf.route[0]
            for leaf, usage in self._used
            if not usage.is_idle or (usage.access_count and not is_busy)
        }
        idle = [
            (number, field)
            for number, field in self._members
            if number not in needed and field.name and field.type_kind != "scalar"
            if field.size >= 2 * POINTER_BYTES
        ]
        return [number for number, _ in sorted(idle, key=lambda member: -member[1].size)]


def _as_pointer(field: Field) -> Field:
    return Field(field.name, field.type, 0, POINTER_BYTES, POINTER_BYTES, type_kind="pointer")


def _rearranged(layout: Layout, leaves: Sequence[Leaf], arrangement: Arrangement) -> list[Leaf]:
    placed, moved = dict(arrangement.members), {}
    for leaf in leaves:
        old, new = layout.fields[leaf.route[0]], placed[leaf.route[0]]
        if new.type_kind == "pointer":
            moved[leaf.route[:1]] = Leaf(new.name, new.type, new.offset, new.size, "pointer")
        elif new.bit_size:
            moved[leaf.route] = leaf._replace(
                offset=new.offset, size=new.size, bit_offset=new.bit_offset
            )
        else:
            moved[leaf.route] = leaf._replace(offset=leaf.offset - old.offset + new.offset)
    return list(moved.values())


def _own_structs(
    fields: Sequence[Field], route: tuple[int, ...] = (), offset: int = 0
) -> Iterator[tuple[Field, tuple[int, ...], int]]:
    """The outermost structs of the program's own in a library's type, with route and offset."""
    for number, field in enumerate(fields):
        if field.is_library:
            yield from _own_structs(field.fields, (*route, number), offset + field.offset)
        elif field.fields and field.kind == "field":
            yield field, (*route, number), offset + field.offset


def _advice_within(
    outer: Layout,
    used: Sequence[tuple[Leaf, Usage]],
    objects: int,
    field: Field,
    route: tuple[int, ...],
    offset: int,
) -> list[Advice]:
    name = field.type.removeprefix("const ")
    layout = Layout(name, field.size, field.alignment, "struct", is_fixed=field.is_fixed)
    inside = [
        (leaf._replace(offset=leaf.offset - offset, route=leaf.route[len(route) :]), usage)
        for leaf, usage in used
        if leaf.route[: len(route)] == route
    ]
    steps = list(_Planner(layout._replace(fields=field.fields), inside).steps())
    sizes = [field.size, *(step.result.size for step in steps)]
    if all(leaf.offset < offset + field.size for leaf, _ in used):
        gains = [outer.size - rounded_up(offset + size, outer.alignment) for size in sizes]
    else:  # what follows it keeps its alignment
        gains = [(field.size - size) // outer.alignment * outer.alignment for size in sizes]
    return _worded(name, steps, sizes, gains, objects, f" of {name}")


def _worded(
    name: str, steps: list[_Step], sizes: list[int], gains: list[int], objects: int, of: str = ""
) -> list[Advice]:
    """`gains` are the bytes that a block has lost for each object, before and after each step."""
    advice = []
    for number, step in enumerate(steps):
        before, after = sizes[number : number + 2]
        saving = max(gains[number + 1] - gains[number], 0) * objects
        if step.kind == "move":
            text = f"move {step.fields[0]}{of} behind a pointer"
        else:
            text = f"order the fields{of} as {', '.join(step.fields)}"
        text += f": {before:,} -> {after:,} B" if after != before else f": still {after:,} B"
        text += f", {human_bytes(saving)} less" if saving else ""
        advice.append(Advice(step.kind, name, step.fields, after, saving, text + step.remark))
    return advice
