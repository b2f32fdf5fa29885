"""The YAML of `llvm-profdata show --memory` for a raw file."""

import json
import re
from typing import BinaryIO

import numpy as np

from memprof.analysis.hotness import COLD, classify
from memprof.base.arrays import Index, first_positions
from memprof.base.arrays.interning import number_rows
from memprof.base.arrays.joined_text import JoinedText
from memprof.base.arrays.ragged import Ragged
from memprof.llvm.records import LlvmFrame, RecordSet
from memprof.llvm.show.view import AddressSet, View
from memprof.model.mibs import Mibs
from memprof.schemas.raw import RAW_FORMATS
from memprof.schemas.releases import Release

_BATCH = 4096  # contexts
_FRAME = b"""\
      -
        Function: %d
        SymbolName: %s
        LineOffset: %d
        Column: %d
        Inline: %d
"""
_NOT_PLAIN = re.compile(r"""^[-?:,\[\]{}#&*!|>'"%@`\s]|:(\s|$)|\s#|\s$|[^\x20-\x7e\w]""")


def write_yaml(view: View, out: BinaryIO, quote_names: bool = False) -> None:
    """LLVM prints a symbol as it is. `quote_names` quotes one that would break the YAML."""
    if isinstance(view.contents, AddressSet):
        _write_addresses(view, view.contents, out)
    else:
        _write_records(view, view.contents, out, quote_names)


def summary_comment(stacks: Ragged, mibs: Mibs, printed: Index) -> bytes:
    """The MemProfSummary of the `printed` contexts. Of equal stacks, the first one counts."""
    distinct, numbers = number_rows(stacks)
    firsts = first_positions(numbers[printed], len(distinct))
    counted = printed[firsts[firsts < len(printed)]]
    cold = classify(mibs)[counted] == COLD  # `show` never calls a context hot
    sizes = mibs["total_size"][counted]
    maxima = sizes[cold].max(initial=0), sizes[~cold].max(initial=0)
    return summary_lines(len(counted), int(np.count_nonzero(cold)), 0, *maxima, 0)


def summary_lines(*figures: int) -> bytes:
    """Three counts of contexts, then three largest sizes."""
    names = [f"Total {kind}contexts" for kind in ("", "cold ", "hot ")]
    names += (f"Maximum {kind} context total size" for kind in ("cold", "warm", "hot"))
    lines = (f"#   {name}: {figure}\n" for name, figure in zip(names, figures, strict=True))
    return ("---\n# MemProfSummary:\n" + "".join(lines)).encode()


def _write_records(view: View, contents: RecordSet, out: BinaryIO, quote_names: bool) -> None:
    records = contents.records
    printed = np.concatenate([np.zeros(0, np.int64), *(record.alloc_sites for record in records)])
    if view.release.shows_summary:
        out.write(summary_comment(contents.frame_stacks()[2], contents.mibs, printed))
    figures = {
        "NumMibInfo": len(printed),
        "NumAllocFunctions": sum(len(record.alloc_sites) > 0 for record in records),
        "NumStackOffsets": int(np.count_nonzero(contents.stacks.lengths)) + view.spare_stacks,
    }
    out.write(_head(view, figures) + b"  Records:\n")

    pieces = JoinedText()
    chains = [[_frame_text(frame, quote_names) for frame in chain] for chain in contents.chains]
    frames = pieces.add(map(b"".join, chains))
    # What stands before an allocation site: for the first of a record, all since the last site.
    site_start = b"    -\n      Callstack:\n"
    leads = np.full(len(printed), pieces.add([site_start])[0])
    between: list[bytes] = []
    position = 0
    for record in records:
        between.append(b"  -\n    FunctionGUID: %d\n" % record.guid)
        if len(record.alloc_sites):
            leads[position] = pieces.add([b"".join([*between, b"    AllocSites:\n", site_start])])[
                0
            ]
            position += len(record.alloc_sites)
            between.clear()
        if record.call_sites:
            between.append(b"    CallSites:\n")
            # LLVM opens a list item for every frame of a call site.
            between += (b"    -\n" + text for site in record.call_sites for text in chains[site])
    blocks = _MibText(pieces, contents.mibs, view.release)
    _write_sites(pieces, printed, leads, contents.stacks, frames, blocks, out)
    out.write(b"".join(between))


def _write_addresses(view: View, contents: AddressSet, out: BinaryIO) -> None:
    count = len(contents.stacks)
    out.write(_head(view, {"NumMibInfo": count, "NumStackOffsets": count}) + b"  Contexts:\n")
    pieces = JoinedText()
    frames = pieces.add(b"      - 0x%X\n" % pc for pc in contents.pcs.tolist())
    leads = np.full(count, pieces.add([b"    -\n      Callstack:\n"])[0])
    blocks = _MibText(pieces, contents.mibs, view.release)
    _write_sites(pieces, np.arange(count), leads, contents.stacks, frames, blocks, out)


def _write_sites(
    pieces: JoinedText,
    contexts: Index,
    leads: Index,
    stacks: Ragged,
    frames: Index,
    blocks: "_MibText",
    out: BinaryIO,
) -> None:
    for start in range(0, len(contexts), _BATCH):
        batch = contexts[start : start + _BATCH]
        lead = Ragged.from_matrix(leads[start : start + _BATCH, None])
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
        derived = {"access_histogram_size": histograms.lengths, "access_histogram": np.zeros(1)}
        columns = []
        text = b"      MemInfoBlock:\n"  # a field that never varies joins the next one's piece
        for field in form.fields:
            values = (derived | mibs.columns)[field.column]
            line = b"        %s: %%d\n" % field.name.encode()
            if len(values) and values.min() == values.max():
                text += line % int(values[0])
            else:
                columns.append(pieces.add_numbers(text + line, values))
                text = b""
        columns.append(np.full(len(mibs), pieces.add([text])[0]))
        self._fields = np.column_stack(columns) if len(mibs) else np.zeros((0, 1), np.int32)

        self._histograms: list[Ragged] = []
        if form.cell and len(histograms.values):
            present = histograms.lengths > 0
            label, end = (
                Ragged.from_lengths(np.full(np.count_nonzero(present), piece), present)
                for piece in pieces.add([b"        AccessHistogramValues:", b"\n"])
            )
            cells = Ragged(pieces.add_numbers(b" %d", histograms.values), histograms.offsets)
            self._histograms = [label, cells, end]

    def of(self, contexts: Index) -> list[Ragged]:
        histograms = [part.take(contexts) for part in self._histograms]
        return [Ragged.from_matrix(self._fields[contexts]), *histograms]
