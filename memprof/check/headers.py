"""Compare our schemas with an installed LLVM's headers, before a new release's file is misread."""

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from pathlib import Path

from construct import Struct

from memprof.base.files.text import read_text
from memprof.check.verdict import Verdict, verdict
from memprof.errors import MemprofError
from memprof.schemas import raw
from memprof.schemas.releases import RELEASES

_DATA, _FIELDS = "MemProfData.inc", "MIBEntryDef.inc"
_PLACES = ("", "profile", "ProfileData", "llvm/ProfileData", "include/llvm/ProfileData")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_MEMBER = re.compile(r"^\s*([\w:]+) (\w+)(?:\[(\w+)\])?(?: = \{0\})?;", re.MULTILINE)
_ENTRY = re.compile(
    r"^MIBEntryDef\(\s*\w+\s*=\s*(\d{1,9})\s*,\s*(\w+)\s*,\s*([^)]+?)\s*\)", re.MULTILINE
)
_WIDTHS = {f"uint{8 * size}_t": size for size in (1, 2, 4, 8)} | {"uintptr_t": 8}


def check_headers(folder: str) -> Iterator[Verdict]:
    """Yield a verdict for each layout that LLVM's headers in this directory declare."""
    home = _find(folder)
    data = _COMMENT.sub("", read_text(home / _DATA, "a C++ header")).replace("\\\n", "")
    defines = dict(re.findall(r"(?m)^#define (\w+) +(.*)$", data))
    versions = _numbers(defines.get("MEMPROF_RAW_VERSION", ""))
    if not versions:
        raise MemprofError(
            "defines no MEMPROF_RAW_VERSION", path=home / _DATA, remedy="name LLVM's own headers"
        )
    version = versions[0]
    if version not in raw.RAW_FORMATS:
        message = (
            f"{home / _DATA}: declares raw version {version}, and memprof knows "
            f"{min(raw.RAW_FORMATS)} to {max(raw.RAW_FORMATS)}; upgrade memprof before this LLVM"
        )
        yield verdict("headers", "version", False, message)
        return

    form = raw.RAW_FORMATS[version]
    supported = _numbers(defines.get("MEMPROF_RAW_SUPPORTED_VERSIONS", str(version)))
    reads = next(release.reads for release in RELEASES.values() if release.writes == version)
    mantissa = [form.cell.mantissa_bits] if form.cell and form.cell.mantissa_bits else []
    comparisons: dict[str, tuple[Sequence[object], Sequence[object]]] = {
        "magic": ([_magic(defines.get("MEMPROF_RAW_MAGIC_64", ""))], [f"{raw.MAGIC:#x}"]),
        "list of versions read": (supported, list(reads)),
        "Header": (_members(data, "Header", defines), _layout(raw.HEADER)),
        "SegmentEntry": (_members(data, "SegmentEntry", defines), _layout(form.segment)),
        "MemInfoBlock": (
            _mib_fields(home),
            [f"{f.tag}: {f.name} of {f.type.sizeof()} bytes" for f in form.fields],
        ),
        "histogram mantissa": (_numbers(*re.findall(r"MantissaBits = (\d+)", data)), mantissa),
    }
    for name, (theirs, ours) in comparisons.items():
        subject = f"{home}: {name} of raw v{version}"
        pairs = zip_longest(theirs, ours, fillvalue="nothing")
        if drift := next(((a, b) for a, b in pairs if a != b), None):
            message = (
                f"{subject} has `{drift[0]}` where memprof has `{drift[1]}`, so files would be "
                "misread; upgrade memprof before this LLVM"
            )
            yield verdict("headers", name, False, message)
        else:
            yield verdict("headers", name, True, f"{subject} is as memprof declares it")


def _find(folder: str) -> Path:
    for place in _PLACES:
        if all(Path(folder, place, name).is_file() for name in (_DATA, _FIELDS)):
            return Path(folder, place)
    raise MemprofError(
        f"holds no {_DATA} and {_FIELDS}",
        path=folder,
        remedy="name the include folder of LLVM 15 or later, which `llvm-config --includedir` "
        "prints (Debian: install llvm-N-dev)",
    )


def _numbers(*texts: str) -> list[int]:
    return [int(number) for text in texts for number in re.findall(r"\b\d{1,18}", text)]


def _magic(expression: str) -> str:
    terms = re.findall(r"\(uint64_t\) ?(?:'(.)'|(\d{1,3}))(?: << (\d{1,2}))?", expression)
    return (
        f"{sum((ord(char) if char else int(n)) << int(shift or 0) for char, n, shift in terms):#x}"
    )


def _sized(name: str, kind: str, count: int = 1) -> str:
    return f"{name} of {_WIDTHS[kind] * count} bytes" if kind in _WIDTHS else f"{name} of {kind}"


def _members(data: str, struct: str, defines: dict[str, str]) -> list[str]:
    """The data members, which come before the first method."""
    body = re.search(rf"struct {struct} ?\{{([^(]*)", data)
    return [
        _sized(name, kind, *_numbers(defines.get(count, count))[:1])
        for kind, name, count in _MEMBER.findall(body[1] if body else "")
    ]


def _mib_fields(home: Path) -> list[str]:
    text = _COMMENT.sub("", read_text(home / _FIELDS, "a C++ header"))
    return [f"{tag}: {_sized(name, kind)}" for tag, name, kind in _ENTRY.findall(text)]


def _layout(struct: Struct) -> list[str]:
    return [f"{member.name} of {member.sizeof()} bytes" for member in struct.subcons]
