"""Print the flags that instrument a program, as in: clang++ -O2 $(memprof flags) main.cpp"""

import argparse

from memprof.cli.session import write_text
from memprof.record.flags import ALL_FLAGS, COMPILE_FLAGS, HISTOGRAM_FLAGS, LINK_FLAGS


def configure(parser: argparse.ArgumentParser) -> None:
    step = parser.add_mutually_exclusive_group()
    step.add_argument("--compile", action="store_true", help="only those for compiling (CFLAGS)")
    step.add_argument("--link", action="store_true", help="only those for linking (LDFLAGS)")
    parser.add_argument(
        "--histogram",
        action="store_true",
        help="also count the accesses to each 8 bytes of a block (clang 19 or later)",
    )


def run(args: argparse.Namespace) -> int:
    flags = LINK_FLAGS if args.link else COMPILE_FLAGS if args.compile else ALL_FLAGS
    extra = HISTOGRAM_FLAGS if args.histogram and not args.link else ()
    write_text(" ".join([*flags, *extra]) + "\n")
    return 0
