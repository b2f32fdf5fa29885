"""Find the changes to one struct that save bytes or cache lines."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memprof.analysis.fields.leaves import Leaf
from memprof.analysis.fields.packing import Arrangement, Member, Struct, modelled
from memprof.analysis.fields.safety import CACHE_LINE, keeps_rules, reason_to_keep
from memprof.analysis.fields.usage import Usage
from memprof.base.units import plural
from memprof.model.types import Field, Layout, flexible_tail

POINTER_BYTES = 8
_MOST_MOVES = 16  # of one struct

Used = Sequence[tuple[Leaf, Usage]]  # a struct's leaves, with offsets and routes from its start


class Step(NamedTuple):
    kind: str  # reorder or move
    fields: tuple[str, ...]
    layout: Layout  # after this step and those before it
    remark: str = ""


class Plan(NamedTuple):
    steps: list[Step]
    obstacle: str = ""  # why the struct must stay as it is


def plan(layout: Layout, used: Used, header: int = 0, has_payload: bool = False) -> Plan:
    """Returns the changes to a struct.

    Its first `header` members stay in place. `has_payload` says that more data follows it.
    """
    members = [field for field in layout.fields if field.kind == "field"]
    if layout.kind != "struct" or not members:
        return Plan([])
    busy = {
        leaf.route[0] for leaf, usage in used if usage.verdict != "unknown" and not usage.is_idle
    }
    if obstacle := reason_to_keep(layout, busy) or _unseen_user(layout, used):
        return Plan([], obstacle)
    last, has_tail = members[-1], flexible_tail(layout) is not None
    if has_payload and not has_tail and (last.ends_in or last.type_kind == "array"):
        return Plan([], f"the data after it may be reached through {last.name or last.type}")
    model = None if layout.is_fixed else modelled(layout.fields, layout.size, layout.alignment)
    if model is None:
        return Plan(
            [],
            "DWARF does not explain its layout: it may be packed, or have virtual bases, unnamed "
            "bit fields, or a member whose type is only declared (try -fstandalone-debug)",
        )
    keeps_last = has_tail or (has_payload and last.type_kind != "scalar")
    return Plan(list(_Planner(layout, used, *model, header, keeps_last).steps()))


def _unseen_user(layout: Layout, used: Used) -> str:
    """Code that writes an array or a library's type was given its address. Code that writes any
    other member may have been given the whole struct."""
    for leaf, usage in used:
        field, is_buffer = layout.fields[leaf.route[0]], leaf.field_type.endswith("]")
        is_own = field.kind == "field" and not (field.is_library or leaf.is_foreign or is_buffer)
        if usage.written_unseen and is_own:
            return f"{leaf.path} is written by code built without the flags, which may rely on it"
    return ""


class _Planner:
    def __init__(
        self,
        layout: Layout,
        used: Used,
        struct: Struct,
        members: list[Member],
        header: int,
        keeps_last: bool,
    ) -> None:
        self._layout, self._used, self._struct = layout, used, struct
        self._original = members
        self._hot = [leaf for leaf, usage in used if usage.is_hot and not leaf.is_tail]
        # A pointer to a struct is also one to its first member, and programs rely on that.
        solid = [member for member in members if not member.is_overlaid]
        has_head = any(member.least for member in struct.head)
        first = solid[:1] if not has_head else []
        self._leading = {
            member.number
            for member in members
            if member.number < header or member.is_overlaid or member in first
        }
        self._last = members[-1].number if keeps_last else None

    def steps(self) -> Iterator[Step]:
        """Yields what saves bytes first. An order that only saves cache lines comes last."""
        now = Arrangement(self._original, self._layout.size)
        better = self._better_order(now)
        if better and better.size < now.size:
            yield self._reordering(now, better)
            now, better = better, None
        has_moved = False
        for number in self._idle_members()[:_MOST_MOVES]:
            changed = [_as_pointer(each) if each.number == number else each for each in now.members]
            if (result := self._arranged(changed)) and result.size < now.size:
                now, has_moved = result, True
                name = self._layout.fields[number].name
                yield Step("move", (name,), self._layout_of(now), " if it is rarely needed")
        if better := self._better_order(now) if has_moved else better:
            yield self._reordering(now, better)

    def _arranged(self, members: Sequence[Member]) -> Arrangement | None:
        result = self._struct.arranged(members)
        return result if result and keeps_rules(self._original, result.members) else None

    def _better_order(self, now: Arrangement) -> Arrangement | None:
        """Of equally good orders, it returns the one that changes least."""
        struct = self._struct
        tail = [each for each in now.members if each.number == self._last]
        others = [each for each in now.members if each.number != self._last]
        kept = [each for each in others if each.number in self._leading]
        free = [each for each in others if each.number not in self._leading]
        snug = _without_hole(now.members, len(kept), len(others))
        # What may lend its padding goes last, or before a member that cannot use the padding.
        uncertain_first = sorted(free, key=lambda member: member.least == member.most)
        orders = [
            struct.filled(kept, free),
            *([struct.packed(others[:snug], others[snug:])] if others[: len(kept)] == kept else []),
            struct.packed(kept, free),
            struct.packed(kept, uncertain_first),
        ]
        # Gathering the hot fields of a struct that threads share could make them contend.
        if self._hot and not any(member.field.sync in ("atomic", "lock") for member in now.members):
            orders.append(struct.packed(kept, free, {leaf.route[0] for leaf in self._hot}))
        results = filter(None, (self._arranged([*order, *tail]) for order in orders))
        best = min([now, *results], key=lambda each: (each.size, self._hot_lines(each)))
        return None if best is now else best

    def _reordering(self, old: Arrangement, new: Arrangement) -> Step:
        before, after = self._hot_lines(old), self._hot_lines(new)
        remark = f"; the hot fields are on {plural(after, 'cache line')}, not {before}"
        names = tuple(member.field.name or member.field.type for member in new.members)
        return Step("reorder", names, self._layout_of(new), remark if after != before else "")

    def _layout_of(self, arrangement: Arrangement) -> Layout:
        fields = tuple(each.field for each in (*self._struct.head, *arrangement.members))
        alignment = max(self._layout.alignment, *(field.alignment for field in fields))
        return self._layout._replace(size=arrangement.size, alignment=alignment, fields=fields)

    def _hot_lines(self, arrangement: Arrangement) -> int:
        """Returns the cache lines with hot fields, in an object that starts a line."""
        placed = {each.number: each.field for each in (*self._struct.head, *arrangement.members)}
        spans = []
        for leaf in self._hot:
            shift = placed[leaf.route[0]].offset - self._layout.fields[leaf.route[0]].offset
            spans.append((leaf.offset + shift, leaf.end + shift))
        lines, last = 0, -1
        for start, end in sorted(spans):
            first = max(start // CACHE_LINE, last + 1)
            last = max((end - 1) // CACHE_LINE, last)
            lines += max(last - first + 1, 0)
        return lines

    def _idle_members(self) -> list[int]:
        """Returns the members that can go behind a pointer, the largest first."""
        if not any(usage.access_count for _, usage in self._used):
            return []
        # If the whole struct is idle, one access says nothing against any one member.
        is_busy = any(usage.verdict != "unknown" and not usage.is_idle for _, usage in self._used)
        needed = {
            leaf.route[0]
            for leaf, usage in self._used
            if not _is_unneeded(self._layout.fields[leaf.route[0]], usage, is_busy)
        }
        idle = [
            member
            for member in self._original
            if member.number not in needed and member.number != self._last
            if _can_move(member.field)
            if member.number not in self._leading or member.field.type_kind == "array"
        ]
        return [member.number for member in sorted(idle, key=lambda member: -member.field.size)]


def _is_unneeded(member: Field, usage: Usage, is_busy: bool) -> bool:
    """Whether the use of one of a member's leaves shows that objects can do without it.

    Plain data that was written once is needed: code that is not instrumented may read it.
    """
    if usage.verdict == "unknown" or usage.is_hot:
        return False
    if not usage.access_count or usage.finding in ("always zero", "always null"):
        return True
    is_container = member.is_library and member.has_destructor
    return is_container and usage.is_idle and is_busy


def _can_move(field: Field) -> bool:
    """An over-aligned member stays, as DWARF does not say what alignment the struct would keep."""
    is_large = field.type_kind != "scalar" and field.size >= 2 * POINTER_BYTES
    is_shared = field.sync in ("atomic", "lock")
    return is_large and bool(field.name) and field.alignment <= POINTER_BYTES and not is_shared


def _as_pointer(member: Member) -> Member:
    old = member.field
    pointer = Field(old.name, old.type, 0, POINTER_BYTES, POINTER_BYTES, "pointer")
    return Member.exact(member.number, pointer._replace(has_destructor=old.has_destructor))


def _without_hole(members: Sequence[Member], least: int, most: int) -> int:
    """Returns how many members come before the first hole, within these bounds."""
    count = max(least, 1)
    while count < most:
        previous = members[count - 1].field
        if members[count].field.offset > previous.offset + previous.size:
            break
        count += 1
    return count
