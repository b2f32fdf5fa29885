"""List who holds the memory, as a tree of variables and fields. It needs a snapshot from
`memprof run --holders`. To see who holds the blocks of one site, give the site as --focus."""

import argparse

from memprof.cli import options
from memprof.cli.session import write_json, write_text

_ROWS, _LEAST_SHARE = 30, 0.001


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    options.add_processes(parser)
    parser.add_argument(
        "--at", choices=("peak", "end"), default="peak", help="the moment (default: peak)"
    )
    parser.add_argument(
        "--depth",
        type=options.not_negative(int),
        metavar="N",
        help="list every node down to N steps from a root (0: all)",
    )
    parser.add_argument(
        "-n",
        type=options.not_negative(int),
        help=f"how many of the largest nodes the table lists (default: {_ROWS}; 0: all)",
    )
    parser.add_argument("--full-names", action="store_true", help="shorten no name in the table")
    options.add_json(parser)
    options.add_sites(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.analysis.holders.rows import holders
    from memprof.output.terminal.holders import holders_text

    sites = options.sites_of(args)
    (attribution,) = options.open_sides(args, args.profiles).profiles
    result = holders(attribution, args.at, args.depth or 0, sites)
    if args.json:
        rows = [row.record() for row in result.rows]
        document = {"total_size": result.total_size, "runs": result.runs, "holders": rows}
        write_json(document, args.output)
    else:
        is_brief = args.n is None and args.depth is None
        limit, least = (_ROWS, _LEAST_SHARE) if is_brief else (args.n or 0, 0)
        write_text(holders_text(result, args.at, limit, options.style_of(args), least), args.output)
    return 0
