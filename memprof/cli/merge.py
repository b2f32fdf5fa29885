"""Make one profile from many runs and processes, or convert one. Nothing is dropped unsaid."""

import argparse
import sys

from memprof.cli import options
from memprof.cli.options import llvm_flag
from memprof.cli.session import say
from memprof.errors import MemprofError


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser, "*")
    options.add_output(parser, required=True)
    parser.add_argument(
        "--format",
        choices=("raw", "indexed", "yaml", "snapshot"),
        help="default: indexed (what clang reads) for .profdata and .memprofdata, snapshot for "
        ".parquet, yaml for .yaml, and otherwise raw",
    )
    options.add_llvm(
        parser, "the release to write for (default: that of the newest input; for an index, 19 on)"
    )
    options.add_reading(parser)
    parser.add_argument(
        *llvm_flag("weighted-input"),
        action="append",
        default=[],
        metavar="W,FILE",
        help="a profile that counts W times",
    )
    parser.add_argument(
        "-f",
        *llvm_flag("input-files"),
        action="append",
        default=[],
        metavar="LIST",
        help="a file that has FILE or W,FILE on each line",
    )
    parser.add_argument(
        *llvm_flag("failure-mode"),
        choices=("any", "all", "warn"),
        default="any",
        help="as in llvm-profdata: all and warn mean --keep-going",
    )
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help="merge on this Dask cluster; `local` starts one here",
    )
    options.add_thresholds(parser, only_cold=True)


def run(args: argparse.Namespace) -> int:
    from memprof.loading.inputs import Input, parse_weighted, read_input_list
    from memprof.loading.reading import Reading
    from memprof.output.terminal.tables import headline
    from memprof.saving import Target, choose_format, merge

    chosen = choose_format(args.output, args.format, args.llvm)
    if args.output == "-" and chosen != "yaml" and sys.stdout.isatty():
        raise MemprofError(
            f"is a terminal, and {chosen} is binary", path="standard output", remedy="use -o FILE"
        )
    given = [*map(Input, args.profiles), *map(parse_weighted, args.weighted_input)]
    given += (item for path in args.input_files for item in read_input_list(path))
    reading = Reading.of(given, args.keep_going or args.failure_mode != "any", args.output)
    target = Target(args.output, chosen, args.llvm, options.thresholds_of(args))
    heap, forecast = merge(reading, options.binaries_of(args), target, args.scheduler)
    if forecast:
        say(forecast)
    elif len(heap) and sys.stderr.isatty():
        say(f"wrote {args.output}: {headline(heap)}")
    return 0
