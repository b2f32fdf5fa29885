"""Describe the contents of profile files, and the time and memory to decode them.

Needs no binary.
"""

import argparse

from memprof.cli import options
from memprof.cli.session import write_json, write_text


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_profiles(parser)
    options.add_reading(parser)
    options.add_json(parser)
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.api.opening import inventory
    from memprof.output.terminal.info import info_text

    document = inventory(options.reading_of(args, args.profiles), options.binaries_of(args))
    if args.json:
        write_json(document, args.output)
    else:
        write_text(info_text(document, options.style_of(args)), args.output)
    return 0
