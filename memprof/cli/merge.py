"""Make one profile from many runs and processes, or convert one. Nothing is dropped unsaid."""

import argparse
import sys
from typing import TYPE_CHECKING

from memprof.cli import options
from memprof.cli.options import llvm_flag
from memprof.cli.session import say
from memprof.errors import MemprofError, warn

if TYPE_CHECKING:
    from memprof.loading.collect import Collected
    from memprof.loading.inputs import Input
    from memprof.model.indexed import IndexedProfile
    from memprof.symbols.binaries import Binaries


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
    from memprof.loading import inputs
    from memprof.output.saving import choose_format
    from memprof.symbols.binaries import Binaries

    chosen = choose_format(args.output, args.format, args.llvm)
    if args.output == "-" and chosen != "yaml" and sys.stdout.isatty():
        raise MemprofError(f"standard output: is a terminal, and {chosen} is binary; use -o FILE")
    given = [*map(inputs.Input, args.profiles), *map(inputs.parse_weighted, args.weighted_input)]
    given += (item for path in args.input_files for item in inputs.read_input_list(path))
    files = inputs.expand_folders(given, args.output)
    binaries = Binaries(args.binaries)
    collected, index = _collect(args, files, chosen)
    if index:
        _save_index(args, index, chosen)
        for remark in collected.ledger.remarks():
            warn(remark)
    else:
        _save_heap(args, collected, inputs.describe(files), binaries, chosen)
    collected.ledger.report_faults()
    return 0


def _collect(
    args: argparse.Namespace, files: list["Input"], chosen: str
) -> tuple["Collected", "IndexedProfile | None"]:
    """The merge, and apart from it that of the inputs' records, if they are indexes."""
    keep_going = args.keep_going or args.failure_mode != "any"
    if chosen in ("raw", "snapshot"):
        from memprof.loading.load import collect

        return (_on_cluster(args, files, keep_going) or collect(files, keep_going)), None
    from memprof.loading.hint_collect import collect_for_hints, summed_runs_warning
    from memprof.output.index_saving import format_for

    fields = format_for(args.llvm).fields if chosen == "indexed" else ()
    if collected := _on_cluster(args, files, keep_going):
        if fields and collected.heap.runs > 1:
            warn(summed_runs_warning("the cluster's merge"))
        return collected, None
    return collect_for_hints(files, keep_going, options.thresholds_of(args), fields)


def _on_cluster(
    args: argparse.Namespace, files: list["Input"], keep_going: bool
) -> "Collected | None":
    if not args.scheduler:
        return None
    from memprof.loading.cluster import collect_on_cluster
    from memprof.model.index_heap import comes_from_index

    collected = collect_on_cluster(files, args.scheduler, keep_going)
    if comes_from_index(collected.heap):
        raise MemprofError(
            f"{args.scheduler}: a cluster merges raw profiles and snapshots, but an input is an "
            "index; merge without --scheduler"
        )
    return collected


def _save_heap(
    args: argparse.Namespace, collected: "Collected", name: str, binaries: "Binaries", chosen: str
) -> None:
    from memprof.analysis.health import missing_binaries
    from memprof.loading.load import finish
    from memprof.output.saving import save_heap
    from memprof.output.tables import headline

    heap = finish(collected, name, binaries, with_names=chosen != "raw")
    for spot in missing_binaries(heap) if chosen != "raw" else ():
        warn(spot.message)
    if chosen == "indexed":
        from memprof.output.index_saving import save_hints

        say(save_hints(heap, args.output, args.llvm, options.thresholds_of(args)))
        return
    save_heap(heap, args.output, chosen, args.llvm)
    if sys.stderr.isatty():
        say(f"wrote {args.output}: {headline(heap)}")


def _save_index(args: argparse.Namespace, index: "IndexedProfile", chosen: str) -> None:
    from memprof.output.index_saving import save_index, save_index_yaml

    if chosen == "yaml":
        save_index_yaml(index, args.output, args.llvm)
    else:
        say(save_index(index, args.output, args.llvm, options.thresholds_of(args)))
