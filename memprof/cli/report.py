"""Write one HTML page that opens offline: the peak and other findings, memory over time, a flame
graph coloured by hotness, lifetime against access density, and tables of sites and types."""

import argparse
import os

from memprof.cli import options
from memprof.errors import MemprofError, without_secrets


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    options.add_processes(parser)
    parser.add_argument(
        "--baseline", metavar="BASE", help="also show what changed since this profile or snapshot"
    )
    sources = parser.add_mutually_exclusive_group()
    sources.add_argument(
        "--source-dir",
        action="append",
        default=[],
        metavar="FOLDER",
        help="where the source is, if not where it was built; may be repeated",
    )
    sources.add_argument("--no-source", action="store_true", help="quote no source in the page")
    options.add_sites(parser)
    options.add_criteria(parser)
    options.add_output(parser, required=True)


def run(args: argparse.Namespace) -> int:
    from memprof.analysis.findings.health import blind_spots
    from memprof.base.files.atomic import open_output
    from memprof.base.notices import Notice, recorded
    from memprof.report.content import build_report
    from memprof.report.page import Provenance, write_report

    baselines = [] if args.baseline is None else [args.baseline]
    for folder in args.source_dir:
        if not os.path.isdir(folder):
            raise MemprofError(
                "is not a directory", path=folder, remedy="give --source-dir the root of the source"
            )
    sites, criteria = options.sites_of(args), options.criteria_of(args)
    sides, notices = options.open_sides(
        args, args.profiles, *([path] for path in baselines), with_types=True
    )
    with recorded() as later:
        report = build_report(sides[0], sides[1] if baselines else None, criteria, sites)

    def shown(some: list[Notice]) -> list[Notice]:
        return list(dict.fromkeys(each for each in some if args.verbose or not each.is_minor))

    spots = [spot for spot in blind_spots(sides[0]) if args.verbose or not spot.is_minor]
    provenance = Provenance(
        list(map(without_secrets, args.profiles)),
        args.baseline and without_secrets(args.baseline),
        shown(notices),
        shown(later),
        spots,
        sides[0].heap.total_size,
    )
    with open_output(args.output) as out:
        write_report(report, provenance, None if args.no_source else args.source_dir, out)
    return 0
