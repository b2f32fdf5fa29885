"""Start `memprof run` on programs/lives.c, and read what it has saved."""

import os
import subprocess
import sys

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from tests.support.profiles import top

RUN = (sys.executable, "-m", "memprof", "run", "-o", "out.parquet")
PATIENCE = 60  # seconds, after which a program counts as hung
KEPT = (7, 7000, 7000)  # the blocks, the peak and the live bytes of `kept` in one process


def start_run(folder, *words, before=(), **environment):
    """`memprof run`, in a process group of its own. It saves `out.parquet`."""
    return subprocess.Popen(
        [*before, *RUN, *map(str, words)],
        cwd=folder,
        env={**os.environ, **environment},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def finish(running):
    """Its status and its messages."""
    messages = running.communicate(timeout=PATIENCE)[1]
    return running.returncode, messages


def run(folder, *words, **options):
    return finish(start_run(folder, *words, **options))


def site(folder, name, keys=("alloc_count", "peak_size", "live_size")):
    """The figures of a function, summed over the programs that have it."""
    rows = [row for row in top(folder / "out.parquet")["rows"] if row["name"] == name]
    values = ([row[key] for row in rows] for key in keys)
    return tuple(None if None in each else sum(each) for each in values)


def kept(folder):
    return site(folder, "kept")


def accesses(folder):
    return site(folder, "kept", ["total_access_count"])[0]


def command_of(folder):
    (command,) = merge_inputs(Reading.of([str(folder / "out.parquet")])).origin.commands
    return command


def listed(folder):
    """The name, ending and coverage of each process, without forked children before their exec."""
    processes = command_of(folder).processes
    return [
        (process.name, tuple(process.ending), process.coverage)
        for number, process in enumerate(processes)
        if number == 0 or process.ending.kind != "exec"
    ]
