"""Make one profile from many runs and processes, or convert one. Nothing is dropped unsaid."""

import argparse
import sys

from memprof.cli import options
from memprof.cli.options import llvm_flag
from memprof.cli.session import say
from memprof.errors import MemprofError, warn


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser, "*")
    options.add_output(parser, required=True)
    parser.add_argument(
        "--format",
        choices=("raw", "yaml", "snapshot"),
        help="default: snapshot for .parquet, yaml for .yaml, and otherwise raw",
    )
    options.add_llvm(parser, "the release to write for (default: that of the newest input)")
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


def run(args: argparse.Namespace) -> int:
    from memprof.analysis.health import missing_binaries
    from memprof.loading import inputs, load
    from memprof.output.saving import choose_format, save_heap
    from memprof.output.tables import headline
    from memprof.symbols.binaries import Binaries

    chosen = choose_format(args.output, args.format, args.llvm)
    if args.output == "-" and chosen != "yaml" and sys.stdout.isatty():
        raise MemprofError(f"standard output: is a terminal, and {chosen} is binary; use -o FILE")
    given = [*map(inputs.Input, args.profiles), *map(inputs.parse_weighted, args.weighted_input)]
    given += (item for path in args.input_files for item in inputs.read_input_list(path))
    files = inputs.expand_folders(given, args.output)
    binaries = Binaries(args.binaries)
    keep_going = args.keep_going or args.failure_mode != "any"
    if args.scheduler:
        from memprof.loading.cluster import collect_on_cluster

        collected = collect_on_cluster(files, args.scheduler, keep_going)
    else:
        collected = load.collect(files, keep_going)

    heap = load.finish(collected, inputs.describe(files), binaries, with_names=chosen != "raw")
    for spot in missing_binaries(heap) if chosen != "raw" else ():
        warn(spot.message)
    save_heap(heap, args.output, chosen, args.llvm)
    if sys.stderr.isatty():
        say(f"wrote {args.output}: {headline(heap)}")
    collected.ledger.report_faults()
    return 0
