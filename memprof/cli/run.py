"""Run an instrumented program, save the heap profile of all its processes as a snapshot, and list
the top sites on stderr. The program keeps its input, its output and its exit status."""

import argparse
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from memprof.cli import options
from memprof.cli.flags import ALL_FLAGS
from memprof.cli.session import say
from memprof.cli.top import summary
from memprof.errors import MemprofError

if TYPE_CHECKING:
    from memprof.loading.recording import Recording
    from memprof.model.heap import Heap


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
    from memprof.formats.atomic import require_writable
    from memprof.loading.recording import record

    command = args.command[1:] if args.command[:1] == ["--"] else args.command
    if not command:
        raise MemprofError("no program was given; write `memprof run -- ./program ARGUMENTS`")
    output = args.output or f"{os.path.basename(command[0])}.memprof.parquet"
    if output == "-":
        raise MemprofError(
            "standard output: is the program's own; give the snapshot a name with -o"
        )
    require_writable(output)

    folder, keep = tempfile.mkdtemp(prefix="memprof-"), False
    try:
        recording = record(command, folder, args.fast)
        sys.stderr.write(recording.reports)
        if not recording.profiles:
            say(f"error: {_why_no_profile(command[0], recording.status)}")
            return recording.status or 2
        keep = True
        heap = _save(recording, command, output)
        keep = False
    finally:
        if keep:
            say(f"the raw profiles are kept in {folder}")
        else:
            shutil.rmtree(folder, ignore_errors=True)
    _summarize(heap, args.n, output)
    return recording.status


def _save(recording: "Recording", command: list[str], output: str) -> "Heap":
    from memprof.loading.discovery import discover
    from memprof.loading.inputs import Input
    from memprof.loading.load import collect, finish
    from memprof.output.saving import save_heap

    collected = collect([Input(path) for path in recording.profiles], keep_going=True)
    collected.ledger.builds.clear()  # one command may well start several programs
    binaries = discover(collected.heap, command, recording.mapped)
    heap = replace(finish(collected, "the run", binaries, with_names=True), runs=1)
    collected.ledger.report_faults()
    save_heap(heap, output, "snapshot", None)
    return heap


def _summarize(heap: "Heap", limit: int, output: str) -> None:
    from memprof.analysis.health import warn_of_blind_spots
    from memprof.analysis.sites import attribute
    from memprof.analysis.top import Query
    from memprof.output.terminal import Style
    from memprof.units import shell_word

    attribution = attribute(heap)
    warn_of_blind_spots(attribution)
    sys.stderr.write("\n" + summary(attribution, Query(limit=limit), Style.of(sys.stderr)) + "\n")
    say(f"saved {output}; see more with `memprof top {shell_word(output)}`")


def _why_no_profile(program: str, status: int) -> str:
    from memprof.symbols.elf import ElfFile

    is_instrumented = False
    with suppress(MemprofError), ElfFile(shutil.which(program) or program) as elf:
        is_instrumented = b"__memprof_init" in bytes(elf.section(".dynstr") or b"")
    if is_instrumented or status > 128:
        ending = f"was killed by signal {status - 128}" if status > 128 else "did not call exit()"
        return (
            f"{program}: wrote no profile: it {ending}; let it return from main, or have it call "
            "__memprof_profile_dump()"
        )
    return (
        f"{program}: wrote no profile, as it is not instrumented and starts no program that is; "
        f"compile and link with clang and {' '.join(ALL_FLAGS)}"
    )
