"""Numbers and names as people read them, for messages and tables."""

import re
import shlex
from collections.abc import Iterable, Sequence
from itertools import groupby

_BYTE_UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")


def human_bytes(size: float) -> str:
    """Format a size, as in `512 B`, `1.5 KiB` or `-2.0 MiB`."""
    for unit in _BYTE_UNITS:
        if abs(size) < 1023.95 or unit == _BYTE_UNITS[-1]:
            break
        size /= 1024
    return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"


def human_count(count: float) -> str:
    """Format a count, as in `0.25`, `9,999`, `12.3k` or `4.0M`."""
    for limit, suffix in ((1e12, "T"), (1e9, "G"), (1e6, "M")):
        if abs(count) >= limit * 0.99995:
            return f"{count / limit:,.1f}{suffix}"
    if abs(count) >= 1e4:
        return f"{count / 1e3:.1f}k"
    if count == int(count) or abs(count) >= 100:
        return f"{count:,.0f}"
    return (
        f"{count:.2g}"
        if 0.001 <= abs(count) < 10
        else "<0.001"
        if 0 < count < 1
        else f"{count:.1f}"
    )


def human_time(milliseconds: float) -> str:
    """Format a duration, as in `0.4 ms`, `12.5 s` or `3.3 min`."""
    for limit, unit in ((3_600_000, "h"), (60_000, "min"), (1000, "s")):
        if milliseconds >= limit:
            return f"{milliseconds / limit:,.1f} {unit}"
    return f"{milliseconds:.1f} ms" if 0.05 <= milliseconds < 10 else f"{milliseconds:.0f} ms"


def signed_percent(change: float | None) -> str:
    """Format a relative change: 0.1 gives `+10.0%`. A change from zero has none."""
    if not change:
        return "-" if change is None else "0%"
    return f"{change:+,.1%}" if abs(change) >= 0.0005 else f"{'+' if change > 0 else '-'}<0.1%"


def percent(part: float, whole: float) -> str:
    """Format a share. It reads 0% or 100% only when it is exactly that."""
    if not part or not whole:
        return "0%"
    if part == whole:
        return "100%"
    share = 100 * part / whole
    if 0 < share < 0.1:
        return "<0.1%"
    return ">99.9%" if 99.9 < share < 100 else f"{share:.1f}%"


def share_of_bytes(part: int, whole: int) -> str:
    """Format a part of a total, as in `1.5 KiB (12.0% of the bytes)`."""
    return f"{human_bytes(part)} ({percent(part, whole)} of the bytes)"


def plural(count: int, noun: str, many: str = "") -> str:
    """Format a count with its noun, as in `1 file` or `5,000 files`."""
    return f"{count:,} {noun if count == 1 else many or noun + 's'}"


def printable(text: str) -> str:
    """Escape control characters, so that a symbol or path cannot drive the terminal."""
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text)


def some_of(names: Sequence[str], most: int = 3) -> str:
    """List the first few items, as in `a, b, c and 12 more`."""
    distinct = list(dict.fromkeys(names))
    rest = f" and {len(distinct) - most:,} more" if len(distinct) > most else ""
    return ", ".join(distinct[:most]) + rest


def number_ranges(numbers: Iterable[int]) -> str:
    """List numbers with runs shortened, as in `14, 15, 19 to 22`."""
    runs = groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0])
    spans = [[str(number) for _, number in run] for _, run in runs]
    return ", ".join(f"{s[0]} to {s[-1]}" if len(s) > 2 else ", ".join(s) for s in spans)


def shell_word(path: str) -> str:
    """Quote a path for a shell command that users may paste."""
    if path == "standard input":
        return "-"
    return shlex.quote(f"./{path}" if path.startswith("-") and path != "-" else path)
