"""List what changed between two builds, per run. Sites match by name, so a rebuild and moved lines
are no change. Give the binaries of both builds, unless a side is a snapshot."""

import argparse

from memprof.cli import options
from memprof.cli.session import write_json, write_text
from memprof.errors import MemprofError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("base", metavar="BASE", help="a profile, a snapshot or a folder of runs")
    parser.add_argument("new", metavar="NEW", help="the same, of the new build")
    options.add_reading(parser)
    options.add_processes(parser)
    options.add_listing(parser, "holder")
    parser.add_argument(
        "--at",
        choices=("peak", "end"),
        help="the moment that --by holder compares (default: peak)",
    )
    options.add_sites(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    if args.by == "holder":
        return _by_holder(args)
    if args.at:
        raise MemprofError("--at is only for holders", remedy="add --by holder, or leave it out")

    import numpy as np

    from memprof.analysis.compare.diff import diff
    from memprof.analysis.compare.sides import chosen_sides
    from memprof.analysis.top import first_rows
    from memprof.output.terminal.changes import diff_text

    sites = options.sites_of(args)
    opened = options.open_sides(args, [args.base], [args.new], with_types=args.by == "type")
    base, new = chosen_sides(opened.profiles[0], opened.profiles[1], sites)
    result = diff(base, new, args.by)
    changes = result.changes
    shown = changes.take(first_rows(np.arange(len(changes)), args.n))
    if args.json:
        runs: dict[str, int | None] = {"base_runs": result.runs[0], "new_runs": result.runs[1]}
        runs |= {"base_sampled": result.sampled[0], "new_sampled": result.sampled[1]}
        write_json({"total": result.total, **runs, "rows": shown.records()}, args.output)
    else:
        write_text(diff_text(result, shown, args.by, options.style_of(args)), args.output)
    return 0


def _by_holder(args: argparse.Namespace) -> int:
    from memprof.analysis.holders.changes import holder_changes
    from memprof.output.terminal.holders import holder_changes_text

    sites, at = options.sites_of(args), args.at or "peak"
    base, new = options.open_sides(args, [args.base], [args.new]).profiles
    result = holder_changes(base, new, at, sites)
    if args.json:
        runs = {"base_runs": result.runs[0], "new_runs": result.runs[1]}
        rows = result.rows[: args.n or None]
        write_json({"total": result.total, **runs, "rows": rows}, args.output)
    else:
        write_text(holder_changes_text(result, at, args.n, options.style_of(args)), args.output)
    return 0
