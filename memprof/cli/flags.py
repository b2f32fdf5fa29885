"""Print the flags that instrument a program, as in: clang++ -O2 $(memprof flags) main.cpp

The same flags serve programs and shared libraries."""

import argparse

from memprof.cli.session import write_text
from memprof.record.flags import compile_flags, link_flags


def configure(parser: argparse.ArgumentParser) -> None:
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--compile", action="store_true", help="only those for compiling (CFLAGS)")
    step.add_argument("--link", action="store_true", help="only those for linking (LDFLAGS)")
    parser.add_argument(
        "--histogram",
        action="store_true",
        help="also count the accesses to each 8 bytes of a block (clang 20 or later)",
    )
    parser.add_argument(
        "--fields", action="store_true", help="for `memprof fields`: --histogram, and types (-g)"
    )
    parser.add_argument(
        "--own-new",
        action="store_true",
        help="for a program that replaces operator new: call its own, not the profiler's",
    )


def run(args: argparse.Namespace) -> int:
    histogram = args.histogram or args.fields
    flags = [] if args.link else compile_flags(histogram, types=args.fields)
    if not args.compile:
        flags += [flag for flag in link_flags(histogram, args.own_new) if flag not in flags]
    write_text(" ".join(flags) + "\n")
    return 0
