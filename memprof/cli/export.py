"""Write a profile for other tools: pprof's protobuf, folded stacks for speedscope and
flamegraph.pl, or a CSV row for each context. Stacks end at their site, as in `top`."""

import argparse

from memprof.cli import options
from memprof.errors import MemprofError

_WEIGHTS = (
    *("total_size", "alloc_count", "peak_size", "peak_count", "live_size", "live_count"),
    *("mapped_size", "pinned_size", "leaked_size", "leaked_count"),
)


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    options.add_processes(parser)
    parser.add_argument(
        "--format", required=True, choices=("pprof", "folded", "csv"), help="what to write"
    )
    parser.add_argument(
        "--weight",
        choices=_WEIGHTS,
        default="total_size",
        metavar="COLUMN",
        help="the figure of folded stacks, and pprof's default: "
        f"total_size (the default), {', '.join(_WEIGHTS[1:])}",
    )
    parser.add_argument(
        "--holders",
        choices=("peak", "end"),
        help="write the tree of `memprof holders` at this moment, in place of the stacks",
    )
    options.add_sites(parser)
    options.add_thresholds(parser)
    options.add_output(parser, required=True)


def run(args: argparse.Namespace) -> int:
    if args.holders:
        return _export_holders(args)

    from memprof.analysis.findings.findings import Criteria, caveats, require_measure
    from memprof.analysis.tables.columns import HEAP_COLUMNS, context_table
    from memprof.base.files.atomic import open_output
    from memprof.base.notices import warn

    sites = options.sites_of(args)
    attribution = sites.apply(*options.open_sides(args, args.profiles).profiles)
    thresholds = options.thresholds_of(args)
    if args.weight in HEAP_COLUMNS:
        require_measure(attribution.heap, args.weight)
        for caveat in caveats(attribution, args.weight.partition("_")[0], Criteria()):
            warn(caveat)
    with open_output(args.output) as out:
        if args.format == "pprof":
            from memprof.output.export.pprof import write_pprof

            write_pprof(attribution, thresholds, out, args.weight)
        elif args.format == "folded":
            from memprof.output.export.folded import write_folded

            write_folded(attribution, out, args.weight)
        else:
            from memprof.output.export.csv_table import write_csv

            write_csv(context_table(attribution, thresholds), out)
    return 0


def _export_holders(args: argparse.Namespace) -> int:
    from memprof.analysis.holders.rows import holders
    from memprof.base.files.atomic import open_output
    from memprof.output.export.holders import write_folded_holders, write_pprof_holders

    if args.format == "csv" or args.weight != "total_size":
        raise MemprofError(
            "--holders writes the bytes held, as pprof or folded stacks",
            remedy="leave out --weight, and use one of those formats or `memprof holders --json`",
        )
    sites = options.sites_of(args)
    (attribution,) = options.open_sides(args, args.profiles).profiles
    result = holders(attribution, args.holders, options=sites)
    with open_output(args.output) as out:
        (write_pprof_holders if args.format == "pprof" else write_folded_holders)(result, out)
    return 0
