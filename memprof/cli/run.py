"""Run a program, save the heap profile of all its processes as a snapshot, and list the top sites
on stderr. The program keeps its input, its output and its exit status. Ctrl-C ends it and keeps
the profile; SIGUSR1, sent to this command, saves the profile so far and lets the program go on."""

import argparse
import os
import sys

from memprof.cli import options
from memprof.cli.session import say
from memprof.errors import MemprofError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] -- PROGRAM [ARGUMENT ...]"
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="the snapshot (default: PROGRAM.memprof.parquet)"
    )
    parser.add_argument(
        "-n", type=options.not_negative(int), default=10, help="rows to list (default: 10; 0: all)"
    )
    parser.add_argument(
        "--duration",
        type=options.not_negative(float),
        metavar="SECONDS",
        help="record that long, then end the program as SIGTERM would, and exit with 0",
    )
    parser.add_argument(
        "--fast",
        action="store_true",
        help="keep the runtime's quick unwinding: 30 frames, and none beyond a system library",
    )
    method = parser.add_mutually_exclusive_group()
    method.add_argument(
        "--preload",
        action="store_true",
        help="record a program that was not instrumented; there are then no access figures",
    )
    method.add_argument(
        "--plain",
        action="store_true",
        help="record without the probe: no peak, no large live blocks, and inflated access counts",
    )
    options.add_sites(parser)
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise MemprofError(
            "no program was given", remedy="write `memprof run -- ./program ARGUMENTS`"
        )
    if sys.platform != "linux":
        raise MemprofError("MemProf records on Linux only", remedy="record there, and read it here")

    from memprof.analysis.findings.health import warn_of_blind_spots
    from memprof.analysis.overview import overview
    from memprof.analysis.sites.attribution import attribute
    from memprof.analysis.top import Query
    from memprof.base.files.atomic import require_writable
    from memprof.base.units import shell_word
    from memprof.output.terminal.layout import Style
    from memprof.output.terminal.summary import summary
    from memprof.record.environment import Settings
    from memprof.record.run import run_and_save

    output = args.output or f"{os.path.basename(command[0])}.memprof.parquet"
    if output == "-":
        raise MemprofError(
            "is the program's own",
            path="standard output",
            remedy="give the snapshot a name with -o",
        )
    require_writable(output)
    query = Query(limit=args.n, options=options.sites_of(args))

    settings = Settings(args.fast, args.plain, args.preload, args.duration)
    status, heap, problem = run_and_save(
        command, output, settings, lambda: say(f"saved {output} so far; the program goes on")
    )
    if heap is None:
        say(f"error: {problem}")
        return status or 2
    attribution = attribute(heap)
    warn_of_blind_spots(attribution)
    sys.stderr.write(f"\n{summary(overview(attribution, query), Style.of(sys.stderr))}\n")
    say(f"saved {output}; see more with `memprof top {shell_word(output)}`")
    return status
