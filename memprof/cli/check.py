"""Gate CI. Exits with 1 if a profile is damaged or empty, a binary does not match, an LLVM release
cannot read a file, or memory is over a budget."""

import argparse
import re
from fractions import Fraction
from typing import TYPE_CHECKING

from memprof.cli import options
from memprof.cli.session import write_json, write_text
from memprof.errors import MemprofError, warn

if TYPE_CHECKING:
    from memprof.analysis.checks import Verdict


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser, "*")
    options.add_reading(parser)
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
        type=_percentage,
        metavar="PERCENT",
        help="the growth allowed in bytes and allocations, in total and at a site (default: 5%%)",
    )
    budgets.add_argument(
        "--min-growth",
        type=_floor,
        metavar="PERCENT|SIZE",
        help="a site's growth below this is noise (default: 1%% of the baseline's total)",
    )
    budgets.add_argument("--budgets", metavar="FILE", help="absolute limits, in YAML")
    options.add_thresholds(parser, only_cold=True)
    options.add_json(parser)
    parser.add_argument("--junit", metavar="FILE", help="also write JUnit XML")
    parser.add_argument("--markdown", metavar="FILE", help="also write a job summary")
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.analysis.checks.headers import check_headers
    from memprof.output import verdicts as render

    if not args.profiles and (not args.headers or args.llvm or args.baseline or args.budgets):
        raise MemprofError("no profile was given; name one, or check only --headers DIR")
    if not args.baseline and (args.max_growth is not None or args.min_growth is not None):
        raise MemprofError(
            "--max-growth and --min-growth need something to compare; add --baseline"
        )
    verdicts = list(check_headers(args.headers)) if args.headers else []
    if args.profiles:
        verdicts += _check_profiles(args)

    for verdict in verdicts:
        if verdict.status == "warn":
            warn(verdict.message)
    for path, as_document in ((args.junit, render.as_junit), (args.markdown, render.as_markdown)):
        if path:
            write_text(as_document(verdicts), path)
    if args.json:
        write_json(render.as_json(verdicts), args.output)
    elif args.output or "-" not in (args.junit, args.markdown):
        write_text(render.as_text(verdicts, options.style_of(args)), args.output)
    return 0 if render.passed(verdicts) else 1


def _check_profiles(args: argparse.Namespace) -> "list[Verdict]":
    from memprof.analysis.checks.growth import Allowance, check_budgets, check_growth
    from memprof.analysis.checks.profiles import Inspection
    from memprof.analysis.sites import attribute
    from memprof.formats.budgets import read_budgets
    from memprof.loading.inputs import Input, describe, expand_folders
    from memprof.loading.load import collect
    from memprof.loading.naming import attach_binaries
    from memprof.loading.releases import release_named
    from memprof.symbols.binaries import Binaries

    releases = list(dict.fromkeys(map(release_named, args.llvm)))
    budgets = read_budgets(args.budgets) if args.budgets else []
    binaries, inputs = Binaries(args.binaries), expand_folders(map(Input, args.profiles))
    inspection = Inspection(binaries, releases, options.thresholds_of(args), args.keep_going)
    profile = inspection.read(inputs)
    if profile is None:
        return inspection.verdicts

    verdicts = list(check_budgets(profile, budgets))
    if args.baseline:
        heap, ledger = collect(expand_folders([Input(args.baseline)]), args.keep_going)
        ledger.report(heap.total_size)
        ledger.report_faults()
        limits = {"growth": args.max_growth, "floor": args.min_growth}
        allowance = Allowance(
            **{name: limit for name, limit in limits.items() if limit is not None}
        )
        verdicts += check_growth(attribute(attach_binaries(heap, binaries)), profile, allowance)
    inspection.check_binaries(describe(inputs))
    return inspection.verdicts + verdicts


def _percentage(text: str) -> Fraction:
    match = re.fullmatch(r"\s*(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})\s*%\s*|(0)", text)
    if not match:
        raise argparse.ArgumentTypeError(f"{text!r} is no percentage; write it as in 5% or 0.5%")
    return Fraction(match[1] or match[2]) / 100


def _floor(text: str) -> Fraction | int:
    from memprof.formats.budgets import parse_amount

    try:
        return _percentage(text) if "%" in text else parse_amount(text, is_size=True)
    except ValueError as error:
        raise argparse.ArgumentTypeError(f"{error}, or a percentage") from error
