"""Tables that fit the terminal."""

import os
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, TextIO

from memprof.analysis.sites.names import tails
from memprof.base.units import printable

BOLD, DIM, RED, GREEN = "1", "2", "31", "32"

_GAP = "  "
_FROM = "<- "
_ELLIPSIS = "..."


class Style(NamedTuple):
    """How text is laid out for one stream."""

    width: int = 0  # 0: as wide as it takes
    colour: bool = False
    full_names: bool = False

    @classmethod
    def of(cls, stream: TextIO | None, full_names: bool = False) -> "Style":
        """The style for a stream; None is a file. COLUMNS and NO_COLOR are honoured."""
        if stream is None:
            return cls(full_names=full_names)
        is_terminal = stream.isatty()
        columns = os.environ.get("COLUMNS", "")
        width = int(columns) if columns.isdecimal() else 0
        if is_terminal and not width:
            width = os.get_terminal_size(stream.fileno()).columns or 80
        colour = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return cls(0 if full_names else width, colour, full_names)

    def paint(self, text: str, code: str) -> str:
        """Return the text in the colour with this ANSI code, if colours are on."""
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and code and text.strip() else text

    def paragraph(self, text: str) -> str:
        """Return the text wrapped to the width, with control characters escaped."""
        import textwrap

        lines = textwrap.wrap(
            printable(text), self.width or len(text) * 6 + 1, break_on_hyphens=False
        )
        return "".join(f"{line}\n" for line in lines)


class TextColumn(NamedTuple):
    """A column of formatted cells, and how it gives way on a narrow terminal."""

    title: str
    cells: Sequence[str]
    is_text: bool = False  # text is left-aligned and may be cut; numbers are right-aligned
    optional: int = 0  # on a narrow terminal, the column with the highest value is dropped first
    cut_start: bool = False  # True for paths; a function name loses its outer scopes instead
    colours: Sequence[str] = ()


def render_table(
    columns: Sequence[TextColumn], style: Style, below: Sequence[Sequence[str]] = ()
) -> str:
    """Return the columns as a table that fits the style's width, with the lines of `below[i]` under
    row `i`."""
    columns = [column._replace(cells=list(map(printable, column.cells))) for column in columns]
    columns, widths = _fitted(columns, style.width)
    first_text = next((n for n, column in enumerate(columns) if column.is_text), 0)
    indent = min(sum(widths[:first_text]) + len(_GAP) * (first_text + 1), (style.width or 400) // 4)

    def line(texts: Sequence[str], colours: Sequence[str]) -> str:
        cells = zip(texts, columns, widths, colours, strict=True)
        return _GAP.join(_set(*cell, style) for cell in cells).rstrip()

    lines = [line([column.title for column in columns], [BOLD] * len(columns))]
    for row in range(len(columns[0].cells)):
        colours = [column.colours[row] if column.colours else "" for column in columns]
        lines.append(line([column.cells[row] for column in columns], colours))
        for text in map(printable, below[row] if below else ()):
            fitting = _cut(text, style.width - indent - len(_FROM), False) if style.width else text
            lines.append(" " * indent + style.paint(_FROM + fitting, DIM))
    return "".join(f"{text}\n" for text in lines)


def _fitted(columns: list[TextColumn], limit: int) -> tuple[list[TextColumn], list[int]]:
    """Drop optional columns until names have room to be told apart, then cut the widest names."""
    widths = [max(map(_width, [column.title, *column.cells])) for column in columns]

    def excess(text_width: int) -> int:
        capped = (
            min(w, text_width) if c.is_text else w for c, w in zip(columns, widths, strict=True)
        )
        return sum(capped) + len(_GAP) * (len(columns) - 1) - limit

    if not limit:
        return columns, widths
    while excess(28) > 0 and any(column.optional for column in columns):
        dropped = max(range(len(columns)), key=lambda number: columns[number].optional)
        del columns[dropped], widths[dropped]
    cap = next((cap for cap in range(limit, 8, -1) if excess(cap) <= 0), 8)
    return columns, [min(w, cap) if c.is_text else w for c, w in zip(columns, widths, strict=True)]


def _set(text: str, column: TextColumn, width: int, colour: str, style: Style) -> str:
    text = _cut(text, width, column.cut_start)
    padding, painted = " " * (width - _width(text)), style.paint(text, colour)
    return painted + padding if column.is_text else padding + painted


def _cut(text: str, width: int, at_start: bool) -> str:
    if _width(text) <= width:
        return text
    room = max(width - len(_ELLIPSIS), 1)
    if not at_start and (inner := tails(text)):
        tail = next((tail for tail in inner if _width(tail) <= room), inner[-1])
        return _ELLIPSIS + _cut(tail, room, at_start)
    kept = text[-room:] if at_start else text[:room]
    while _width(kept) > room:
        kept = kept[1:] if at_start else kept[:-1]
    return _ELLIPSIS + kept if at_start else kept + _ELLIPSIS


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    visible = (char for char in text if not unicodedata.combining(char))
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in visible)
