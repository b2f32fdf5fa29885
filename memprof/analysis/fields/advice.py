"""The advice for an allocated type: its changes in words, and the memory that they save."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from memprof.analysis.fields.leaves import Leaf
from memprof.analysis.fields.packing import Member, modelled
from memprof.analysis.fields.planning import Plan, Step, Used, plan
from memprof.analysis.fields.savings import Allocations, Saving
from memprof.analysis.fields.usage import Usage
from memprof.base.units import human_bytes
from memprof.model.types import Field, Layout


class Advice(NamedTuple):
    """Each piece builds on those before it, so their savings add up."""

    kind: str  # reorder or move
    type: str  # the struct to change: the type itself, or the program's own inside a library's
    fields: tuple[str, ...]  # all in their new order, or the one to move
    size: int  # of that struct, afterwards
    saving: int  # over all the blocks that were allocated
    peak_saving: int | None  # over those that were live at the peak
    text: str


class Proposal(NamedTuple):
    advice: list[Advice]
    layout: Layout  # after all the advice; a field that was moved has the kind "pointer"
    obstacles: list[str]  # why a struct got no advice


def propose(
    layout: Layout,
    leaves: Sequence[Leaf],
    usages: Sequence[Usage],
    allocations: Allocations,
    headers: Mapping[str, int],
) -> Proposal:
    """Returns the advice for a type. For a library's type, that is for the user's structs in it.

    `headers` has, by type name, the number of leading members that must stay in place.
    """
    used = [(leaf, usage) for leaf, usage in zip(leaves, usages, strict=True) if leaf.route]
    if layout.is_library:
        structs = _own_structs(layout, used)
        plans = {each.name: plan(each, uses, headers.get(each.name, 0)) for each, uses in structs}
        sizes = {each.name: each.size for each, _ in structs}
    else:
        header = headers.get(layout.name, 0)
        plans = {layout.name: plan(layout, used, header, allocations.have_payload)}
        sizes = {layout.name: layout.size}

    advice, now, changed = [], layout, {}
    for name, each in plans.items():
        for step in each.steps:
            changed[name] = step.layout
            after = _with_structs(layout, changed) if layout.is_library else step.layout
            if after is None:
                del changed[name]
                break
            saving = allocations.saving(now, after)
            of = f" of {name}" if layout.is_library else ""
            text = _worded(step, of, sizes[name], saving, allocations.allocator.name)
            size, sizes[name], now = step.layout.size, step.layout.size, after
            advice.append(
                Advice(step.kind, name, step.fields, size, saving.total, saving.peak, text)
            )
    return Proposal(advice, now, _obstacles(plans))


def worded_saving(saving: Saving) -> str:
    """Returns a phrase such as "1.5 MiB less at the peak"."""
    about = "about " if saving.is_estimate else ""
    if saving.peak:
        return f"{about}{human_bytes(saving.peak)} less at the peak"
    none_at_peak = "" if saving.peak is None else ", but none at the peak"
    return f"{about}{human_bytes(saving.total)} less allocated{none_at_peak}"


def _worded(step: Step, of: str, before: int, saving: Saving, allocator: str) -> str:
    if step.kind == "move":
        change = f"move {step.fields[0]}{of} behind a pointer"
    else:
        change = f"order the fields{of} as {', '.join(step.fields)}"
    if step.layout.size == before:
        return f"{change}: still {before:,} B{step.remark}"
    text = f"{change}: {before:,} -> {step.layout.size:,} B, "
    if saving.total:
        return text + worded_saving(saving) + step.remark
    remark = step.remark if step.kind == "reorder" else ""
    return f"{text}which leaves its blocks in the same size class of {allocator}{remark}"


def _obstacles(plans: Mapping[str, Plan]) -> list[str]:
    return [
        f"no advice for {name}: {each.obstacle}" for name, each in plans.items() if each.obstacle
    ]


def _own_structs(layout: Layout, used: Used) -> list[tuple[Layout, Used]]:
    """Returns the outermost structs of the user's in a library's type, with their leaves."""
    found: dict[str, tuple[Layout, list[tuple[Leaf, Usage]]]] = {}
    for field, route, offset in _own_fields(layout.fields, (), 0):
        name = _struct_name(field)
        struct = Layout(name, field.size, field.alignment, "struct", is_fixed=field.is_fixed)
        found.setdefault(name, (struct._replace(fields=field.fields), []))[1].extend(
            (leaf._replace(offset=leaf.offset - offset, route=leaf.route[len(route) :]), usage)
            for leaf, usage in used
            if leaf.route[: len(route)] == route
        )
    return list(found.values())


def _own_fields(
    fields: Sequence[Field], route: tuple[int, ...], offset: int
) -> Iterator[tuple[Field, tuple[int, ...], int]]:
    for number, field in enumerate(fields):
        if field.is_library:
            yield from _own_fields(field.fields, (*route, number), offset + field.offset)
        elif field.fields and field.kind == "field":
            yield field, (*route, number), offset + field.offset


def _struct_name(field: Field) -> str:
    return field.type.removeprefix("const ")


def _with_structs(layout: Layout, changed: Mapping[str, Layout]) -> Layout | None:
    """Returns a library's type as it would be with these structs changed, or None if unknown."""
    whole = Field("", "", 0, layout.size, layout.alignment, is_library=True, fields=layout.fields)
    new = _with_structs_in(whole, changed)
    return new and layout._replace(size=new.size, alignment=new.alignment, fields=new.fields)


def _with_structs_in(field: Field, changed: Mapping[str, Layout]) -> Field | None:
    if not field.is_library:
        if field.kind != "field" or (new := changed.get(_struct_name(field))) is None:
            return field
        return field._replace(size=new.size, alignment=new.alignment, fields=new.fields)
    inner = [each for old in field.fields if (each := _with_structs_in(old, changed))]
    if len(inner) < len(field.fields):
        return None
    if tuple(inner) == field.fields:
        return field
    # A hash table's node keeps the value in a base, so here bases are placed like members.
    as_members = [each._replace(kind="field") for each in field.fields]
    if (model := modelled(as_members, field.size, field.alignment)) is None:
        return None
    struct, members = model
    result = struct.arranged(
        [
            member if new == old else Member.exact(member.number, new)
            for member, old, new in zip(members, field.fields, inner, strict=True)
        ]
    )
    if result is None:
        return None
    placed = zip(inner, result.members, strict=True)
    fields = tuple(new._replace(offset=member.field.offset) for new, member in placed)
    alignment = max(field.alignment, *(each.alignment for each in fields))
    return field._replace(size=result.size, alignment=alignment, fields=fields)
