"""Refuse a bad output before any work is done, and never let an output replace an input."""

import argparse
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from memprof.base.files.atomic import is_replaced, require_writable
from memprof.base.files.in_use import Output, file_state
from memprof.base.files.locks import locked_for_update
from memprof.base.files.overwriting import about_to_replace, require_no_binary, would_be_lost
from memprof.errors import MemprofError

# Arguments by their names in the namespace, over all commands.
_OUTPUTS = ("output", "junit", "markdown")
_PROFILES = ("profile", "profiles", "base", "new", "baseline")
_OTHER_INPUTS = (
    *("binaries", "budgets", "suppressions", "input_files", "option_files"),
    *("command", "log", "instr_map", "bundle"),
)


@contextmanager
def guarding_outputs(command: str, args: argparse.Namespace) -> Iterator[None]:
    """Check the outputs against the inputs that are named now, and the others as they are read."""
    outputs = list(_paths(args, _OUTPUTS))
    for output in outputs:
        require_writable(output)
    replaced = [output for output in outputs if is_replaced(output)]
    _require_distinct(replaced)
    with ExitStack() as cleanup:
        guarded = [Output(path) for path in replaced]
        if command == "merge" and replaced:
            cleanup.enter_context(locked_for_update(args.output))
            guarded = [Output(args.output, _merge_holds_old_output(args), file_state(args.output))]
        may_be_inputs = [output.path for output in guarded if output.may_be_read]
        for output in filter(os.path.isfile, outputs):
            names = _OTHER_INPUTS + (() if output in may_be_inputs else _PROFILES)
            files = filter(os.path.isfile, _paths(args, names))
            if any(os.path.samefile(path, output) for path in files):
                raise would_be_lost(output)
            if command != "probe" and output in replaced:
                require_no_binary(output)
        cleanup.enter_context(about_to_replace(guarded))
        yield


def _require_distinct(outputs: list[str]) -> None:
    targets = [os.path.realpath(output) for output in outputs]
    for output, target in zip(outputs, targets, strict=True):
        if targets.count(target) > 1:
            raise MemprofError(
                "is named for two outputs", path=output, remedy="give each output its own file"
            )


def _merge_holds_old_output(args: argparse.Namespace) -> bool:
    from memprof.cli.merge import wanted_format
    from memprof.loading.replacing import merge_may_replace
    from memprof.saving import choose_format

    with suppress(MemprofError):
        return merge_may_replace(args.output, choose_format(args.output, wanted_format(args), None))
    return False


def _paths(args: argparse.Namespace, names: tuple[str, ...]) -> Iterator[str]:
    for name in names:
        value = getattr(args, name, None) or []
        yield from (path for path in ([value] if isinstance(value, str) else value) if path != "-")
