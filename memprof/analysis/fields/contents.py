"""What the reads, writes and values of a type's bytes say about its fields."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from memprof.analysis.fields.leaves import Leaf
from memprof.base.arrays import Array, Index
from memprof.model import byte_uses
from memprof.model.mibs import Mibs
from memprof.model.types import AllocationType
from memprof.schemas.mib import HISTOGRAM_CELL_BYTES as CELL

FEWEST_OBJECTS = 16  # that fewer have one value says little

_SMART_POINTERS = ("std::unique_ptr<", "std::shared_ptr<", "std::weak_ptr<")

# For each finding, what is seen and what to do about it.
_WORDINGS = {
    "never read": "written and never read: remove {it} if no other input or library needs {it}",
    "always null": "null in every object: keep {it} only in the objects that need {it}",
    "always zero": "zero in every object: keep {it} only in the objects that need {it}",
    "one value": "the same in every object: keep one copy, if that holds for all inputs",
}

Parts = Sequence[tuple[AllocationType, Index]]  # the answers that name a type, and their contexts


class ObjectUses(NamedTuple):
    """The uses of each byte of a type, over all of its objects."""

    uses: Array
    is_whole: bool  # no context lacks them, and no block is longer than what was recorded
    compares_values: bool  # the recorder numbered the values of all the objects alike
    is_aligned: bool  # every object starts a cell


class Finding(NamedTuple):
    kind: str  # see `content_findings`
    fields: tuple[str, ...]
    size: int  # of those fields, in one object
    text: str


def object_uses(mibs: Mibs, parts: Parts) -> ObjectUses | None:
    """Fold the uses of a type's blocks onto one object. None if none were recorded."""
    if mibs.byte_uses is None:
        return None
    rows = np.concatenate([some for _, some in parts])
    lengths = mibs.byte_uses.lengths[rows]
    if not lengths.any():
        return None
    size = parts[0][0].layout.size
    total = np.zeros(size, np.uint16)
    for answer, some in parts:
        chosen = mibs.byte_uses.take(some)
        uses = byte_uses.combined([(np.zeros(len(some), np.int64), chosen)], 1).values
        uses = uses[answer.prefix :]
        if answer.shape == "array":
            whole = np.pad(uses, (0, -len(uses) % size))
            uses = np.bitwise_or.reduce(whole.reshape(-1, size), axis=0)
        total[: len(uses)] |= uses[:size]
    answers = [answer for answer, _ in parts]
    has_arrays = any(answer.shape == "array" for answer in answers)
    sizes = np.concatenate([mibs["min_size"][rows], mibs["max_size"][rows]])
    is_one_size = len(rows) == 1 or sizes.min() == sizes.max()
    is_cut = has_arrays and sizes.max() > byte_uses.MOST_BYTES
    return ObjectUses(
        total,
        is_whole=bool(lengths.all() and not is_cut),
        compares_values=is_one_size and not has_arrays and len({a.prefix for a in answers}) == 1,
        is_aligned=not any(a.prefix % CELL for a in answers) and not (has_arrays and size % CELL),
    )


def written_unseen(seen: ObjectUses, leaves: Sequence[Leaf]) -> list[bool]:
    """For each leaf, whether code that is not instrumented was seen to change it."""
    changed = seen.uses & byte_uses.WRITTEN_UNSEEN
    return [bool(changed[leaf.offset : leaf.end].any()) for leaf in leaves]


def content_findings(seen: ObjectUses, leaves: Sequence[Leaf], objects: int) -> list[str]:
    """For each leaf: "never read", "always null", "always zero", "one value", or nothing."""
    if not seen.is_whole:
        return [""] * len(leaves)
    owners = np.zeros(len(seen.uses), np.int32)
    for leaf in leaves:
        owners[leaf.offset : leaf.end] += 1
    return [
        _finding(seen, leaf, objects) if (owners[leaf.offset : leaf.end] == 1).all() else ""
        for leaf in leaves  # members of a union, and bit fields, share their bytes
    ]


def worded_findings(leaves: Sequence[Leaf], kinds: Sequence[str]) -> list[Finding]:
    """Return a finding for each kind that some leaf has, with a sentence that names the leaves."""
    findings = []
    for kind, wording in _WORDINGS.items():
        if some := [leaf for leaf, found in zip(leaves, kinds, strict=True) if found == kind]:
            *others, last = paths = tuple(leaf.path for leaf in some)
            size = sum(leaf.size for leaf in some)
            names = f"{', '.join(others)} and {last}" if others else last
            rest = f"are {wording.format(it='them')}" if others else f"is {wording.format(it='it')}"
            findings.append(Finding(kind, paths, size, f"{names} ({size:,} B) {rest}"))
    return findings


def _finding(seen: ObjectUses, leaf: Leaf, objects: int) -> str:
    is_pointer = leaf.field_type.endswith("*") or "(*)" in leaf.field_type
    is_pointer |= leaf.field_type.startswith(_SMART_POINTERS)
    own = seen.uses[leaf.offset : leaf.end]
    if leaf.kind != "field" or leaf.is_tail or leaf.is_foreign or leaf.bit_size or not len(own):
        return ""
    if (own & byte_uses.WRITTEN_UNSEEN).any():
        return ""
    # An access is known only by where it begins, so one that begins earlier may cover the field.
    reach = leaf.offset % CELL if seen.is_aligned else CELL - 1
    near = seen.uses[max(leaf.offset - reach, 0) : leaf.end]
    is_read, is_written = ((near & bit).any() for bit in (byte_uses.READ, byte_uses.WRITTEN))
    if objects >= FEWEST_OBJECTS and (is_read or is_written):
        if byte_uses.is_always_zero(own).all():
            return "always null" if is_pointer else "always zero"
        if is_read and seen.compares_values and byte_uses.has_one_value(own).all():
            return "one value"
    # An array is what a program hands to a library, whose reads are not seen.
    is_array = leaf.field_type.endswith("]")
    is_stored = (own & byte_uses.WRITTEN).any()
    return "never read" if is_stored and not is_read and not is_array else ""
