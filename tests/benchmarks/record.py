"""Recording, beside heaptrack and beside the runtime alone: python -m tests.benchmarks.record"""

import argparse
import shlex
import tempfile
from pathlib import Path

from memprof.record.flags import ALL_FLAGS
from tests.benchmarks.measure import MEMPROF, Cached, compare
from tests.support.toolchain import call, tool

SOURCE = Path(__file__).with_name("workload.cpp")
ALLOCATIONS_PER_ROUND = 16


def from_start_to_answer(plain, instrumented, rounds, folder):
    recording = shlex.join([tool("heaptrack"), "-o", f"{folder}/trace", str(plain), str(rounds)])
    answer = f"{tool('heaptrack_print')} {shlex.quote(str(folder))}/trace.*"
    run = [*MEMPROF, "run", "-o", folder / "out.parquet"]
    compare(
        {
            "heaptrack and heaptrack_print": ["sh", "-c", f"{recording} && {answer}"],
            "memprof run": [*run, "--", instrumented, rounds],
            "memprof run, symbols cached": Cached([*run, "--", instrumented, rounds]),
            "memprof run --preload": [*run, "--preload", "--", plain, rounds],
        }
    )


def cost_of_the_probe(instrumented, rounds, folder):
    """With frame pointers, as under --fast. A longer run must take no more memory."""
    call(*MEMPROF, "probe", "-o", folder / "probe.so")
    runtime = ["env", f"MEMPROF_OPTIONS=log_path={folder}/heap"]
    probed = [*runtime, f"LD_PRELOAD={folder}/probe.so"]
    commands = {
        "the runtime alone": [*runtime, instrumented, rounds],
        "with the probe": [*probed, instrumented, rounds],
        "with the probe, 4 times as long": [*probed, instrumented, 4 * rounds],
    }
    compare(commands, repeats=9)
    growing = [instrumented, rounds, rounds]
    commands = {
        "the runtime alone, on a heap that only grows": [*runtime, *growing],
        "with the probe": [*probed, *growing],
    }
    compare(commands, repeats=5)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--allocations", type=int, default=4_000_000)
    rounds = parser.parse_args().allocations // ALLOCATIONS_PER_ROUND
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        plain, instrumented = folder / "plain", folder / "instrumented"
        compiler = [tool("clang++", 22), "-O2", "-pthread", SOURCE]
        call(*compiler, "-gmlt", "-fno-optimize-sibling-calls", "-o", plain)
        call(*compiler, *ALL_FLAGS, "-o", instrumented)
        cost_of_the_probe(instrumented, rounds, folder)
        from_start_to_answer(plain, instrumented, rounds, folder)


if __name__ == "__main__":
    main()
