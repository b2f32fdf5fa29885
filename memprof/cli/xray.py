"""Account for the latencies in an XRay log, as `llvm-xray account` does."""

import argparse
from typing import Any

from memprof.cli.session import write_text

_SORT_COLUMNS = {
    "funcid": "function_id",
    "count": "count",
    "min": "min",
    "med": "median",
    "90p": "p90",
    "99p": "p99",
    "max": "max",
    "sum": "sum",
    "func": "function",
}
_BOOLEANS = {True: ("true", "True", "TRUE", "1"), False: ("false", "False", "FALSE", "0")}


def configure(parser: argparse.ArgumentParser) -> None:
    account = parser.add_subparsers(dest="action", required=True).add_parser(
        "account",
        help="print each function's call count and latencies",
        description=__doc__,
        epilog="Long options also take one dash, as in llvm-xray: -sort=sum.",
        allow_abbrev=False,
    )
    account.add_argument(
        "log", metavar="LOG", help="a basic, FDR or YAML log, or - for standard input"
    )
    _option(
        account,
        "instr_map",
        "-m",
        metavar="BIN",
        help="the program that wrote the log, or its map as YAML",
    )
    _option(account, "format", "-f", choices=("text", "csv"), default="text", help="default: text")
    _option(account, "sort", "-s", choices=_SORT_COLUMNS, default="funcid", help="default: funcid")
    _option(account, "sortorder", "-r", choices=("asc", "dsc"), default="asc", help="default: asc")
    _option(
        account, "top", "-p", type=int, default=0, metavar="N", help="print only the first N rows"
    )
    _option(account, "output", "-o", metavar="FILE", help="default: standard output")
    _switch(account, "keep-going", "-k", help="skip exits that match no entry")
    _switch(
        account,
        "deduce-sibling-calls",
        "-d",
        help="let an exit also end the calls that an exception unwound",
    )
    _switch(account, "recursive-calls-only", help="count only recursive calls")


def _option(parser: argparse.ArgumentParser, name: str, *aliases: str, **settings: Any) -> None:
    """Add `--name`, and `-name` as a hidden alias."""
    dest = parser.add_argument(f"--{name}", *aliases, **settings).dest
    parser.add_argument(f"-{name}", **{**settings, "dest": dest, "help": argparse.SUPPRESS})


def _switch(parser: argparse.ArgumentParser, name: str, *aliases: str, help: str) -> None:
    """Add a flag, and as hidden aliases LLVM's spellings with a value, such as `-name=false`."""
    _option(parser, name, *aliases, action="store_true", help=help)
    for value, words in _BOOLEANS.items():
        parser.add_argument(
            *(f"{flag}={word}" for flag in (f"--{name}", f"-{name}", *aliases) for word in words),
            dest=name.replace("-", "_"),
            action="store_const",
            const=value,
            help=argparse.SUPPRESS,
        )


def run(args: argparse.Namespace) -> int:
    from memprof.traces.xray import report
    from memprof.traces.xray.log import function_table, load

    log = load(
        args.log,
        args.instr_map or None,
        deduce_sibling_calls=args.deduce_sibling_calls,
        keep_going=args.keep_going,
        recursive_calls_only=args.recursive_calls_only,
    )
    table = function_table(log)
    rows = report.ordered(table, _SORT_COLUMNS[args.sort], args.sortorder == "dsc", args.top)
    render = report.as_csv if args.format == "csv" else report.as_text
    write_text(render(table, rows), args.output)
    return 0
