"""Make docs/commands.md from the parsers: python -m tests.project.command_reference"""

import argparse
import re

from memprof.cli.main import COMMANDS, build_parser
from tests.support.toolchain import ROOT

PAGE = ROOT / "docs/commands.md"
INTRODUCTION = """# Commands

This page is made from the parsers, by `python -m tests.project.command_reference`.

Every command takes `--help`, `--verbose` (also warn of what cannot change the answer) and `@FILE`,
which stands for the arguments in that file. [Scripts](scripts.md) has the exit codes.
"""


def reference():
    parsers = [leaf for command in COMMANDS for leaf in leaves(build_parser(command))]
    return "\n".join([INTRODUCTION, *map(section, parsers)])


def leaves(parser):
    nested = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    return list(nested[0].choices.values()) if nested else [parser]


def section(parser):
    rows = [
        f"| {spelling(action)} | {meaning(action)} |\n"
        for action in parser._actions
        if action.help != argparse.SUPPRESS and action.dest not in ("help", "verbose")
    ]
    text = " ".join(parser.description.split())
    return f"## {parser.prog}\n\n{text}\n\n| argument | meaning |\n|---|---|\n{''.join(rows)}"


def spelling(action):
    value = action.metavar or action.dest.upper()
    if action.choices:
        value = action.metavar or "{" + ",".join(map(str, action.choices)) + "}"
    # LLVM's spelling with one dash is left out.
    flags = [flag for flag in action.option_strings if f"-{flag}" not in action.option_strings]
    if not flags:
        return f"`{value}{' ...' if action.nargs in ('*', '+') else ''}`"
    return f"`{', '.join(flags)}{'' if action.nargs == 0 else ' ' + value}`".replace("|", r"\|")


def meaning(action):
    text = re.sub(r"[|*]", r"\\\g<0>", (action.help or "").replace("%%", "%"))
    return f"required; {text}" if action.required and action.option_strings else text


if __name__ == "__main__":
    PAGE.write_text(reference())
