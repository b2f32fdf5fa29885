"""Gate CI. Exits with 1 if memory grew or is over a budget, the program did not finish its work, a
profile is damaged or empty, a binary does not match, or an LLVM release cannot read a file."""

import argparse
import os
import re
from fractions import Fraction
from functools import partial

from memprof.base.notices import warn
from memprof.cli import options
from memprof.cli.session import write_all, write_json, write_text
from memprof.errors import MemprofError


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser, "*")
    options.add_reading(parser)
    options.add_processes(parser)
    toolchain = parser.add_argument_group("toolchain")
    toolchain.add_argument(
        *options.llvm_flag("llvm"),
        action="append",
        default=[],
        metavar="N",
        help="a release that must read every file, or a clang or llvm-profdata; may be repeated",
    )
    toolchain.add_argument(
        "--headers", metavar="DIR", help="LLVM's include folder, to compare with our schemas"
    )
    budgets = parser.add_argument_group("budgets, per run")
    budgets.add_argument("--baseline", metavar="BASE", help="a snapshot, a profile or a folder")
    budgets.add_argument(
        "--max-growth",
        dest="growth",
        type=_percentage,
        metavar="PERCENT",
        help="the growth allowed in each figure, in total and at each site (default: 5%%)",
    )
    budgets.add_argument(
        "--min-growth",
        dest="floor",
        type=_floor,
        metavar="PERCENT|SIZE",
        help="any site may grow by this size, or by this share of the baseline's total "
        "(default: a few KiB)",
    )
    budgets.add_argument("--budgets", metavar="FILE", help="absolute limits, in YAML")
    budgets.add_argument(
        "--suppressions",
        action="append",
        default=[],
        metavar="FILE",
        help="leaks to ignore, in LeakSanitizer's format (default: the file in LSAN_OPTIONS); "
        "without a baseline or budgets, any other leak fails",
    )
    parser.add_argument(
        "--allow-ending",
        action="append",
        default=[],
        type=_ending,
        metavar="ENDING",
        help="also accept this exit status or signal, or duration, running or lost; "
        "may be repeated",
    )
    options.add_sites(parser)
    options.add_thresholds(parser, only_cold=True)
    options.add_json(parser)
    parser.add_argument("--junit", metavar="FILE", help="also write JUnit XML")
    parser.add_argument("--markdown", metavar="FILE", help="also write a job summary")
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.check import render
    from memprof.check.gate import Gate, run_checks
    from memprof.check.growth import Allowance
    from memprof.check.leaks import suppression_files_in

    if not args.profiles and (not args.headers or args.llvm or args.baseline or args.budgets):
        raise MemprofError("no profile was given", remedy="name one, or check only --headers DIR")
    if not args.baseline and (args.growth is not None or args.floor is not None):
        raise MemprofError(
            "--max-growth and --min-growth need something to compare", remedy="add --baseline"
        )
    gate = Gate(
        args.profiles,
        releases=args.llvm,
        headers=args.headers,
        baseline=args.baseline,
        allowance=Allowance(**options.given(args, "growth", "floor")),
        budget_file=args.budgets,
        thresholds=options.thresholds_of(args),
        sites=options.sites_of(args),
        keep_going=args.keep_going,
        processes=args.processes,
        double_counting=options.double_counting_of(args),
        allowed_endings=args.allow_ending,
        suppression_files=args.suppressions or suppression_files_in(os.getenv("LSAN_OPTIONS", "")),
        forbids_leaks=bool(args.suppressions) and not (args.baseline or args.budgets),
    )
    verdicts = run_checks(gate, options.binaries_of(args))

    for verdict in verdicts:
        if verdict.status == "warn":
            warn(verdict.message)
    files = ((args.junit, render.as_junit), (args.markdown, render.as_markdown))
    writes = [partial(write_text, document(verdicts), path) for path, document in files if path]
    if args.json:
        writes.append(partial(write_json, render.as_json(verdicts), args.output))
    elif args.output or "-" not in (args.junit, args.markdown):
        text = render.as_text(verdicts, options.style_of(args))
        writes.append(partial(write_text, text, args.output))
    are_written = write_all(writes)
    return 1 if not render.passed(verdicts) else 0 if are_written else 2


def _percentage(text: str) -> Fraction:
    match = re.fullmatch(r"\s*(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})\s*%\s*|(0)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is not a percentage; write it as in 5% or 0.5%")
    return Fraction(match[1] or match[2]) / 100


def _ending(text: str) -> str:
    from memprof.check.endings import parse_ending

    try:
        return parse_ending(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error


def _floor(text: str) -> Fraction | int:
    from memprof.check.budget_file import parse_amount

    try:
        return _percentage(text) if "%" in text else parse_amount(text, is_size=True)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}, or a percentage") from error
