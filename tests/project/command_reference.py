"""Make docs/commands.md from the parsers: python -m tests.project.command_reference"""

import argparse
import re
from collections import Counter

from memprof.cli.main import COMMANDS, build_parser
from tests.support.toolchain import ROOT

PAGE = ROOT / "docs/commands.md"
INTRODUCTION = """# Commands

`memprof COMMAND --help` prints the same, with examples. Every command also takes `--verbose`, which
shows minor warnings, and [`@FILE`](scripts.md#options-from-a-file).
"""


def reference():
    parsers = [leaf for command in COMMANDS for leaf in leaves(build_parser(command))]
    uses = Counter(row(action) for parser in parsers for action in listed(parser))
    shared = [line for line, count in uses.items() if count > 1]
    sections = [section(parser, shared) for parser in parsers]
    return "\n".join([INTRODUCTION, *sections, f"## Shared arguments\n{bullets(shared)}"])


def leaves(parser):
    nested = [a for a in parser._actions if isinstance(a, argparse._SubParsersAction)]
    return list(nested[0].choices.values()) if nested else [parser]


def listed(parser):
    return [
        action
        for action in parser._actions
        if action.help != argparse.SUPPRESS and action.dest not in ("help", "verbose")
    ]


def section(parser, shared):
    own = [row(action) for action in listed(parser) if row(action) not in shared]
    names = [name(action) for action in listed(parser) if row(action) in shared]
    also = f"\n[Shared](#shared-arguments): {', '.join(names)}.\n" if names else ""
    return f"## {parser.prog}\n\n{' '.join(parser.description.split())}\n{bullets(own)}{also}"


def bullets(rows):
    return "\n" + "".join(rows) if rows else ""


def row(action):
    return f"- {spelling(action)}: {meaning(action)}\n"


def name(action):
    return f"`{(action.option_strings or [action.metavar])[0]}`"


def spelling(action):
    value = action.metavar or action.dest.upper()
    if action.choices:
        value = action.metavar or "{" + ",".join(map(str, action.choices)) + "}"
    # LLVM's spelling with one dash is left out.
    flags = [flag for flag in action.option_strings if f"-{flag}" not in action.option_strings]
    if not flags:
        return f"`{value}{' ...' if action.nargs in ('*', '+') else ''}`"
    return f"`{', '.join(flags)}{'' if action.nargs == 0 else ' ' + value}`"


def meaning(action):
    text = re.sub(r"[*]", r"\\\g<0>", (action.help or "").replace("%%", "%"))
    return f"required; {text}" if action.required and action.option_strings else text


if __name__ == "__main__":
    PAGE.write_text(reference())
