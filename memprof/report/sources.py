"""The source lines around a site, or why they cannot be quoted."""

import hashlib
import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from memprof.analysis.sites.names import valid_text
from memprof.base.files.overwriting import require_not_an_output
from memprof.base.files.text import decode_text
from memprof.base.units import human_bytes, plural
from memprof.model.frames import source_checksums
from memprof.model.heap import Heap

MOST_EXCERPTS = 2000
_AROUND = 4  # lines on each side
_LONGEST_LINE = 200
_LARGEST_FILE = 16 << 20
# A profile may name any path, and the page is made to be passed on. So only code is quoted.
_SOURCE_NAME = re.compile(
    r"\.([cht](c|h|pp|xx|\+\+)?|tcc|ipp|in[cl]|def|cppm|cuh?|mm?|rs|[yl])$", re.I
)
_LINE_END = re.compile(r"\r\n?|\n")
_STALE = (
    "The file has changed since the program was built; give the revision that was built with "
    "--source-dir."
)

SourceLine = tuple[str, int]  # a file as the debug information names it, and a line
Excerpts = dict[str, dict[str, Any]]  # by `file:line`
Checksums = dict[str, set[str]]  # the MD5s that DWARF gives for each file, in hex


class _Found(NamedTuple):
    path: str
    tail: str  # the end of the wanted path that it was found by; empty if by all of it
    is_verified: bool = False  # by its checksum

    @property
    def fit(self) -> float:
        return self.tail.count("/") if self.tail and not self.is_verified else float("inf")


def checksums_of(heap: Heap) -> Checksums:
    """Return the checksums of a heap's source files, by the paths that the report shows."""
    checksums = defaultdict(set)
    for path, values in source_checksums(heap.locations.chains).items():
        checksums[valid_text(posixpath.normpath(path))].update(values)
    return dict(checksums)


def excerpts(
    lines: Sequence[SourceLine],
    baseline_lines: Sequence[SourceLine],
    folders: Sequence[str],
    checksums: tuple[Checksums, Checksums] = ({}, {}),
) -> tuple[Excerpts, Excerpts]:
    """Return the excerpts for the profile's lines, and for the baseline's.

    Where DWARF has a checksum, only a file that matches it is quoted. Otherwise a file on disk is
    used for the path that it fits best, and for the baseline only if the profile does not use it.
    """
    ours = _locate({file for file, _ in lines}, folders, checksums[0])
    theirs = _locate({file for file, _ in baseline_lines}, folders, checksums[1])
    taken = {found.path for found in ours.values() if isinstance(found, _Found)}
    for file, found in theirs.items():
        if isinstance(found, _Found) and found.path in taken and not found.is_verified:
            theirs[file] = (
                "The file that was found belongs to the new build, so its lines may have moved."
            )
    return _quote(lines, ours), _quote(baseline_lines, theirs)


def _locate(
    files: Iterable[str], folders: Sequence[str], checksums: Checksums
) -> dict[str, _Found | str]:
    """Return each file's place on disk, or why it has none."""
    located = {file: _find(file, folders, checksums.get(file, set())) for file in files}
    claims: dict[str, dict[str, float]] = defaultdict(dict)
    for file, found in located.items():
        if isinstance(found, _Found):
            claims[found.path][file] = found.fit
    for fits in claims.values():
        for file, fit in fits.items():
            rivals = sorted(other for other in fits if other != file and fits[other] >= fit)
            if rivals and fit != float("inf"):
                located[file] = f"The only file of that name in --source-dir may be {rivals[0]}."
    return located


def _find(file: str, folders: Sequence[str], checksums: set[str]) -> _Found | str:
    if not _SOURCE_NAME.search(file):
        return "Only files with the suffix of a source file are quoted."
    if len(checksums) > 1:
        return "The profile has code from several revisions of this file."
    reason = "The file was not found when this page was written; give its folder with --source-dir."
    for path, tail in _candidates(file, folders):
        if not os.path.isfile(path):
            continue
        if not checksums:
            return _Found(os.path.realpath(path), tail)
        data = _contents(path)
        if isinstance(data, bytes) and checksums & _md5s(data):
            return _Found(os.path.realpath(path), tail, is_verified=True)
        reason = data if isinstance(data, str) else _STALE
    return reason


def _md5s(data: bytes) -> set[str]:
    """Return the MD5 for each kind of line end, as a checkout may have converted them."""
    unix = data.replace(b"\r\n", b"\n")
    forms = {data, unix, unix.replace(b"\n", b"\r\n")}
    return {hashlib.md5(form, usedforsecurity=False).hexdigest() for form in forms}


def _candidates(file: str, folders: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield paths to try: the whole path in each folder, the path itself, and then its tails."""
    parts = [part for part in file.split("/") if part not in ("", "..")]
    yield from ((os.path.join(folder, *parts), "") for folder in folders)
    yield file, ""
    for start in range(1, len(parts)):
        tail = "/".join(parts[start:])
        yield from ((os.path.join(folder, tail), tail) for folder in folders)


def _quote(lines: Sequence[SourceLine], located: dict[str, _Found | str]) -> Excerpts:
    numbers = defaultdict(list)
    for file, line in lines:
        numbers[file].append(line)
    quoted: Excerpts = {}
    for file, wanted in numbers.items():
        found = located[file]
        texts = found if isinstance(found, str) else _read(found.path)
        tail = "" if isinstance(found, str) else found.tail
        quoted |= {f"{file}:{line}": _excerpt(texts, line, tail) for line in wanted}
    return quoted


def _contents(path: str) -> bytes | str:
    """Return a file's bytes, or why they cannot be read."""
    try:
        if os.path.getsize(path) > _LARGEST_FILE:
            return f"The file is larger than {human_bytes(_LARGEST_FILE)}."
        with open(path, "rb") as source:
            require_not_an_output(os.fstat(source.fileno()))
            return source.read()
    except OSError as error:
        return f"The file could not be read: {error.strerror}."


def _read(path: str) -> list[str] | str:
    if isinstance(data := _contents(path), str):
        return data
    texts = _LINE_END.split(decode_text(data))
    return texts if texts[-1] else texts[:-1]


def _excerpt(texts: list[str] | str, line: int, tail: str) -> dict[str, Any]:
    if isinstance(texts, str):
        return {"missing": texts}
    if line > len(texts):
        count = plural(len(texts), "line")
        return {"missing": f"The file has only {count}, so it is not the one that was built."}
    first = max(1, line - _AROUND)
    shown = [
        text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
        for text in texts[first - 1 : line + _AROUND]
    ]
    return {"first": first, "lines": shown, "found_as": tail}
