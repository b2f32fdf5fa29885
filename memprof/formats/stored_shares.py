"""A heap's shares by process name, as a JSON object of a snapshot or a merge note."""

import base64
import zlib
from typing import Any

import numpy as np

from memprof.base.arrays import Array
from memprof.base.arrays.ragged import Ragged
from memprof.formats.json_values import typed
from memprof.model.measures import MEASURES
from memprof.model.shares import ProcessShares

_MOST_WORDS = 2**31


def encode_shares(shares: ProcessShares | None) -> dict[str, Any] | None:
    if shares is None:
        return None
    return {
        "names": shares.names,
        "counts": _packed(shares.members.lengths),
        "members": _packed(shares.members.values),
        "columns": shares.columns,
        "figures": _packed(shares.figures),
    }


def decode_shares(entry: Any, contexts: int) -> ProcessShares | None:
    """Raises ValueError if it is damaged."""
    if entry is None:
        return None
    try:
        names = tuple(typed(name, str) for name in entry["names"])
        columns = tuple(MEASURES[column].column for column in entry["columns"])
        counts = _unpacked(entry["counts"], contexts)
        if np.any((counts == 0) | (counts > len(names))) or list(names) != sorted(set(names)):
            raise ValueError("a context's process names are malformed")
        codes = _unpacked(entry["members"], int(counts.sum()))
        shared = int(counts[counts > 1].sum())
        figures = _unpacked(entry["figures"], shared * len(columns))
    except (KeyError, TypeError, zlib.error) as error:
        raise ValueError(f"its process names are malformed ({error!r})") from error
    if np.any(codes >= len(names)):
        raise ValueError("a context names a process that is not there")
    members = Ragged.from_lengths(codes.astype(np.int32), counts.astype(np.int64))
    return ProcessShares(names, members, columns, figures.reshape(shared, len(columns)))


def _packed(values: Array) -> str:
    return base64.b64encode(zlib.compress(values.astype("<u8").tobytes(), 1)).decode()


def _unpacked(text: str, count: int) -> Array:
    if count > _MOST_WORDS:
        raise ValueError("its process names take too much room")
    data = zlib.decompressobj().decompress(base64.b64decode(text), 8 * count + 1)
    return np.frombuffer(data, "<u8").reshape(count)
