"""What a new layout must preserve, so that following the advice breaks nothing."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from memprof.analysis.fields.packing import Member
from memprof.model.types import Field, Layout

CACHE_LINE = 64

_SMALLEST_FILLER = 24  # that is recognised by its place, or inside a member
_FILLER_WORDS = frozenset(
    ("pad", "pads", "padding", "filler", "spacer", "cacheline", "reserved", "rsvd")
)
# Members by which code tells types apart, or handles them alike, through a cast.
_HEADER_WORDS = frozenset(
    (
        *("type", "kind", "tag", "tt", "magic", "class", "klass", "op", "ops", "opcode", "code"),
        *("vtable", "vtbl", "methods", "ref", "refs", "refcnt", "refcount", "next", "prev"),
    )
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")


def reason_to_keep(layout: Layout, busy: Collection[int]) -> str:
    """Returns why a struct's layout seems deliberate, or "" if it does not.

    `busy` has the numbers of the members that are known to be used.
    """
    members = [field for field in layout.fields if field.kind == "field"]
    for field in members[:-1]:
        if field.ends_in == "flexible" or not field.size:
            return f"{_label(field)} ends in an empty array that leads into the next member"
    for field in members:
        if field.offset and field.alignment >= CACHE_LINE:
            return f"{_label(field)} is aligned to a cache line, which may keep threads apart"
    filler = next(_named_fillers(layout.fields, 0), None) or _placed_filler(layout.fields, busy)
    return f"{_label(filler)} looks like deliberate padding" if filler else ""


def keeps_rules(before: Sequence[Member], after: Sequence[Member]) -> bool:
    """Whether a new arrangement keeps the order of destructors, and threads' data as far apart."""

    def destroyed(members: Sequence[Member]) -> list[int]:
        return [member.number for member in members if member.field.has_destructor]

    order = destroyed(after)
    remaining = set(order)
    if order != [number for number in destroyed(before) if number in remaining]:
        return False
    if not any(member.field.sync for member in before):
        return True
    # Neighbouring bit fields are one memory location, which two threads must not write at once.
    if _runs_of_bit_fields(after) < _runs_of_bit_fields(before):
        return False
    old = {member.number: member.field.offset for member in before}
    shared = [member for member in after if member.field.sync in ("atomic", "lock")]
    return not any(
        abs(old[one.number] - old[other.number]) >= CACHE_LINE
        for start, one in enumerate(shared)
        for other in shared[start + 1 : start + CACHE_LINE]
        if other.field.offset - one.field.offset < CACHE_LINE
    )


def common_headers(layouts: Iterable[Layout]) -> dict[str, int]:
    """Returns, by type name, how many leading members the type has in common with another.

    C programs cast between such types. The common part counts only if it has a member such as
    `type` or `next`.
    """
    owners: dict[int, set[str]] = defaultdict(set)  # by the hash of some leading members
    headers: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for layout in layouts:
        if layout.is_library or layout.kind != "struct":
            continue
        key, is_header = 0, False
        for count, field in enumerate(layout.fields, start=1):
            if field.kind != "field":
                break
            key = hash((key, field.name, field.offset, field.size))
            is_header |= not _HEADER_WORDS.isdisjoint(_words(field.name))
            if is_header:
                owners[key].add(layout.name.partition("<")[0])
                headers[layout.name].append((count, key))
    return {
        name: max((count for count, key in found if len(owners[key]) > 1), default=0)
        for name, found in headers.items()
    }


def _named_fillers(fields: Sequence[Field], smallest: int) -> Iterator[Field]:
    """A scalar does not count: `padding` and `reserved` are also ordinary names for numbers."""
    for field in fields:
        if field.type_kind != "scalar" and field.size >= smallest:
            type_name = "" if field.is_library else field.type.partition("<")[0]
            if not _FILLER_WORDS.isdisjoint(_words(f"{field.name} {type_name}")):
                yield field
            elif not field.is_library:
                yield from _named_fillers(field.fields, _SMALLEST_FILLER)


def _placed_filler(fields: Sequence[Field], busy: Collection[int]) -> Field | None:
    """Returns the first of some idle members that lie where cache-line padding would."""

    def may_fill(number: int) -> bool:
        field = fields[number]
        is_plain = field.type_kind == "array" or (
            field.type_kind == "scalar" and field.name[-1:].isdigit()  # long p1, p2, p3...
        )
        return is_plain and not (field.sync or field.is_library or number in busy)

    has_atomics = any(field.sync == "atomic" for field in fields)
    candidates = list(filter(may_fill, range(len(fields))))
    scalars = [number for number in candidates if fields[number].type_kind == "scalar"]
    runs = [[number] for number in candidates if fields[number].type_kind == "array"]
    runs += ([n for _, n in run] for _, run in groupby(enumerate(scalars), lambda x: x[1] - x[0]))
    for numbers in runs:
        first, last = fields[numbers[0]], fields[numbers[-1]]
        end = last.offset + last.size
        size = end - first.offset
        if size < _SMALLEST_FILLER:
            continue
        neighbours = [*fields[: numbers[0]][-1:], *fields[numbers[-1] + 1 : numbers[-1] + 2]]
        ends_line = end % CACHE_LINE == 0
        is_line_shaped = ends_line or any(
            (size + each) % CACHE_LINE == 0 for each in (0, *(one.size for one in neighbours))
        )
        if (
            sum(bool(each.sync) for each in neighbours) == 2
            or (has_atomics and is_line_shaped)
            or (ends_line and CACHE_LINE // 2 < size < CACHE_LINE)
        ):
            return first
    return None


def _runs_of_bit_fields(members: Sequence[Member]) -> int:
    are_bits = [False, *(bool(member.field.bit_size) for member in members)]
    return sum(this and not previous for previous, this in pairwise(are_bits))


def _words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def _label(field: Field) -> str:
    return field.name or field.type
