"""Refuse a bad output before any work is done, and never let one replace what it is made from."""

import argparse
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from memprof.base.files.atomic import is_replaced, require_writable
from memprof.base.files.overwriting import about_to_replace, would_be_lost
from memprof.base.files.turns import turn_to_replace
from memprof.errors import MemprofError

# Arguments by their names in the namespace, over all commands.
_OUTPUTS = ("output", "junit", "markdown")
_PROFILES = ("profile", "profiles", "base", "new", "baseline")
_OTHER_INPUTS = (
    *("binaries", "budgets", "input_files", "option_files"),
    *("command", "log", "instr_map", "bundle"),
)

# For each format of `merge`, the formats whose whole content it holds.
_HOLDS = {
    "raw": ("raw",),
    "snapshot": ("raw", "snapshot"),
    "indexed": ("indexed",),
    "yaml": ("indexed YAML",),
}
_ELF_MAGIC = b"\x7fELF"
_TELLING_BYTES = 1 << 20


@contextmanager
def guarding_outputs(command: str, args: argparse.Namespace) -> Iterator[None]:
    """The inputs that the arguments name are checked now, and all others as they are read."""
    outputs = list(_paths(args, _OUTPUTS))
    for output in outputs:
        require_writable(output)
    replaced = [output for output in outputs if is_replaced(output)]
    _require_distinct(replaced)
    with ExitStack() as cleanup:
        may_be_inputs = []
        if command == "merge" and replaced:
            cleanup.enter_context(turn_to_replace(args.output))
            may_be_inputs = [args.output] if _merge_holds_old_output(args) else []
        for output in filter(os.path.isfile, outputs):
            names = _OTHER_INPUTS + (() if output in may_be_inputs else _PROFILES)
            files = filter(os.path.isfile, _paths(args, names))
            if any(os.path.samefile(path, output) for path in files):
                raise would_be_lost(output)
            if command != "probe" and output in replaced:
                _require_no_binary(output)
        cleanup.enter_context(about_to_replace(set(replaced).difference(may_be_inputs)))
        yield


def _require_distinct(outputs: list[str]) -> None:
    targets = [os.path.realpath(output) for output in outputs]
    for output, target in zip(outputs, targets, strict=True):
        if targets.count(target) > 1:
            raise MemprofError("is named for two outputs", path=output, remedy="give each its own")


def _require_no_binary(path: str) -> None:
    """Binaries are also found in folders, by build id and through other binaries."""
    with suppress(OSError), open(path, "rb") as file:
        if file.read(len(_ELF_MAGIC)) == _ELF_MAGIC:
            raise MemprofError(
                "is a program, a library or a debug file, and would be lost",
                path=path,
                remedy="name another output",
            )


def _merge_holds_old_output(args: argparse.Namespace) -> bool:
    """Only then may a merge take the place of a profile that it has read."""
    from memprof.base.files.source import read_source
    from memprof.cli.merge import wanted_format
    from memprof.formats.readers import format_of
    from memprof.saving import choose_format

    with suppress(MemprofError):
        old = format_of(read_source(args.output).data[:_TELLING_BYTES])
        new = choose_format(args.output, wanted_format(args), None)
        return old is not None and old.name in _HOLDS[new]
    return False


def _paths(args: argparse.Namespace, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        value = getattr(args, name, None) or []
        yield from (path for path in ([value] if isinstance(value, str) else value) if path != "-")
