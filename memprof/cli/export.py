"""Write a profile for other tools: pprof's protobuf, folded stacks for speedscope and
flamegraph.pl, or a CSV row for each context. Stacks end at their site, as in `top`."""

import argparse

from memprof.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    parser.add_argument(
        "--format", required=True, choices=("pprof", "folded", "csv"), help="what to write"
    )
    options.add_sites(parser)
    options.add_thresholds(parser)
    options.add_output(parser, required=True)


def run(args: argparse.Namespace) -> int:
    from memprof.base.files.atomic import open_output

    sites = options.sites_of(args)
    attribution = sites.apply(*options.open_sides(args, args.profiles).profiles)
    thresholds = options.thresholds_of(args)
    with open_output(args.output) as out:
        if args.format == "pprof":
            from memprof.output.export.pprof import write_pprof

            write_pprof(attribution, thresholds, out)
        elif args.format == "folded":
            from memprof.output.export.folded import write_folded

            write_folded(attribution, out)
        else:
            from memprof.analysis.columns import context_table
            from memprof.output.export.csv_table import write_csv

            write_csv(context_table(attribution, thresholds), out)
    return 0
