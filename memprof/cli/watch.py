"""Show the RSS and the top sites of a running `memprof run`, refreshed each second, with what has
grown since this command began. The program is never stopped. Without a terminal, print once."""

import argparse
import shutil
import sys
import time
from typing import TYPE_CHECKING

from memprof.base.notices import muted
from memprof.cli import options
from memprof.cli.session import say, write_text
from memprof.errors import MemprofError

if TYPE_CHECKING:
    from memprof.record.watching import Present, Watch

_HOME, _ERASE_LINE, _ERASE_BELOW = "\x1b[H", "\x1b[K", "\x1b[J"
_PATIENCE = 3  # seconds without a recorded process, as while a script starts the next one


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pid", type=int, metavar="PID", help="that of `memprof run`, or of one of its processes"
    )
    parser.add_argument(
        "-n",
        type=options.not_negative(int),
        default=15,
        help="sites to list, as far as they fit the terminal (default: 15; 0: all)",
    )
    options.add_processes(parser)
    options.add_sites(parser)
    parser.set_defaults(output=None)


def run(args: argparse.Namespace) -> int:
    from memprof.record.watching import Watch

    watch = Watch(args.pid, args.processes)
    if (first := _next_state(watch)) is None:
        which = f" named {' or '.join(args.processes)}" if args.processes else ""
        raise MemprofError(
            f"PID {args.pid} has no recorded process{which} that you may read",
            remedy="give the PID of a running `memprof run`, as the user who started it",
        )
    start = time.monotonic()
    if not sys.stdout.isatty():
        write_text(_screen(args, first, first, None))
        return 0
    present: Present | None = first
    try:
        while present:
            seconds = None if present is first else time.monotonic() - start
            with muted():  # a warning would spoil the screen
                text = _screen(args, first, present, seconds)
            lines = text.splitlines()[: shutil.get_terminal_size()[1] - 1]
            write_text(_HOME + "".join(f"{line}{_ERASE_LINE}\n" for line in lines) + _ERASE_BELOW)
            time.sleep(max(1 - (time.monotonic() - start) % 1, 0.3))
            present = _next_state(watch)
    except KeyboardInterrupt:  # the usual way to leave
        return 0
    say("the program has ended")
    return 0


def _next_state(watch: "Watch") -> "Present | None":
    deadline = time.monotonic() + _PATIENCE
    with muted():
        while not (present := watch.present()) and watch.is_running and time.monotonic() < deadline:
            time.sleep(0.2)
    return present


def _screen(
    args: argparse.Namespace, first: "Present", present: "Present", seconds: float | None
) -> str:
    from memprof.analysis.compare.diff import diff
    from memprof.analysis.compare.sides import chosen_sides
    from memprof.analysis.sites.attribution import attribute
    from memprof.output.terminal.watch import watch_text

    sides = chosen_sides(attribute(first.heap), attribute(present.heap), options.sites_of(args))
    first_rss = {process.pid: process.rss for process in first.processes}
    style = options.style_of(args)
    return watch_text(present.processes, first_rss, diff(*sides), seconds, args.n, style)
