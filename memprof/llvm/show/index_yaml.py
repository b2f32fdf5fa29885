"""The HeapProfileRecords YAML that `llvm-profdata show --memory` prints for an index."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import numpy as np

from memprof.base.arrays import Index
from memprof.base.arrays.joined_text import JoinedText
from memprof.base.arrays.ragged import Ragged
from memprof.formats.indexed.profile import DataAccess
from memprof.llvm.show.view import IndexView
from memprof.llvm.summary import summarize_index, summary_lines
from memprof.schemas.indexed import FIRST_TO_OMIT_EMPTY, FIRST_WITH_CALLEES

_BATCH = 4096  # sites
_WRAP_COLUMN = 80
_PLAIN = re.compile(r"[\w^.]([\w^.,\t -]*[\w^.,-])?", re.ASCII)
_NOT_TEXT = re.compile(
    r"null|true|false|\.(inf|nan)|0x[0-9a-f]+|0o[0-7]+|(\d+\.?\d*|\.\d+)(e-?\d+)?", re.IGNORECASE
)


def write_index_yaml(view: IndexView, out: BinaryIO, with_names: bool = False) -> None:
    """Write an index as YAML. `with_names` writes known function names in place of GUIDs."""
    profile, is_newest = view.profile, view.release.number >= FIRST_TO_OMIT_EMPTY
    if view.release.shows_summary:
        out.write(_summary(view, is_newest))
    out.write(b"---\n")
    if len(profile.guids):
        out.write(b"HeapProfileRecords:\n")
        _Records(view, with_names).write(out)
    elif not is_newest:
        out.write(b"HeapProfileRecords: []\n")
    elif not any(profile.data_access):
        out.write(b"{}\n")
    lines = _data_access(_sorted(profile.data_access) if is_newest else profile.data_access)
    out.write("".join(f"{line}\n" for line in (*lines, "...")).encode("utf-8", "backslashreplace"))


def _summary(view: IndexView, with_data: bool) -> bytes:
    profile = view.profile
    text = summary_lines(profile.summary or summarize_index(profile, view.thresholds))
    if with_data and any(profile.data_access):
        labels = (
            "hot symbols and string literals",
            "known cold symbols",
            "known cold string literals",
        )
        for label, items in zip(labels, profile.data_access, strict=True):
            text += f"#   Num {label}: {len(items)}\n".encode()
    return text


class _Records:
    """Writes the records site by site. The text between two sites is the second one's "lead"."""

    def __init__(self, view: IndexView, with_names: bool) -> None:
        self._profile, self._pieces = view.profile, JoinedText()
        self._is_map = view.release.number >= FIRST_WITH_CALLEES
        self._omits_empty = view.release.number >= FIRST_TO_OMIT_EMPTY
        self._hex = "{:#x}" if self._is_map else "{:#018x}"
        self._names = view.profile.names if with_names else {}
        texts = [
            f"{{ Function: {self._function(guid)}, LineOffset: {offset}, Column: {column}, "
            f"IsInlineFrame: {'true' if inline else 'false'} }}\n".encode()
            for guid, offset, column, inline in view.profile.frames.tolist()
        ]
        # A first frame's indentation is part of its site's lead.
        indents = (b"", b" " * 10 + b"- ", b" " * (10 if self._is_map else 8) + b"- ")
        self._frames = np.stack([self._pieces.add(i + text for text in texts) for i in indents])

    def write(self, out: BinaryIO) -> None:
        profile = self._profile
        allocs, calls = profile.alloc_sites, profile.call_sites
        count = len(allocs.values)
        numbers = Ragged.side_by_side(
            [
                Ragged(np.arange(count), allocs.offsets),
                Ragged(np.arange(len(calls.values)) + count, calls.offsets),
            ]
        ).values
        stacks = np.append(allocs.values, calls.values)
        leads, ending = self._leads()
        tails = Ragged.stacked([self._blocks(), self._callees()])
        for start in range(0, len(numbers), _BATCH):
            batch = numbers[start : start + _BATCH]
            frames = profile.stacks.take(stacks[batch])
            styles = np.repeat(np.where(batch < count, 1, 2), frames.lengths)
            styles[frames.starts] = 0
            lines = Ragged(self._frames[styles, frames.values], frames.offsets)
            parts = [Ragged.from_matrix(leads[batch, None]), lines, tails.take(batch)]
            self._pieces.write(Ragged.side_by_side(parts).values, out)
        out.write(ending)

    def _leads(self) -> tuple[Index, bytes]:
        """The piece before each allocation site, then each call site; and the text after all."""
        profile = self._profile
        call = "      - Frames:\n          - " if self._is_map else "      - - "
        kinds = (
            ("AllocSites", profile.alloc_sites, "      - Callstack:\n          - "),
            ("CallSites", profile.call_sites, call),
        )
        leads = [np.full(len(sites.values), self._piece(opening)) for _, sites, opening in kinds]
        between: list[str] = []
        for record, guid in enumerate(profile.guids.tolist()):
            between.append(f"  - {_key('GUID')}{self._function(guid)}\n")
            for (key, sites, opening), pieces in zip(kinds, leads, strict=True):
                if sites.lengths[record]:
                    text = "".join([*between, f"    {key}:\n", opening])
                    pieces[sites.offsets[record]] = self._piece(text)
                    between.clear()
                elif not self._omits_empty:
                    between.append(f"    {_key(key)}[]\n")
        return np.concatenate(leads), "".join(between).encode()

    def _blocks(self) -> Ragged:
        fields = sorted(self._profile.fields, key=lambda field: field.tag)
        lines = "".join(f"          {_key(field.name)}%d\n" for field in fields)
        columns = [self._profile.mibs[field.column] for field in fields]
        blocks = self._pieces.add_numbers(f"        MemInfoBlock:\n{lines}".encode(), columns)
        return Ragged.from_matrix(blocks[:, None])

    def _callees(self) -> Ragged:
        callees = self._profile.callees
        is_listed = (callees.lengths > 0) & self._is_map
        texts = (
            _flow(f"        {_key('CalleeGuids')}", map(self._function, guids)) + "\n"
            for guids in callees.take(is_listed).to_lists()
        )
        return Ragged.from_lengths(self._pieces.add(map(str.encode, texts)), is_listed)

    def _function(self, guid: int) -> str:
        if guid not in self._names:
            return self._hex.format(guid)
        name = self._names[guid]
        return json.dumps(name) if "," in name else _scalar(name)  # it may stand in braces

    def _piece(self, text: str) -> np.int32:
        return np.int32(self._pieces.add([text.encode()])[0])


def _key(name: str) -> str:
    return f"{name + ':':<16} "


def _flow(lead: str, items: Iterable[str]) -> str:
    """A list in brackets, wrapped as LLVM wraps it."""
    lines = [lead + "[ "]
    for item in items:
        if len(lines[-1]) > _WRAP_COLUMN:
            lines.append(" " * (len(lead) + 2))
        lines[-1] += f"{item}, "
    return "\n".join(lines).removesuffix(", ") + " ]"


def _sorted(data: DataAccess) -> DataAccess:
    sampled = sorted(data.sampled, key=lambda record: -record.access_count)
    return DataAccess(
        tuple(sampled), tuple(sorted(data.cold_symbols)), tuple(sorted(data.cold_hashes))
    )


def _data_access(data: DataAccess) -> Iterator[str]:
    if any(data):
        yield "DataAccessProfiles:"
    if data.sampled:
        yield "  SampledRecords:"
    for symbol, access_count, locations in data.sampled:
        is_name = isinstance(symbol, str)
        yield f"    - {_key('Symbol' if is_name else 'Hash')}{_scalar(symbol)}"
        yield f"      {_key('AccessCount')}{access_count}"
        if locations:
            yield "      Locations:"
        for file, line in locations:
            yield f"        - {_key('FileName')}{_scalar(file)}"
            yield f"          {_key('Line')}{line}"
    if data.cold_symbols:
        yield "  KnownColdSymbols:"
        yield from (f"    - {_scalar(symbol)}" for symbol in data.cold_symbols)
    if data.cold_hashes:
        yield _flow(f"  {_key('KnownColdStrHashes')}", map(str, data.cold_hashes))


def _scalar(value: str | int) -> str:
    if isinstance(value, int) or (_PLAIN.fullmatch(value) and not _NOT_TEXT.fullmatch(value)):
        return str(value)
    if value.isascii() and value.isprintable():
        return "'" + value.replace("'", "''") + "'"
    return json.dumps(value, ensure_ascii=not value.isprintable())
