"""Whether a stored profile was sampled, as keys of a snapshot's and a merge note's JSON."""

from typing import Any, TypedDict

from memprof.formats.json_values import typed, unsigned
from memprof.model.origin import HeapOrigin


class Sampling(TypedDict):
    sampled: int | None
    mixes_sampling: bool


def encode_sampling(origin: HeapOrigin) -> Sampling:
    return {"sampled": origin.sampled, "mixes_sampling": origin.mixes_sampling}


def decode_sampling(document: dict[str, Any]) -> Sampling:
    """A file without these keys is exact. Raises ValueError if they are damaged."""
    size = document.get("sampled")
    return {
        "sampled": None if size is None else unsigned(size) or None,
        "mixes_sampling": typed(document.get("mixes_sampling", False), bool),
    }
