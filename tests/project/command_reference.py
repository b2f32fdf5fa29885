"""Make docs/commands.md from the parsers: python -m tests.project.command_reference"""

import argparse

from memprof.cli.commands import EXAMPLES, GROUPS
from memprof.cli.main import build_parser
from tests.support.toolchain import ROOT

PAGE = ROOT / "docs/commands.md"
INTRODUCTION = """# Commands

`memprof COMMAND --help` explains each option. Every command also takes `--verbose`, which shows
minor warnings, and [`@FILE`](scripts.md#options-from-a-file).
"""


def reference():
    parts = [INTRODUCTION]
    for job, group in GROUPS.items():
        parts += [f"## {job.capitalize()}\n", *(section(*item) for item in group.items())]
    return "\n".join(parts)


def section(command, summary):
    flags = ", ".join(f"`{flag}`" for flag in options(build_parser(command)))
    example = f"```sh\n{EXAMPLES[command][0]}\n```\n"
    return f"**{command}**: {summary}.\n\n{example}" + (f"\n{flags}\n" if flags else "")


def options(parser):
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for inner in action.choices.values():
                yield from options(inner)
        elif action.help != argparse.SUPPRESS and action.dest not in ("help", "verbose"):
            # LLVM's spelling with one dash is left out, and so is the default of a pair.
            flags = [flag for flag in action.option_strings if flag.startswith("--")]
            yield from (flags or action.option_strings)[-1:]


if __name__ == "__main__":
    PAGE.write_text(reference())
