"""The identities of a profile's runs, as a key of a snapshot's and a merge note's JSON."""

from typing import Any

from memprof.formats.json_values import typed, unsigned
from memprof.model.identities import RunIdentity


def decode_identities(document: dict[str, Any]) -> tuple[RunIdentity, ...]:
    """Return none for a file before version 3. Raises ValueError or TypeError if damaged."""
    entries = typed(document.get("identities", []), list)
    return tuple(RunIdentity(*map(unsigned, typed(entry, list))) for entry in entries)
