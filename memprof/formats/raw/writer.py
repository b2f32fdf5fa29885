"""Write a heap as one raw dump, with a warning for any data that the raw version cannot hold."""

from typing import BinaryIO

import numpy as np
from construct import PrefixedArray

from memprof.base.arrays import Array
from memprof.base.arrays.ragged import Ragged
from memprof.base.notices import warn
from memprof.base.units import plural
from memprof.errors import MemprofError
from memprof.formats.raw.histogram_cells import decode_cells, encode_cells, largest_count
from memprof.formats.raw.merge_note import encode_note
from memprof.formats.raw.placement import Placement, lay_out
from memprof.model.heap import Heap
from memprof.model.mibs import Mibs, known_in
from memprof.schemas import raw
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.mib import MEASURED_FIELDS
from memprof.schemas.releases import READERS

_BLOCK_ROWS = 2048
_USE_SNAPSHOT = "write --format snapshot, which holds everything"


def write_raw(heap: Heap, version: int, out: BinaryIO, name: str) -> None:
    """Write the heap, or raise before writing anything. `name` names the output in messages."""
    _require_build_ids(heap, version, name)
    _require_fit(heap.mibs, version, name)
    layout = lay_out(heap, version)
    for loss in (*field_losses(heap.mibs, version), *_losses(heap, layout, version)):
        warn(f"{name}: {loss}")

    ids = np.arange(1, len(heap) + 1, dtype="<u8")
    count = raw.COUNT.build(len(heap))
    segments = _segment_section(layout, version)
    mibs = _mib_entries(ids, heap.mibs, version)
    padding = bytes(-mibs.nbytes % raw.SECTION_ALIGNMENT)
    stack_bytes = ids.itemsize * (2 * len(heap) + len(heap.stacks.values))
    note = encode_note(heap, layout.note)
    header = {"Version": version, "SegmentOffset": raw.HEADER.sizeof()}
    header["MIBOffset"] = header["SegmentOffset"] + len(segments)
    header["StackOffset"] = header["MIBOffset"] + len(count) + mibs.nbytes + len(padding)
    header["TotalSize"] = header["StackOffset"] + len(count) + stack_bytes + len(note)

    out.writelines((raw.HEADER.build(header), segments, count, mibs.data, padding, count))
    for start in range(0, len(heap), _BLOCK_ROWS):
        stacks = heap.stacks.section(start, start + _BLOCK_ROWS).lookup(layout.pcs)
        heads = np.column_stack((ids[start : start + _BLOCK_ROWS], stacks.lengths.astype("<u8")))
        out.write(Ragged.side_by_side([Ragged.from_matrix(heads), stacks]).values.data)
    out.write(note)


def _segment_section(layout: Placement, version: int) -> bytes:
    entries = [
        {
            "Start": segment.start,
            "End": segment.end,
            "Offset": segment.offset,
            "BuildIdSize": len(segment.build_id),
            "BuildId": segment.build_id.ljust(raw.BUILD_ID_BYTES, b"\0"),
        }
        for segment in layout.segments
    ]
    return bytes(PrefixedArray(raw.COUNT, raw.RAW_FORMATS[version].segment).build(entries))


def _mib_entries(ids: Array, mibs: Mibs, version: int) -> Array:
    form = raw.RAW_FORMATS[version]
    columns = {"StackId": ids} | {f.name: mibs[f.column] for f in form.fields if f.rule}
    if form.cell:
        columns["AccessHistogramSize"] = mibs.histograms.lengths
    records = np.zeros(len(ids), dtype_of(raw.mib_head(version)))
    for start in range(0, len(ids), _BLOCK_ROWS):
        block = slice(start, start + _BLOCK_ROWS)
        for name, values in columns.items():
            records[name][block] = values[block]
    if not form.cell or not len(mibs.histograms.values):
        return records.view(np.uint8)
    cells = encode_cells(mibs.histograms.values, form.cell)
    heads = Ragged.from_matrix(records.view(cells.dtype).reshape(len(ids), -1))
    return Ragged.side_by_side([heads, Ragged(cells, mibs.histograms.offsets)]).values


def _require_build_ids(heap: Heap, version: int, name: str) -> None:
    unknown = [module for module in heap.modules if module.program and module.needs_binary]
    if unknown and raw.RAW_FORMATS[version].has_build_ids:
        raise MemprofError(
            f"raw v{version} names a program by build id, which the v1 or v2 input does not hold",
            path=name,
            remedy="give that program with --profiled-binary",
        )


def _require_fit(mibs: Mibs, version: int, name: str) -> None:
    form = raw.RAW_FORMATS[version]
    limits = [(f.name, mibs[f.column], f.largest) for f in form.fields if f.rule]
    if form.cell:
        limits.append(("a histogram count", mibs.histograms.values, largest_count(form.cell)))
    for what, values, limit in limits:
        if (largest := int(values.max(initial=0))) > limit:
            raise MemprofError(
                f"{what} reaches {largest}, and raw v{version} holds at most {limit}",
                path=name,
                remedy=_USE_SNAPSHOT,
            )


def field_losses(mibs: Mibs, version: int) -> list[str]:
    """Return a message for the fields that this version drops, and for those it zeroes."""
    losses = []
    held = [field for field in MEASURED_FIELDS if known_in(version) >> field.tag & 1]
    dropped = [f.name for f in MEASURED_FIELDS if f not in held and mibs.has(f.column).any()]
    if len(mibs.histograms.values) and not raw.RAW_FORMATS[version].cell:
        dropped.append("the access histograms")
    if dropped:
        losses.append(f"v{version} cannot hold {', '.join(dropped)}; to keep all, {_USE_SNAPSHOT}")
    if zeroed := [field.name for field in held if not mibs.has(field.column).all()]:
        losses.append(
            f"the input lacks {', '.join(zeroed)}, and v{version} cannot hold a missing value, "
            f"so 0 is written; to keep them apart, {_USE_SNAPSHOT}"
        )
    return losses


def _losses(heap: Heap, layout: Placement, version: int) -> list[str]:
    form, counts = raw.RAW_FORMATS[version], heap.mibs.histograms.values
    losses = []
    if form.cell:
        rounded = np.count_nonzero(
            decode_cells(encode_cells(counts, form.cell), form.cell) != counts
        )
        if rounded:
            losses.append(
                f"v{version} cannot hold {plural(int(rounded), 'histogram count')} exactly, and "
                f"rounds to {form.cell.mantissa_bits} bits; to lose nothing, {_USE_SNAPSHOT}"
            )
    if any(heap.locations.chains):
        losses.append("a raw file cannot hold the snapshot's names; keep the binaries")
    if form.has_build_ids:
        if unknown := sum(module.needs_binary for module in heap.modules):
            losses.append(
                f"{plural(unknown, 'library', 'libraries')} of the v1 or v2 input got no build "
                "id, and will not match those of other runs; give them with --profiled-binary"
            )
        return losses
    if raw.RAW_FORMATS[heap.origin.raw_version].has_build_ids:
        losses.append(f"v{version} cannot hold build ids, so binaries will match only by size")
    if layout.moved or any(module.program and not module.fixed for module in heap.modules):
        readers = " and ".join(map(str, READERS[version]))
        losses.append(
            f"llvm-profdata {readers} can name only one program, linked with -no-pie; "
            "memprof reads this file all the same"
        )
    return losses
