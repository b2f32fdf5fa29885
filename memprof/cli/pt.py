"""Summarize an Intel PT trace saved by LLDB, as its `thread trace dump info` does."""

import argparse

from memprof.cli.session import write_json, write_text


def configure(parser: argparse.ArgumentParser) -> None:
    info = parser.add_subparsers(dest="action", required=True).add_parser(
        "info",
        help="print each thread's instructions, events and errors",
        description=__doc__,
        epilog="Needs Intel's libipt (Debian: libipt2).",
        allow_abbrev=False,
    )
    info.add_argument("bundle", metavar="BUNDLE", help="the JSON file of the bundle, or its folder")
    info.add_argument(
        "--json", action="store_true", help="print a list of LLDB's per-thread objects"
    )
    info.add_argument("-o", "--output", metavar="FILE", help="default: standard output")


def run(args: argparse.Namespace) -> int:
    from memprof.traces.pt import report
    from memprof.traces.pt.bundle import read_bundle
    from memprof.traces.pt.threads import decode

    trace = decode(read_bundle(args.bundle), keep_runs=False)
    if args.json:
        write_json(report.as_json(trace), args.output)
    else:
        write_text(report.as_text(trace), args.output)
    return 0
