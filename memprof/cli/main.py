"""The entry point: pick a command, import only that one, and turn failures into exit codes."""

import argparse
import os
import sys

from memprof.base.version import VERSION

TYPE_CHECKING = False  # importing typing would cost `--help` a third of its time
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import NoReturn

COMMANDS = {
    "show": "print what `llvm-profdata show --memory` prints",
    "info": "say what profile files hold",
    "merge": "make one profile from many runs, or convert one",
    "top": "list where the memory goes",
    "diff": "list what changed between two builds",
    "check": "gate CI on compatibility, health and budgets",
    "report": "write one self-contained HTML page",
    "export": "write pprof, folded stacks or CSV",
    "run": "run an instrumented program and summarize its heap",
    "flags": "print the compiler flags that instrument a program",
    "versions": "print which LLVM release writes and reads what",
    "xray": "account for the latencies in an XRay log",
    "pt": "summarize an Intel PT trace saved by LLDB",
}
_ONE_LINE = {ord("\n"): "\\n"}


class Parser(argparse.ArgumentParser):
    """Reports bad usage in one line."""

    def parse_words(self, words: list[str]) -> argparse.Namespace:
        """Files may stand between the options, wherever argparse can allow that."""
        if any(action.nargs in (argparse.PARSER, argparse.REMAINDER) for action in self._actions):
            return self.parse_args(words)
        return self.parse_args(words) if "--" in words else self.parse_intermixed_args(words)

    def error(self, message: str) -> "NoReturn":
        self.exit(
            2, f"{self.prog}: error: {message.translate(_ONE_LINE)}; see `{self.prog} --help`\n"
        )


def build_parser(command: str) -> Parser:
    """The parser of one command; its namespace carries the function to call as `run`."""
    from importlib import import_module

    module = import_module(f"memprof.cli.{command}")
    parser = Parser(prog=f"memprof {command}", description=module.__doc__, allow_abbrev=False)
    module.configure(parser)
    parser.add_argument(
        "--verbose", action="store_true", help="also warn of what cannot change the answer"
    )
    parser.set_defaults(run=module.run)
    return parser


def main(argv: "Sequence[str] | None" = None) -> int:
    """Run a command. Returns 0 when done, 1 for a failed check and 2 for bad usage or input."""
    words = list(sys.argv[1:] if argv is None else argv)
    if not words or words[0] not in COMMANDS:
        return _without_command(words)
    # No linear algebra is done here, and idle BLAS threads burn CPU time while numpy loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from memprof.cli.session import NoticePrinter, run_guarded
    from memprof.cli.targets import require_sound_outputs

    printer = NoticePrinter()

    def run() -> int:
        args = build_parser(words[0]).parse_words(words[1:])
        printer.is_verbose = args.verbose
        require_sound_outputs(words[0], args)
        return int(args.run(args))

    return run_guarded(run, printer)


def _without_command(words: list[str]) -> int:
    if words[:1] == ["--version"]:
        print(f"memprof {VERSION}")
        return 0
    if words and words[0] not in ("-h", "-help", "--help", "help"):
        choices = ", ".join(COMMANDS)
        print(f"memprof: error: no command {words[0]!r}; choose from {choices}", file=sys.stderr)
        return 2
    print(
        "usage: memprof COMMAND [ARGUMENTS]\n",
        "Read, merge and query LLVM MemProf heap profiles.\n",
        "commands:",
        *(f"  {name:<10}{summary}" for name, summary in COMMANDS.items()),
        "\n`memprof COMMAND --help` describes a command; `memprof --version` names the release.",
        sep="\n",
        file=sys.stdout if words else sys.stderr,
    )
    return 0 if words else 2
