"""Run an instrumented program, save the heap profile of all its processes as a snapshot, and list
the top sites on stderr. The program keeps its input, its output and its exit status."""

import argparse
import os
import sys

from memprof.cli import options
from memprof.cli.session import say
from memprof.errors import MemprofError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-o FILE] [-n N] [--fast] -- PROGRAM [ARGUMENT ...]"
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="the snapshot (default: PROGRAM.memprof.parquet)"
    )
    parser.add_argument(
        "-n", type=options.not_negative(int), default=10, help="rows to list (default: 10; 0: all)"
    )
    parser.add_argument(
        "--fast",
        action="store_true",
        help="keep the runtime's quick unwinding: 30 frames, and none beyond a system library",
    )
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    from memprof.analysis.health import warn_of_blind_spots
    from memprof.analysis.sites import attribute
    from memprof.analysis.top import Query
    from memprof.base.files.atomic import require_writable
    from memprof.base.units import shell_word
    from memprof.output.terminal.layout import Style
    from memprof.output.terminal.summary import summary
    from memprof.record.run import run_and_save

    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise MemprofError(
            "no program was given", remedy="write `memprof run -- ./program ARGUMENTS`"
        )
    output = args.output or f"{os.path.basename(command[0])}.memprof.parquet"
    if output == "-":
        raise MemprofError(
            "is the program's own",
            path="standard output",
            remedy="give the snapshot a name with -o",
        )
    require_writable(output)

    status, heap, problem = run_and_save(command, output, args.fast)
    if heap is None:
        say(f"error: {problem}")
        return status or 2
    attribution = attribute(heap)
    warn_of_blind_spots(attribution)
    text = summary(attribution, Query(limit=args.n), Style.of(sys.stderr))
    sys.stderr.write(f"\n{text}\n")
    say(f"saved {output}; see more with `memprof top {shell_word(output)}`")
    return status
