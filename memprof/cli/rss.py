"""Split the resident memory (RSS) of the recorded processes into its parts: heap, fragmentation,
mappings, stacks and files. Says what the largest part means, and which command goes deeper."""

import argparse

from memprof.cli import options
from memprof.cli.session import write_json, write_text


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    options.add_processes(parser)
    parser.add_argument(
        "--at",
        choices=("peak", "end"),
        default="peak",
        help="when each process's RSS was largest (the default), or when it ended",
    )
    parser.add_argument(
        "-n",
        type=options.not_negative(int),
        default=10,
        help="processes to list in the table (default: 10; 0: all)",
    )
    options.add_json(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.analysis.resident.breakdown import NOT_MEASURED, breakdown, rss_document
    from memprof.base.notices import warn
    from memprof.base.units import shell_word
    from memprof.errors import MemprofError
    from memprof.output.terminal.resident import rss_text

    (attribution,) = options.open_sides(args, args.profiles).profiles
    heap = attribution.heap
    chosen = breakdown(heap, args.at)
    other = breakdown(heap, "end" if args.at == "peak" else "peak")
    if args.json and heap.processes:
        if chosen is None:
            warn(NOT_MEASURED)
        write_json(rss_document(chosen) | {"sampled": heap.origin.sampled}, args.output)
    elif chosen and other:
        words = [*map(shell_word, args.profiles)]
        words += (f"--process {shell_word(name)}" for name in args.processes)
        text = rss_text(chosen, other, args.n, " ".join(words), options.style_of(args))
        write_text(text, args.output)
    else:
        raise MemprofError(NOT_MEASURED, path=args.profiles[0])
    return 0
