"""The tree of holders for other tools. A path takes the place of a stack."""

import gzip
from typing import BinaryIO

import numpy as np

from memprof.analysis.holders.rows import Holders
from memprof.analysis.table import number_distinct
from memprof.base.arrays.ragged import Ragged
from memprof.errors import MemprofError
from memprof.output.export import pprof_wire as wire
from memprof.output.export.folded import escaped
from memprof.schemas import pprof as schema

_SAMPLE_TYPE = ("held_space", "bytes")


def write_folded_holders(result: Holders, out: BinaryIO) -> None:
    """Writes a line `variable;field;field BYTES` for each node that has bytes of its own."""
    for row in result.rows:
        if row.own_size:
            out.write(f"{';'.join(map(escaped, row.path))} {row.own_size}\n".encode())


def write_pprof_holders(result: Holders, out: BinaryIO) -> None:
    """Writes each step as a function, so that pprof's `flat` is `own_size`, and `cum` is held."""
    if result.total_size >= 2**63:
        raise MemprofError(
            "the bytes add up to 2^63 or more, which pprof cannot hold",
            remedy="use --format folded",
        )
    rows = [row for row in result.rows if row.own_size]
    steps, numbers = number_distinct(step for row in rows for step in reversed(row.path))
    stacks = Ragged.from_lengths(numbers, np.array([len(row.path) for row in rows], np.int64))
    ids, texts = np.arange(len(steps)) + 1, ["", *steps, *_SAMPLE_TYPE]  # a step's id is its text's
    samples = [
        wire.delimited(schema.SAMPLE["location_id"], stacks.expand(wire.varints(ids))),
        wire.numbers(schema.SAMPLE["value"], [row.own_size for row in rows]),
    ]
    lines = wire.delimited(schema.LOCATION["line"], wire.messages(schema.LINE, function_id=ids))
    parts = {
        "sample_type": wire.messages(
            schema.VALUE_TYPE, type=[len(texts) - 2], unit=[len(texts) - 1]
        ),
        "sample": Ragged.side_by_side(samples),
        "location": Ragged.side_by_side([wire.messages(schema.LOCATION, id=ids), lines]),
        "function": wire.messages(schema.FUNCTION, id=ids, name=ids),
        "string_table": wire.strings(texts),
    }
    with gzip.GzipFile("", "wb", fileobj=out, mtime=0) as packed:
        for name, bodies in parts.items():
            packed.write(wire.delimited(schema.PROFILE[name], bodies).values.data)
