"""Compress the page's data. assets/scripts/unpack.js decodes it."""

import base64
import json
import zlib
from typing import Any, NamedTuple

import numpy as np

from memprof.analysis.sites.attribution import NamedFrame
from memprof.analysis.sites.names import shortened
from memprof.analysis.table import number_distinct
from memprof.base.arrays import Array, Index, exact_sum
from memprof.base.arrays.ragged import Ragged, outermost_first
from memprof.base.units import some_of
from memprof.report.labels import label_of
from memprof.report.stacks import StackTable

MOST_STACKS = 200_000
MOST_FRAMES = 8_000_000  # in all stacks; the browser holds them in memory, and walks them to draw
_FEWEST_STACKS = 500
_SORTED_DEPTH = 64


class PackedStacks(NamedTuple):
    text: str
    pruned: int  # how many stacks were summed into others
    pruned_share: float  # of the bytes


def pack(document: dict[str, Any], columns: dict[str, Array] | None = None) -> str:
    """Return base64 of a zlib stream: a line of JSON, and then columns of unsigned integers.

    A column is stored as planes: every value's lowest byte, then the next, as far as needed.
    """
    planes = {name: _planes(values) for name, values in (columns or {}).items()}
    shapes = {name: matrix.shape for name, matrix in planes.items()}
    head = json.dumps({**document, "shapes": shapes}, separators=(",", ":"), allow_nan=False)
    body = b"".join([head.encode(), b"\n", *(matrix.tobytes() for matrix in planes.values())])
    return base64.b64encode(zlib.compress(body, 5)).decode()


def pack_largest(table: StackTable, room: int) -> PackedStacks:
    """Pack as many of the largest stacks as fit in `room` characters."""
    frames = np.cumsum(table.stacks.lengths[table.ranking])
    count = min(MOST_STACKS, int(np.searchsorted(frames, MOST_FRAMES, "right")))
    while len(text := _pack_stacks(table.pruned(count))) > room and count > _FEWEST_STACKS:
        count = max(_FEWEST_STACKS, int(0.85 * count * room / len(text)))
    rest = table.ranking[count:]
    sizes = [column for name, column in table.widths.items() if name.endswith("total_size")]
    share = sum(exact_sum(size[rest]) for size in sizes) / (sum(map(exact_sum, sizes)) or 1)
    return PackedStacks(text, len(rest), share)


def _pack_stacks(table: StackTable) -> str:
    """Sort the stacks from the outermost frame in, and store what each adds to the one before."""
    is_used = np.zeros(len(table.frames), bool)
    is_used[table.stacks.values] = True
    numbers = (np.cumsum(is_used) - 1).astype(np.min_scalar_type(len(is_used)))
    stacks = outermost_first(table.stacks.lookup(numbers))
    order, shared = _by_prefix(stacks)
    added = Ragged.gather(
        stacks.values, stacks.starts[order] + shared, stacks.lengths[order] - shared
    )
    columns = {name: v[order] for name, v in (table.widths | table.sums | table.traits).items()}
    return pack(
        _frame_table(table, np.flatnonzero(is_used)),
        {"shared": shared, "added": added.lengths, "added_frames": added.values, **columns},
    )


def _by_prefix(stacks: Ragged) -> tuple[Index, Index]:
    """Return the sorted order, and how many frames each stack shares with the one before it."""
    depth = min(_SORTED_DEPTH, int(stacks.lengths.max(initial=1)))
    heads = np.zeros((len(stacks), depth), stacks.values.dtype.newbyteorder(">"))
    for rows, matrix in stacks.blocks():
        heads[rows, : matrix.shape[1]] = matrix[:, :depth]
    order = np.argsort(heads.view(f"S{depth * heads.itemsize}").ravel(), kind="stable")
    heads, lengths = heads[order], stacks.lengths[order]
    differs = np.ones((len(stacks), depth + 1), bool)
    differs[1:, :depth] = heads[1:] != heads[:-1]
    return order, np.minimum(differs.argmax(axis=1), np.minimum(lengths, np.roll(lengths, 1)))


def _frame_table(table: StackTable, used: Index) -> dict[str, Any]:
    frames = [table.frames[number] for number in used.tolist()]
    marks = {name: values[used].astype(int).tolist() for name, values in table.marks.items()}
    files, file_of_frame = number_distinct(frame.file or frame.module for frame in frames)
    functions = dict(zip(marks["function"], frames, strict=True))
    return {
        "functions": {n: _function(frame, table.variants) for n, frame in functions.items()},
        "files": files,
        "frames": {
            **marks,
            "file": file_of_frame.tolist(),
            "line_number": [frame.line for frame in frames],
            "inline": [int(frame.inline) for frame in frames],
        },
    }


def _function(frame: NamedFrame, variants: dict[str, str]) -> list[object]:
    scope, own = label_of(frame.function)
    whole = "" if frame.function == scope + own else frame.function
    is_library = int(frame.standard or frame.allocator)
    folded = some_of([shortened(name) for name in frame.folded_with])
    variant = variants.get(frame.function, "")
    return [scope, own, variant, whole, frame.home, frame.module, is_library, folded]


def _planes(values: Array) -> Array:
    values = values.astype(np.uint8) if values.itemsize == 1 else values
    width = -(-int(values.max(initial=0)).bit_length() // 8)
    planes = np.empty((width, len(values)), np.uint8)
    for plane in range(width):
        planes[plane] = values >> 8 * plane & 0xFF
    return planes
