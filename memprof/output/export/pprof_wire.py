"""Protobuf's wire format, a column at a time. Each row of a `Ragged` is one value's bytes."""

from collections.abc import Mapping, Sequence

import numpy as np

from memprof.base.arrays import Array
from memprof.base.arrays.ragged import Ragged
from memprof.schemas.pprof import LENGTH_DELIMITED, VARINT

_MORE = 0x80  # set in every byte of a varint but its last


def varints(values: Array | Sequence[int]) -> Ragged:
    """Encode each number as a varint, without a tag."""
    numbers = np.asarray(values, np.uint64)
    width = max(1, -(-int(numbers.max(initial=0)).bit_length() // 7))
    rests = numbers[:, None] >> np.arange(0, 7 * width, 7, dtype=np.uint64)
    digits = rests.astype(np.uint8) & ~np.uint8(_MORE)
    used = rests > 0
    used[:, 0] = True
    digits[:, :-1][used[:, 1:]] |= _MORE
    return Ragged.from_lengths(digits[used], np.count_nonzero(used, axis=1))


def strings(texts: Sequence[str]) -> Ragged:
    """Encode each text as UTF-8, without a tag or a length."""
    encoded = [text.encode("utf-8", "backslashreplace") for text in texts]
    lengths = np.array([len(text) for text in encoded], np.int64)
    return Ragged.from_lengths(np.frombuffer(b"".join(encoded), np.uint8), lengths)


def numbers(field: int, values: Array | Sequence[int]) -> Ragged:
    """Encode each number as a varint field with this field number."""
    return _tagged(field, VARINT, varints(values))


def delimited(field: int, bodies: Ragged) -> Ragged:
    """Encode each body as a length-delimited field: a string, a message or packed numbers."""
    return _tagged(field, LENGTH_DELIMITED, varints(bodies.lengths), bodies)


def messages(schema: Mapping[str, int], **fields: Array | Sequence[int]) -> Ragged:
    """Messages whose fields are all numbers."""
    return Ragged.side_by_side([numbers(schema[name], values) for name, values in fields.items()])


def _tagged(field: int, wire_type: int, *parts: Ragged) -> Ragged:
    tags = Ragged.from_matrix(np.tile(varints([field << 3 | wire_type])[0], (len(parts[0]), 1)))
    return Ragged.side_by_side([tags, *parts])
