"""Print the script that makes a shell complete memprof's commands and options on Tab."""

import argparse

from memprof.cli.session import write_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"), help="your shell")


def run(args: argparse.Namespace) -> int:
    from argcomplete.shell_integration import shellcode

    write_text(shellcode(["memprof"], shell=args.shell))
    return 0
