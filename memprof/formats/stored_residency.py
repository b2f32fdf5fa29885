"""The looks at a process's pages, as a JSON object of a snapshot or a merge note."""

from typing import Any, get_args

from memprof.formats.json_values import typed, unsigned
from memprof.model.residency import PARTS, DetailedLook, Look, Residency, ResidentFile, Unsplit

_LARGEST = 2**56  # so that sums over processes stay exact


def encode_residency(residency: Residency | None) -> dict[str, Any] | None:
    """Named tuples become lists. The end is null if it is the peak."""
    if residency is None:
        return None
    return residency._asdict() | ({"end": None} if residency.end == residency.peak else {})


def decode_residency(entry: Any) -> Residency | None:
    """Raises ValueError, KeyError or TypeError if it is damaged."""
    if entry is None:
        return None
    if entry["unsplit"] not in get_args(Unsplit):
        raise ValueError("a process's resident memory is malformed")
    peak = _detailed_look(*entry["peak"])
    return Residency(
        looks=tuple(_look(*look) for look in entry["looks"]),
        peak=peak,
        end=peak if entry["end"] is None else _detailed_look(*entry["end"]),
        is_final=typed(entry["is_final"], bool),
        highest=unsigned(entry["highest"]),
        pinned_time=unsigned(entry["pinned_time"]),
        allocator=typed(entry["allocator"], str),
        unsplit=entry["unsplit"],
        run=unsigned(entry["run"]),
        parent=unsigned(entry["parent"]),
    )


def _detailed_look(look: Any, shared: Any, files: Any) -> DetailedLook:
    return DetailedLook(_look(*look), _parts(shared), tuple(_file(*file) for file in files))


def _look(time: Any, parts: Any, recorder: Any) -> Look:
    return Look(unsigned(time, _LARGEST), _parts(parts), unsigned(recorder, _LARGEST))


def _parts(sizes: Any) -> tuple[int, ...]:
    return tuple(unsigned(size, _LARGEST) for size, _ in zip(sizes, PARTS, strict=True))


def _file(name: Any, identity: Any, size: Any, pages: Any) -> ResidentFile:
    device, inode = map(unsigned, identity)
    if len(pages) % 2:
        raise ValueError("a file's resident pages are malformed")
    edges = tuple(unsigned(page, _LARGEST) for page in pages)
    return ResidentFile(typed(name, str), (device, inode), unsigned(size, _LARGEST), edges)
