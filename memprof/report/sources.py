"""The source lines around a site, where its file is at hand."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

_AROUND = 4  # lines on each side
_MOST_EXCERPTS = 1000
_LONGEST_LINE = 200
_LARGEST_FILE = 16 << 20
# A profile may name any path, and the page is made to be passed on. So only code is quoted.
_SOURCE_NAME = re.compile(
    r"\.([cht](c|h|pp|xx|\+\+)?|tcc|ipp|in[cl]|def|cppm|cuh?|mm?|rs|[yl])$", re.I
)


def excerpts(rows: Iterable[dict[str, Any]], folders: Sequence[str]) -> dict[int, dict[str, Any]]:
    """For the rows of the table of lines, by their group."""
    find = lru_cache(maxsize=64)(lambda file: _find(file, folders))
    placed = [row for row in rows if row["file"] and row["line"]][:_MOST_EXCERPTS]
    found = {}
    for row in sorted(placed, key=lambda row: row["file"]):
        path, lines = find(row["file"])
        if row["line"] <= len(lines):
            first = max(1, row["line"] - _AROUND)
            texts = [_text(line) for line in lines[first - 1 : row["line"] + _AROUND]]
            found[row["group"]] = {
                "path": path,
                "line": row["line"],
                "first": first,
                "lines": texts,
            }
    return found


def _find(file: str, folders: Sequence[str]) -> tuple[str, list[bytes]]:
    for name, path in _candidates(file, folders) if _SOURCE_NAME.search(file) else ():
        try:
            if os.path.isfile(path) and os.path.getsize(path) <= _LARGEST_FILE:
                with open(path, "rb") as source:
                    return name, source.read().removeprefix(b"\xef\xbb\xbf").splitlines()
        except OSError:
            continue
    return file, []


def _candidates(file: str, folders: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Ever shorter ends of the path in each folder, and then the path itself."""
    parts = [part for part in file.split("/") if part not in ("", "..")]
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        yield from ((tail, os.path.join(folder, tail)) for folder in folders)
    yield file, file


def _text(line: bytes) -> str:
    text = line.decode("utf-8", "replace")
    return text if len(text) <= _LONGEST_LINE else text[:_LONGEST_LINE] + "…"
