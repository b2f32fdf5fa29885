"""List the types that hold the memory, how often each of their fields is used, and what a better
layout would save. Build with `memprof flags --fields`; any -g build gives types and padding."""

import argparse
from typing import TYPE_CHECKING, Any

from memprof.cli import options
from memprof.cli.session import write_json, write_text

if TYPE_CHECKING:
    from memprof.analysis.fields import TypeReport

_LARGEST_PREFIX = 1 << 20
_MOST_SAVINGS = 5


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    options.add_processes(parser)
    parser.add_argument("--type", metavar="REGEX", help="only the types whose name matches")
    parser.add_argument(
        "-n", type=options.not_negative(int), default=10, help="types to list (default: 10; 0: all)"
    )
    parser.add_argument(
        "--sort",
        choices=("total_size", "peak_size", "objects", "saving"),
        default="total_size",
        help="list the largest by this; saving means at the peak (default: total_size)",
    )
    parser.add_argument("--full-names", action="store_true", help="shorten no name or path")
    options.add_json(parser)
    options.add_sites(parser)
    stating = parser.add_argument_group("stating what memprof cannot find (these need the binary)")
    stating.add_argument(
        "--site-type",
        type=_site_type,
        action="append",
        default=[],
        metavar="SITE=TYPE",
        help="a function or FILE:LINE allocates this type (TYPE[]: arrays of it); may be repeated",
    )
    stating.add_argument(
        "--prefix",
        type=_prefix,
        action="append",
        default=[],
        metavar="FUNCTION=BYTES",
        help="this allocator puts so many bytes before each object; may be repeated",
    )
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from memprof.analysis.fields import (
        largest_savings,
        spare_capacity,
        type_reports,
        untyped_sizes,
        warn_counts,
        warn_untyped,
    )
    from memprof.analysis.fields.doubts import warn_without_histograms
    from memprof.analysis.sites.patterns import NameList
    from memprof.base.notices import warn
    from memprof.model.types import Statements
    from memprof.output.terminal.fields import fields_text
    from memprof.output.terminal.spare_capacity import spare_capacity_text

    sites = options.sites_of(args)
    statements = Statements(tuple(args.site_type), tuple(args.prefix))
    opened = options.open_sides(args, args.profiles, with_types=True, statements=statements)
    attribution = sites.apply(opened.profiles[0])
    heap, reports = attribution.heap, type_reports(attribution)
    if args.type is not None:
        matches = NameList([report.name for report in reports]).matching(args.type)
        reports = [report for report, matched in zip(reports, matches, strict=True) if matched]
        if not reports:
            warn(f"no type matches {args.type!r}; `memprof fields -n 0` lists all")
    key = "worth" if args.sort == "saving" else args.sort
    reports.sort(key=lambda report: getattr(report, key) or 0, reverse=True)
    shown = reports[: args.n or None]
    spare = spare_capacity(attribution)
    spare = spare.take(np.arange(len(spare))[: 0 if args.type is not None else args.n or None])
    untyped = untyped_sizes(heap)
    # The text says it too, but a build without types is a mistake that must not go unseen.
    if args.json or "no types" in untyped or not heap.origin.has_addresses:
        warn_untyped(heap)
    warn_without_histograms(heap)
    warn_counts(heap)
    if args.json:
        document = {
            "total_size": heap.total_size,
            "untyped_size": sum(untyped.values()),
            "untyped": untyped,
            "types": _records(shown),
            "spare_capacity": spare.records(),
        }
        write_json(document, args.output)
    else:
        style, all_layouts = options.style_of(args), args.type is not None
        savings = largest_savings(reports, _MOST_SAVINGS) if len(reports) > 1 else []
        text = fields_text(heap, savings, shown, len(reports), style, all_layouts)
        write_text("\n".join(filter(None, (text, spare_capacity_text(spare, style)))), args.output)
    return 0


def _records(reports: "list[TypeReport]") -> list[dict[str, Any]]:
    from memprof.analysis.fields import field_table, type_table

    rows = type_table(reports).records()
    for row, report in zip(rows, reports, strict=True):
        row["fields"] = field_table([report]).records()
        for field in row["fields"]:
            del field["type"]
        row["advice"] = [advice._asdict() for advice in report.proposal.advice]
        row["findings"] = [finding._asdict() for finding in report.findings]
        row["notes"] = report.notes
    return rows


def _site_type(text: str) -> tuple[str, str]:
    site, _, name = (part.strip() for part in text.rpartition("="))
    if not site or not name:
        raise argparse.ArgumentTypeError(f"{text!r} is not SITE=TYPE, as in table.c:120=Entry")
    return site, name


def _prefix(text: str) -> tuple[str, int]:
    function, _, size = (part.strip() for part in text.rpartition("="))
    if not function or not size.isdecimal() or len(size) > 9 or int(size) > _LARGEST_PREFIX:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not FUNCTION=BYTES with at most {_LARGEST_PREFIX:,} bytes, as in xalloc=8"
        )
    return function, int(size)
