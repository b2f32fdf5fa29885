"""Read the HeapProfileRecords YAML, in the form of any release."""

import re
from typing import Any

import numpy as np

from memprof.base.arrays.ragged import Ragged
from memprof.base.files.source import Source
from memprof.base.files.text import decode_text
from memprof.base.files.yaml_tree import BadYamlError, YamlMap, YamlText, load_yaml
from memprof.base.notices import warn
from memprof.base.units import human_bytes, plural
from memprof.errors import MemprofError
from memprof.formats.indexed.guids import identify
from memprof.formats.indexed.profile import (
    FRAME_DTYPE,
    MAX_FRAMES,
    DataAccess,
    IndexedProfile,
    SampledData,
    stored_mibs,
)
from memprof.schemas.indexed import HINT_FIELDS
from memprof.schemas.mib import MIB_FIELDS

MAX_YAML_BYTES = 256 << 20

_BITS = {field.name: 8 * field.type.sizeof() for field in MIB_FIELDS}
_FRAME_KEYS = FRAME_DTYPE.names or ()
_NUMBER = re.compile(r"0[xX][0-9a-fA-F]{1,64}|0[bB][01]{1,64}|0o?[0-7]{1,64}|0|[1-9][0-9]{0,19}")
_TRUTH = {"true": 1, "yes": 1, "on": 1, "y": 1, "false": 0, "no": 0, "off": 0, "n": 0}
# Most of a file is frames as LLVM prints them. Each becomes one tagged scalar before it is parsed.
_PRINTED_FRAME = re.compile(
    r"(?m)- \{ Function: (0x\w+), LineOffset: (\d+), Column: (\d+), IsInlineFrame: (\w+) \}$"
)
_FRAME_TAG = "!frame"
_NO_ITEMS = ("~", "null", "Null", "NULL")
# LLVM's parser accepts tabs before a comment, which others refuse.
_INDENTED_COMMENT = re.compile(r"\n *\t[ \t]*#")
_CONTENT = re.compile(r"(?m)^(?!%|(?:---|\.\.\.)\s)[ \t]*[^\s#]|^--- +[^\s#!]")
_DOCUMENT_MARK = re.compile(r"\n(---|\.\.\.)(?!\S)")


def read_yaml(source: Source) -> IndexedProfile:
    name, data = source.name, source.data
    if len(data) > MAX_YAML_BYTES:
        raise MemprofError(
            f"is larger than {human_bytes(MAX_YAML_BYTES)}, the limit for YAML",
            path=name,
            remedy="name the indexed file that it was printed from",
        )
    try:
        return _Builder(name).profile(_first_document(name, decode_text(data[:])))
    except BadYamlError as error:
        cause = f"line {error.line}: {error}" if error.line else str(error)
    raise MemprofError(
        f"damaged or cut-off HeapProfileRecords YAML ({cause})",
        path=name,
        remedy="correct it, or print it again with `memprof show`",
    )


def _first_document(name: str, text: str) -> Any:
    """LLVM reads the first document that is not empty, and does not look at what follows."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    content = _CONTENT.search(text)
    end = _DOCUMENT_MARK.search(text, content.start()) if content else None
    if re.match(r"---\s+# MemProfSummary:", text) and not (end and end[1] == "..."):
        raise BadYamlError("it was printed by a tool, but lacks the closing `...`")
    if end and "HeapProfileRecords" in text[end.end() :]:
        warn(
            f"{name}: only its first YAML document is read, as LLVM does; give each profile as a "
            "file of its own"
        )
    text = _INDENTED_COMMENT.sub("\n#", text[: end.start() + 1] if end else text)
    documents = load_yaml(_PRINTED_FRAME.sub(rf"- {_FRAME_TAG} \1 \2 \3 \4", text))
    if not documents:
        raise BadYamlError("it holds no document")
    return documents[0].root


class _Builder:
    def __init__(self, name: str) -> None:
        self._name = name
        self._line = 1  # of the last map that was opened
        self._frames: dict[tuple[int, ...], int] = {}
        self._printed: dict[str, int] = {}
        self._stacks: dict[tuple[int, ...], int] = {}
        self._blocks: list[dict[str, int]] = []
        self._callees: list[list[int]] = []
        self._names: dict[int, str] = {}

    def profile(self, document: Any) -> IndexedProfile:
        top = self._map(document, (), ("HeapProfileRecords", "DataAccessProfiles"))
        nodes = self._list(top, "HeapProfileRecords")
        records: dict[int, tuple[list[int], list[int]]] = {}
        for node in nodes:
            record = self._map(node, ("GUID",), ("AllocSites", "CallSites"))
            if (guid := self._guid(record["GUID"])) not in records:
                records[guid] = (
                    list(map(self._alloc_site, self._list(record, "AllocSites"))),
                    self._call_sites(self._list(record, "CallSites")),
                )
        if repeated := len(nodes) - len(records):
            warn(
                f"{self._name}: skipped {plural(repeated, 'record')} whose GUID came before, "
                "as LLVM does; join each function's sites in one record"
            )
        named = set().union(*self._blocks)
        fields = tuple(field for field in MIB_FIELDS if field.name in named) or HINT_FIELDS
        columns = {
            field.column: np.array([block.get(field.name, 0) for block in self._blocks], np.uint64)
            for field in fields
        }
        return IndexedProfile(
            fields,
            np.array(list(self._frames), FRAME_DTYPE),
            Ragged.from_lists(list(self._stacks), np.int32),
            np.array(list(records), np.uint64),
            Ragged.from_lists([allocs for allocs, _ in records.values()], np.int64),
            stored_mibs(columns, len(self._blocks)),
            Ragged.from_lists([calls for _, calls in records.values()], np.int64),
            Ragged.from_lists(self._callees, np.uint64),
            self._data_access(top.get("DataAccessProfiles") or YamlMap()),
            names=self._names,
            path=self._name,
        )

    def _alloc_site(self, node: Any) -> int:
        site = self._map(node, ("Callstack", "MemInfoBlock"))
        stack = self._stack(self._list(site, "Callstack"))
        block = self._map(site["MemInfoBlock"], (), tuple(_BITS))
        self._blocks.append({key: self._number(text, _BITS[key]) for key, text in block.items()})
        return stack

    def _call_sites(self, nodes: list[Any]) -> list[int]:
        """Read a function's call sites, and skip those with no frames."""
        stacks = []
        for node in nodes:
            bare = isinstance(node, list)  # LLVM 20's form
            site = self._map(YamlMap(Frames=node) if bare else node, ("Frames",), ("CalleeGuids",))
            if frames := self._list(site, "Frames"):
                self._callees.append(list(map(self._guid, self._list(site, "CalleeGuids"))))
                stacks.append(self._stack(frames))
        return stacks

    def _stack(self, nodes: list[Any]) -> int:
        if not 0 < len(nodes) <= MAX_FRAMES:
            raise self._invalid(f"a stack has {len(nodes):,} frames, not 1 to {MAX_FRAMES:,}")
        return self._stacks.setdefault(tuple(map(self._frame, nodes)), len(self._stacks))

    def _frame(self, node: Any) -> int:
        if isinstance(node, YamlText) and node.tag == _FRAME_TAG:
            if node not in self._printed:
                values = zip(_FRAME_KEYS, node.split(), strict=False)
                self._printed[node] = self._frame(YamlMap(values))
            return self._printed[node]
        function, offset, column, inline = map(self._map(node, _FRAME_KEYS).get, _FRAME_KEYS)
        if (flag := _TRUTH.get(self._text(inline).lower())) is None:
            raise self._invalid(f"{inline!r:.40} is neither true nor false")
        frame = (self._guid(function), self._number(offset, 32), self._number(column, 32), flag)
        return self._frames.setdefault(frame, len(self._frames))

    def _data_access(self, node: Any) -> DataAccess:
        part = self._map(node, (), ("SampledRecords", "KnownColdSymbols", "KnownColdStrHashes"))
        return DataAccess(
            tuple(map(self._sampled, self._list(part, "SampledRecords"))),
            tuple(map(self._text, self._list(part, "KnownColdSymbols"))),
            tuple(map(self._number, self._list(part, "KnownColdStrHashes"))),
        )

    def _sampled(self, node: Any) -> SampledData:
        record = self._map(node, (), ("Symbol", "Hash", "AccessCount", "Locations"))
        places = [
            self._map(place, (), ("FileName", "Line")) for place in self._list(record, "Locations")
        ]
        return SampledData(
            self._text(record["Symbol"])
            if "Symbol" in record
            else self._number(record.get("Hash")),
            self._number(record.get("AccessCount", "0")),
            tuple(
                (self._text(place.get("FileName", "")), self._number(place.get("Line", "0"), 32))
                for place in places
            ),
        )

    def _map(self, node: Any, required: tuple[str, ...], optional: tuple[str, ...] = ()) -> YamlMap:
        if not isinstance(node, YamlMap):
            raise self._invalid(f"a map with {(required or optional)[0]} is expected")
        self._line = node.line or self._line
        if unknown := [key for key in node if key not in required and key not in optional]:
            raise self._invalid(f"the key {unknown[0]!r:.40} is unknown")
        if missing := [key for key in required if key not in node]:
            raise self._invalid(f"{missing[0]} is missing")
        return node

    def _list(self, parent: YamlMap, key: str) -> list[Any]:
        items = parent.get(key) or []
        if items in _NO_ITEMS:
            return []
        if not isinstance(items, list):
            raise self._invalid(f"{key} is not a list")
        return items

    def _text(self, node: Any) -> str:
        if not isinstance(node, str):
            raise self._invalid("a name or a number is expected")
        return node

    def _number(self, node: Any, bits: int = 64) -> int:
        if _NUMBER.fullmatch(self._text(node)):
            value = int(node, 8 if node.isdigit() and node.startswith("0") else 0)
            if not value >> bits:
                return value
        raise self._invalid(f"{node!r:.40} is not an unsigned number of {bits} bits")

    def _guid(self, node: Any) -> int:
        if self._text(node).lower().startswith("0x"):
            return self._number(node)
        if not node or node.isdigit():
            raise self._invalid(f"{node!r:.40} is neither a GUID in hex (0x...) nor a function")
        guid, self._names[guid] = identify(node)
        return guid

    def _invalid(self, fault: str) -> BadYamlError:
        return BadYamlError(f"near line {self._line}: {fault}")
