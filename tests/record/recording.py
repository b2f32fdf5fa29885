"""Record the programs of these tests, by hand or with `run`, and read their sites."""

import os
import subprocess
import sys
from pathlib import Path

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from memprof.record.environment import DEEP_OPTIONS
from tests.support.profiles import load

PROGRAMS = Path(__file__).with_name("programs")
PATIENCE = 60  # seconds, after which a program counts as hung

REFUSING_HOOKS = (
    "no_room_for_hooks.c",
    "-Wl,--defsym=__sanitizer_install_malloc_and_free_hooks=refuse_hooks",
)
FIGURES = ["alloc_count", "total_size", "peak_size", "live_size", "total_access_count"]
BASICS = {  # of known.c
    "kept": (1, 5000, 5000, 5000, 0),
    "large_kept": (1, 300_000, 300_000, 300_000, 7),
    "large_freed": (1, 2_000_000, 2_000_000, 0, 3),
    "passing": (100, 70_000, 70_000, 0, 0),
}


def by_hand(probe, folder, options=DEEP_OPTIONS):
    """The environment that makes a program write its files to `folder`."""
    return {
        **os.environ,
        "LD_PRELOAD": str(probe),
        "MEMPROF_OPTIONS": f"log_path={folder}/heap:{options}",
    }


def record(probe, folder, *command, status=0, options=DEEP_OPTIONS):
    environment = by_hand(probe, folder, options)
    done = subprocess.run(command, env=environment, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (status, b"")
    return folder


def start_run(folder, *words, before=(), **environment):
    """`memprof run`, in a process group of its own. It saves `out.parquet`."""
    return subprocess.Popen(
        [*before, sys.executable, "-m", "memprof", "run", "-o", "out.parquet", *map(str, words)],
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


def figures(profile, binaries=(), columns=FIGURES):
    """The figures of each function that allocates."""
    table = load(profile, binaries=binaries).top(n=0).query("alloc_count > 0")
    return dict(zip(table["name"], map(tuple, table[columns].values.tolist()), strict=True))


def processes(profile):
    return merge_inputs(Reading.of([str(profile)])).processes


def endings(profile):
    return [process.ending for process in processes(profile)]
