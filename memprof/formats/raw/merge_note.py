"""The note at the end of a merged dump, which holds the data that LLVM's raw format cannot."""

import json
from dataclasses import replace

import numpy as np
from construct import ConstructError

from memprof.base.arrays.ragged import Ragged
from memprof.errors import MemprofError
from memprof.formats.json_values import typed
from memprof.formats.raw.file_part import FilePart
from memprof.formats.stored_identities import decode_identities
from memprof.formats.stored_processes import (
    decode_commands,
    decode_processes,
    encode_changes,
    encode_commands,
    encode_processes,
)
from memprof.formats.stored_sampling import decode_sampling, encode_sampling
from memprof.formats.stored_shares import decode_shares, encode_shares
from memprof.model.dump import Dump, MergeNote
from memprof.model.heap import Heap
from memprof.model.measures import ACCESS_COLUMNS, MEASURES, OPTIONAL_MEASURES
from memprof.schemas import raw

_OWN_COLUMNS = [measure.column for measure in OPTIONAL_MEASURES]


def encode_note(heap: Heap, note: MergeNote) -> bytes:
    head = {"Version": max(raw.MERGE_NOTE_VERSIONS), "Runs": note.runs, "Flags": note.flags}
    return bytes(raw.MERGE_NOTE.build(head)) + _encode_probe_part(heap)


def with_note(dump: Dump, rest: FilePart) -> Dump:
    """Return the dump with the data of its note, if `rest`, the bytes after its stacks, is one."""
    if rest.data[: len(raw.MERGE_NOTE_MAGIC)] != raw.MERGE_NOTE_MAGIC:
        return dump
    try:
        version = raw.MERGE_NOTE_HEAD.parse(rest.data).Version
        if version not in raw.MERGE_NOTE_VERSIONS:
            raise MemprofError(
                f"its merge note at byte {rest.offset} has version {version}, and this memprof "
                f"reads up to {max(raw.MERGE_NOTE_VERSIONS)}",
                path=rest.file,
                offset=rest.offset,
                remedy="upgrade memprof",
            )
        note = raw.MERGE_NOTE.parse(rest.data)
        if len(note.Flags) != len(dump.segments) or not note.Runs:
            raise rest.damaged(0, "the merge note does not fit its dump")
        dump = replace(dump, note=MergeNote(note.Runs, tuple(note.Flags)))
        if version == 1:
            return dump
        return _with_probe_part(dump, rest.data[len(raw.MERGE_NOTE.build(note)) :])
    except (ConstructError, OverflowError) as error:
        raise rest.damaged(0, "the merge note is cut off") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise rest.damaged(0, f"the merge note is malformed ({error})") from error


def _encode_probe_part(heap: Heap) -> bytes:
    mibs = heap.mibs
    everywhere = [column for column in MEASURES if mibs.has(column).all()]
    partly = [column for column in MEASURES if column not in everywhere and mibs.has(column).any()]
    measures = [column for column in _OWN_COLUMNS if column in everywhere + partly]
    document = {
        "lacks_probe": heap.origin.lacks_probe,
        "measures": measures,
        "unmeasured": [column for column in ACCESS_COLUMNS if column not in everywhere + partly],
        "partly_known": partly,
        **encode_sampling(heap.origin),
        "shares": encode_shares(heap.shares),
        "processes": encode_processes(heap.processes),
        "identities": heap.origin.identities,
        "commands": encode_commands(heap.origin.commands),
    }
    samples, changes = encode_changes(heap.processes, len(heap))
    arrays = [mibs[column] for column in measures]
    if partly:
        lacks = [(~mibs.has(column)).astype(np.uint64) << bit for bit, column in enumerate(partly)]
        arrays.append(np.bitwise_or.reduce(lacks))
    arrays += (samples.lengths, samples.values, changes.values)
    head = raw.PROBE_NOTE.build(json.dumps(document, separators=(",", ":")).encode())
    return b"".join([head, *(array.astype("<u8").tobytes() for array in arrays)])


def _with_probe_part(dump: Dump, data: memoryview) -> Dump:
    size = int.from_bytes(data[: raw.COUNT.sizeof()], "little")
    if size > len(data):
        raise ValueError("its JSON runs past the end")
    text = raw.PROBE_NOTE.parse(data)
    document, rest = json.loads(text), data[len(raw.PROBE_NOTE.build(text)) :]
    measures, unmeasured = document["measures"], document["unmeasured"]
    partly = typed(document.get("partly_known", []), list)
    if not set(measures) <= set(_OWN_COLUMNS) or not {*unmeasured, *partly} <= set(MEASURES):
        raise ValueError("it names an unknown measure")
    words, count = np.frombuffer(rest, "<u8"), len(measures) + bool(partly) + 1
    columns, lists = np.split(words, [count * len(dump.stack_of_mib)])
    *values, lengths = columns.reshape(count, len(dump.stack_of_mib)).copy()
    lacks = values.pop() if partly else np.zeros(0, np.uint64)
    missing = {column: lacks >> bit & 1 == 1 for bit, column in enumerate(dict.fromkeys(partly))}
    if lengths.max(initial=0) > len(lists) or 2 * int(lengths.sum()) != len(lists):
        raise ValueError("its timeline does not fit")
    samples, changes = (
        Ragged.from_lengths(half, lengths.astype(np.int64))
        for half in np.split(lists.astype(np.int64), 2)
    )
    return replace(
        dump,
        columns=dump.columns | dict(zip(measures, values, strict=True)),
        processes=decode_processes(document["processes"], samples, changes),
        note=dump.note and dump.note._replace(identities=decode_identities(document)),
        commands=decode_commands(document.get("commands", [])),
        shares=decode_shares(document.get("shares"), len(dump.stack_of_mib)),
        is_probed=not typed(document["lacks_probe"], bool),
        unmeasured=tuple(unmeasured),
        missing={c: rows for c, rows in missing.items() if c in measures or c in dump.columns},
        **decode_sampling(document),
    )
