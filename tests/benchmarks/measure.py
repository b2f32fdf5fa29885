"""Time whole processes, taking turns, and print the ratios."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from tests.support.toolchain import tool

MEMPROF = [str(Path(sys.executable).with_name("memprof"))]


class Cost(NamedTuple):
    cpu: float  # user and system seconds, of the process and its children
    wall: float
    memory: float  # peak resident MB


class Cached(list):
    """A command that may use the symbol cache, which one run beforehand fills."""


def piped(command):
    return ["bash", "-c", 'set -o pipefail; "$@" | cat', "piped", *command]


def run_once(command):
    """The cost of one command, whose standard output is discarded."""
    environment = {**os.environ, "MEMPROF_NO_CACHE": "1"}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package is compiled
    if isinstance(command, Cached):
        del environment["MEMPROF_NO_CACHE"]
    # A child's own figure would include the memory of this process, which it has until its exec.
    with tempfile.TemporaryFile() as errors, tempfile.NamedTemporaryFile() as memory:
        timed = [tool("time"), "--format=%M", f"--output={memory.name}", *map(str, command)]
        start = time.perf_counter()
        child = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=errors, env=environment)
        _, status, usage = os.wait4(child.pid, 0)
        wall = time.perf_counter() - start
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode:
            errors.seek(0)
            sys.exit(f"{command[:3]} exited with {child.returncode}: {errors.read().decode()}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, int(memory.read()) * 1024 / 1e6)


def compare(commands, repeats=3):
    """Run the {label: command} in turn, and print medians as ratios to the first, the peer."""
    for command in commands.values():
        if isinstance(command, Cached):
            run_once(command)
    rounds = [[run_once(command) for command in commands.values()] for _ in range(repeats)]
    costs = [
        Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    ]
    peer = costs[0]
    print("| command | CPU s | wall s | peak MB | CPU ratio | wall ratio | memory ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for label, cost in zip(commands, costs, strict=True):
        ratios = " | ".join(f"{ours / theirs:.2f}" for ours, theirs in zip(cost, peer, strict=True))
        print(f"| {label} | {cost.cpu:.3f} | {cost.wall:.3f} | {cost.memory:.0f} | {ratios} |")
    print(flush=True)
    return dict(zip(commands, costs, strict=True))
