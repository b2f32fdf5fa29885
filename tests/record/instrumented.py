"""Build programs with `memprof flags`, and start them by hand."""

import os
import subprocess
from functools import cache

from tests.record.recording import PATIENCE, PROGRAMS, figures
from tests.support.cli import memprof
from tests.support.toolchain import call, tool


@cache
def flags(*options):
    return tuple(memprof("flags", *options).text.split())


def instrumented(folder, source, *more, options=(), release=22, name=None):
    """Return the binary. `options` are those of `memprof flags`, and `more` the compiler's."""
    binary = folder / (name or source.partition(".")[0])
    compiler = tool("clang" if source.endswith(".c") else "clang++", release)
    words = ["-O1", "-Werror", "-pthread", *flags(*options), PROGRAMS / source, *more]
    call(compiler, *words, "-o", binary)
    return binary


def alone(folder, *command, status=0, **environment):
    """Run a program in a new directory, as on a machine without memprof. Return the directory."""
    folder.mkdir()
    done = subprocess.run(
        command, cwd=folder, env=os.environ | environment, capture_output=True, timeout=PATIENCE
    )
    assert (done.returncode, done.stderr) == (status, b"")
    return folder


def access_counts(profile, *binaries):
    """Return the accesses to the blocks of each function that allocates."""
    found = figures(profile, binaries, ["total_access_count"])
    return {name: count for name, (count,) in found.items()}


def assert_counts_as_named(profile, binary):
    """The functions of programs/accesses.c have their counts in their names."""
    found = access_counts(profile, binary)
    assert len(found) == 13
    assert found == {name: int(name.rpartition("_")[2]) for name in found}
