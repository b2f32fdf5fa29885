"""Merge profiles into one file, or convert one to another format. Warns about any data that the
output format cannot hold."""

import argparse
import os
import sys

from memprof.cli import llvm_flags, options
from memprof.cli.options import llvm_flag
from memprof.cli.session import say, write_text
from memprof.errors import MemprofError, without_secrets


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser, "*")
    parser.add_argument(
        "-o", *llvm_flag("output"), metavar="FILE", help="where to write (- is standard output)"
    )
    parser.add_argument(
        "--format",
        choices=("raw", "indexed", "yaml", "snapshot"),
        help="default: by the output's suffix (.profdata, .parquet, .yaml, .raw); otherwise "
        "indexed (what clang reads) with --profiled-binary, or else the format of the inputs",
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
    llvm_flags.add_to_merge(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.base.notices import warn
    from memprof.loading.inputs import Input, parse_weighted, read_input_list
    from memprof.loading.reading import Reading
    from memprof.saving import Target, choose_format, merge

    given = [*map(Input, args.profiles), *map(parse_weighted, args.weighted_input)]
    given += (item for path in args.input_files for item in read_input_list(path))
    if args.dump_input_file_list:
        write_text("".join(f"{item.weight},{without_secrets(item.name)}\n" for item in given))
        return 0
    if args.output is None:
        raise MemprofError("no output was named", remedy="give -o FILE")
    wanted = wanted_format(args)
    chosen = choose_format(args.output, wanted, args.llvm)
    if args.output == "-" and chosen != "yaml" and sys.stdout.isatty():
        raise MemprofError(
            f"is a terminal, and {chosen} is binary", path="standard output", remedy="use -o FILE"
        )
    if args.debuginfod and not os.environ.get("DEBUGINFOD_URLS"):
        warn("--debuginfod: DEBUGINFOD_URLS names no server, so nothing is fetched")
    # llvm-profdata takes such dumps, and hints rest on averages, which repeated blocks hardly move.
    rule = options.double_counting_of(args, "warn" if chosen in ("indexed", "yaml") else "refuse")
    reading = Reading.of(given, args.keep_going or args.failure_mode != "any", args.output, rule)
    thresholds = llvm_flags.llvm_thresholds(args)
    target = Target(
        args.output,
        chosen,
        args.llvm,
        thresholds,
        args.memprof_version,
        args.memprof_full_schema,
        args.debuginfod,
    )
    heap, forecast, has_counters = merge(reading, options.binaries_of(args), target, args.scheduler)
    if has_counters and (unused := ", ".join(llvm_flags.counter_flags(args))):
        warn(f"{unused}: not applied to the PGO counters, which are copied as they are")
    if forecast:
        say(forecast)
    elif wanted is None and args.binaries and args.output != "-":
        say(f"wrote {args.output} as a raw profile; for clang, add --format indexed")
    elif len(heap) and sys.stderr.isatty():
        from memprof.output.terminal.tables import headline

        say(f"wrote {args.output}: {headline(heap)}")
    return 0


def wanted_format(args: argparse.Namespace) -> str | None:
    """Return the format that the options, the output's name or the inputs ask for, if any."""
    from memprof.llvm.hints.index_inputs import names_an_index
    from memprof.loading.inputs import Input, names_a_snapshot, parse_weighted
    from memprof.saving import suggested_format

    stated = args.format or suggested_format(args.output)
    if args.memprof_version is not None or args.memprof_full_schema:
        if stated not in (None, "indexed"):
            raise MemprofError(
                f"would be in the {stated} format, but --memprof-version and --memprof-full-schema "
                "describe an index",
                path=args.output,
                remedy="give --format indexed, or leave them out",
            )
        return "indexed"
    named = [*map(Input, args.profiles), *map(parse_weighted, args.weighted_input)]
    # llvm-profdata has no --llvm, which converts raw versions, and writes no index to stdout.
    is_llvm_line = args.binaries and args.llvm is None and args.output != "-"
    if stated is None and (
        is_llvm_line or llvm_flags.asks_for_an_index(args) or names_an_index(named)
    ):
        return "indexed"
    if stated is None and args.llvm is None and args.output != "-" and names_a_snapshot(named):
        return "snapshot"  # a raw file would lose its names, types and holders
    return stated
