"""Print what `llvm-profdata show --memory` prints, for any raw version or index, with no LLVM."""

import argparse
import sys
from contextlib import suppress
from typing import BinaryIO

from memprof.base.units import shell_word
from memprof.cli import llvm_flags, options

_PIPE_BYTES = 1 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", metavar="PROFILE", help="a profile, or - for standard input")
    options.add_reading(parser)
    options.add_llvm(parser, "the release to imitate (default: the newest that reads the file)")
    options.add_output(parser)
    llvm_flags.add_to_show(parser)


def run(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from memprof.base.files.atomic import open_output
    from memprof.llvm.show.choice import load_view
    from memprof.llvm.show.index_yaml import write_index_yaml
    from memprof.llvm.show.raw_yaml import write_yaml
    from memprof.llvm.show.view import IndexView

    arguments = " ".join(
        [shell_word(args.profile), *(f"-b {shell_word(b)}" for b in args.binaries)]
    )
    binaries, reading = options.binaries_of(args), options.reading_of(args, [args.profile])
    reading.double_counting = options.double_counting_of(args, "warn")  # LLVM refuses nothing
    view, is_mirror = load_view(reading, binaries, args.llvm, arguments)
    view = replace(view, thresholds=llvm_flags.llvm_thresholds(args))
    with open_output(args.output) as out:
        _widen_pipe(out)
        if isinstance(view, IndexView):
            write_index_yaml(view, out)
        else:
            write_yaml(view, out, quote_names=not is_mirror)
    return 0


def _widen_pipe(out: BinaryIO) -> None:
    """Enlarge the pipe's buffer. With the usual 64 KiB, a large output is mostly waiting."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError):  # it is not a pipe, or may not grow
            import fcntl

            fcntl.fcntl(out, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
