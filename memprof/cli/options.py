"""Arguments that several commands share."""

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from memprof.model.heap import Heap


def llvm_flag(name: str) -> tuple[str, str]:
    """LLVM's tools take a long flag with one dash or two."""
    return f"--{name}", f"-{name}"


def add_profiles(parser: argparse.ArgumentParser, count: str = "+") -> None:
    parser.add_argument(
        "profiles",
        nargs=count,
        metavar="PROFILE",
        help="a raw profile, a snapshot, a folder of raw profiles, or - for standard input",
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-b",
        *llvm_flag("profiled-binary"),
        dest="binaries",
        action="append",
        default=[],
        metavar="PATH",
        help="a program, library or debug file, or a folder of them; may be repeated",
    )
    parser.add_argument(
        *llvm_flag("keep-going"),
        action="store_true",
        help="skip the files and dumps that cannot be read, instead of stopping",
    )


def add_output(parser: argparse.ArgumentParser, required: bool = False) -> None:
    parser.add_argument(
        "-o",
        *llvm_flag("output"),
        required=required,
        metavar="FILE",
        help="where to write"
        + (" (- is standard output)" if required else ", not to the terminal"),
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON, with exact numbers")


def load_profiles(args: argparse.Namespace) -> "Heap":
    """The named heap of `add_profiles` and `add_reading`, with a warning for each blind spot."""
    from memprof.analysis.health import warn_of_blind_spots
    from memprof.loading.inputs import Input
    from memprof.loading.load import load_heap
    from memprof.symbols.binaries import Binaries

    inputs, binaries = map(Input, args.profiles), Binaries(args.binaries)
    heap = load_heap(inputs, binaries, keep_going=args.keep_going, output=args.output).heap
    warn_of_blind_spots(heap)
    return heap
