"""Arguments that several commands share."""

import argparse
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memprof.analysis.findings.findings import Criteria
    from memprof.analysis.sites.options import SiteOptions
    from memprof.analysis.tables.hotness import Thresholds
    from memprof.api.opening import Opened
    from memprof.loading.reading import DoubleCountingRule, Reading
    from memprof.model.types import Statements
    from memprof.output.terminal.layout import Style
    from memprof.symbols.binaries import Binaries


def llvm_flag(name: str) -> tuple[str, str]:
    """Return both spellings of a long flag: LLVM's tools take one dash or two."""
    return f"--{name}", f"-{name}"


def add_profiles(parser: argparse.ArgumentParser, count: str = "+") -> None:
    parser.add_argument(
        "profiles",
        nargs=count,
        metavar="PROFILE",
        help="a raw profile, snapshot or index, a folder of raw profiles, or - for standard input",
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    """Add the options for how profiles and binaries are read."""
    parser.add_argument(
        "-b",
        *llvm_flag("profiled-binary"),
        dest="binaries",
        action="append",
        default=[],
        metavar="PATH",
        help="a program, library or debug file, or a folder of them; may be repeated",
    )
    parser.add_argument(
        *llvm_flag("keep-going"),
        action="store_true",
        help="skip the files and dumps that cannot be read, instead of stopping",
    )
    parser.add_argument(
        "--allow-double-counting",
        action="store_true",
        help="add up all inputs, even repeated runs and overlapping dumps: an upper bound",
    )
    parser.add_argument(
        "--no-cache",
        action="store_true",
        help="neither read nor write the symbol cache (or set MEMPROF_NO_CACHE=1)",
    )


def add_processes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--process",
        dest="processes",
        action="append",
        default=[],
        metavar="NAME",
        help="only the processes of this name, which may have * and ?; may be repeated",
    )


def add_output(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "-o",
        *llvm_flag("output"),
        required=required,
        metavar="FILE",
        help="where to write"
        + (" (- is standard output)" if required else " (default: standard output)"),
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, with exact numbers")


def add_llvm(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(*llvm_flag("llvm"), type=int, metavar="N", help=meaning)


def add_listing(parser: argparse.ArgumentParser, *more_groupings: str) -> None:
    """Add the options of a command that prints a table."""
    parser.add_argument(
        "--by",
        choices=(
            "context",
            "function",
            "line",
            "file",
            "module",
            "type",
            "process",
            *more_groupings,
        ),
        default="function",
        help="what a row is (default: function)",
    )
    parser.add_argument(
        "-n", type=not_negative(int), default=20, help="rows to list (default: 20; 0: all)"
    )
    parser.add_argument(
        "--full-names", action="store_true", help="shorten no name, path or stack in the table"
    )
    add_json(parser)


def add_sites(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sites (a REGEX may match a function, a file or a module)")
    for name, meaning in (
        ("hide", "skip the frames that match, and charge their callers; may be repeated"),
        ("focus", "only stacks with a frame that matches; if repeated, any one will do"),
    ):
        group.add_argument(f"--{name}", action="append", default=[], metavar="REGEX", help=meaning)
    group.add_argument(
        "--through-wrappers",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="charge what a wrapper such as xmalloc allocates to its caller (the default)",
    )


def add_thresholds(parser: argparse.ArgumentParser, only_cold: bool = False) -> None:
    group = parser.add_argument_group("clang's thresholds (density: accesses per byte per second)")
    for name, unit, meaning in (
        ("cold-lifetime", "SECONDS", "cold memory lives at least this long (default: 200)"),
        ("cold-density", "DENSITY", "cold memory has a density below this (default: 0.05)"),
        ("hot-density", "DENSITY", "hot memory has a density above this (default: 1000)"),
    ):
        if name.startswith("cold") or not only_cold:
            group.add_argument(f"--{name}", type=not_negative(float), metavar=unit, help=meaning)


def add_criteria(parser: argparse.ArgumentParser) -> None:
    """Add the thresholds for cold, hot and churn."""
    add_thresholds(parser)
    parser.add_argument(
        "--churn-lifetime",
        type=not_negative(float),
        metavar="MS",
        help="churn lives at most this long on average (default: 1%% of the run, from 10 to 1000)",
    )
    parser.add_argument(
        "--churn-count",
        type=not_negative(int),
        metavar="N",
        help="a line with churn allocates at least this many blocks in a run (default: 100)",
    )


def not_negative(kind: Callable[[str], float]) -> Callable[[str], float]:
    """Return an argparse type for a number from 0 to 2^64."""

    def number(text: str) -> float:
        value = kind(text)
        if not 0 <= value < 2**64:
            raise argparse.ArgumentTypeError(f"{text} is not a number from 0 to 2^64")
        return value

    return number


def given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """Return those of the named options that were set, with their values."""
    return {name: value for name in names if (value := getattr(args, name, None)) is not None}


def thresholds_of(args: argparse.Namespace) -> "Thresholds":
    from memprof.analysis.tables.hotness import Thresholds

    return Thresholds(**given(args, *Thresholds._fields))


def criteria_of(args: argparse.Namespace) -> "Criteria":
    from memprof.analysis.findings.findings import Criteria

    churn = given(args, "churn_lifetime", "churn_count")
    return Criteria(thresholds_of(args), **churn, churn_scales=args.churn_lifetime is None)


def sites_of(args: argparse.Namespace) -> "SiteOptions":
    from memprof.analysis.sites.options import SiteOptions

    return SiteOptions.of(args.hide, args.focus, args.through_wrappers)


def style_of(args: argparse.Namespace) -> "Style":
    from memprof.output.terminal.layout import Style

    stream = sys.stdout if args.output in (None, "-") else None
    return Style.of(stream, getattr(args, "full_names", False))


def double_counting_of(
    args: argparse.Namespace, default: "DoubleCountingRule" = "refuse"
) -> "DoubleCountingRule":
    """Return the rule for overlapping dumps: `default`, unless the user allows them."""
    return "allow" if args.allow_double_counting else default


def reading_of(args: argparse.Namespace, paths: Sequence[str]) -> "Reading":
    from memprof.loading.reading import Reading

    return Reading.of(paths, args.keep_going, args.output, double_counting_of(args))


def binaries_of(args: argparse.Namespace) -> "Binaries":
    from memprof.symbols.binaries import Binaries

    return Binaries(args.binaries, use_cache=not args.no_cache)


def open_sides(
    args: argparse.Namespace,
    *sides: Sequence[str],
    with_types: bool = False,
    statements: "Statements | None" = None,
) -> "Opened":
    """A profile for each list of paths, read as the options of `add_reading` say."""
    from memprof.api.opening import open_profiles

    readings = [reading_of(args, paths) for paths in sides]
    return open_profiles(
        *readings,
        binaries=binaries_of(args),
        with_types=with_types,
        statements=statements,
        processes=getattr(args, "processes", ()),
    )
