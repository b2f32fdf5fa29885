"""Print what `llvm-profdata show --memory` prints, for any raw version or index, with no LLVM."""

import argparse

from memprof.cli import options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("profile", metavar="PROFILE", help="a profile, or - for standard input")
    parser.add_argument(
        *options.llvm_flag("memory"),
        action="store_true",
        help="accepted as llvm-profdata needs it; changes nothing",
    )
    options.add_reading(parser)
    options.add_llvm(parser, "the release to imitate (default: the newest that reads the file)")
    options.add_output(parser)


def run(args: argparse.Namespace) -> int:
    from memprof.formats.atomic import open_output
    from memprof.loading.showing import load_view
    from memprof.model.view import IndexView
    from memprof.output.index_yaml import write_index_yaml
    from memprof.output.llvm_yaml import write_yaml

    view, is_mirror = load_view(
        args.profile, args.binaries, args.llvm, args.keep_going, args.output
    )
    with open_output(args.output) as out:
        if isinstance(view, IndexView):
            write_index_yaml(view, out)
        else:
            write_yaml(view, out, quote_names=not is_mirror)
    return 0
