"""Print the flags that instrument a program, as in: clang++ -O2 $(memprof flags) main.cpp

The same flags serve programs and shared libraries, with clang 14 or later."""

import argparse

from memprof.cli import use_flags
from memprof.cli.session import write_text
from memprof.record.flags import all_flags, compile_flags, link_flags


def configure(parser: argparse.ArgumentParser) -> None:
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--compile", action="store_true", help="only those for compiling (CFLAGS)")
    step.add_argument("--link", action="store_true", help="only those for linking (LDFLAGS)")
    parser.add_argument(
        "--histogram",
        action="store_true",
        help="also count the accesses to each 8 bytes of a block",
    )
    parser.add_argument(
        "--fields", action="store_true", help="for `memprof fields`: --histogram, and types (-g)"
    )
    use_flags.add_options(parser)


def run(args: argparse.Namespace) -> int:
    if for_hints := use_flags.flags_for_hints(args):
        write_text(" ".join(for_hints) + "\n")
        return 0
    histogram = args.histogram or args.fields
    if args.compile:
        flags = compile_flags(histogram, types=args.fields)
    elif args.link:
        flags = link_flags(histogram)
    else:
        flags = all_flags(histogram, types=args.fields)
    write_text(" ".join(flags) + "\n")
    return 0
