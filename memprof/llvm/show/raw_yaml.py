"""The YAML of `llvm-profdata show --memory` for a raw file."""

import json
import re
from itertools import pairwise
from typing import BinaryIO

import numpy as np

from memprof.base.arrays import Array, Index
from memprof.base.arrays.interning import factorize
from memprof.base.arrays.joined_text import JoinedText
from memprof.base.arrays.ragged import Ragged
from memprof.llvm.records import LlvmFrame, RecordSet
from memprof.llvm.show.view import AddressSet, View
from memprof.llvm.summary import summarize_records, summary_lines
from memprof.model.mibs import Mibs
from memprof.schemas.raw import RAW_FORMATS
from memprof.schemas.releases import Release

_BATCH = 1 << 13  # contexts
# Each of these starts a group of fields that is formatted once for each distinct set of values.
_GROUP_STARTS = ("AllocCount", "AllocTimestamp", "AllocCpuId", "TotalAccessDensity")
_FRAME = b"""\
      -
        Function: %d
        SymbolName: %s
        LineOffset: %d
        Column: %d
        Inline: %d
"""
_SITE_START = b"    -\n      Callstack:\n"
_NOT_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|:(\s|$)|\s#|\s$|[^\x20-\x7e\w]""")


def write_yaml(view: View, out: BinaryIO, quote_names: bool = False) -> None:
    """Write a raw profile's YAML. `quote_names` quotes symbols that LLVM leaves invalid YAML."""
    if isinstance(view.contents, AddressSet):
        _write_addresses(view, view.contents, out)
    else:
        _write_records(view, view.contents, out, quote_names)


def _write_records(view: View, contents: RecordSet, out: BinaryIO, quote_names: bool) -> None:
    contexts = contents.contexts_by_record()
    if view.release.shows_summary:
        out.write(summary_lines(summarize_records(contents, view.thresholds)))
    figures = {
        "NumMibInfo": len(contexts.values),
        "NumAllocFunctions": int(np.count_nonzero(contexts.lengths)),
        "NumStackOffsets": int(np.count_nonzero(contents.stacks.lengths)) + view.spare_stacks,
    }
    out.write(_head(view, figures) + b"  Records:\n")

    pieces = JoinedText()
    texts = [_frame_text(frame, quote_names) for frame in contents.frames]
    chains = [[texts[frame] for frame in chain] for chain in contents.chains.to_lists()]
    frames = pieces.add(map(b"".join, chains))
    # LLVM opens a list item for every frame of a call site.
    call_sites = pieces.add(b"    -\n".join([b"", *chain]) for chain in chains)
    leads, ending = _leads(pieces, contents, contexts, call_sites)
    blocks = _MibText(pieces, contents.mibs, view.release)
    _write_sites(pieces, contexts.values, leads, contents.stacks, frames, blocks, out)
    pieces.write(ending, out)


def _leads(
    pieces: JoinedText, contents: RecordSet, contexts: Ragged, call_sites: Index
) -> tuple[Ragged, Index]:
    """The pieces between each allocation site and the one before it, and those after the last."""
    calls = contents.locations_by_record().lookup(call_sites)
    heads = pieces.add(
        b"  -\n    FunctionGUID: %d\n%s" % (guid, b"    AllocSites:\n" if len(sites) else b"")
        for guid, sites, _ in contents.records
    )
    site_start, calls_start = pieces.add([_SITE_START, b"    CallSites:\n"])
    parts = [
        Ragged.from_matrix(heads[:, None]),
        _repeated(site_start, contexts.lengths),
        _repeated(calls_start, calls.lengths > 0),
        calls,
    ]
    outline = Ragged.side_by_side(parts).values
    edges = np.append(0, np.flatnonzero(outline == site_start) + 1)
    return Ragged(outline[: edges[-1]], edges), outline[edges[-1] :]


def _repeated(piece: np.int32, counts: Array) -> Ragged:
    return Ragged.from_lengths(np.full(counts.sum(), piece), counts)


def _write_addresses(view: View, contents: AddressSet, out: BinaryIO) -> None:
    count = len(contents.stacks)
    out.write(_head(view, {"NumMibInfo": count, "NumStackOffsets": count}) + b"  Contexts:\n")
    pieces = JoinedText()
    frames = pieces.add(b"      - 0x%X\n" % pc for pc in contents.pcs.tolist())
    leads = _repeated(pieces.add([_SITE_START])[0], np.ones(count, np.int64))
    blocks = _MibText(pieces, contents.mibs, view.release)
    _write_sites(pieces, np.arange(count), leads, contents.stacks, frames, blocks, out)


def _write_sites(
    pieces: JoinedText,
    contexts: Index,
    leads: Ragged,
    stacks: Ragged,
    frames: Index,
    blocks: "_MibText",
    out: BinaryIO,
) -> None:
    for start in range(0, len(contexts), _BATCH):
        batch = contexts[start : start + _BATCH]
        lead = leads.section(start, start + _BATCH)
        parts = [lead, stacks.take(batch).lookup(frames), *blocks.of(batch)]
        pieces.write(Ragged.side_by_side(parts).values, out)


def _head(view: View, figures: dict[str, int]) -> bytes:
    summary = {"Version": view.version, "NumSegments": len(view.segments)} | figures
    lines = ["MemprofProfile:", "  Summary:"]
    lines += (f"    {name}: {figure}" for name, figure in summary.items())
    lines.append("  Segments:")
    for segment in view.segments:
        lines += (
            "  -",
            f"    BuildId: {segment.build_id.hex() or '<None>'}",
            f"    Start: 0x{segment.start:X}",
            f"    End: 0x{segment.end:X}",
            f"    Offset: 0x{segment.offset:X}",
        )
    return "\n".join([*lines, ""]).encode()


def _frame_text(frame: LlvmFrame, quote_names: bool) -> bytes:
    quoted = quote_names and _NOT_PLAIN.search(frame.name)
    name = (json.dumps(frame.name) if quoted else frame.name).encode("utf-8", "surrogateescape")
    return _FRAME % (frame.guid, name, frame.line_offset, frame.column, frame.inline)


class _MibText:
    """The pieces of each context's MemInfoBlock."""

    def __init__(self, pieces: JoinedText, mibs: Mibs, release: Release) -> None:
        form, histograms = RAW_FORMATS[release.writes], mibs.histograms
        columns = {
            "access_histogram_size": histograms.lengths,
            "access_histogram": np.zeros(len(mibs), np.uint64),
        } | mibs.columns
        edges = [n for n, field in enumerate(form.fields) if field.name in _GROUP_STARTS]
        groups = []
        for start, stop in pairwise([*edges, len(form.fields)]):
            fields = form.fields[start:stop]
            title = b"" if start else b"      MemInfoBlock:\n"
            lines = b"".join(b"        %s: %%d\n" % field.name.encode() for field in fields)
            groups.append(pieces.add_numbers(title + lines, [columns[f.column] for f in fields]))
        self._fields = np.column_stack(groups)

        self._histograms: list[Ragged] = []
        if form.cell and len(histograms.values):
            present = histograms.lengths > 0
            label, end = (
                _repeated(piece, present)
                for piece in pieces.add([b"        AccessHistogramValues:", b"\n"])
            )
            counts, codes = factorize(histograms.values)
            texts = pieces.add(b" %d" % count for count in counts.tolist())
            cells = Ragged(texts[codes], histograms.offsets)
            self._histograms = [label, cells, end]

    def of(self, contexts: Index) -> list[Ragged]:
        histograms = [part.take(contexts) for part in self._histograms]
        return [Ragged.from_matrix(self._fields[contexts]), *histograms]
