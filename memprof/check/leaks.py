"""Leaks in the gate: LeakSanitizer's suppression files, and runs that were not scanned."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from memprof.analysis.sites.attribution import Attribution
from memprof.analysis.table import number_distinct
from memprof.analysis.tables.columns import is_recorded
from memprof.base.arrays import Mask, sum_by
from memprof.base.files.text import read_text
from memprof.base.units import human_bytes
from memprof.check.measures import site_text
from memprof.check.verdict import Verdict, verdict
from memprof.errors import MemprofError

_PREFIX = "leak:"
_OPTION = re.compile(r"""(?:^|[\s:,])suppressions=(?:"([^"]*)"|'([^']*)'|([^\s:,]*))""")


def suppression_files_in(lsan_options: str) -> list[str]:
    """Returns the file that a value of LSAN_OPTIONS names, if any."""
    return [path for found in _OPTION.findall(lsan_options)[-1:] if (path := "".join(found))]


def read_suppressions(path: str) -> Iterator[str]:
    """Yields the pattern of each line `leak:PATTERN`."""
    for number, text in enumerate(read_text(path, "a suppression file").split("\n"), start=1):
        line = text.strip()
        if line.startswith(_PREFIX) and line != _PREFIX:
            yield line.removeprefix(_PREFIX).strip()
        elif line and not line.startswith("#"):
            raise MemprofError(
                f"line {number} is not a suppression: {line[:60]!r}",
                path=path,
                remedy="write it as leak:PATTERN, or as a comment that starts with #",
            )


def matches(pattern: str, text: str) -> bool:
    """As in LeakSanitizer: any part of the text, with `*` for anything, and `^` and `$`."""
    first, *pieces = pattern.removeprefix("^").removesuffix("$").split("*")
    if not pattern.startswith("^"):
        first, pieces = "", [first, *pieces]
    if not text or not text.startswith(first):
        return False
    rest = text[len(first) :]
    if pattern.endswith("$"):
        if not pieces or not rest.endswith(pieces[-1]):
            return not pieces and not rest
        rest = rest.removesuffix(pieces.pop())
    for piece in pieces:
        if (at := rest.find(piece)) < 0:
            return False
        rest = rest[at + len(piece) :]
    return True


def without_suppressed(profile: Attribution, patterns: Sequence[str]) -> Attribution:
    """Returns the profile without the leaks that match by a function, a file or a module.

    What a suppressed block drags along is suppressed too. So the bytes that are left are charged
    to the sites of the lost blocks.
    """
    mibs = profile.heap.mibs
    if not patterns or not mibs.has("lost_size").any():
        return profile
    is_kept = ~profile.passing_through(_matching_frames(profile, patterns))
    lost, dragged = (mibs[name] * is_kept for name in ("lost_size", "dragged_size"))
    counts = mibs["leaked_count"] * (is_kept & ((lost > 0) | dragged.any()))
    figures = {"leaked_size": lost + dragged, "leaked_count": counts}
    figures |= {"lost_size": lost, "dragged_size": dragged}
    heap = replace(profile.heap, mibs=replace(mibs, columns=mibs.columns | figures))
    return replace(profile, heap=heap)


def _matching_frames(profile: Attribution, patterns: Sequence[str]) -> Mask:
    paths = (path for process in profile.heap.processes for path in process.module_paths)
    full_paths = {posixpath.basename(path): path for path in paths}
    texts, numbers = number_distinct(
        text
        for frame in profile.frames
        for text in (frame.function, frame.file, frame.module, full_paths.get(frame.module, ""))
    )
    found = np.array([any(matches(pattern, text) for pattern in patterns) for text in texts])
    return np.asarray(found[numbers].reshape(-1, 4).any(axis=1))


def check_scans(base: Attribution, new: Attribution) -> Iterator[Verdict]:
    """Warns if leaks cannot be compared, though one side suggests that they should be."""
    old, current = base.heap.mibs, new.heap.mibs
    if old.has("leaked_size").any() and len(current) and not is_recorded(current, "leaked_size"):
        message = (
            "a process of the profile was not scanned for leaks, as it was killed, sandboxed or "
            "sampled, so a new leak may pass"
        )
        yield Verdict("growth", "leak scan", "warn", message)
    elif len(old) and not old.has("leaked_size").any() and (size := current.total("leaked_size")):
        message = (
            f"{human_bytes(size)} leaked, but the baseline has no figures of leaks to compare "
            "with; record it again with `memprof run`"
        )
        yield Verdict("growth", "leak scan", "warn", message)


def check_no_leaks(profile: Attribution) -> Iterator[Verdict]:
    """Yields a failure for each site that has lost blocks."""
    heap = profile.heap
    if len(heap) and not is_recorded(heap.mibs, "leaked_size"):
        message = "leaks were not looked for in every process; let the program exit under `run`"
        yield verdict("budget", "leaks", False, message)
        return
    caused = heap.mibs["lost_size"] + heap.mibs["dragged_size"]
    sites, numbers = number_distinct(
        site_text(profile.frames[frame]) for frame in profile.sites[caused > 0].tolist()
    )
    sizes = sum_by(numbers, caused[caused > 0], len(sites)).tolist()
    for size, site in sorted(zip(sizes, sites, strict=True), reverse=True):
        message = f"{site}: {human_bytes(size)} leaked, and no suppression matches"
        yield verdict("budget", f"leaks at {site}", False, message)
    if not sites:
        yield verdict("budget", "leaks", True, "nothing leaked, apart from what is suppressed")
