"""Types, and the fields of the program's own, as text."""

import posixpath
import re
from collections.abc import Sequence

from memprof.analysis.fields import TypeReport, untyped_sizes
from memprof.analysis.fields.doubts import explained
from memprof.analysis.fields.leaves import Leaf
from memprof.analysis.sites.names import shortened
from memprof.base.units import human_bytes, human_count, percent, plural
from memprof.model.heap import Heap
from memprof.output.terminal.layout import BOLD, DIM, GREEN, RED, Style, TextColumn, render_table

_VERDICT_COLOURS = {"hot": RED, "saturated": RED, "untouched": GREEN, "once": GREEN, "": DIM}
_LONGEST_NAME = 100
_INNER_NAMESPACE = re.compile(r"(?<=std::)(__cxx11|__1|__detail)::|\(anonymous namespace\)::")
_LOCK_POLICY = re.compile(r", \(__gnu_cxx::_Lock_policy\)\d")
_DEFAULT_ARGUMENT = re.compile(
    r", std::(\w+::)?(allocator|char_traits|less|hash|equal_to|default_delete)<"
)
_SHAPES = {
    "array": "in arrays",
    "flexible": "each with its last field's items",
    "header": "each followed by more bytes",
}


def fields_text(
    heap: Heap,
    savings: Sequence[TypeReport],
    shown: Sequence[TypeReport],
    type_count: int,
    style: Style,
    all_layouts: bool,
) -> str:
    """Returns a summary of the `savings`, and the figures and layouts of the `shown` types.

    A library's layout is left out unless it holds a struct of the user's or `all_layouts` is set.
    """
    parts = [_coverage(heap, style)]
    if savings:
        parts.append(_savings(savings, style))
    if shown:
        more = type_count - len(shown)
        rest = style.paragraph(f"and {plural(more, 'more type')} (-n 0 lists all)") if more else ""
        parts.append(_overview(shown, style) + rest)
    parts += [
        _details(report, style)
        for report in shown
        if report.leaves and (all_layouts or report.is_changeable)
    ]
    return "\n".join(parts)


def _savings(ranked: Sequence[TypeReport], style: Style) -> str:
    def changes(report: TypeReport) -> str:
        steps = (
            f"reorder {each.type}"
            if each.kind == "reorder"
            else f"move {each.type}::{each.fields[0]}"
            for each in report.proposal.advice
        )
        return ", ".join(_name(step, style) for step in dict.fromkeys(steps))

    title = "saving" if ranked[0].peak_saving is None else "saving at peak"
    sizes = [f"{each.layout.size:,} -> {each.proposal.layout.size:,}" for each in ranked]
    columns = [
        TextColumn(title, [human_bytes(each.worth[0]) for each in ranked]),
        TextColumn("size", sizes, optional=1),
        TextColumn("advice", list(map(changes, ranked)), is_text=True),
    ]
    hint = "--type REGEX shows a type's advice in full"
    if any(advice.kind == "reorder" for each in ranked for advice in each.proposal.advice):
        hint += "; after reordering, update any initialiser that lists the members by position"
    return render_table(columns, style) + style.paragraph(hint)


def _coverage(heap: Heap, style: Style) -> str:
    total, untyped = heap.total_size, untyped_sizes(heap)
    typed = total - sum(untyped.values())
    text = style.paragraph(f"{percent(typed, total)} of {human_bytes(total)} has a type")
    for reason, size in untyped.items():
        text += style.paragraph(f"{human_bytes(size)} has none: {explained(reason)}")
    return text


def _overview(reports: Sequence[TypeReport], style: Style) -> str:
    def sizes(values: Sequence[int | None]) -> list[str]:
        return [human_bytes(value) if value else "-" for value in values]

    columns = [
        TextColumn("bytes", sizes([each.total_size for each in reports])),
        TextColumn("peak", sizes([each.peak_size for each in reports]), optional=1),
        TextColumn("objects", [human_count(each.objects) for each in reports], optional=2),
        TextColumn("size", [f"{each.layout.size:,}" for each in reports]),
        TextColumn("padding", [f"{each.padding or '-'}" for each in reports], optional=3),
        TextColumn("saving", sizes([each.worth[0] for each in reports])),
        TextColumn("by", [each.evidence for each in reports], is_text=True, optional=4),
        TextColumn("type", [_name(each.name, style) for each in reports], is_text=True),
    ]
    if all(each.peak_size is None for each in reports):
        del columns[1]
    return render_table(columns, style)


def _details(report: TypeReport, style: Style) -> str:
    layout, leaves, usages = report.layout, report.leaves, report.usages
    site = report.site if style.full_names else posixpath.basename(report.site)
    facts = [
        f"{_name(report.name, style)}: {layout.size:,} B x {report.objects:,}",
        _SHAPES.get(report.shape, ""),
        f"after a prefix of {report.prefix} B" if report.prefix else "",
        f"allocated at {site}",
    ]
    columns = [
        TextColumn("offset", [_offset(leaf) for leaf in leaves]),
        TextColumn("size", [f":{x.bit_size}" if x.bit_size else f"{x.size:,}" for x in leaves]),
        TextColumn("field", [_name(leaf.path, style) for leaf in leaves], True, cut_start=True),
    ]
    if any(usage.access_count is not None for usage in usages):
        rates = ["" if each.per_object is None else f"{each.per_object:,.1f}" for each in usages]
        verdicts = [usage.verdict for usage in usages]
        colours = [_VERDICT_COLOURS.get(verdict, "") for verdict in verdicts]
        columns += [
            TextColumn("per object", rates),
            TextColumn("verdict", verdicts, is_text=True, colours=colours),
        ]
    if report.findings:
        columns.append(TextColumn("finding", [usage.finding for usage in usages], is_text=True))
    types = [_name(leaf.field_type, style) for leaf in leaves]
    columns.append(TextColumn("type", types, is_text=True, optional=1))
    heading = style.paragraph(", ".join(filter(None, facts))).removesuffix("\n")
    texts = [each.text for each in report.proposal.advice]
    texts += [*(each.text for each in report.findings), *report.notes]
    advice = "".join(map(style.paragraph, texts))
    return f"{style.paint(heading, BOLD)}\n{render_table(columns, style)}{advice}"


def _offset(leaf: Leaf) -> str:
    return f"{leaf.offset}.{leaf.bit_offset}" if leaf.bit_size else str(leaf.offset)


def _name(name: str, style: Style) -> str:
    return name if style.full_names else short_type_name(name)


def short_type_name(name: str) -> str:
    """Without the standard library's default arguments and inner namespaces."""
    plain = _LOCK_POLICY.sub("", name)
    while default := _DEFAULT_ARGUMENT.search(plain):
        plain = plain[: default.start()] + plain[_end_of_brackets(plain, default.end()) :]
    plain = _INNER_NAMESPACE.sub("", plain).replace(" >", ">")
    plain = plain.replace("std::basic_string<char>", "std::string")
    return plain if len(plain) <= _LONGEST_NAME else shortened(plain)


def _end_of_brackets(name: str, start: int) -> int:
    depth = 1
    for at in range(start, len(name)):
        depth += (name[at] == "<") - (name[at] == ">")
        if not depth:
            return at + 1
    return len(name)
