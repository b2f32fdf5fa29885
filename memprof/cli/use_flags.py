"""The options of `memprof flags` for a build that acts on hot and cold hints."""

import argparse

from memprof.cli import options
from memprof.errors import MemprofError


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add --use, and the options that only serve it."""
    hints = parser.add_argument_group("hot and cold hints")
    hints.add_argument(
        "--use",
        metavar="INDEX",
        help="print the flags that make clang act on this index's hints, instead of instrumenting",
    )
    hints.add_argument(
        "--jemalloc",
        action="store_true",
        help="with --use: also link jemalloc, with operators that give cold blocks their own pages",
    )
    options.add_thresholds(parser, only_cold=True)


def flags_for_hints(args: argparse.Namespace) -> list[str] | None:
    """Return the flags that --use asks for, or None if it was not given."""
    if args.use is None:
        if args.jemalloc or options.given(args, "cold_lifetime", "cold_density"):
            raise MemprofError(
                "--jemalloc, --cold-lifetime and --cold-density are for a build with hints",
                remedy="add --use INDEX",
            )
        return None
    if args.histogram or args.fields:
        raise MemprofError(
            "--histogram and --fields are for a build that records, and --use is for the next one",
            remedy="give only one of them",
        )
    from memprof.llvm.hints import use_flags

    thresholds = options.thresholds_of(args)
    use_flags.require_usable_index(args.use, thresholds)
    flags = [] if args.link else use_flags.compile_flags(args.use, thresholds)
    if not args.compile:
        flags += use_flags.link_flags(args.jemalloc)
    return ["--start-no-unused-arguments", *dict.fromkeys(flags), "--end-no-unused-arguments"]
