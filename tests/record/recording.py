"""Record the programs of these tests, by hand or with `run`, and read their sites."""

import os
import subprocess
from pathlib import Path

from memprof.loading.loader import merge_inputs
from memprof.loading.reading import Reading
from tests.support.profiles import load

PROGRAMS = Path(__file__).with_name("programs")
PATIENCE = 60  # seconds, after which a program counts as hung

FIGURES = ["alloc_count", "total_size", "peak_size", "live_size", "total_access_count"]
BASICS = {  # of known.c
    "kept": (1, 5000, 5000, 5000, 0),
    "large_kept": (1, 300_000, 300_000, 300_000, 7),
    "large_freed": (1, 2_000_000, 2_000_000, 0, 3),
    "passing": (100, 70_000, 70_000, 0, 0),
}


def by_hand(probe, folder, options=""):
    """The environment that makes a program write its files to `folder`."""
    return {
        **os.environ,
        "LD_PRELOAD": str(probe),
        "MEMPROF_OPTIONS": f"log_path={folder}/heap:{options}",
    }


def record(probe, folder, *command, status=0, options=""):
    environment = by_hand(probe, folder, options)
    done = subprocess.run(command, env=environment, capture_output=True, timeout=PATIENCE)
    assert (done.returncode, done.stderr) == (status, b"")
    return folder


def figures(profile, binaries=(), columns=FIGURES):
    """The figures of each function that allocates."""
    table = load(profile, binaries=binaries).top(n=0, through_wrappers=False)
    table = table.query("alloc_count > 0")
    return dict(zip(table["name"], map(tuple, table[columns].values.tolist()), strict=True))


def processes(profile):
    return merge_inputs(Reading.of([str(profile)])).processes


def endings(profile):
    return [process.ending for process in processes(profile)]
