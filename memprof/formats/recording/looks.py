"""Read a recording's looks at the pages, and choose those of the peak and the end."""

import os
import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

from memprof.base.arrays import Array
from memprof.formats.recording.reader import LATEST, Recording
from memprof.model.residency import (
    PAGE_SIZE,
    PARTS,
    DetailedLook,
    Look,
    Residency,
    ResidentFile,
    Unsplit,
)
from memprof.schemas import resident as schema
from memprof.schemas.dtypes import dtype_of
from memprof.schemas.recording import Flag, Kind

_HEAD, _CONTEXT, _RUN = map(
    dtype_of, (schema.LOOK_DETAILS, schema.RESIDENT_CONTEXT, schema.FILE_RUN)
)
_LARGEST = 1 << 52
_HEAP, _PINNED, _FREE = map(PARTS.index, ("heap", "pinned", "free"))
_ALLOCATOR = re.compile(r"/lib(c(?=\.so)|jemalloc|tcmalloc|mimalloc)[^/]*$")


class FullLook(NamedTuple):
    """All that the file has of one look."""

    details: DetailedLook
    contexts: Array  # of RESIDENT_CONTEXT
    highest: int
    is_final: bool

    @property
    def look(self) -> Look:
        return self.details.look


class KeptLooks(NamedTuple):
    peak: FullLook
    end: FullLook
    pinned: FullLook  # the one that shows fragmentation best


def all_looks(recording: Recording) -> list[Look]:
    """Return the parts at each look, in order of time."""
    return sorted(_look(recording, record) for record in recording.table(Kind.LOOKS, schema.LOOK))


def full_looks(recording: Recording) -> list[FullLook]:
    extents = recording.extents.get(Kind.LOOK_DETAILS, ())
    return [read_full_look(recording, extent.records) for extent in extents]


def read_full_look(recording: Recording, data: memoryview) -> FullLook:
    """Decode the content of one LOOK_DETAILS extent."""
    recording.require(len(data) >= _HEAD.itemsize, "a look at the pages is cut off")
    (head,) = np.frombuffer(data, _HEAD, 1)
    runs_at = _HEAD.itemsize + int(head["context_count"]) * _CONTEXT.itemsize
    names_at = runs_at + int(head["run_count"]) * _RUN.itemsize
    recording.require(names_at <= len(data), "a look at the pages is cut off")
    look = _look(recording, head["look"])
    shared = np.clip(_numbers(head["shared"], "<i8")[:-1], 0, look.parts).tolist()
    runs = np.frombuffer(data[runs_at:names_at], _RUN)
    is_sound = (runs["first_page"] <= runs["end_page"]) & (runs["end_page"] < _LARGEST)
    recording.require(is_sound.all(), "a file's resident pages are impossible")
    files = tuple(_files(runs, bytes(data[names_at:])))
    contexts = np.frombuffer(data[_HEAD.itemsize : runs_at], _CONTEXT)
    details = DetailedLook(look, tuple(shared), files)
    return FullLook(details, contexts, int(head["highest"]), bool(head["is_final"]))


def choose_looks(looks: Sequence[FullLook]) -> KeptLooks:
    """Choose among one or more looks. Pinned bytes are those at the peak, unless much more was
    pinned at another look."""
    ordered = sorted(looks, key=lambda each: (each.is_final, each.look.time))
    peak = ordered[0]
    for later in ordered[1:]:
        if later.look.rss > peak.look.rss:
            peak = _with_growth(peak, later.look) if _only_freed(peak.look, later.look) else later
    pinned = max(ordered, key=lambda each: each.look.parts[_PINNED])
    gain = pinned.look.parts[_PINNED] - peak.look.parts[_PINNED]
    is_much_more = 4 * gain > peak.look.parts[_PINNED] and 50 * gain > peak.look.rss
    return KeptLooks(peak, ordered[-1], pinned if is_much_more else peak)


def residency_of(recording: Recording, kept: KeptLooks) -> Residency:
    header, flags = recording.header, recording.flags
    by_time = {look.time: look for look in (*all_looks(recording), kept.end.look, kept.peak.look)}
    readings = _numbers(header["rss"], "<u8")
    highest = int(readings.max())
    if Kind.SCAN_FACTS not in recording.extents:  # scans for holders raise the kernel's mark
        highest = max(highest, kept.peak.highest, kept.end.highest)
    is_forked = Flag.IS_FORKED in flags
    # `memprof run` gives all its processes one directory. By hand, only a fork ties two together.
    directory, name = os.path.split(recording.path)
    family = header["parent_token"] if is_forked else header["token"]
    return Residency(
        looks=tuple(sorted(by_time.values())),
        peak=kept.peak.details,
        end=kept.end.details,
        is_final=kept.end.is_final,
        highest=highest,
        pinned_time=kept.pinned.look.time,
        allocator=_allocator(recording),
        unsplit=why_unsplit(recording),
        run=zlib.crc32(os.fsencode(directory) if name.endswith(".rec") else family.tobytes()),
        parent=int(header["parent_pid"]) if is_forked else 0,
    )


def why_unsplit(recording: Recording) -> Unsplit:
    if recording.flags & (Flag.IS_INSTRUMENTED | Flag.HAS_SANITIZER):
        return "instrumented"
    return "sampled" if recording.header["sample_size"] else ""


def _numbers(field: np.generic | Array, dtype: str) -> Array:
    return np.frombuffer(field.tobytes(), dtype)


def _look(recording: Recording, record: np.void) -> Look:
    *parts, recorder = sizes = _numbers(record["parts"], "<u8").tolist()
    recording.require(max(sizes) < _LARGEST and record["time"] < LATEST, "a look is impossible")
    return Look(int(record["time"]), tuple(parts), recorder)


def _files(runs: Array, names: bytes) -> Iterator[ResidentFile]:
    for identity, group in groupby(sorted(runs.tolist()), key=lambda run: run[:2]):
        _, _, firsts, ends, places = zip(*group, strict=True)
        name = os.fsdecode(names[places[0] : names.find(0, min(places[0], len(names)))])
        if name == "/dev/zero (deleted)" or name.startswith("/SYSV"):
            name = "shared memory"
        pages = tuple(page for run in zip(firsts, ends, strict=True) for page in run)
        yield ResidentFile(
            name, identity, min((sum(ends) - sum(firsts)) * PAGE_SIZE, _LARGEST), pages
        )


def _only_freed(earlier: Look, later: Look) -> bool:
    """Whether the RSS has barely risen, and the program has freed much of its heap. The peak is
    then due to what was live before, not to the free pages that the allocator has kept."""
    has_barely_risen = later.rss - earlier.rss <= max(earlier.rss // 50, 1 << 19)
    return has_barely_risen and 20 * (earlier.parts[_HEAP] - later.parts[_HEAP]) > earlier.rss


def _with_growth(peak: FullLook, later: Look) -> FullLook:
    """Add the few pages that came later, such as the code that runs at exit, to their parts."""
    parts, left = list(peak.look.parts), later.rss - peak.look.rss
    for part in map(PARTS.index, ("files", "static", "stacks", "other")):
        growth = min(max(later.parts[part] - parts[part], 0), left)
        parts[part], left = parts[part] + growth, left - growth
    parts[_FREE] += left
    look = peak.look._replace(parts=tuple(parts))
    return peak._replace(details=peak.details._replace(look=look))


def _allocator(recording: Recording) -> str:
    if recording.flags & (Flag.HAS_OWN_ALLOCATOR | Flag.HAS_SANITIZER):
        return ""
    # The modules are in the loader's order, so the first one that has a malloc is used.
    names = (found[1] for _, path in recording.modules() if (found := _ALLOCATOR.search(path)))
    return "glibc" if (name := next(names, "")) == "c" else name
