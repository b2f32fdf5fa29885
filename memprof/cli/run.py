"""Run a program, save the heap profile of all its processes as a snapshot, and list the top sites
on stderr. Any dynamically linked program will do. It keeps its input, output, signals and exit
status. SIGUSR1, sent to this command, saves the profile so far and lets the program go on."""

import argparse
import re
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from memprof.cli import options
from memprof.cli.session import say
from memprof.errors import MemprofError

if TYPE_CHECKING:
    from memprof.base.notices import Notice
    from memprof.model.heap import Heap
    from memprof.record.heap_graphs import ProcessGraphs
    from memprof.record.output import Output
    from memprof.record.signals import SignalInbox

_LARGEST_SAMPLE = 1 << 30


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] -- PROGRAM [ARGUMENT ...]"
    parser.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="the snapshot (default: PROGRAM.memprof.parquet; an earlier one gets a number)",
    )
    parser.add_argument(
        "-n",
        type=options.not_negative(int),
        help="sites to list (default: up to 10, to fit 24 lines; 0: all)",
    )
    parser.add_argument(
        "--duration",
        type=options.not_negative(float),
        metavar="SECONDS",
        help="record that long, then send SIGTERM, and exit with 0 unless the program fails",
    )
    parser.add_argument(
        "--sample",
        type=_sample_size,
        metavar="SIZE",
        help="record one block per SIZE bytes on average, such as 512KiB, and estimate the rest",
    )
    parser.add_argument(
        "--holders",
        action="store_true",
        help="also record who holds each block, for `memprof holders`",
    )
    parser.add_argument("--fast", action="store_true", help="keep 30 frames of each stack, not 255")
    method = parser.add_mutually_exclusive_group()
    method.add_argument(
        "--preload",
        action="store_true",
        help="count every process; by default, if some are instrumented, only those count",
    )
    method.add_argument(
        "--plain",
        action="store_true",
        help="preload nothing, and collect the files that instrumented programs write themselves",
    )
    options.add_sites(parser)
    parser.add_argument("command", nargs=argparse.REMAINDER, help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise MemprofError(
            "no program was given", remedy="write `memprof run -- ./program ARGUMENTS`"
        )
    if args.holders and (args.sample or args.plain):
        other = "--sample" if args.sample else "--plain"
        raise MemprofError("--holders must see every block", remedy=f"leave out {other}")
    if sys.platform != "linux":
        raise MemprofError("MemProf records on Linux only", remedy="record there, and read it here")

    from memprof.record.signals import SignalInbox

    # Before numpy is imported, as that may start threads.
    with suppress(KeyboardInterrupt), SignalInbox() as inbox:
        status = _record(command, args, inbox)
        if status != -signal.SIGINT and not inbox.was_interrupted:
            return status if status >= 0 else 128 - status
    return -signal.SIGINT  # a shell leaves its loop only if the command dies of Ctrl-C


def _record(command: list[str], args: argparse.Namespace, inbox: "SignalInbox") -> int:
    """Return the program's status, which is negative for a signal."""
    from memprof.base.files.atomic import require_writable
    from memprof.base.notices import muted, recorded
    from memprof.loading.sampling import SAMPLED
    from memprof.record.environment import Settings
    from memprof.record.output import Output
    from memprof.record.run import Recorder

    output = Output(args.output, command[0])
    if output.path == "-":
        raise MemprofError(
            "is the program's own",
            path="standard output",
            remedy="give the snapshot a name with -o",
        )
    require_writable(output.path)
    if args.hide or args.focus:
        options.sites_of(args)  # refuses a bad pattern before the program runs

    def on_snapshot() -> None:
        say(f"saved {output.path} so far; the program goes on")

    settings = Settings(
        args.fast, args.plain, args.preload, args.duration, args.sample, args.holders
    )
    with recorded() as notices, muted(SAMPLED):  # the summary says that it was sampled
        status, heap = Recorder(command, output, settings, on_snapshot, _add_holders).run(inbox)
        _print_summary(heap, output, notices, args)
    return status


def _add_holders(heap: "Heap", graphs: Sequence["ProcessGraphs"]) -> "Heap":
    from memprof.api.holders import with_holders

    return with_holders(heap, graphs)


def _print_summary(
    heap: "Heap", output: "Output", notices: Sequence["Notice"], args: argparse.Namespace
) -> None:
    """`notices` grows with each warning, so that the summary can leave room for them."""
    from memprof.analysis.findings.health import CUT_OFF, UNNAMED, blind_spots
    from memprof.analysis.overview import overview
    from memprof.analysis.sites.attribution import attribute
    from memprof.analysis.top import Query
    from memprof.base.notices import warn
    from memprof.output.terminal import run_summary as screen
    from memprof.output.terminal.layout import Style

    attribution, style = attribute(heap), Style.of(sys.stderr)
    for spot in blind_spots(attribution):
        # Stripped programs and deep recursion are normal, and the summary explains missing names.
        is_minor = spot.is_minor or spot.kind in (CUT_OFF, UNNAMED)
        warn(spot.message, spot.kind, is_minor=is_minor)
    query = Query(
        limit=screen.MOST_ROWS if args.n is None else args.n,
        options=options.sites_of(args),
        by_peak=not heap.origin.lacks_probe,
    )
    result = overview(attribution, query)
    warnings = "".join(f"memprof: warning: {n.message}\n" for n in notices if not n.is_minor)
    height = screen.HEIGHT - screen.screen_lines(warnings, screen.WIDTH) if args.n is None else None
    sys.stderr.write(screen.run_summary(result, output.path, output.earlier, height, style))


def _sample_size(text: str) -> int:
    from memprof.check.budget_file import parse_amount

    try:
        size = parse_amount(re.sub(r"(?i)([kmg])$", r"\1iB", text), is_size=True)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from error
    if not 0 < size <= _LARGEST_SAMPLE:
        raise argparse.ArgumentTypeError(f"{text} is not between 1 B and 1 GiB; try 512KiB")
    return size
