"""A snapshot's modules, named locations, processes, types and holders, as JSON."""

import json
from typing import Any, NamedTuple

import numpy as np

from memprof.formats.json_values import typed, unsigned
from memprof.formats.snapshot.holders import decode_holders, encode_holders
from memprof.formats.stored_identities import decode_identities
from memprof.formats.stored_processes import decode_commands, encode_commands, encode_processes
from memprof.formats.stored_sampling import decode_sampling, encode_sampling
from memprof.formats.stored_shares import encode_shares
from memprof.model.frames import BlockUse, Frame, SourcePath, source_checksums
from memprof.model.heap import Heap, Locations
from memprof.model.holders import HolderTree
from memprof.model.modules import Module
from memprof.model.origin import HeapOrigin
from memprof.model.types import AllocationType, decode_table, encode_table
from memprof.schemas.raw import BUILD_ID_BYTES, RAW_FORMATS

_U32_MAX = 2**32 - 1
# The keys that older snapshots lack, and what they then read as.
_DEFAULTS: dict[str, Any] = {
    "lacks_probe": True,
    "processes": [],
    "types": None,
    "commands": [],
    "holders": {},
    "shares": None,
}


class SnapshotTables(NamedTuple):
    origin: HeapOrigin
    modules: tuple[Module, ...]
    locations: Locations
    processes: Any  # still as JSON: they need the contexts' columns
    types: tuple[AllocationType, ...] | None
    holders: dict[str, HolderTree]
    shares: Any  # still as JSON: they need the number of contexts


def encode_tables(heap: Heap) -> bytes:
    strings: dict[str, int] = {}

    def text(value: str) -> int:
        return strings.setdefault(value, len(strings))

    def frame(f: Frame) -> list[int]:
        place = [text(f.function), text(f.file), f.line, f.column]
        function = [text(f.decl_file), f.decl_line, int(f.from_dwarf)]
        return [*place, *function, int(f.block_use), *map(text, f.folded_with)]

    document = {
        "raw_version": heap.origin.raw_version,
        "runs": heap.runs,
        "lacks_probe": heap.origin.lacks_probe,
        **encode_sampling(heap.origin),
        "types": heap.types and encode_table(heap.types.table),
        "holders": encode_holders(heap.holders),
        "shares": encode_shares(heap.shares),
        "processes": encode_processes(heap.processes),
        "identities": heap.origin.identities,
        "commands": encode_commands(heap.origin.commands),
        "modules": [
            {
                "build_id": module.build_id.hex(),
                "name": module.name,
                "ranges": module.ranges,
                "file_offsets": module.file_offsets,
                "by_offset": module.by_offset,
                "twin": module.twin,
                "program": module.program,
                "fixed": module.fixed,
            }
            for module in heap.modules
        ],
        "locations": {
            "module": heap.locations.modules.tolist(),
            "address": heap.locations.addresses.tolist(),
            "frames": [list(map(frame, chain)) for chain in heap.locations.chains],
        },
        "strings": list(strings),
        "source_checksums": source_checksums(heap.locations.chains),
    }
    return json.dumps(document, separators=(",", ":")).encode()


def decode_tables(encoded: bytes) -> SnapshotTables:
    """Decode the JSON of any snapshot version. Raises ValueError if it is damaged."""
    try:
        document = _DEFAULTS | json.loads(encoded)
        modules = tuple(map(_module, document["modules"]))
        strings = _strings(document)
        table = document["locations"]
        rows = list(zip(table["module"], table["address"], table["frames"], strict=True))
        locations = Locations(
            np.array([unsigned(module, len(modules) - 1) for module, _, _ in rows], np.int32),
            np.array([unsigned(address) for _, address, _ in rows], np.uint64),
            tuple(tuple(_frame(strings, *frame) for frame in frames) for _, _, frames in rows),
        )
        if unsigned(document["raw_version"]) not in RAW_FORMATS or not document["runs"]:
            raise ValueError("an unknown raw version, or no runs")
        origin = HeapOrigin(
            document["raw_version"],
            unsigned(document["runs"]),
            lacks_probe=typed(document["lacks_probe"], bool),
            **decode_sampling(document),
            identities=decode_identities(document),
            commands=decode_commands(document["commands"]),
        )
        types = None if document["types"] is None else decode_table(document["types"])
        holders = decode_holders(document["holders"])
        return SnapshotTables(
            origin, modules, locations, document["processes"], types, holders, document["shares"]
        )
    except (KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"its tables are malformed ({error!r})") from error


def _strings(document: dict[str, Any]) -> list[str]:
    checksums = typed(document.get("source_checksums", {}), dict)
    return [
        SourcePath.of(text, text, (typed(each, str) for each in checksums[text]))
        if typed(text, str) in checksums
        else text
        for text in document["strings"]
    ]


def _module(entry: dict[str, Any]) -> Module:
    module = Module(
        bytes.fromhex(entry["build_id"]),
        tuple((unsigned(start, unsigned(end)), end) for start, end in entry["ranges"]),
        typed(entry["by_offset"], bool),
        unsigned(entry["twin"]),
        typed(entry["program"], bool),
        typed(entry["fixed"], bool),
        tuple(map(unsigned, entry["file_offsets"])),
        typed(entry["name"], str),
    )
    has_code = bool(module.ranges) or not module.is_real
    offsets_fit = len(module.file_offsets) in (0, len(module.ranges))
    if len(module.build_id) > BUILD_ID_BYTES or not has_code or not offsets_fit:
        raise ValueError(f"module {module.identity} is malformed")
    return module


def _frame(
    strings: list[str],
    function: int,
    file: int,
    line: int,
    column: int,
    decl_file: int,
    decl_line: int,
    from_dwarf: int,
    block_use: int = 0,  # from version 2, as what follows
    *folded_with: int,
) -> Frame:
    texts = (function, file, decl_file, *folded_with)
    name, path, home, *twins = (strings[unsigned(n, len(strings) - 1)] for n in texts)
    line, column, decl_line = (unsigned(n, _U32_MAX) for n in (line, column, decl_line))
    return Frame(
        name,
        path,
        line,
        column,
        home,
        decl_line,
        bool(from_dwarf),
        folded_with=tuple(twins),
        block_use=BlockUse(unsigned(block_use)),
    )
