"""The entry point: pick a command, import only that one, and turn failures into exit codes."""

import argparse
import gc
import os
import sys

from memprof.base.version import VERSION
from memprof.cli.commands import COMMANDS, EXAMPLES, GROUPS, overview
from memprof.cli.streams import SafeStreams
from memprof.errors import file_error, without_secrets

TYPE_CHECKING = False  # importing typing would cost `--help` a third of its time
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any, NoReturn

    from memprof.cli.session import NoticePrinter

# A partial output of these commands is useless, so a closed pipe is an error only for them.
_WRITING_WHOLE_FILES = ("merge", "report", "probe")
_OBJECTS_BETWEEN_COLLECTIONS = 20_000  # more would leave large arrays in cycles for too long
_ONE_LINE = {ord("\n"): "\\n"}
_HELP_WORDS = ("-h", "-help", "--help", "help")


class Parser(argparse.ArgumentParser):
    """Reports bad usage in one line, and ends its help with examples."""

    examples: tuple[str, ...] = ()

    def parse_words(self, words: list[str]) -> argparse.Namespace:
        """Parse the arguments, allowing files between options where argparse can."""
        if any(action.nargs in (argparse.PARSER, argparse.REMAINDER) for action in self._actions):
            return self.parse_args(words)
        return self.parse_args(words) if "--" in words else self.parse_intermixed_args(words)

    def error(self, message: str) -> "NoReturn":
        line = without_secrets(message).translate(_ONE_LINE)
        self.exit(2, f"{self.prog}: error: {line}; see `{self.prog} --help`\n")

    def format_help(self) -> str:
        examples = "".join(f"  {line}\n" for line in self.examples)
        return f"{super().format_help()}\nexamples:\n{examples}"

    def print_help(self, file: "Any" = None) -> None:
        if status := _print(self.format_help()):
            self.exit(status)


def build_parser(command: str) -> Parser:
    """The parser of one command; its namespace carries the function to call as `run`."""
    parser = Parser(prog=f"memprof {command}", allow_abbrev=False)
    _configure(parser, command)
    return parser


def _configure(parser: Parser, command: str) -> None:
    from importlib import import_module

    module = import_module(f"memprof.cli.{command}")
    parser.description = module.__doc__
    module.configure(parser)
    _add_shared_parts(parser, EXAMPLES[command])
    parser.set_defaults(run=module.run, verbose=False)


def _add_shared_parts(parser: Parser, examples: tuple[str, ...]) -> None:
    parser.examples = examples
    parser.add_argument(
        "--verbose",
        action="store_true",
        default=argparse.SUPPRESS,  # or `xray --verbose account` would be reset by `account`
        help="also show minor warnings",
    )
    parser.epilog = f"{parser.epilog or ''} @FILE stands for the arguments in that file.".lstrip()
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                _add_shared_parts(inner, examples)


def _complete() -> None:
    """Answer the shell's request for completions, and exit."""
    from argcomplete.finders import CompletionFinder

    parser = Parser(prog="memprof")
    commands = parser.add_subparsers()
    for group in GROUPS.values():
        for command, summary in group.items():
            _configure(commands.add_parser(command, help=summary), command)
    CompletionFinder()(parser, always_complete_options=False)


def main(argv: "Sequence[str] | None" = None) -> int:
    """Run a command. Returns 0 when done, 1 for a failed check and 2 for bad usage or input.

    Without `argv`, it assumes that it is the whole process, and tunes the garbage collector.
    """
    if "_ARGCOMPLETE" in os.environ:
        _complete()
    words = list(sys.argv[1:] if argv is None else argv)
    with SafeStreams():
        if not words or not (words[0] in (*COMMANDS, "--verbose") or words[0].startswith("@")):
            return _without_command(words[0] if words else None)
        # No linear algebra is done here, and idle BLAS threads burn CPU time while numpy loads.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        if argv is None:
            gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        from memprof.cli.session import NoticePrinter, run_guarded

        printer = NoticePrinter()
        status = run_guarded(lambda: _run(words, printer), printer)
    if argv is None:
        gc.freeze()  # or the interpreter's exit would look through all objects once more
    if status < 0 and argv is None:  # `run` ends as its program did
        from memprof.record.signals import raise_by_default

        raise_by_default(-status)
    return status if status >= 0 else 128 - status


def _run(words: list[str], printer: "NoticePrinter") -> int:
    from memprof.base.files.atomic import ReaderLeftError
    from memprof.cli.option_files import CommandLine
    from memprof.cli.targets import guarding_outputs

    line, leading = CommandLine(words), []
    while (command := line.take()) == "--verbose":
        leading.append(command)
    if command is None or command not in COMMANDS:
        return _without_command(command)
    parser = build_parser(command)
    args = parser.parse_words([*leading, *line.take_all(parser)])
    args.option_files, printer.is_verbose = line.files, args.verbose
    try:
        with guarding_outputs(command, args):
            return int(args.run(args))
    except ReaderLeftError:
        if command in _WRITING_WHOLE_FILES:
            raise
        return 0


def _without_command(word: str | None) -> int:
    if word == "--version":
        return _print(f"memprof {VERSION}\n")
    if word is not None and word not in _HELP_WORDS:
        cause, choices = f"no command {without_secrets(word)!r}", ", ".join(COMMANDS)
        print(f"memprof: error: {cause}; choose from {choices}", file=sys.stderr)
        return 2
    if word:
        return _print(overview())
    sys.stderr.write(overview())
    return 2


def _print(text: str) -> int:
    """Print text and return the exit status, without the imports of `session.write_text`."""
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except BrokenPipeError:
        pass
    except OSError as error:
        print(f"memprof: error: {file_error('standard output', error, 'write')}", file=sys.stderr)
        return 2
    return 0
