"""Refuse a bad output before any work is done, and never let one replace what it is made from."""

import argparse
import os
from collections.abc import Iterator

from memprof.base.files.atomic import require_writable
from memprof.errors import MemprofError

# Arguments by their names in the namespace, over all commands.
_OUTPUTS = ("output", "junit", "markdown")
_PROFILES = ("profile", "profiles", "base", "new", "baseline")
_OTHER_INPUTS = ("binaries", "budgets", "input_files", "command", "log", "instr_map", "bundle")


def require_sound_outputs(command: str, args: argparse.Namespace) -> None:
    # A merge holds its profiles' content, so it alone may take the place of one.
    inputs = _OTHER_INPUTS if command == "merge" else _PROFILES + _OTHER_INPUTS
    files = [path for path in _paths(args, inputs) if os.path.isfile(path)]
    for output in _paths(args, _OUTPUTS):
        if os.path.isdir(output) or not os.path.exists(output):
            require_writable(output)
        elif any(os.path.samefile(path, output) for path in files):
            raise MemprofError(
                "is an input too, and would be lost", path=output, remedy="name another output"
            )


def _paths(args: argparse.Namespace, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        value = getattr(args, name, None) or []
        yield from (path for path in ([value] if isinstance(value, str) else value) if path != "-")
